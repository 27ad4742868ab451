"""`pairdesk-gui`: starts the application."""

import argparse
import signal
import sys
from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from reviewer import theme
from reviewer.state.projects import open_project, open_sample
from reviewer.state.workspace import Workspace
from reviewer.window import Window
from reviewer.window.menus import apply_saved_view

# Qt calls into Python many times a frame, and each call waits this long for a busy job to yield.
_SECONDS_A_JOB_MAY_HOLD_PYTHON = 0.0005


def main() -> int:
    options = parse_arguments(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pairdesk")
    application.setDesktopFileName("pairdesk")
    window = launch(options)
    window.crashes.install()
    return application.exec()


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pairdesk-gui", description="Record linkage with clerical review.")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("project", nargs="?", type=Path, help="a project's folder, or a clerk's batch file")
    start.add_argument("--sample", action="store_true", help="simulate two files and link them")
    parser.add_argument("--clerk", action="store_true", help="show only the Review screen")
    parser.add_argument("--theme", choices=theme.APPEARANCES, help="for this run only")
    options = parser.parse_args(arguments)
    if options.clerk and options.project is None:
        parser.error("--clerk needs a project")
    return options


def launch(options: argparse.Namespace) -> Window:
    """Show the window at once; the project follows from the event loop."""
    sys.setswitchinterval(_SECONDS_A_JOB_MAY_HOLD_PYTHON)
    settings_file = user_config_path("Pairdesk", appauthor=False) / "settings.ini"
    workspace = Workspace(QSettings(str(settings_file), QSettings.Format.IniFormat))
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
