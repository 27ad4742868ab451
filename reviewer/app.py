"""`pairdesk-gui`: starts the application."""

import argparse
import gc
import os
import signal
import sys
import tempfile
from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from engine.threads import keep_blas_to_one_thread
from reviewer import theme
from reviewer.state.projects import open_project, open_sample
from reviewer.state.workspace import Workspace
from reviewer.window import Window
from reviewer.window.menus import apply_saved_view
from reviewer.window.self_check import self_check

# Qt calls into Python many times a frame, and each call waits this long for a busy job to yield.
_SECONDS_A_JOB_MAY_HOLD_PYTHON = 0.0005
# Full collections stop the window for 0.1 s, so they are made rare, and the middle generation is kept small.
_COLLECTION_THRESHOLDS = 10_000, 1, 60
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def main() -> int:
    options = parse_arguments(sys.argv[1:])
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):  # Qt would abort
        sys.exit("Error: there is no display to open a window on. The `pairdesk` command works without one.")
    keep_blas_to_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pairdesk")
    application.setDesktopFileName("pairdesk")
    if options.self_check:
        return _check_installation(options)
    window = launch(options, user_config_path("Pairdesk", appauthor=False))
    window.crashes.install()
    return application.exec()


def _check_installation(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        window = launch(options, Path(scratch))
        window.crashes.install()
        errors = self_check(window, Path(scratch))
        window.workspace.settings.sync()  # or Qt would bring the folder back on exit
    print("\n".join(errors) or "Pairdesk works on this computer.")
    return 1 if errors else 0


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pairdesk-gui", description="Record linkage with clerical review.")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("project", nargs="?", type=Path, help="a project's folder, or a clerk's batch file")
    start.add_argument("--sample", action="store_true", help="simulate two files and link them")
    start.add_argument(
        "--self-check", action="store_true", help="take a sample through every screen and exit"
    )
    parser.add_argument("--clerk", action="store_true", help="show only the Review screen")
    parser.add_argument("--theme", choices=theme.APPEARANCES, help="for this run only")
    options = parser.parse_args(arguments)
    if options.clerk and options.project is None:
        parser.error("--clerk needs a project")
    return options


def launch(options: argparse.Namespace, settings_folder: Path) -> Window:
    """Show the window at once; the project follows from the event loop."""
    sys.setswitchinterval(_SECONDS_A_JOB_MAY_HOLD_PYTHON)
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    workspace = Workspace(QSettings(str(settings_folder / "settings.ini"), QSettings.Format.IniFormat))
    apply_saved_view(workspace.settings, options.theme)
    window = Window(workspace)
    window.show()
    if options.project is not None:
        QTimer.singleShot(0, window, lambda: open_project(workspace, options.project, as_clerk=options.clerk))
    elif options.sample:
        QTimer.singleShot(0, window, lambda: open_sample(workspace))
    else:
        QTimer.singleShot(0, window, window.screens.preload)
    return window
