"""Every kernel of the engine."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from engine.kernels import Kernel, machine_code

_ENGINE = Path(__file__).parents[1]


@cache
def all_kernels() -> list[Kernel[Any, Any]]:
    """Only the modules that have one are imported."""
    files = [
        path for path in sorted(_ENGINE.rglob("*.py")) if "@kernel" in path.read_text("utf-8").split("\n")
    ]
    names = (".".join(path.relative_to(_ENGINE.parent).with_suffix("").parts) for path in files)
    found = (value for name in names for value in vars(import_module(name)).values())
    return list(dict.fromkeys(value for value in found if isinstance(value, Kernel)))


def compile_to(at: int, path: Path) -> None:
    """Compile the kernel at this place in `all_kernels`."""
    one = all_kernels()[at]
    machine_code.save(machine_code.compile_kernel(one.function, one.layouts), path)
