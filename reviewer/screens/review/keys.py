"""The dialog in which a reviewer sees and changes the keys."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QKeySequenceEdit, QWidget

from reviewer.widgets.controls import button
from reviewer.widgets.layout import MARGIN, STRETCH, column, form, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.review_keys import KEYS, Keymap
from reviewer.widgets.text import Text

NUMBERS = range(1, 10)
_FIXED = (
    "Fixed keys: 1 to 9 show a rival, Alt+1 to Alt+9 add a preset note, Esc goes back, Ctrl+Z also undoes."
)
_TAKEN = {
    *(f"{modifier}{number}" for modifier in ("", "Alt+", "Ctrl+") for number in NUMBERS),
    *(f"Ctrl+{key}" for key in "ZCFNOWQ+-0"),
    *("Esc", "Tab", "Return", "Enter", "Up", "Down", "PgUp", "PgDown", "F1", "F5", "F11"),
}


def objection_to(keys: dict[str, str]) -> str:
    users: dict[str, str] = {}
    for name, key in keys.items():
        caption = KEYS[name][0]
        if not key:
            return f"{caption} needs a key."
        if key in _TAKEN:
            return f"{key} has a fixed meaning. Choose another key for {caption}."
        if users.setdefault(key, caption) != caption:
            return f"{users[key]} and {caption} cannot both have the key {key}."
    return ""


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, keymap: Keymap) -> None:
        super().__init__(parent)
        self.setWindowTitle("Review keys")
        self._keymap = keymap
        self.edits = {name: QKeySequenceEdit(QKeySequence(keymap.key(name))) for name in KEYS}
        for edit in self.edits.values():
            edit.setMaximumSequenceLength(1)
            edit.installEventFilter(self)
        self.notice = Notice()
        self.save = button("Save", self._save, "primary")
        entries = [(KEYS[name][0].rstrip("…"), edit) for name, edit in self.edits.items()]
        half = (len(entries) + 1) // 2
        buttons = row(
            button("Restore defaults", self._restore), STRETCH, button("Cancel", self.reject), self.save
        )
        self.setLayout(
            column(
                Text("Tab to an action, then press the key that you want for it. Enter saves; Esc cancels."),
                row(form(*entries[:half]), form(*entries[half:]), gap=24),
                Text(_FIXED, "muted", wrap=True),
                self.notice,
                buttons,
                margin=MARGIN,
            )
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A key box takes every key for its own, and would leave no way out of the dialog."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.reject()
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._save()
                return True
        return False

    def _restore(self) -> None:
        for name, edit in self.edits.items():
            edit.setKeySequence(QKeySequence(KEYS[name][1]))

    def _save(self) -> None:
        keys = {name: edit.keySequence().toString() for name, edit in self.edits.items()}
        if objection := objection_to(keys):
            self.notice.error(objection)
        else:
            self._keymap.change(keys)
            self.accept()
