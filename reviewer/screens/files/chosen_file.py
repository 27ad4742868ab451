"""A file on the Files screen, of which only the first records are held if it is very large."""

from dataclasses import dataclass

from engine.errors import NEEDS_LAYOUT
from engine.pipeline.linking.files import first_records, read_first_records, read_records
from engine.progress import Progress
from engine.records.table import RecordTable
from engine.spec.files import Source
from engine.spec.origins import Origin


@dataclass(frozen=True)
class ChosenFile:
    path: Origin | None = None  # None for a project's own copy of the records
    table: RecordTable | None = None
    problem: str = ""  # why there is no table
    is_sample: bool = False  # whether the table is only the first records
    own_copy: RecordTable | None = None

    @classmethod
    def read(cls, path: Origin, source: Source, progress: Progress) -> "ChosenFile":
        if (first := read_first_records(path, source, progress)) is not None:
            return cls(path, first, is_sample=True)
        return cls(path, read_records(path, source, progress))

    @classmethod
    def of_project(cls, table: RecordTable | None) -> "ChosenFile":
        first = None if table is None else first_records(table)
        return cls(table=table) if first is None else cls(table=first, is_sample=True, own_copy=table)

    @property
    def problem_in_window(self) -> str:
        """Without the advice that is meant for a command."""
        before, found, _ = self.problem.partition(NEEDS_LAYOUT)
        return f"{before}{found}." if found else self.problem.replace(" (--encoding)", "")

    @property
    def chosen(self) -> bool:
        return self.path is not None or self.table is not None

    @property
    def whole(self) -> Origin | RecordTable:
        if self.is_sample and self.path is not None:
            return self.path
        table = self.own_copy or self.table
        assert table is not None
        return table
