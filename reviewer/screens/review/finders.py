"""Reaching pairs that are not next in the queue: by searching a file, or from the reviewer's history."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.clerical.desk import Found
from engine.review.view import VERDICT_WORDS, DeskView, OwnVerdict
from reviewer.screens.review.driver import DeskDriver
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, is_enter
from reviewer.widgets.layout import column, row
from reviewer.widgets.moments import moment
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text


class SearchPanel(QWidget):
    finished = Signal()  # the keys are to give verdicts again

    def __init__(self, driver: DeskDriver) -> None:
        super().__init__()
        self._driver = driver
        self._options: list[tuple[int, str]] = []
        self.edit = QLineEdit(placeholderText="Any parts of a name, date, address or id, then Enter")
        self.edit.setAccessibleName("Search for")
        self.side, self.summary = Choice("Where to search"), Text("", "muted", wrap=True)
        self.field = Choice("Field to search", tip="Or write a field's name and a colon before a word.")
        self._fields: tuple[str, ...] = ()
        columns = [
            Column("Id", lambda hit: hit.id),
            Column("Record", lambda hit: hit.text, stretch=True),
            Column("Linked to", lambda hit: hit.linked_to),
        ]
        self.hits = Table("Records found", columns, empty="Look for a match that is not among the rivals.")
        self.setLayout(column(self.edit, row(self.side, self.field), self.hits, self.summary, grow=self.hits))
        self.setFocusProxy(self.edit)
        self.edit.returnPressed.connect(self._search)
        self.hits.selected.connect(self._try_hit)
        # The box keeps the keyboard, so that whatever is typed next is text and never a verdict.
        self.hits.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.edit.installEventFilter(self)
        for choice in (self.side, self.field):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.chosen.connect(lambda _: self._search())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Tab and self.hits.current():
            self.finished.emit()
            return True
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.hits.selectRow(min(max(self.hits.currentIndex().row() + step, 0), len(self.hits.rows) - 1))
        return bool(step)

    def show_view(self, view: DeskView) -> None:
        options = [(1, f"In {view.files[1]}"), (0, f"In {view.files[0]}")]
        if view.deduplicating:
            options = [(1, "Replace the right record"), (0, "Replace the left record")]
        if options != self._options:
            self._options = options
            self.side.set_options(options)
        if view.unlinked is not None:
            self.side.set_value(1 - view.unlinked[0])
        if view.fields != self._fields:
            self._fields = view.fields
            self.field.set_options([("", "Any field"), *((name, name) for name in view.fields)])

    def reset(self) -> None:
        self.edit.clear()
        self.summary.clear()
        self.hits.show_rows([])

    def _search(self) -> None:
        side, query, field = self.side.value(), self.edit.text(), self.field.value()
        self.edit.setFocus()
        if query.strip():
            self.summary.setText("Searching…")
            self._driver.ask(lambda desk: desk.search(side, query, field), self._show_found)

    def _show_found(self, found: Found) -> None:
        self.hits.show_rows(found.hits)
        if not found.hits:
            in_batch = self._driver.view is not None and self._driver.view.answers_file is not None
            scope = " A batch file holds only the records that its pairs need." if in_batch else ""
            self.summary.setText(f"No record has a word like those.{scope}")
            return
        more = f"; these are {len(found.hits)} of the closest" if found.total > len(found.hits) else ""
        some = " with only some of those words" if found.partial else ""
        self.summary.setText(
            f"{formats.counted(found.total, 'record')} found{some}{more}. ↑ and ↓ compare each one. "
            "Press Tab, and then your verdict."
        )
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
        self._steps: int | None = None  # down a list that is still loading
        self.selected.connect(self._look_again)
        self.doubleClicked.connect(self.chosen)

    def reload(self) -> None:
        """The highlighted verdict's pair is always the one on the screen, so that a key corrects that one."""
        self._steps = 0
        self.show_rows([])
        self._driver.act(lambda desk: desk.look_back(0))
        self._driver.ask(lambda desk: desk.history(), self._show_history)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_enter(event):
            self.chosen.emit()
        elif self._steps is not None and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            steps = self._steps = max(self._steps + (1 if event.key() == Qt.Key.Key_Down else -1), 0)
            self._driver.act(lambda desk: desk.look_back(steps))
        else:
            super().keyPressEvent(event)

    def _show_history(self, history: list[OwnVerdict]) -> None:
        if self._steps is not None:
            self.show_rows(history)
            self.selectRow(min(self._steps, len(history) - 1))
            self._steps = None

    def _look_again(self) -> None:
        if self._steps is None and (given := self.current()):
            self._driver.act(lambda desk: desk.look_at([given.pair]))
