"""Each record's source and own id, and several files stacked as one table that keeps both.

A stacked table has every column of its files, as typed. Columns of one name share a place, and a record is
blank in those that its file lacks. Its ids are the files' own or, where two files share one, "source:id".
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.records.limits import check_size
from engine.records.source_pairs import Sources
from engine.records.table import RecordTable, StackedFile
from engine.spec.files import NamedSource, Source
from engine.spec.origins import Origin

SOURCE_COLUMN = "(source)"
OWN_ID_COLUMN = "(id in source)"


def default_names(files: Sequence[str | Origin]) -> list[str]:
    """Each file's name without its suffix; where those clash, with its folder, its suffix or a number."""
    paths = [PurePath(str(file)) for file in files]
    ways = [(path.stem, f"{path.parent.name} {path.stem}".strip(), path.name) for path in paths]
    taken = [Counter(names) for names in zip(*ways, strict=True)]
    return [
        next((name for name, seen in zip(own, taken, strict=True) if seen[name] == 1), f"{own[0]} ({at})")
        for at, own in enumerate(ways, 1)
    ]


def source_names(a: RecordTable, b: RecordTable | None = None) -> list[str]:
    """The sources of any project. `b` may be `a` again, as when deduplicating."""
    if a.stacked:
        return [file.name for file in a.stacked]
    return default_names([a.name] if b is None or b is a else [a.name, b.name])


def source_codes(table: RecordTable, rows: Ints | None = None) -> Ints:
    """The place in `source_names(table)` of each record, or of these `rows`."""
    if not table.stacked:
        return np.zeros(len(table if rows is None else rows), np.int32)
    names = table.columns[SOURCE_COLUMN]
    return pc.index_in(names if rows is None else names.take(rows), pa.array(source_names(table))).to_numpy()


def own_ids(table: RecordTable) -> pa.ChunkedArray:
    """Each record's id as its own file gives it."""
    return table.columns[OWN_ID_COLUMN] if table.stacked else table.ids


def origins(a: RecordTable, b: RecordTable | None = None) -> pa.Table:
    """The columns `id` and `source` for every record of a project: those of `a`, then any of `b`."""
    tables = [a] if b is None or b is a else [a, b]
    codes = np.concatenate([source_codes(table) + at for at, table in enumerate(tables)])
    ids = pa.chunked_array([chunk for table in tables for chunk in own_ids(table).chunks], a.ids.type)
    return pa.table({"id": ids, "source": pa.array(source_names(a, b)).take(codes)})


def stack(
    tables: Sequence[RecordTable], sources: Sequence[NamedSource], earlier: RecordTable | None = None
) -> RecordTable:
    """The files as one table, in the order of their sources' names, so that the order given changes nothing.

    Records that were in an `earlier` stack keep the ids that they had there, by which labels know them.
    """
    named = sorted(zip(sources, tables, strict=True), key=lambda one: one[0].name)
    files = tuple(_described(table, source) for source, table in named)
    names = list(dict.fromkeys(name for file in files for name in file.columns))
    check_size("The list of all the files", sum(map(len, tables)), 1)
    columns = pa.concat_tables(_laid_out(table, source.name, names) for source, table in named)
    own = columns[OWN_ID_COLUMN]
    ids = _ids(columns, earlier, shared=pc.count_distinct(own).as_py() < len(own))
    content = hashlib.sha256(msgspec.json.encode(files))
    content.update(pc.binary_join(pa.ListArray.from_arrays([0, len(ids)], ids), "\n")[0].as_buffer())
    notes = tuple(f"{table.name}: {note}" for _, table in named for note in table.notes)
    title = ", ".join(file.file for file in files)
    read = Source(id_column=OWN_ID_COLUMN)
    return RecordTable(title, pa.chunked_array([ids]), columns, read, content.hexdigest(), notes, files)


def in_common_layout(stacked: RecordTable, table: RecordTable, source: str) -> RecordTable:
    """A further file of one source, with the columns of `stacked`. A record that it knows keeps its id."""
    file = stacked_file(stacked, source)
    spelt = table.spelling_of(file.columns)
    own = replace(table, columns=table.columns.select(list(spelt)).rename_columns(list(file.columns)))
    columns = _laid_out(own, source, stacked.columns.column_names).select(stacked.columns.column_names)
    ids = _ids(columns, stacked, shared=not stacked.ids[:1].equals(own_ids(stacked)[:1]))
    return replace(
        table, ids=pa.chunked_array([ids]), columns=columns, source=stacked.source, stacked=stacked.stacked
    )


def stacked_file(stacked: RecordTable, source: str) -> StackedFile:
    for file in stacked.stacked:
        if file.name == source:
            return file
    raise PairdeskError(f'There is no source "{source}". Sources: {", ".join(source_names(stacked))}.')


def unstacked(stacked: RecordTable, source: str, rows: Ints | None = None) -> RecordTable:
    """One source's records, or these `rows` of them, as their own file had them."""
    file = stacked_file(stacked, source)
    if rows is None:
        rows = np.flatnonzero(source_codes(stacked) == stacked.stacked.index(file))
    own = stacked.columns.select([OWN_ID_COLUMN, *file.columns])
    in_one_piece = len(rows) and (np.diff(rows) == 1).all()  # a slice copies nothing
    own = own.slice(rows[0], len(rows)) if in_one_piece else own.take(rows)
    return RecordTable(file.file, own.column(0), own.remove_column(0), file.read, file.fingerprint)


def _described(table: RecordTable, source: NamedSource) -> StackedFile:
    columns = tuple(table.columns.column_names)
    if reserved := {SOURCE_COLUMN, OWN_ID_COLUMN}.intersection(columns):
        raise PairdeskError(f'{table.name} has a column "{min(reserved)}", a name that is needed. Rename it.')
    return StackedFile(source.name, source.duplicates, table.name, table.fingerprint, table.source, columns)


def _laid_out(table: RecordTable, source: str, names: Sequence[str]) -> pa.Table:
    blank, own = pa.repeat("", len(table)), table.columns
    columns = {name: own[name].cast(pa.string()) if name in own.column_names else blank for name in names}
    origin = {SOURCE_COLUMN: pa.repeat(source, len(table)), OWN_ID_COLUMN: table.ids.cast(pa.string())}
    return pa.table(columns | origin)


def _ids(columns: pa.Table, earlier: RecordTable | None, shared: bool) -> pa.Array:
    qualified = _qualified(columns)
    ids = qualified if shared else columns[OWN_ID_COLUMN]
    if earlier is not None and earlier.stacked:
        kept = earlier.ids.take(pc.index_in(qualified, _qualified(earlier.columns)))
        ids = pc.coalesce(kept, pc.if_else(pc.is_in(ids, earlier.ids), qualified, ids))
    return ids.combine_chunks()


def _qualified(columns: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(columns[SOURCE_COLUMN], columns[OWN_ID_COLUMN], ":")


def sources_of(table: RecordTable) -> Sources | None:
    """None unless the table stacks several files."""
    if not table.stacked:
        return None
    duplicates = np.array([file.duplicates for file in table.stacked])
    return Sources(tuple(source_names(table)), source_codes(table), duplicates)
