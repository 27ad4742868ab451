"""A read-only pane for small tables with marked text. Whatever comes from a user goes through `escaped`."""

import html
import unicodedata
from collections.abc import Iterable

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QFrame, QTextBrowser

from reviewer import theme


def escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def marked(text: str, marks: Iterable[tuple[int, int]], background: str) -> str:
    """Marks are underlined as well as tinted. They keep the font, so that joined scripts stay joined."""
    parts, at = [], 0
    for start, end in marks:
        style = f"background-color:{background}; text-decoration:underline"
        parts += [escaped(text[at:start]), f'<span style="{style}">{escaped(text[start:end])}</span>']
        at = end
    return "".join([*parts, escaped(text[at:])])


def isolated(markup: str, text: str) -> str:
    """Right-to-left `text` keeps its own order, wherever on the line it stands."""
    strong = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return markup if next(strong, "L") == "L" else f"\u2067{markup}\u2069"


def plain(text: str) -> str:
    return isolated(escaped(text), text)


def cell(markup: str, style: str = "", attributes: str = "") -> str:
    line = f"border-bottom:1px solid {theme.colours().grid}"
    return f'<td {attributes} style="white-space:pre-wrap; {line}; {style}">{markup}</td>'


def table(rows: Iterable[str], padding: float = 4) -> str:
    body = "".join(f"<tr>{cells}</tr>" for cells in rows)
    style = "border-collapse:collapse"
    return f'<table width="99%" cellpadding="{theme.scaled(padding)}" style="{style}">{body}</table>'


def muted(text: str) -> str:
    return f'<span style="color:{theme.colours().muted}">{escaped(text)}</span>'


class RichText(QTextBrowser):
    """A pane of HTML.

    Subclasses give `markup`, which is asked for again when the theme or the zoom changes.
    """

    link_chosen = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)  # everything wraps
        self.setOpenLinks(False)
        self.document().setDocumentMargin(0)
        self.viewport().setAutoFillBackground(False)
        self.anchorClicked.connect(self._follow)
        theme.current().changed.connect(self.redraw)

    def markup(self) -> str:
        raise NotImplementedError

    def redraw(self) -> None:
        self.setHtml(self.markup())

    def _follow(self, link: QUrl) -> None:
        self.link_chosen.emit(link.fragment())
