"""The few questions that need a window of their own."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, "", kinds)
    return Path(name) if name else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def choose_destination(parent: QWidget, title: str, suggested: str, kinds: str = "") -> Path | None:
    """The dialog itself asks before it lets a file be replaced."""
    name, _ = QFileDialog.getSaveFileName(parent, title, suggested, kinds)
    return Path(name) if name else None


def confirm(parent: QWidget, question: str, action: str) -> bool:
    """`action` is the verb on the button that goes ahead. Enter and Escape both decline."""
    box = QMessageBox(QMessageBox.Icon.Question, "Pairdesk", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_ahead = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go_ahead
