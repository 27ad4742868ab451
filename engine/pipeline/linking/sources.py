"""The files of a linkage: one, two, or several that are stacked as one table."""

import dataclasses
import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.propose.across_sources import with_new_sources as with_new_sources
from engine.records.propose.suggest import field_from_column
from engine.records.sources import default_names as default_names
from engine.records.sources import source_names as source_names
from engine.records.sources import stack
from engine.records.sources import unstacked as unstacked
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field
from engine.spec.linkage import MAX_SOURCES, Spec
from engine.spec.origins import Origin
from engine.spec.sources import LACKING, sources_for, with_recipes, with_sources
from engine.store.project import Project

Files = tuple[RecordTable, RecordTable | None]  # the second is None for one file, and for a stack


def with_source_files(spec: Spec, paths: Sequence[Origin], duplicates: Collection[str] = ()) -> Spec:
    """The spec for these files. `duplicates` names the files or sources that may hold a person twice."""
    if len(paths) < 3 and not spec.sources and not duplicates:
        return spec
    if len(paths) > MAX_SOURCES:
        raise PairdeskError(f"There are {len(paths)} files; the limit is {MAX_SOURCES}.")
    if spec.cardinality == "many-to-one":
        raise PairdeskError(
            "Among several sources, name those that may hold a person twice, with --duplicates."
        )
    sources = sources_for(spec, default_names(paths))
    spellings = [{source.name, str(path), path.name} for source, path in zip(sources, paths, strict=True)]
    if unknown := sorted(set(duplicates).difference(*spellings)):
        names = ", ".join(source.name for source in sources)
        raise PairdeskError(f'"{unknown[0]}" is not one of the files. Sources: {names}.')
    anywhere = spec.cardinality == "many-to-many" or len(paths) == 1
    marked = (
        replace(source, duplicates=source.duplicates or anywhere or not own.isdisjoint(duplicates))
        for source, own in zip(sources, spellings, strict=True)
    )
    return with_sources(spec, tuple(marked))


def as_files(tables: Sequence[RecordTable], spec: Spec, project: Project | None = None) -> Files:
    """In a stack, the records that the `project` knows keep their ids."""
    if not spec.sources or tables[0].stacked:
        return tables[0], tables[1] if tables[1:] else None
    earlier = None
    if project is not None and project.exists():
        with suppress(PairdeskError):  # lost in a repair
            earlier = project.load_records(project.state().records_a)
    return stack(tables, spec.sources, earlier), None


def check_person_columns(tables: Sequence[RecordTable], spec: Spec) -> None:
    """One that is named for all the files need only be in some."""
    asked = [one.read for one in spec.sources] or (spec.a, spec.b)[: len(tables)]
    reads = (read for one in tables for read in [file.read for file in one.stacked] or [one.source])
    found = {name_key(read.person_column) for read in reads if read.person_column}
    for name in (read.person_column for read in asked if read.person_column):
        if name_key(name) not in found:
            columns = "; ".join(", ".join(one.columns.column_names[:30]) for one in tables)
            raise PairdeskError(f'There is no column "{name}" to say who is one person. Columns: {columns}.')


def columns_by_source(a: RecordTable, b: RecordTable) -> dict[str, list[str]]:
    own = [list(file.columns) for file in a.stacked] or [table.columns.column_names for table in (a, b)]
    return dict(zip(source_names(a, b), own, strict=False))


def source_tables(stacked: RecordTable, names: Sequence[str], delivered: bool) -> list[RecordTable]:
    """A stack as its sources again. Once any is `delivered`, they differ from their first files."""
    tables = [unstacked(stacked, name) for name in names]
    if not delivered:
        return tables
    return [
        dataclasses.replace(
            one, fingerprint=hashlib.sha256(f"{one.fingerprint} {stacked.fingerprint}".encode()).hexdigest()
        )
        for one in tables
    ]


def field_of_sources(
    stacked: RecordTable, source: int, column: str, name: str, taken: Sequence[str]
) -> Field:
    """A field made of one source's column, and of the same column in the other sources that have it."""
    own = unstacked(stacked, stacked.stacked[source].name)
    field = field_from_column(own, None, 0, column, name, taken)
    return with_recipes(
        field, {one.name: field.a if column in one.columns else LACKING for one in stacked.stacked}
    )
