"""Install what a checkout needs into .venv, then open the application or run the tests.

python3 packaging/run.py                  open the application
python3 packaging/run.py test [ARGS]      run the tests; ARGS go to pytest
python3 packaging/run.py set-up           only install, with the development tools
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"

# The libraries that Qt and LightGBM leave to the system, and the Debian packages that hold them.
SYSTEM_LIBRARIES = {
    "libgomp.so.1": "libgomp1",
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def run(*command: object) -> None:
    if code := subprocess.run([str(part) for part in command], cwd=ROOT, check=False).returncode:
        sys.exit(code)


def missing_system_packages() -> list[str]:
    missing = [] if find_spec("ensurepip") else ["python3-venv"]
    for library, package in SYSTEM_LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing if any(Path("/usr/share/fonts").rglob("*.ttf")) else [*missing, "fonts-dejavu-core"]


def install_system_packages() -> None:
    if sys.platform != "linux" or not (missing := missing_system_packages()):
        return
    names = " ".join(missing)
    if not shutil.which("apt-get"):
        sys.exit(f"Install your system's counterparts of these Debian packages, then run this again: {names}")
    command = f"apt-get update -q && apt-get install -qy --no-install-recommends {names}"
    if os.geteuid() == 0:
        run("sh", "-c", command)
    elif not shutil.which("sudo") or subprocess.run(["sudo", "sh", "-c", command], check=False).returncode:
        sys.exit(f"Pairdesk needs some system packages. Run this as root, then try again:\n  {command}")


def install(extras: str) -> None:
    """Does nothing once these extras are installed from the present requirements."""
    requirements = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    receipt = ENVIRONMENT / f"installed{extras}"
    if receipt.exists() and receipt.read_text() == requirements:
        return
    print(f"Installing Pairdesk into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    if not shutil.which("pip", path=PROGRAMS):  # made again by another Python, an environment would break
        # Linked as by `python -m venv`, since copying fails on an environment that was made that way.
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    run(*pip, "--constraint", LOCK, "--editable", f".{extras}")
    receipt.write_text(requirements)


def main() -> None:
    action, *arguments = sys.argv[1:] or ["open"]
    if action not in ("open", "test", "set-up"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs on whatever Python is there
        sys.exit("Pairdesk needs Python 3.11 or newer.")
    install_system_packages()
    install("" if action == "open" else "[dev,cluster,postgresql]")
    run(PROGRAMS / "python", "-m", "engine.kernels")
    if action == "open":
        run(PROGRAMS / "pairdesk-gui")
    elif action == "test":
        run(PROGRAMS / "python", "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", 4, *arguments)


if __name__ == "__main__":
    main()
