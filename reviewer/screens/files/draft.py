"""The set-up as it is being edited, and the background work that fills it in."""

from __future__ import annotations

import dataclasses
from itertools import count
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from engine.errors import PairdeskError
from engine.pipeline.linking.setup import (
    DateQuestion,
    Proposal,
    propose_fields,
    set_up_notes,
    try_fields,
    with_date_order,
    with_repeats,
)
from engine.pipeline.linking.sources import (
    as_files,
    default_names,
    source_tables,
    with_new_sources,
)
from engine.progress import Progress
from engine.records.table import RecordTable
from engine.spec.edits import with_field, with_fields
from engine.spec.fields import Field
from engine.spec.files import DateOrder, NamedSource, Source
from engine.spec.households import HouseholdSpec
from engine.spec.linkage import MAX_SOURCES, SPEC_VERSION, Spec
from engine.spec.origins import Origin
from engine.spec.sources import as_two_files, sources_for, with_sources
from reviewer.screens.files.chosen_file import ChosenFile
from reviewer.state.workspace import Workspace

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis
    from engine.spec.blocking import Pass

NO_PROPOSAL = Proposal((), (), (), ())


class Draft(QObject):
    """The files and spec that the analyst is setting up.

    Fields and passes are proposed afresh as what they rest on changes, until the analyst edits them.
    """

    file_changed = Signal(int)
    places_changed = Signal()  # a third or later file has come or gone
    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.files = [ChosenFile(), ChosenFile()]  # with `spec.sources`, one for each of those
        self._stack: RecordTable | None = None  # of the sources, once all are read
        self._new_sources: set[str] = set()  # for which the fields have no recipes yet
        self.spec = Spec(SPEC_VERSION)
        self._saved = self.spec  # as loaded or opened; its way of reading holds for any file that is chosen
        self.proposal = NO_PROPOSAL
        self.questions: tuple[DateQuestion, ...] = ()
        self.fields_edited = self.passes_edited = self.households_edited = False
        self._repeats_settled = False  # by the analyst, a spec or a project, and so not to be proposed
        self.problem = ""  # why the fields cannot be compared
        self.warnings: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()  # what the fields leave out or count as blank

    @property
    def tables(self) -> tuple[RecordTable, RecordTable | None] | None:
        """The records of the chosen files; None until every one has been read."""
        if self.spec.sources:
            return None if self._stack is None else (self._stack, None)
        first, second = self.files
        if first.table is None or (second.chosen and second.table is None):
            return None
        return first.table, second.table

    @property
    def is_sampled(self) -> bool:
        return any(file.is_sample for file in self.files)

    @property
    def inputs(self) -> list[Origin | RecordTable]:
        """What a linkage starts from: the records, or the file where only the first of them are held."""
        if self.is_sampled:
            return [file.whole for file in self.files if file.chosen]
        return [table for table in self.tables or () if table is not None]

    def for_whole_files(self, spec: Spec) -> Spec:
        """What was only proposed from samples is proposed again from the files, as a command would."""
        if not self.is_sampled:
            return spec
        if self.passes_edited:  # they name the fields
            return spec
        if self.fields_edited:
            return replace(spec, passes=())
        return replace(
            spec, fields=(), passes=(), households=spec.households if self.households_edited else None
        )

    @property
    def sources(self) -> list[tuple[str, RecordTable]]:
        """Each source's name and records, in the order of the stack."""
        named = zip(self.spec.sources, self.files, strict=False)
        return sorted(
            ((source.name, file.table) for source, file in named if file.table), key=lambda one: one[0]
        )

    def source(self, side: int) -> Source:
        if self.spec.sources:
            return self.spec.sources[side].read if side < len(self.spec.sources) else Source()
        return self.spec.b if side else self.spec.a

    def add_file(self, path: Origin) -> None:
        """Into the first free place, or else as a further source."""
        free = [side for side, file in enumerate(self.files) if not file.chosen]
        if not free:
            sources = self._named_sources()
            if len(sources) == MAX_SOURCES:
                self._refuse(f"The limit is {MAX_SOURCES} sources.")
                return
            taken = [source.name for source in sources]
            name = next(one for n in count(1) if (one := f"{path.stem}{f' ({n})' * (n > 1)}") not in taken)
            self._new_sources.add(name)
            self.spec = with_sources(self.spec, [*sources, NamedSource(name)])
            self.files.append(ChosenFile())
            self.places_changed.emit()
        self.choose(free[0] if free else len(self.files) - 1, path)

    def set_duplicates(self, side: int, allowed: bool) -> None:
        sources = self._named_sources()
        sources[side] = replace(sources[side], duplicates=allowed)
        self._set_sources(sources)
        self._files_are_new()

    def _named_sources(self) -> list[NamedSource]:
        if self.spec.sources:
            return list(self.spec.sources)
        names = default_names([file.path or (file.table.name if file.table else "") for file in self.files])
        twice = self.spec.cardinality != "one-to-one", self.spec.cardinality == "many-to-many"
        return [NamedSource(name, twice[side], self.source(side)) for side, name in enumerate(names)]

    def _set_sources(self, sources: list[NamedSource]) -> None:
        """One file, or two that each hold a person once, need no stack, unless the project has one."""
        self.spec, analysis = with_sources(self.spec, sources), self.workspace.analysis
        is_plain = len(sources) == 1 or (len(sources) == 2 and not any(one.duplicates for one in sources))
        if is_plain and (len(sources) == 1 or not (analysis and analysis.a.stacked)):
            self.spec = as_two_files(self.spec)
            self.spec = with_fields(
                self.spec,
                tuple(one for one in self.spec.fields if one.a.columns and (one.b or one.a).columns),
            )
        self.files += [ChosenFile()] * (2 - len(self.files))

    def _remove_source(self, side: int) -> None:
        del self.files[side]
        self._set_sources([source for at, source in enumerate(self.spec.sources) if at != side])
        self.places_changed.emit()
        for at, file in enumerate(self.files):
            if file.path is not None and file.table is None:  # it was being read into another place
                self._read(at)
            self.file_changed.emit(at)
        self._files_are_new()

    def open(self, analysis: Analysis) -> None:
        tables = [analysis.a, None if analysis.deduplicating else analysis.b]
        if names := [source.name for source in analysis.spec.sources]:
            tables = [*source_tables(analysis.a, names, bool(analysis.state.deliveries)), None][
                : max(len(names), 2)
            ]
        self.files = [ChosenFile(table=table) if names else ChosenFile.of_project(table) for table in tables]
        self._stack = analysis.a if names else None
        self.spec, self.proposal, self.questions = analysis.spec, NO_PROPOSAL, ()
        self._saved, self._repeats_settled = self.spec, True
        self.fields_edited = self.passes_edited = self.households_edited = True
        self.problem, self.warnings, self.notes = "", (), ()
        self.places_changed.emit()
        for side in range(len(self.files)):
            self.file_changed.emit(side)
        self.changed.emit()

    def load(self, spec: Spec) -> None:
        if spec.sources or self.spec.sources:
            if not all(file.chosen for file in self.files):
                raise PairdeskError("That set-up is for several sources. Choose their files first.")
            own = self._named_sources()
            sources = sources_for(spec, [one.name for one in own]) if spec.sources else own
            self._new_sources = {one.name for one in sources} - {one.name for one in spec.sources or own[:2]}
            spec = with_sources(spec, sources)
        self.spec, self.proposal, self.questions = spec, NO_PROPOSAL, ()
        self._saved, self._repeats_settled = spec, True
        self.fields_edited, self.passes_edited = bool(spec.fields), bool(spec.passes)
        self.households_edited = spec.households is not None
        on_disk = [side for side, file in enumerate(self.files) if file.path is not None]
        for side in on_disk:
            self._read(side)
        if not on_disk:
            self._files_are_new()

    def choose(self, side: int, path: Origin | None) -> None:
        if path is None and self.spec.sources:
            self._remove_source(side)
            return
        if self.files[side].path is not None:
            # Choices made for the file before this one would only mislead.
            saved = [source.read for source in self._saved.sources] or [self._saved.a, self._saved.b]
            self._set_source(side, saved[side] if side < len(saved) else Source())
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
        asked = self.spec if self._repeats_settled else replace(self.spec, cardinality="one-to-one")

        def propose(progress: Progress) -> tuple[Proposal, Spec]:
            proposal = propose_fields(*tables, progress, own)
            return proposal, with_repeats(replace(asked, fields=proposal.fields), *tables)

        def adopt(found: tuple[Proposal, Spec]) -> None:
            proposal, repeats = found
            if self.tables == tables and (self._repeats_settled or not self._take_repeats(repeats)):
                self.proposal, self.questions, self.fields_edited = proposal, proposal.questions, False
                spec = with_fields(self.spec, proposal.fields)
                self._set_spec(spec if own else replace(spec, households=proposal.households))
                if not proposal.fields:
                    self._refuse(proposal.why_no_fields())

        self.workspace.run("Proposing fields", propose, adopt, self._refuse, key="fields")

    def _take_repeats(self, proposed: Spec) -> bool:
        """Whether any file is to be read again, by the person's key that was found in it."""
        self.spec = replace(self.spec, cardinality=proposed.cardinality)
        reads = [one.read for one in proposed.sources] or [proposed.a, proposed.b]
        keyed = [
            side
            for side, read in enumerate(reads)
            if self.files[side].path and read.person_column and self.source(side).person_column is None
        ]
        for side in keyed:
            self.read_with(side, id_column=reads[side].id_column, person_column=reads[side].person_column)
        return bool(keyed)

    def answer(self, question: DateQuestion, order: DateOrder) -> None:
        names = [name for name, _ in self.sources]
        side = [one.name for one in self.spec.sources].index(names[question.side]) if names else question.side
        chosen = self.files[side]
        assert chosen.table is not None
        self._set_source(side, replace(self.source(side), date_order=order))
        table = dataclasses.replace(chosen.table, source=replace(chosen.table.source, date_order=order))
        self.files[side] = dataclasses.replace(chosen, table=table)
        if not self.fields_edited:
            self._files_are_new()  # the answer may settle the other file too
            return

        self.questions = tuple(other for other in self.questions if other != question)
        alone = self.files[1].table is None
        self.set_fields(
            tuple(with_date_order(one, question, order, alone, names) for one in self.spec.fields)
        )

    def set_field(self, at: int, field: Field) -> None:
        self.fields_edited = True
        self._set_spec(with_field(self.spec, at, field))

    def set_fields(self, fields: tuple[Field, ...]) -> None:
        self.fields_edited = True
        used = {
            name
            for field in fields
            for recipe in (field.a, field.b or field.a)
            for name in recipe.all_columns
        }
        self.questions = tuple(question for question in self.questions if question.column in used)
        self._set_spec(with_fields(self.spec, fields))

    def remove_field(self, gone: Field) -> None:
        self.set_fields(tuple(field for field in self.spec.fields if field != gone))

    def set_passes(self, passes: tuple[Pass, ...], edited: bool = True) -> None:
        self.spec, self.passes_edited = replace(self.spec, passes=passes), edited and bool(passes)
        self.changed.emit()

    def set_households(self, households: HouseholdSpec) -> None:
        self.households_edited = True
        self._set_spec(replace(self.spec, households=households))

    def set_options(self, **options: Any) -> None:
        self._repeats_settled |= "cardinality" in options
        self._set_spec(replace(self.spec, **options))

    def _set_source(self, side: int, source: Source) -> None:
        if sources := list(self.spec.sources):
            sources[side] = replace(sources[side], read=source)
            self.spec = replace(self.spec, sources=tuple(sources))
        else:
            self.spec = replace(self.spec, b=source) if side else replace(self.spec, a=source)

    def _read(self, side: int) -> None:
        path, source = self.files[side].path, self.source(side)
        assert path is not None
        waiting = self.files[side] = ChosenFile(path)
        self._stack = None

        def settle(outcome: ChosenFile) -> None:
            if side < len(self.files) and self.files[side] is waiting:
                self.files[side] = outcome
                self.file_changed.emit(side)
                self._files_are_new()

        self.workspace.run(
            f"Reading {path.name}",
            lambda progress: ChosenFile.read(path, source, progress),
            settle,
            lambda problem: settle(ChosenFile(path, problem=problem)),
            on_end=lambda: settle(ChosenFile(path, problem="Reading was cancelled. Choose the file again.")),
            key=("read", side),
        )
        self.file_changed.emit(side)
        self.changed.emit()

    def _files_are_new(self) -> None:
        self._stack = None
        files, spec, analysis = list(self.files), self.spec, self.workspace.analysis
        tables = [file.table for file in files[: len(spec.sources)] if file.table]
        if not spec.sources or len(tables) < len(spec.sources):
            self._tables_are_new()
            return
        new = sorted(self._new_sources) if self.fields_edited else []

        def stack(progress: Progress) -> tuple[RecordTable, tuple[Field, ...]]:
            stacked = as_files(tables, spec, analysis.project if analysis else None)[0]
            return stacked, with_new_sources(stacked, spec.fields, new, progress)

        def adopt(made: tuple[RecordTable, tuple[Field, ...]]) -> None:
            if self.files == files and self.spec.sources == spec.sources:
                self._stack, self._new_sources = made[0], set()
                self.spec = replace(self.spec, fields=made[1]) if new else self.spec
                self._tables_are_new()

        self.workspace.run("Putting the sources together", stack, adopt, self._refuse, key="stack")
        self.changed.emit()

    def _tables_are_new(self) -> None:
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
