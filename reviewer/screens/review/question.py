"""Asking whether the reviewer is sure of a verdict that looks like a slip."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from reviewer.widgets.notice import Notice


class Question(Notice):
    """Its button takes the keyboard. So Enter confirms, and two quick presses of a verdict's key cannot."""

    def __init__(self, back_to: QWidget) -> None:
        super().__init__()
        self._back_to = back_to

    def ask(self, concern: str, then: Callable[[], object]) -> None:
        def confirmed() -> None:
            self.drop()
            then()

        self.say(f"{concern} Press Enter if you are sure, or Esc.", "warning", ("I am sure", confirmed))
        self.button.setFocus()

    def drop(self) -> bool:
        """Stop asking, and say whether there was a question."""
        if self.button.hasFocus():
            self._back_to.setFocus()
        was_asked = bool(self.text())
        self.clear()
        return was_asked
