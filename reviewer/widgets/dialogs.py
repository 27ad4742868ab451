"""The few questions that need a window of their own."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


class _Place:
    """Where file dialogs start: beside the last choice. The working folder means nothing on a desktop."""

    def __init__(self) -> None:
        self._last: Path | None = None

    def start(self, name: str = "") -> str:
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        folders = (self._last, Path(documents))
        return str(next((one for one in folders if one and one.is_dir()), Path.home()) / name)

    def chosen(self, name: str) -> Path | None:
        if not name:
            return None
        self._last = Path(name).parent
        return Path(name)


_place = _Place()


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _place.start(), kinds)
    return _place.chosen(name)


def choose_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, _place.start(), kinds)
    return [path for name in names if (path := _place.chosen(name))]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _place.chosen(QFileDialog.getExistingDirectory(parent, title, _place.start()))


def choose_destination(parent: QWidget, title: str, suggested: str, kinds: str = "") -> Path | None:
    """The dialog itself asks before it lets a file be replaced."""
    name, _ = QFileDialog.getSaveFileName(parent, title, _place.start(suggested), kinds)
    return _place.chosen(name)


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def confirm(parent: QWidget, question: str, action: str, refusal: str = "Cancel") -> bool:
    """`action` is the verb on the button that goes ahead. Enter and Escape both decline."""
    box = QMessageBox(QMessageBox.Icon.Question, "Pairdesk", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_ahead = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(refusal, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go_ahead
