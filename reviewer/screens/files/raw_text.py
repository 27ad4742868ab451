"""A text file's first lines as they are, on which the columns of a fixed-width file are marked."""

from contextlib import suppress
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QFontDatabase, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from engine.errors import PairdeskError
from engine.pipeline.linking.files import likely_starts, parse_layout
from engine.spec.files import FixedColumn
from reviewer import theme
from reviewer.widgets.controls import button
from reviewer.widgets.layout import GAP, STRETCH, boxed, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import Text

_MARGIN = " " * 5  # for the lines' numbers
_ADVICE = (
    "Click above on a column's first character to mark it, or to take the mark away. Here, name the columns: "
    "one a line, with its first and last positions."
)


class _Lines(QPlainTextEdit):
    clicked_at = Signal(int)  # a character's position in its line, from 1

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        cursor = self.cursorForPosition(event.position().toPoint())
        is_left_of_it = event.position().x() < self.cursorRect(cursor).center().x()
        if not self.textCursor().hasSelection():
            self.clicked_at.emit(cursor.positionInBlock() - is_left_of_it - len(_MARGIN) + 1)

    def tint(self, layout: tuple[FixedColumn, ...]) -> None:
        colours, tints = theme.current().colours, []
        for block in map(self.document().findBlockByNumber, range(self.blockCount())):
            for at, one in enumerate(layout):
                tint, start = QTextEdit.ExtraSelection(), len(_MARGIN) + one.start - 1
                cursor, end = QTextCursor(block), block.length() - 1
                cursor.setPosition(block.position() + min(max(start, 0), end))
                cursor.setPosition(block.position() + min(start + one.width, end), cursor.MoveMode.KeepAnchor)
                tint.cursor = cursor
                tint.format.setBackground(QColor(colours.review_soft if at % 2 else colours.selection))
                tints.append(tint)
        self.setExtraSelections(tints)


class RawText(QWidget):
    layout_given = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.lines, self.columns, self.notice = _Lines(), QPlainTextEdit(), Notice()
        self._width = 0
        self.lines.setReadOnly(True)
        self.lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.lines.setAccessibleName("The file's first lines")
        self.columns.setAccessibleName("Layout")
        self.columns.setPlaceholderText("id 1-8\nsurname 9-28\nborn 29-36")
        self.columns.setTabChangesFocus(True)
        self.apply = button("Apply layout", self._give_layout, "primary")
        beside = column(Text(_ADVICE, "muted", wrap=True), STRETCH, self.apply)
        self._editor = boxed(row(self.columns, beside, grow=self.columns))
        layout = column(self.lines, self.notice, self._editor)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)
        self.lines.clicked_at.connect(self._toggle_start)
        self.columns.textChanged.connect(self._tint)

    def show_lines(self, lines: list[str], layout: tuple[FixedColumn, ...] | None) -> None:
        """`layout` is None unless the file is of fixed width. An empty one is guessed."""
        shown = [f"{number:>3}  {line}" for number, line in enumerate(lines, 1)]
        self._width = max(map(len, lines), default=0)
        if layout is not None:
            tens = range(10, self._width + 10, 10)
            shown[:0] = [_MARGIN + "".join(f"{ten:>10}" for ten in tens), _MARGIN + "1234567890" * len(tens)]
        self._editor.setVisible(layout is not None)
        self.lines.setPlainText("\n".join(shown))
        fixed = self.font()
        fixed.setFamilies(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).families())
        self.lines.document().setDefaultFont(fixed)
        if layout == () and lines:
            ends = pairwise([*likely_starts(lines), self._width + 1])
            layout = tuple(_unnamed(*both) for both in ends)
        self._write(layout or ())

    def _write(self, layout: tuple[FixedColumn, ...]) -> None:
        self.columns.setPlainText(
            "\n".join(f"{one.name} {one.start}-{one.start + one.width - 1}" for one in layout)
        )

    def _typed(self) -> tuple[FixedColumn, ...] | None:
        try:
            layout = parse_layout(self.columns.toPlainText())
        except PairdeskError as error:
            self.notice.error(str(error))
            return None
        self.notice.clear()
        return layout

    def _tint(self) -> None:
        with suppress(PairdeskError):  # while a line is half typed
            self.lines.tint(parse_layout(self.columns.toPlainText()))

    def _toggle_start(self, at: int) -> None:
        """Join the column that starts here to the one before, or else start one here."""
        if self._editor.isHidden() or not 1 <= at <= self._width or (layout := self._typed()) is None:
            return
        before, after = [one for one in layout if one.start < at], [one for one in layout if one.start >= at]
        end = at
        if after and after[0].start == at:
            end += after.pop(0).width
        else:
            after.insert(0, _unnamed(at, after[0].start if after else self._width + 1))
        if before and (last := before[-1]).start + last.width >= at:
            before[-1] = FixedColumn(last.name, last.start, end - last.start)
        self._write((*before, *after))

    def _give_layout(self) -> None:
        if layout := self._typed():
            self.layout_given.emit(layout)


def _unnamed(start: int, end: int) -> FixedColumn:
    return FixedColumn(f"column_{start}", start, end - start)
