"""Text that stays text: Qt would otherwise read a user's `<B>` as markup and `&` as a shortcut."""

import html
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

Look = Literal["body", "muted", "strong", "large", "heading", "title", "figure"]


class Text(QLabel):
    def __init__(self, text: str = "", look: Look = "body", *, wrap: bool = False, tip: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("look", look)
        self.setWordWrap(wrap)
        explain(self, tip)


class ShortText(Text):
    """One line, which ends in an ellipsis where it lacks room."""

    def minimumSizeHint(self) -> QSize:
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), 4 * hint.height()), hint.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), shown)


def tooltip(text: str) -> str:
    """Plain text as a tooltip, which Qt then also wraps."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def explain(widget: QWidget, text: str) -> None:
    """Give the same explanation to the mouse and to a screen reader."""
    widget.setToolTip(tooltip(text))
    widget.setAccessibleDescription(text)


def literal(text: str) -> str:
    """A user's text for a button, check box, tab or menu."""
    return text.replace("&", "&&")


def set_look(widget: QWidget, look: str) -> None:
    """Switch a widget to another variant in the style sheet."""
    widget.setProperty("look", look)
    widget.style().unpolish(widget)
    widget.style().polish(widget)
