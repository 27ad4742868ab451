"""Records that have changed so much that someone must say whether they are still the same person's."""

from functools import partial

from engine.pipeline.project.changed_records import ChangedRecord, answer_changes, changed_records
from reviewer.commands import command
from reviewer.screens.register.signature import signature
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_EMPTY = "No record has changed so much that the model doubts that it is the same person's."
_MEANING = "Is each still the same person? If so, it gets its labels and its person number back."
_LISTED = [
    Column("Id", lambda one: one.id),
    Column("In", lambda one: one.source),
    Column("Answer", lambda one: one.answer.capitalize()),
]
_CELLS = [
    Column("", lambda cells: cells[0]),
    Column("Was", lambda cells: cells[1], stretch=True),
    Column(
        "Is",
        lambda cells: cells[2],
        stretch=True,
        marks=lambda cells: [(0, len(cells[2]))] * (cells[1] != cells[2]),
    ),
]


class ChangedPage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table, self.cells = Table("Changed records", _LISTED, empty=_EMPTY), Table("Its values", _CELLS)
        self.notice, self.name = Notice(closable=True), signature(workspace)
        self.same = button("Same person (M)", partial(self._answer, True))
        self.different = button("Someone else (N)", partial(self._answer, False))
        command(self, "Same person", self.same.click, "M")
        command(self, "Someone else", self.different.click, "N")
        tables = row(self.table, self.cells)
        tables.setStretch(0, 2)
        tables.setStretch(1, 3)
        actions = row(STRETCH, Text("Answered by"), self.name, self.same, self.different)
        self.setLayout(column(Card("", Text(_MEANING, wrap=True), self.notice, tables, actions, grow=tables)))
        self.table.selected.connect(self._show_record)
        self._show_record()

    def refresh(self) -> None:
        self.workspace.fetch(self, partial(changed_records, self.analysis), self._show, self.notice.error)

    def _show(self, listed: list[ChangedRecord]) -> None:
        self.table.show_rows(listed)
        self.table.selectRow(0)
        self._show_record()

    def _show_record(self) -> None:
        chosen: ChangedRecord | None = self.table.current()
        self.cells.show_rows(chosen.cells if chosen else ())
        for control in (self.same, self.different):
            control.setEnabled(chosen is not None)

    def _answer(self, is_same: bool) -> None:
        answers, name = [(self.table.current(), is_same)], self.name.text()
        self.notice.clear()
        for control in (self.same, self.different):  # until the next record is shown
            control.setEnabled(False)
        self.workspace.change(
            "Saving the answer",
            lambda analysis, progress: answer_changes(analysis, answers, name, progress),
            None,
            self.notice.error,
            on_end=self.refresh,
        )
