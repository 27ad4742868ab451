"""Messages in place, instead of pop-ups."""

from collections.abc import Callable
from textwrap import shorten
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, column, is_narrow, row
from reviewer.widgets.text import Text, literal, set_look

Severity = Literal["info", "success", "warning", "error"]
Offer = tuple[str, Callable[[], object]]  # a button's caption, and what it does

_BRIEF_CHARACTERS = 300
_MARKS = {"info": "ℹ", "success": "✓", "warning": "⚠", "error": "⊘"}


class Notice(QFrame):
    """A tinted line that is hidden while it has nothing to say.

    A `brief` one shows about two lines until it is asked for the rest, and so crowds nothing out.
    """

    def __init__(self, *, closable: bool = False, brief: bool = False) -> None:
        super().__init__()
        self._brief, self._whole = brief, ""
        self.more = button("More", self._show_whole, "quiet")
        self._offer: Offer | None = None
        self._mark, self._message = Text(look="strong"), Text(wrap=True)
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = button("", lambda: self._offer and self._offer[1](), "quiet")
        self._second_offer: Offer | None = None
        self.second_button = button("", lambda: self._second_offer and self._second_offer[1](), "quiet")
        dismiss = [button("Dismiss", self.clear, "quiet")] if closable else []
        layout = row(
            self._mark,
            self._message,
            self.more,
            self.button,
            self.second_button,
            *dismiss,
            grow=self._message,
        )
        layout.setContentsMargins(10, 6, 10, 6)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def say(
        self, message: str, kind: Severity = "info", offer: Offer | None = None, second: Offer | None = None
    ) -> None:
        self._offer, self._second_offer = offer, second
        self._mark.setText(_MARKS[kind])
        self._whole, most = message, _BRIEF_CHARACTERS // (2 if is_narrow(self) else 1)
        self.more.setVisible(is_long := self._brief and len(message) > most)
        self._message.setText(shorten(message, most, placeholder=" …") if is_long else message)
        for control, offered in ((self.button, offer), (self.second_button, second)):
            control.setText(literal(offered[0]) if offered else "")
            control.setVisible(offered is not None)
        self.setAccessibleName(f"{kind}: {message}")
        set_look(self, kind)
        self.setVisible(bool(message))

    def error(self, message: str) -> None:
        self.say(message, "error")

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self._whole

    def _show_whole(self) -> None:
        self._message.setText(self._whole)
        self.more.hide()


class EmptyState(QWidget):
    """What stands where there is nothing to show yet: why, and what to do next."""

    def __init__(self, title: str, advice: str, *offers: Offer) -> None:
        super().__init__()
        self.title, self.advice = Text(title, "heading"), Text(advice, "muted", wrap=True)
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = [button(*offer, "plain" if at else "primary") for at, offer in enumerate(offers)]
        centre = column(STRETCH, self.title, self.advice, row(STRETCH, *self.buttons, STRETCH), STRETCH)
        layout = row(STRETCH, centre, STRETCH)
        layout.setStretch(1, 2)
        self.setLayout(layout)
