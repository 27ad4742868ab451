# PyInstaller's recipe for the portable folder. Run it through packaging/build_portable.py.

import compileall
import py_compile
import runpy
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from engine.assets import resource
from engine.records.propose.names import NAME_LOCALES

here, work = Path(SPECPATH), Path(workpath)

# PyInstaller turns a PNG into each system's kind of icon.
icon = str(work / "pairdesk.png")
drawing = QImageReader(str(resource("icons", "pairdesk.svg")))
drawing.setScaledSize(QSize(512, 512))
if not drawing.read().save(icon):
    sys.exit(f"Cannot draw the icon: {drawing.errorString()}")

unused_data = ("pyarrow/include", "pyarrow/src", "pyarrow/tests", "PySide6/Qt/translations", "matplotlib/mpl-data/sample_data")
# Arrow's network and query libraries, and the image formats that no figure is saved in
unused_code = ("arrow_flight", "arrow_python_flight", "pyarrow/_flight", "pyarrow/_substrait", "_avif", "libavif", "_webp", "libwebp")
found = Analysis(
    [str(here / "start.py")],
    binaries=collect_dynamic_libs("lightgbm"),  # it loads its library by path
    datas=[
        (str(resource()), "engine/resources"),
        *copy_metadata("pairdesk", recursive=True),
        *collect_data_files("engine.kernels", includes=["compiled/*"]),
        *collect_data_files("anyascii"),
        *collect_data_files("lightgbm"),
        *collect_data_files("nicknames"),
    ],
    hiddenimports=[
        *collect_submodules("anyascii"),
        *collect_submodules("engine"),  # comparators, kernels and the warm-up are imported by name
        *collect_submodules("pyreadstat"),
        *(f"faker.providers.person.{locale}" for locale in NAME_LOCALES),
    ],
    excludes=["readline", "tkinter", "PySide6.QtNetwork", "pyarrow.flight", "pyarrow.substrait", "PIL._avif", "PIL._webp"],
    hooksconfig={"matplotlib": {"backends": ["QtAgg", "Agg", "SVG", "PDF"]}},
    # The catalogue of kernels is read from the source.
    module_collection_mode={"engine": "py"},
)
found.datas = [entry for entry in found.datas if not Path(entry[0]).as_posix().startswith(unused_data)]

found.binaries, found.datas = (
    [entry for entry in entries if not any(part in Path(entry[0]).as_posix() for part in unused_code)]
    for entries in (found.binaries, found.datas)
)

notices = work / "licences"
write_notices = runpy.run_path(str(here / "notices.py"))["write_notices"]
write_notices([entry[1] for entry in (*found.pure, *found.scripts, *found.binaries, *found.datas)], notices)

archive = PYZ(found.pure)
commands = [
    EXE(archive, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("pairdesk-gui", False), ("pairdesk", True))
]
if sys.platform == "darwin":
    # Nothing may be added to a bundle once it is signed.
    BUNDLE(
        COLLECT(*commands, found.binaries, found.datas, Tree(str(notices), "licences"), name="Pairdesk"),
        name="Pairdesk.app",
        icon=icon,
        version=version("pairdesk"),
        info_plist={"CFBundleExecutable": "pairdesk-gui", "LSBackgroundOnly": False},
    )
else:
    folder = Path(COLLECT(*commands, found.binaries, found.datas, name="Pairdesk").name)
    shutil.copytree(notices, folder / "licences")
    compileall.compile_dir(
        folder / "_internal" / "engine",
        stripdir=str(folder),
        quiet=1,
        invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH,  # unpacking may change the files' times
    )
    if sys.platform == "linux":
        # Debugging symbols are never loaded. Libraries in *.libs were patched, and stripping would break them.
        for library in (folder / "_internal").rglob("*.so*"):
            if not library.is_symlink() and not library.parent.name.endswith(".libs"):
                subprocess.run(["strip", "--strip-unneeded", library], check=True)
        # Here the two commands differ only in name.
        (folder / "pairdesk-gui").unlink()
        (folder / "pairdesk-gui").hardlink_to(folder / "pairdesk")
        for file in (here / "pairdesk.desktop", here / "add-to-menu.sh", icon):
            shutil.copy(file, folder)
