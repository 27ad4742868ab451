"""What happens on an error that nobody foresaw: a message, and a log that holds no data."""

import platform
import sys
import threading
import traceback
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_log_path
from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from engine.errors import PairdeskError


def log_path() -> Path:
    return user_log_path("Pairdesk", appauthor=False) / "errors.log"


def show_log_folder() -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    QDesktopServices.openUrl(QUrl.fromLocalFile(log_path().parent))


class CrashReporter(QObject):
    """Logs unforeseen errors, and signals their message to the interface's thread."""

    crashed = Signal(str)
    refused = Signal(str)

    def install(self) -> None:
        sys.excepthook = lambda kind, error, trace: self.report(error)
        threading.excepthook = lambda failure: self.report(failure.exc_value)

    def report(self, error: BaseException | None) -> None:
        if isinstance(error, PairdeskError):
            self.refused.emit(str(error))
            return
        with suppress(OSError):
            log_path().parent.mkdir(parents=True, exist_ok=True)
            with log_path().open("a", encoding="utf-8") as log:
                log.write(_entry(error))
        self.crashed.emit(
            f"Something went wrong inside Pairdesk ({type(error).__name__}). Your labels and the saved "
            f"project are safe. The details, which hold none of your data, are in {log_path()}"
        )


def _entry(error: BaseException | None) -> str:
    """Where the error arose, but never its message, which may quote a record."""
    lines = [f"\n{datetime.now():%Y-%m-%d %H:%M:%S} Pairdesk {version('pairdesk')}, {platform.platform()}\n"]
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        lines += [f"{type(error).__qualname__}\n", *traceback.format_tb(error.__traceback__)]
        error = error.__cause__ or error.__context__
    return "".join(lines)
