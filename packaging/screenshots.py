"""Takes the pictures in docs/images/, from the real window and simulated records.

    xvfb-run -a python packaging/screenshots.py [MODULE ...] [--out FOLDER] [--theme dark]

Each module in packaging/shots/ has a function `take(studio)`; see `Studio` for what it can ask for.
"""

import argparse
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QWidget

from engine.pipeline.linking.example import link_example
from reviewer import theme
from reviewer.state.projects import open_project
from reviewer.state.workspace import Workspace
from reviewer.window import Window

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from tests.simulated_clerk import label_a_sample, sample_truth  # noqa: E402


class Studio:
    """A scratch folder, and windows to photograph."""

    def __init__(self, folder: Path, out: Path) -> None:
        self.folder = folder
        self._out = out
        self._windows: list[Window] = []

    def sample(self, labels: int = 0) -> Path:
        """A project like that of "Try a sample". Its files are beside it, in "Sample 1 files"."""
        analysis = link_example(self.folder)
        if labels:
            label_a_sample(analysis, sample_truth(analysis.project.folder), labels)
        return analysis.project.folder

    def window(self, project: Path | None = None, user: str = "analyst", clerk: bool = False) -> Window:
        settings = QSettings(str(self.folder / f"{user}.ini"), QSettings.Format.IniFormat)
        settings.setValue("reviewer/name", user)
        window = Window(Workspace(settings))
        self._windows.append(window)
        window.show()
        window.activateWindow()
        if project is not None:
            open_project(window.workspace, project, as_clerk=clerk)
        self.settle()
        return window

    def settle(self) -> None:
        """Wait for background work, and for whatever that sets off."""
        quiet_turns = 0
        while quiet_turns < 10:
            time.sleep(0.02)  # Qt's own wait would hold the GIL, and starve the work
            QApplication.processEvents()
            quiet_turns = quiet_turns + 1 if all(one.workspace.idle for one in self._windows) else 0

    def shoot(self, widget: QWidget, name: str) -> None:
        """Save NAME.png, with the scratch folder's path left out of any line of text."""
        self.settle()
        for line in (*widget.findChildren(QLabel), *widget.findChildren(QLineEdit)):
            if str(self.folder) in line.text():
                line.setText(line.text().replace(str(self.folder), "…"))
        path = self._out / f"{name}.png"
        if not widget.grab().save(str(path), quality=0):  # for PNG, the best compression
            raise OSError(f"Cannot write {path}")
        print(path)

    def close(self) -> None:
        for window in self._windows:
            window.shut_down()
            window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def main() -> None:
    modules = {path.stem: path for path in sorted(HERE.glob("shots/*.py"))}
    parser = argparse.ArgumentParser(description="Take the documentation's screenshots.")
    parser.add_argument("modules", nargs="*", help=f"any of {', '.join(modules)}; by default all")
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs" / "images")
    parser.add_argument("--theme", choices=theme.APPEARANCES, default="light")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    application = QApplication([])
    theme.current().apply(options.theme, 1.0)
    for name in options.modules or modules:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_DATA_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
            studio = Studio(Path(scratch).resolve(), options.out)
            try:
                runpy.run_path(str(modules[name]))["take"](studio)
            finally:
                studio.close()
    application.shutdown()


if __name__ == "__main__":
    main()
