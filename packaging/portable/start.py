"""What both executables of the portable folder run. Their names tell them apart."""

import multiprocessing
import os
import sys
import traceback
from pathlib import Path

from platformdirs import user_cache_path

command = Path(sys.executable).stem
cache = user_cache_path("Pairdesk", appauthor=False)  # the portable folder may be read-only or shared
# PyInstaller points matplotlib at a new folder each time, where it would list the system's fonts again.
os.environ["MPLCONFIGDIR"] = str(cache / "matplotlib")

for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:  # a windowed program on Windows has none, and libraries write to them
        setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

multiprocessing.freeze_support()  # a local cluster's workers start here, and go no further

if command == "pairdesk-gui":
    from reviewer.app import main as open_window

    try:
        sys.exit(open_window())
    except Exception:
        if "--self-check" not in sys.argv:
            raise
        traceback.print_exc()  # left alone, a windowed program would show a dialog, and a build would wait
        sys.exit(1)
else:
    from engine.cli.main import main as run_command

    run_command()
