"""Things that a user can ask for by key or menu."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

Shortcut = str | QKeySequence.StandardKey
NEXT_KEYS = "Ctrl+Return", "Ctrl+Enter"  # take the next step, on every screen


def command(owner: QWidget, text: str, run: Callable[[], object], *keys: Shortcut) -> QAction:
    """An action whose keys work while `owner` is visible. A held key runs it once."""
    action = QAction(text, owner)
    action.setShortcuts([sequence for key in keys for sequence in _sequences(key)])
    action.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
    action.setAutoRepeat(False)
    action.triggered.connect(lambda: run())
    owner.addAction(action)
    return action


def _sequences(key: Shortcut) -> list[QKeySequence]:
    return [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
