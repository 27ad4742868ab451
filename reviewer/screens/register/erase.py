"""Erasing records or people: first what would go, and then the question."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit

from engine.pipeline.results.erase import ErasurePlan, Going, erase, plan_erasure
from reviewer.screens.register.signature import signature
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_EMPTY = (
    "Erasing takes records out of the project and all its history, for good. Other people keep their labels "
    "and numbers. Type ids above, or choose Erase after finding a record."
)


@dataclass(frozen=True)
class _Line:
    record: Going
    fate: str


_COLUMNS = [
    Column("", lambda one: one.fate),
    Column("Id", lambda one: one.record.id),
    Column("In", lambda one: one.record.source + " (earlier)" * (not one.record.is_present)),
    Column("Record", lambda one: one.record.text, stretch=True),
]


class ErasePage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._plan: ErasurePlan | None = None
        self.ids = QLineEdit(placeholderText="Ids, or SOURCE:ID, parted by commas")
        self.ids.setAccessibleName("Ids to erase")
        self.person = QCheckBox("With the same people's other records")
        self.person.setChecked(True)
        self.look = button("Show what would go", self.refresh)
        self.table, self.notice = Table("What would go", _COLUMNS, empty=_EMPTY), Notice(closable=True)
        self.also, self.name = Text(wrap=True), signature(workspace)
        self.erase = button("Erase…", self._erase, "primary")
        asking = row(self.ids, self.person, self.look, grow=self.ids)
        actions = row(STRETCH, Text("Erased by"), self.name, self.erase)
        self.setLayout(column(Card("", asking, self.notice, self.table, self.also, actions, grow=self.table)))
        self.ids.returnPressed.connect(self.refresh)
        self.ids.textEdited.connect(lambda: self._show(None))
        self.person.toggled.connect(lambda: self.refresh())

    def ask_about(self, name: str) -> None:
        self.ids.setText(name)
        self.refresh()

    def refresh(self) -> None:
        self._show(None)
        if names := [name for part in self.ids.text().split(",") if (name := part.strip())]:
            self.notice.clear()
            work = partial(plan_erasure, self.analysis, names, self.person.isChecked())
            self.workspace.fetch(self, work, self._show, self.notice.error)

    def _show(self, plan: ErasurePlan | None) -> None:
        self._plan = plan
        self.erase.setEnabled(plan is not None)
        if plan is None:
            self.workspace.fetch(self, dict, len)  # an answer that is still on its way is to other ids
            self.table.show_rows(())
            self.also.setText("")
        else:
            self.table.show_rows(
                [
                    *(_Line(one, "Goes") for one in plan.records),
                    *(_Line(one, "Stays") for one in plan.staying),
                ]
            )
            self.also.setText(f"{plan.also} It cannot reach {'; '.join(plan.out_of_reach)}.")

    def _erase(self) -> None:
        plan, name = self._plan, self.name.text()
        assert plan is not None
        records = formats.counted(len(plan.records), "record")
        if not name.strip():
            self.notice.error("Give your name, for the audit trail.")
            self.name.setFocus()
        elif dialogs.confirm(self, f"Erase {records} for good? This cannot be undone.", "Erase"):
            self.ids.clear()
            self._show(None)
            self.workspace.change(
                "Erasing",
                lambda analysis, progress: erase(analysis, plan, name, progress),
                lambda _: self.notice.say(
                    f"Erased {records}. Now see to {'; '.join(plan.out_of_reach)}.", "success"
                ),
                self.notice.error,
            )
