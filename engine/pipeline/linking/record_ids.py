"""Giving files that were read with no id the column that serves as one."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import msgspec

from engine.errors import PairdeskError
from engine.pipeline.linking.sources import Files, as_files
from engine.records.ids import with_id
from engine.records.propose.id_columns import likely_id
from engine.records.sources import unstacked
from engine.records.table import RecordTable, name_key
from engine.review.layout import ReviewSettings
from engine.spec.files import NamedSource
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.store.project import Project, State
from engine.store.team import load_settings


def with_earlier_ids(files: Files, spec: Spec, project: Project, earlier: State) -> Files:
    """Each file, known by a column that the project's records were known by, if it has one."""
    if not project.records_path(earlier.records_a).exists():  # lost in a repair
        return files

    def choose(table: RecordTable) -> str | None:
        before = project.load_files(earlier.records_a, earlier.records_b, mapped=True)
        read = [*(file.read for file in before[0].stacked), *(one.source for one in before)]
        names = {name_key(one.id_column) for one in read if one.id_column}
        return next((name for name in _unused(table, spec) if name_key(name) in names), None)

    return _with_ids(files, project, choose)


def with_likely_ids(files: Files, spec: Spec, project: Project) -> Files:
    """Each file, known by a column that looks like an id and that the spec has no use for.

    Clerks see every id, so a column that is withheld from them is never taken.
    """
    try:
        settings = load_settings(project.folder) if project.exists() else ReviewSettings()
    except PairdeskError:  # what was withheld is not known
        return files
    withheld = {name_key(name) for _, name in (*settings.masked, *settings.hidden)}
    return _with_ids(files, project, lambda table: id_to_take(table, spec, withheld))


def id_to_take(table: RecordTable, spec: Spec, withheld: Collection[str] = ()) -> str | None:
    """The column that linking with this spec takes as the id of a file that was read with none."""
    return likely_id(table, [name for name in _unused(table, spec) if name_key(name) not in withheld])


def _with_ids(files: Files, project: Project, choose: Callable[[RecordTable], str | None]) -> Files:
    def known(table: RecordTable) -> RecordTable:
        name = choose(table) if table.source.id_column is None else None
        return (with_id(table, name) if name else None) or table

    a, b = files
    if not a.stacked:
        return known(a), None if b is None else known(b)
    if all(file.read.id_column is not None for file in a.stacked):
        return files
    tables = [known(unstacked(a, file.name)) for file in a.stacked]
    if all(table.source == file.read for table, file in zip(tables, a.stacked, strict=True)):
        return files
    sources = tuple(NamedSource(file.name, file.duplicates) for file in a.stacked)
    return replace(as_files(tables, Spec(SPEC_VERSION, sources=sources), project)[0], notes=a.notes), None


def _unused(table: RecordTable, spec: Spec) -> list[str]:
    """The columns that no field, rule or other setting names."""

    def texts(value: object) -> Iterator[str]:
        if isinstance(value, dict):
            value = [one for key, one in value.items() if key not in ("id_column", "layout")]
        if isinstance(value, list | tuple):
            yield from (text for one in value for text in texts(one))
        elif isinstance(value, str):
            yield from (value, *value.split("+"))

    named = set(map(name_key, texts(msgspec.to_builtins(spec))))
    return [name for name in table.columns.column_names if name_key(name) not in named]
