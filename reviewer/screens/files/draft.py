"""The set-up as it is being edited, and the background work that fills it in."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from engine.pipeline.linking.files import read_records
from engine.pipeline.linking.setup import (
    DateQuestion,
    Proposal,
    set_up_notes,
    suggest_fields,
    try_fields,
    with_date_order,
)
from engine.records.table import RecordTable
from engine.spec.edits import with_field, with_fields
from engine.spec.fields import Field
from engine.spec.files import DateOrder, Source
from engine.spec.households import HouseholdSpec
from engine.spec.linkage import SPEC_VERSION, Spec
from reviewer.state.workspace import Workspace

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis
    from engine.spec.blocking import Pass

NO_PROPOSAL = Proposal((), (), (), ())


@dataclass(frozen=True)
class ChosenFile:
    path: Path | None = None  # None for a project's own copy of the records
    table: RecordTable | None = None
    problem: str = ""  # why there is no table

    @property
    def chosen(self) -> bool:
        return self.path is not None or self.table is not None


class Draft(QObject):
    """The files and spec that the analyst is setting up.

    Fields and passes are proposed afresh as what they rest on changes, until the analyst edits them.
    """

    file_changed = Signal(int)
    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.files = [ChosenFile(), ChosenFile()]
        self.spec = Spec(SPEC_VERSION)
        self._saved = self.spec  # as loaded or opened; its way of reading holds for any file that is chosen
        self.proposal = NO_PROPOSAL
        self.questions: tuple[DateQuestion, ...] = ()
        self.fields_edited = self.passes_edited = self.households_edited = False
        self.problem = ""  # why the fields cannot be compared
        self.warnings: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()  # what the fields leave out or count as blank

    @property
    def tables(self) -> tuple[RecordTable, RecordTable | None] | None:
        """The records of the chosen files; None until every one has been read."""
        first, second = self.files
        if first.table is None or (second.chosen and second.table is None):
            return None
        return first.table, second.table

    def source(self, side: int) -> Source:
        return self.spec.b if side else self.spec.a

    def open(self, analysis: Analysis) -> None:
        self.files = [
            ChosenFile(table=analysis.a),
            ChosenFile(table=None if analysis.deduplicating else analysis.b),
        ]
        self.spec, self.proposal, self.questions = analysis.spec, NO_PROPOSAL, ()
        self._saved = self.spec
        self.fields_edited = self.passes_edited = self.households_edited = True
        self.problem, self.warnings, self.notes = "", (), ()
        for side in (0, 1):
            self.file_changed.emit(side)
        self.changed.emit()

    def load(self, spec: Spec) -> None:
        self.spec, self.proposal, self.questions = spec, NO_PROPOSAL, ()
        self._saved = spec
        self.fields_edited, self.passes_edited = bool(spec.fields), bool(spec.passes)
        self.households_edited = spec.households is not None
        on_disk = [side for side in (0, 1) if self.files[side].path is not None]
        for side in on_disk:
            self._read(side)
        if not on_disk:
            self._files_are_new()

    def choose(self, side: int, path: Path | None) -> None:
        if self.files[side].path is not None:
            # Choices made for the file before this one would only mislead.
            self._set_source(side, self._saved.b if side else self._saved.a)
        self.files[side] = ChosenFile(path)
        if path is None:
            self.file_changed.emit(side)
            self._files_are_new()
        else:
            self._read(side)

    def read_with(self, side: int, **choices: Any) -> None:
        self._set_source(side, replace(self.source(side), **choices))
        self._read(side)

    def propose_fields(self) -> None:
        if (tables := self.tables) is None:
            return
        own = self.spec.households if self.households_edited else None

        def adopt(proposal: Proposal) -> None:
            if self.tables == tables:
                self.proposal, self.questions, self.fields_edited = proposal, proposal.questions, False
                spec = with_fields(self.spec, proposal.fields)
                self._set_spec(spec if own else replace(spec, households=proposal.households))
                if not proposal.fields:
                    self._refuse(proposal.why_no_fields())

        self.workspace.run(
            "Proposing fields",
            lambda progress: suggest_fields(*tables, progress, own),
            adopt,
            self._refuse,
            key="fields",
        )

    def answer(self, question: DateQuestion, order: DateOrder) -> None:
        side, chosen = question.side, self.files[question.side]
        assert chosen.table is not None
        self._set_source(side, replace(self.source(side), date_order=order))
        table = dataclasses.replace(chosen.table, source=replace(chosen.table.source, date_order=order))
        self.files[side] = dataclasses.replace(chosen, table=table)
        if not self.fields_edited:
            self.propose_fields()  # the answer may settle the other file too
            return

        self.questions = tuple(other for other in self.questions if other != question)
        alone = self.files[1].table is None
        self.set_fields(tuple(with_date_order(one, question, order, alone) for one in self.spec.fields))

    def set_field(self, at: int, field: Field) -> None:
        self.fields_edited = True
        self._set_spec(with_field(self.spec, at, field))

    def set_fields(self, fields: tuple[Field, ...]) -> None:
        self.fields_edited = True
        used = {
            name for field in fields for recipe in (field.a, field.b or field.a) for name in recipe.columns
        }
        self.questions = tuple(question for question in self.questions if question.column in used)
        self._set_spec(with_fields(self.spec, fields))

    def set_passes(self, passes: tuple[Pass, ...], edited: bool = True) -> None:
        self.spec, self.passes_edited = replace(self.spec, passes=passes), edited and bool(passes)
        self.changed.emit()

    def set_households(self, households: HouseholdSpec) -> None:
        self.households_edited = True
        self._set_spec(replace(self.spec, households=households))

    def set_options(self, **options: Any) -> None:
        self._set_spec(replace(self.spec, **options))

    def _set_source(self, side: int, source: Source) -> None:
        self.spec = replace(self.spec, b=source) if side else replace(self.spec, a=source)

    def _read(self, side: int) -> None:
        path, source = self.files[side].path, self.source(side)
        assert path is not None
        waiting = self.files[side] = ChosenFile(path)

        def settle(outcome: ChosenFile) -> None:
            if self.files[side] is waiting:
                self.files[side] = outcome
                self.file_changed.emit(side)
                self._files_are_new()

        self.workspace.run(
            f"Reading {path.name}",
            lambda progress: read_records(path, source, progress),
            lambda table: settle(ChosenFile(path, table)),
            lambda problem: settle(ChosenFile(path, problem=problem)),
            on_end=lambda: settle(ChosenFile(path, problem="Reading was cancelled. Choose the file again.")),
            key=("read", side),
        )
        self.file_changed.emit(side)
        self.changed.emit()

    def _files_are_new(self) -> None:
        if self.fields_edited:
            self._set_spec(self.spec)
            return
        self.proposal, self.questions = NO_PROPOSAL, ()
        self._set_spec(replace(self.spec, fields=()))
        self.propose_fields()

    def _set_spec(self, spec: Spec) -> None:
        self.spec = spec = spec if self.passes_edited else replace(spec, passes=())
        self.problem, self.warnings = "", ()
        self.notes = self.notes if spec.fields and self.tables else ()  # they stand until the check is done
        self.changed.emit()
        if (tables := self.tables) is None or not spec.fields:
            return

        def report(problem: str, warnings: tuple[str, ...] = (), notes: tuple[str, ...] = ()) -> None:
            if self.tables == tables and self.spec.fields == spec.fields:
                self.problem, self.warnings, self.notes = problem, warnings, notes
                self.changed.emit()

        self.workspace.run(
            "Checking the fields",
            lambda progress: (
                try_fields(*tables, spec, progress),
                set_up_notes(*tables, spec.fields, spec.households),
            ),
            lambda found: report("", *found),
            report,
            key="check",
        )

    def _refuse(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
