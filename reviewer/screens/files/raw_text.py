"""A text file's first lines as they are, and the layout that cuts a fixed-width file into columns."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.errors import PairdeskError
from engine.pipeline.linking.files import parse_layout
from engine.spec.files import FixedColumn
from reviewer.widgets.controls import button
from reviewer.widgets.layout import GAP, STRETCH, boxed, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import Text


class RawText(QWidget):
    layout_given = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.lines, self.columns, self.notice = QPlainTextEdit(), QPlainTextEdit(), Notice()
        self.lines.setReadOnly(True)
        self.lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.lines.setAccessibleName("The file's first lines")
        self.columns.setAccessibleName("Layout")
        self.columns.setPlaceholderText("id 1-8\nsurname 9-28\nborn 29-36")
        self.columns.setTabChangesFocus(True)
        self.apply = button("Apply layout", self._give_layout)
        advice = Text("One column a line: its name, then its first and last positions.", "muted", wrap=True)
        self._editor = boxed(row(self.columns, column(advice, STRETCH, self.apply), grow=self.columns))
        layout = column(self.lines, self.notice, self._editor)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)

    def show_lines(self, lines: list[str], layout: tuple[FixedColumn, ...] | None) -> None:
        """`layout` is None unless the file is read as fixed width."""
        shown = [f"{number:>3}  {line}" for number, line in enumerate(lines, 1)]
        if layout is not None:
            tens = range(10, max(map(len, lines), default=0) + 10, 10)
            shown[:0] = ["     " + "".join(f"{ten:>10}" for ten in tens), "     " + "1234567890" * len(tens)]
            self.columns.setPlainText(
                "\n".join(f"{one.name} {one.start}-{one.start + one.width - 1}" for one in layout)
            )
        self._editor.setVisible(layout is not None)
        self.lines.setPlainText("\n".join(shown))
        fixed = self.font()
        fixed.setFamilies(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).families())
        self.lines.document().setDefaultFont(fixed)

    def _give_layout(self) -> None:
        try:
            layout = parse_layout(self.columns.toPlainText())
        except PairdeskError as error:
            self.notice.error(str(error))
        else:
            self.notice.clear()
            self.layout_given.emit(layout)
