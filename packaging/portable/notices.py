"""Gathers the licences of everything that goes into the portable folder."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

_NOTICE = re.compile(r"licen[cs]e|copying|notice|\.spdx$", re.IGNORECASE)
_PREFACE = """\
Pairdesk itself is under the MIT licence, in the folder pairdesk. Its portable folder also holds the software
below. Each one's licence is in the folder of its name.

Qt and Qt for Python (PySide6, shiboken6) are used under the GNU LGPL version 3: see LGPL-3.0.txt and
GPL-3.0.txt. They are unmodified shared libraries, which you may replace. Their source is at
https://download.qt.io/official_releases/, and their .spdx files list the works that they hold in turn.

Of PyInstaller, only the bootloader and its helpers are here. Its licence lets them go with any program.

"""


def write_notices(sources: Iterable[str], folder: Path) -> None:
    """`sources` are the files that PyInstaller took, where it found them."""
    taken = {Path(source).resolve() for source in sources}
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(Path(__file__).with_name("licences"), folder)
    lines = [_python(folder)]
    for package in sorted(distributions(), key=lambda one: one.name.lower()):
        files = {Path(file.locate()).resolve() for file in package.files or ()}
        if files & taken:
            lines.append(_python_package(package, folder))
        taken -= files
    if sys.platform == "linux":
        lines += _system_libraries(taken, folder)
    (folder / "README.txt").write_text(_PREFACE + "\n".join(lines) + "\n", encoding="utf-8")


def _python(folder: Path) -> str:
    places = Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")
    _copy(next(place for place in places if place.exists()), folder / "Python" / "LICENSE.txt")
    return f"Python {platform.python_version()}: PSF-2.0"


def _python_package(package: Distribution, folder: Path) -> str:
    for file in package.files or ():
        is_metadata = file.name == "METADATA" and len(file.parts) == 2  # has the authors, and often the text
        if is_metadata or (_NOTICE.search(str(file)) and file.suffix not in (".py", ".pyc")):
            _copy(Path(file.locate()), folder.joinpath(package.name, *file.parts[1:]))
    about = package.metadata
    classified = [line.split(" :: ")[-1] for line in about.get_all("Classifier", []) if "License ::" in line]
    licence = (
        about.get("License-Expression") or ", ".join(classified) or about.get("License", "see its folder")
    )
    return f"{package.name} {package.version}: {licence.splitlines()[0]}"


def _system_libraries(files: set[Path], folder: Path) -> list[str]:
    """Those that Debian or Ubuntu supplied."""
    if shutil.which("dpkg-query") is None:
        sys.exit("Build on Debian or Ubuntu, whose packages say what licence each system library has.")
    patterns = [f"*/{file.name}" for file in files if re.fullmatch(r"lib.*\.so[.\d]*", file.name)]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    packages = sorted(
        {line.split(":")[0] for line in owners.splitlines() if not line.startswith("diversion")}
    )
    for package in packages:
        _copy(Path("/usr/share/doc", package, "copyright"), folder / package / "copyright")
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")  # which those files refer to
    return [f"{package}: see its folder" for package in packages]


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
