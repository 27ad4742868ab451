"""Compile every kernel into the package, for any processor of this kind: `python -m engine.kernels`."""

import multiprocessing
import os
import platform
import shutil
from concurrent.futures import ProcessPoolExecutor

from engine.threads import core_count

_MOST_PROCESSES = 4
# On x86-64, the oldest processors that numpy runs on. They count bits in one instruction.
_OLDEST_PROCESSOR = "x86-64-v2" if platform.machine().lower() in ("x86_64", "amd64") else "generic"


def main() -> None:
    """By way of the user's cache, so that a second checkout or a wheel's build compiles nothing again."""
    from engine.kernels import machine_code
    from engine.kernels.catalogue import all_kernels, compile_to

    cache, shipped = machine_code.user_folder(), machine_code.SHIPPED
    names = [
        machine_code.file_name(one.function, one.layouts, machine_code.ANY_PROCESSOR) for one in all_kernels()
    ]
    wanted = [name for name in names if not (shipped / name).exists()]
    if new := [name for name in wanted if not (cache / name).exists()]:
        print("Compiling Pairdesk's inner loops, once.", flush=True)
        # numba reads these as it is imported, so the compiling is done by new processes.
        os.environ.update(NUMBA_CPU_NAME=_OLDEST_PROCESSOR, NUMBA_CPU_FEATURES="")
        processes = min(core_count(), _MOST_PROCESSES)
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(compile_to, map(names.index, new), [cache / name for name in new]))
    shipped.mkdir(exist_ok=True)
    for path in shipped.iterdir():
        if path.name not in names:
            path.unlink()
    for name in wanted:
        shutil.copyfile(cache / name, shipped / name)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # as in `Kernel.entry_point`: a new numba must not stop an installation
        print(f"The inner loops cannot be compiled ahead ({error!r}), so each run will compile them.")
