"""Builds the portable folder for this system in dist/, tries it, and packs it in an archive."""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from installs import ROOT, build_wheel, install, try_commands

# These would bring in GTK, and parts of Qt that the window never uses.
_UNUSED_PLUGINS = ("qgtk3", "qpdf", "virtualkeyboard", "qvnc", "tuiotouch", "eglfs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    out = parser.parse_args().out.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wheel = build_wheel(scratch)
        # PyInstaller takes whatever it can import, so it gets an environment with nothing to spare.
        tools = install(f"pairdesk[cluster,portable] @ {wheel.as_uri()}", scratch / "environment")
        for plugin in _UNUSED_PLUGINS:
            for file in tools.parent.glob(f"**/PySide6/**/plugins/*/*{plugin}*"):
                file.unlink()
        spec = ROOT / "packaging" / "portable" / "pairdesk.spec"
        freeze = [tools / "pyinstaller", spec, "--noconfirm", "--log-level", "WARN", "--distpath", out]
        subprocess.run(freeze, cwd=scratch, check=True)
    on_mac = sys.platform == "darwin"
    folder = out / ("Pairdesk.app" if on_mac else "Pairdesk")
    version = wheel.name.split("-")[1]
    base = out / f"pairdesk-{version}-{platform.system()}-{platform.machine()}".lower()
    try_commands(folder / "Contents" / "MacOS" if on_mac else folder, cluster=True)
    print(_pack(folder, base))


def _pack(folder: Path, base: Path) -> str:
    if sys.platform == "win32":
        return shutil.make_archive(str(base), "zip", folder.parent, folder.name)
    with tarfile.open(f"{base}.tar.gz", "w:gz", compresslevel=5) as archive:  # zip would lose symbolic links
        archive.add(folder, folder.name)
    return f"{base}.tar.gz"


if __name__ == "__main__":
    main()
