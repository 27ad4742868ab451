"""Find: any record, what became of it, and why."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.results.explain import (
    PairExplained,
    Record,
    RecordExplained,
    explain_pair,
    explain_record,
    find_records,
)
from reviewer.commands import command
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.pair_detail import PairDetail
from reviewer.widgets.table import Column, Table

_FOUND = [
    Column("Id", lambda one: one.id),
    Column("In", lambda one: one.source),
    Column("Record", lambda one: one.text),
]


class FindPage(QWidget):
    """What the window's search box found. It stands in place of the screen until it is closed."""

    closed = Signal()

    def __init__(self, workspace: Workspace, query: QLineEdit) -> None:
        super().__init__()
        self._workspace = workspace
        self._record: Record | None = None
        self._held: Record | None = None  # to be weighed against whichever is chosen next
        self.query, self._asked = query, ""
        self.found = Table("Records found", _FOUND, empty="Spelling need not be exact.")
        self.fate, self.holding = Notice(), Notice()
        self.hold = button("Weigh against another…", self._hold, tip="Then find and choose the other record.")
        columns = [
            Column("Weight", lambda one: formats.weight(one.listed.weight), True),
            Column("Outcome", lambda one: one.listed.fate),
            Column("Other record", self._other),
        ]
        self.pairs, self.detail = Table("Its candidates", columns), PairDetail(workspace)
        self.back = button("Back", self.closed.emit, tip="Esc")
        self.erase = button(
            "Erase…", self._erase, "quiet", tip="See what erasing this record would take out."
        )
        command(self, "Back", self.closed.emit, "Esc")
        left = Card(
            "", self.found, self.holding, row(self.back, self.hold, STRETCH, self.erase), grow=self.found
        )
        right = Card("", self.fate, self.pairs, grow=self.pairs)
        lists = row(left, right)
        page = column(lists, Card("", self.detail), margin=MARGIN)
        for at in (0, 1):
            lists.setStretch(at, 1)
            page.setStretch(at, 4 + at)
        self.setLayout(page)
        self.setFocusProxy(self.found)
        self.hold.setEnabled(False)
        self.erase.setEnabled(False)
        self.found.selected.connect(self._explain)
        self.pairs.selected.connect(lambda: self.detail.show_pair(self.pairs.current()))
        workspace.changed.connect(self._follow)

    def find_typed(self) -> None:
        self._asked = self.query.text()
        self._find()

    def hideEvent(self, event: QHideEvent) -> None:
        self._let_go()

    def _follow(self) -> None:
        """Rows may have moved, so what was found is found again."""
        if self.isVisible():
            self._let_go()
            self._find()

    def _find(self) -> None:
        if (analysis := self._workspace.analysis) is not None:
            self.found.empty = "Searching…"
            self.found.show_rows(())
            self._workspace.fetch(
                self, partial(find_records, analysis, self._asked), self._show_found, self.fate.error
            )

    def _show_found(self, records: list[Record]) -> None:
        self.found.empty = "No record has a word like those."
        self.found.show_rows(records)
        self.found.selectRow(records.index(self._record) if self._record in records else 0)
        if not records:
            self._explain()

    def _explain(self) -> None:
        analysis, record = self._workspace.analysis, self.found.current()
        self.hold.setEnabled(record is not None)
        self.erase.setEnabled(record is not None)
        self._show_pairs([], "" if record is None else "Looking…")
        if analysis is None or record is None:
            return
        self._record, fetch = record, partial(self._workspace.fetch, self.pairs, on_error=self.fate.error)
        if self._held in (None, record):
            fetch(partial(explain_record, analysis, record), self._show_record)
        elif self._held is not None:
            fetch(
                partial(explain_pair, analysis, self._held, record),
                lambda pair: self._show_pairs([pair], f"{self._held} against {record}."),
            )

    def _show_record(self, found: RecordExplained) -> None:
        self._show_pairs(
            found.pairs,
            found.fate + (f" It has {found.more:,} lighter candidates too." if found.more else ""),
        )

    def _show_pairs(self, pairs: list[PairExplained], fate: str) -> None:
        self.fate.say(fate)
        self.pairs.show_rows(pairs)
        self.pairs.selectRow(0)
        self.detail.show_pair(self.pairs.current())

    def _other(self, pair: PairExplained) -> str:
        other = next(one for one in pair.records if one != (self._held or self._record))
        return f"{other.id}: {other.text}"

    def _erase(self) -> None:
        record = self.found.current()
        self._workspace.show_screen("register", f"{record.source}:{record.id}")

    def _hold(self) -> None:
        self._held = self._record
        self.holding.say(
            f"Weighing against {self._held}. Find the other record in the box above.",
            offer=("Stop", self._stop),
        )
        self.query.setFocus()
        self.query.selectAll()

    def _let_go(self) -> None:
        self._held = None
        self.holding.clear()

    def _stop(self) -> None:
        self._let_go()
        self._explain()
