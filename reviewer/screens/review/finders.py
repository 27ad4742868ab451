"""Reaching pairs that are not next in the queue: by searching a file, or from the reviewer's history."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.clerical.desk import Found
from engine.review.view import VERDICT_WORDS, DeskView, OwnVerdict
from reviewer.screens.review.driver import DeskDriver
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice
from reviewer.widgets.layout import column, row
from reviewer.widgets.moments import moment
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text


class SearchPanel(QWidget):
    def __init__(self, driver: DeskDriver) -> None:
        super().__init__()
        self._driver = driver
        self._options: list[tuple[int, str]] = []
        self.edit = QLineEdit(placeholderText="Any parts of a name, date, address or id, then Enter")
        self.edit.setAccessibleName("Search for")
        self.side, self.summary = Choice("Where to search"), Text("", "muted", wrap=True)
        columns = [Column("Id", lambda hit: hit.id), Column("Record", lambda hit: hit.text)]
        self.hits = Table("Records found", columns, empty="Look for a match that is not among the rivals.")
        self.setLayout(
            column(row(self.edit, self.side, grow=self.edit), self.hits, self.summary, grow=self.hits)
        )
        self.setFocusProxy(self.edit)
        self.edit.returnPressed.connect(self._search)
        self.hits.selected.connect(self._try_hit)

    def show_view(self, view: DeskView) -> None:
        options = [(1, f"In {view.files[1]}"), (0, f"In {view.files[0]}")]
        if view.deduplicating:
            options = [(1, "Replace the right record"), (0, "Replace the left record")]
        if options != self._options:
            self._options = options
            self.side.set_options(options)

    def reset(self) -> None:
        self.edit.clear()
        self.summary.clear()
        self.hits.show_rows([])

    def _search(self) -> None:
        side, query = self.side.value(), self.edit.text()
        if query.strip():
            self.summary.setText("Searching…")
            self._driver.ask(lambda desk: desk.search(side, query), self._show_found)

    def _show_found(self, found: Found) -> None:
        self.hits.show_rows(found.hits)
        if not found.hits:
            in_batch = self._driver.view is not None and self._driver.view.answers_file is not None
            scope = " A batch file holds only the records that its pairs need." if in_batch else ""
            self.summary.setText(f"No record holds all of that. Try fewer or shorter words.{scope}")
            return
        more = f"; these are {len(found.hits)} of the likest" if found.total > len(found.hits) else ""
        self.summary.setText(
            f"{formats.counted(found.total, 'record')} found{more}. ↑ and ↓ compare each one."
        )
        self.hits.setFocus()
        self.hits.selectRow(0)

    def _try_hit(self) -> None:
        if hit := self.hits.current():
            self._driver.act(lambda desk: desk.try_record(hit.side, hit.row, "search"))


class VerdictHistoryPanel(Table):
    chosen = Signal()

    def __init__(self, driver: DeskDriver) -> None:
        columns = [
            Column("When", lambda given: moment(given.time)),
            Column("Verdict", lambda given: VERDICT_WORDS[given.verdict]),
            Column("Left", lambda given: given.texts[0], stretch=True),
            Column("Right", lambda given: given.texts[1], stretch=True),
        ]
        super().__init__("Your verdicts", columns, empty="Your verdicts will be listed here, newest first.")
        self._driver = driver
        self.opened.connect(self._look_again)

    def reload(self) -> None:
        self._driver.ask(lambda desk: desk.history(), self._show_history)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # macOS would not activate the row
            self._look_again()
        else:
            super().keyPressEvent(event)

    def _show_history(self, history: list[OwnVerdict]) -> None:
        self.show_rows(history)
        self.selectRow(0)

    def _look_again(self) -> None:
        if given := self.current():
            self._driver.act(lambda desk: desk.look_at([given.pair]))
            self.chosen.emit()
