"""Asking once for the name that goes on this person's labels."""

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import PairdeskError
from engine.review.events import MAX_NAME_LENGTH, reviewer_name
from reviewer import theme
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import Text

_SETTING = "reviewer/name"


def saved_name(settings: QSettings) -> str:
    return str(settings.value(_SETTING, "", str))


class NamePrompt(QWidget):
    named = Signal()

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.edit, self.notice = QLineEdit(saved_name(settings)), Notice()
        self.edit.setAccessibleName("Your name")
        self.edit.setMaxLength(MAX_NAME_LENGTH)
        self.edit.returnPressed.connect(self._accept)
        self.setFocusProxy(self.edit)
        why = "It goes on each label that you give. This computer remembers it; use the same one on others."
        entry = row(self.edit, button("Start", self._accept, "primary"), grow=self.edit)
        card = Card("What is your name?", Text(why, "muted", wrap=True), entry, self.notice)
        card.setFixedWidth(theme.scaled(420))
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH))

    def _accept(self) -> None:
        try:
            self._settings.setValue(_SETTING, reviewer_name(self.edit.text()))
        except PairdeskError as error:
            self.notice.error(str(error))
        else:
            self.notice.clear()
            self.named.emit()
