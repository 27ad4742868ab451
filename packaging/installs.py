"""Installing Pairdesk into a clean environment, and trying an installation from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCK = ROOT / "requirements.lock"
_LONGEST_SECONDS = 900  # for one command, so that a build never hangs behind a dialog


def uv(*arguments: str | Path) -> None:
    program = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if program is None:
        sys.exit("This needs uv, which comes with the dev extra: pip install -e '.[dev]'")
    subprocess.run([program, "--quiet", *arguments], check=True)


def build_wheel(folder: Path) -> Path:
    """By way of the source archive, so that a file which that leaves out is missed here too."""
    uv("build", ROOT, "--python", sys.executable, "--out-dir", folder, "--build-constraints", LOCK.as_uri())
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(requirement: str, environment: Path) -> Path:
    """Install into a new environment, at the locked versions. Gives the folder of its commands."""
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, "--constraints", LOCK.as_uri(), requirement)
    return environment / ("Scripts" if os.name == "nt" else "bin")


def try_commands(commands: Path, *, cluster: bool = False) -> None:
    """Run both commands in an empty folder, as a new user with no Python on the path. Exits on a failure."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        user = _User(commands, Path(scratch))
        window = pool.submit(user.run, "pairdesk-gui --self-check")
        user.run("pairdesk simulate --records 300 --out files")
        links = user.link_and_export("here")
        if links < 100:
            sys.exit(f"The sample gave only {links} links.")
        if cluster and user.link_and_export("spawned", "--scheduler local") != links:
            sys.exit("A local cluster gave other links.")
        window.result()
        if compiled := [path.name for path in Path(scratch).rglob("kernels/*")]:
            sys.exit(f"These kernels were not shipped, and had to be compiled: {', '.join(compiled)}")
    print(f"Both commands work; the sample gave {links} links.")


def time_first_runs(commands: Path) -> None:
    """A new user's first link and export of the sample, and the second."""
    with tempfile.TemporaryDirectory() as scratch:
        user = _User(commands, Path(scratch))
        user.run("pairdesk simulate --records 2000 --out files")
        for name in ("first", "second"):
            start = time.perf_counter()
            user.link_and_export(name)
            print(f"The {name} link and export took {time.perf_counter() - start:.1f} s.")


class _User:
    def __init__(self, commands: Path, home: Path) -> None:
        self._commands, self._home = commands, home
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        folders = {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
        self._variables = {**inherited, **folders, "PATH": str(commands)}
        self._variables["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home / "local")
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            self._variables["QT_QPA_PLATFORM"] = "offscreen"

    def link_and_export(self, name: str, options: str = "") -> int:
        self.run(f"pairdesk link files/a.csv files/b.csv --id id --project {name} {options}")
        self.run(f"pairdesk export {name} --out {name}-export")
        return json.loads((self._home / f"{name}-export" / "summary.json").read_bytes())["links"]

    def run(self, line: str) -> None:
        name, *arguments = line.split()
        command = [self._commands / name, *arguments]
        done = subprocess.run(
            command, cwd=self._home, env=self._variables, capture_output=True, timeout=_LONGEST_SECONDS
        )
        if done.returncode:
            logs = [log.read_bytes() for log in self._home.rglob("errors.log")]
            said = b"".join([done.stdout, done.stderr, *logs]).decode(errors="replace")
            sys.exit(f"`{line}` failed with status {done.returncode}:\n{said}")
