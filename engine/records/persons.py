"""A file's rows folded into one record a person, and unfolded again.

Where a person's rows differ in a column, the cell lists them all, in the order of the rows' ids. So each
value stays in its own column, where masks, searches and erasure find it, and no row is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.plural import counted
from engine.records.ids import ROW_PREFIX, row_ids
from engine.records.sources import own_ids
from engine.records.table import NO_ROW, RecordTable

_MARK = "\u2063"  # invisible, so that a bar which someone typed is never taken for a break
ROW_BREAK = f" |{_MARK} "
ROW_IDS = "(row ids)"  # a column, unless the person's key is the only id
PERSON_PREFIX = "person-"  # a bare key could be some other person's row id


def folded(rows: RecordTable, column: str, note: bool = True) -> RecordTable:
    """One record for each value of the column, or for each id if that is the id. A blank stands alone."""
    has_row_ids = column != rows.source.id_column
    ids, columns = rows.ids, rows.columns
    if has_row_ids:
        key = pc.utf8_trim_whitespace(columns[column]).cast(ids.type)
        ids = pc.if_else(pc.equal(key, ""), ids, pc.binary_join_element_wise(PERSON_PREFIX, key, ""))
        columns = columns.set_column(columns.column_names.index(column), column, key)
        columns = columns.append_column(ROW_IDS, rows.ids)
    people = ids.combine_chunks().dictionary_encode()
    keys = pa.table({"person": people.indices, "length": pc.binary_length(rows.ids), "id": rows.ids})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    sizes = np.bincount(people.indices.to_numpy())
    ends = np.append(0, np.cumsum(sizes)).astype(np.int32)

    def fold(cells: pa.ChunkedArray) -> pa.Array:
        cells = cells.take(order).combine_chunks().cast(pa.string())
        first = cells.take(ends[:-1])
        differs = np.asarray(pc.not_equal(cells, first.take(np.repeat(np.arange(len(sizes)), sizes))), bool)
        listed = pc.binary_join(pa.ListArray.from_arrays(ends, cells), ROW_BREAK)
        return pc.if_else(np.logical_or.reduceat(differs, ends[:-1]), listed, first)

    said = (
        f'Its {counted(len(rows), "row")} are {counted(len(sizes), "person", "people")} by "{column}", with '
        f"up to {counted(int(sizes.max()), 'row')} each."
    )
    return replace(
        rows,
        ids=pa.chunked_array([people.dictionary]),
        columns=pa.table(list(map(fold, columns.columns)), columns.column_names),
        source=structs.replace(rows.source, person_column=column),
        notes=(*rows.notes, said) if note and len(sizes) < len(rows) else rows.notes,
    )


def is_folded(table: RecordTable) -> bool:
    return bool(table.source.person_column) or any(file.read.person_column for file in table.stacked)


def lists_rows(cells: pa.ChunkedArray | pa.Array) -> bool:
    is_plain = pc.all(pc.string_is_ascii(cells)).as_py()  # which is several times quicker to see
    return not is_plain and bool(pc.any(pc.match_substring(cells, _MARK)).as_py())


def spread(columns: Sequence[pa.ChunkedArray]) -> tuple[list[pa.ChunkedArray], Ints]:
    """Folded columns with a cell for each row, and each row's record. Rows alike in all of them are one."""
    lists = [pc.split_pattern(one.combine_chunks(), ROW_BREAK) for one in columns]
    sizes = np.max([pc.list_value_length(one).to_numpy() for one in lists], axis=0)
    record = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(record)) - (np.cumsum(sizes) - sizes)[record]

    def cells(one: pa.ListArray) -> pa.ChunkedArray:
        ends = one.offsets.to_numpy()
        return pa.chunked_array([one.values.take(np.minimum(ends[record] + place, ends[record + 1] - 1))])

    return list(map(cells, lists)), record


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows as its files had them, person by person."""

    table: RecordTable
    record: Ints  # each row's, ascending

    @classmethod
    def of(cls, table: RecordTable) -> "Rows":
        """Each row keeps its person's id; its own is among the columns."""
        if not is_folded(table):
            return cls(table, np.arange(len(table)))
        cells, record = spread(table.columns.columns)
        columns = pa.table(cells, table.columns.column_names)
        return cls(replace(table, ids=table.ids.take(record), columns=columns), record)

    def any(self, marked: Flags) -> Flags:
        """Marks the records that have a marked row."""
        return np.bincount(self.record, marked) > 0


def latest(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each person's last value that is not blank."""
    if not lists_rows(cells):
        return cells
    filled = pc.replace_substring_regex(cells, rf"( \|{_MARK} \s*)+$", "")
    return pc.replace_substring_regex(filled, rf"(?s)^.*{_MARK} ", "")


def as_one_row(table: RecordTable) -> RecordTable:
    """The table as if each person had only their latest values, for code that judges columns as typed."""
    if not is_folded(table):
        return table
    names = [name for name in table.columns.column_names if name != ROW_IDS]
    files = (
        structs.replace(one, columns=tuple(name for name in one.columns if name != ROW_IDS))
        for one in table.stacked
    )
    columns = pa.table([latest(table.columns[name]) for name in names], names)
    return replace(table, columns=columns, stacked=tuple(files))


def plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Listed values as text that may leave the project."""
    return pc.replace_substring(cells, _MARK, "")


def person_keys(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """The keys in records' own ids; blank for a row that has none."""
    keys = pc.utf8_slice_codeunits(ids, len(PERSON_PREFIX))
    return pc.if_else(pc.starts_with(ids, PERSON_PREFIX), keys, "")


def known_ids(table: RecordTable) -> tuple[pa.ChunkedArray, Ints]:
    """Every id that a record's own file gives it or its rows, and each one's record."""
    ids, records = own_ids(table), np.arange(len(table))
    if ROW_IDS not in table.columns.column_names:
        return ids, records
    (rows,), record = spread([table.columns[ROW_IDS]])
    is_other = pc.and_(pc.not_equal(rows, ""), pc.not_equal(rows, ids.take(record))).to_numpy()
    return pa.chunked_array([*ids.chunks, *rows.filter(is_other).chunks]), np.append(
        records, record[is_other]
    )


def with_earlier_rows(table: RecordTable, file: RecordTable) -> RecordTable:
    """A delivery to a folded table, in which each person also has the rows that it does not replace."""
    names = table.columns.column_names
    if ROW_IDS not in names:
        return file
    own = file.columns.select(list(file.spelling_of(names))).rename_columns(names)
    old, new = Rows.of(table).table, Rows.of(replace(file, columns=own)).table
    old_ids, new_ids = old.columns[ROW_IDS], new.columns[ROW_IDS]
    if not table.source.id_column:  # its rows are numbered on from the table's
        places = pc.utf8_slice_codeunits(new_ids, len(ROW_PREFIX)).cast(pa.int64()).to_numpy() - 1
        new_ids = row_ids(len(new), len(old)).take(places)
    moved = pc.not_equal(old.ids.take(pc.index_in(new_ids, old_ids)), new.ids).fill_null(False)
    if pc.any(moved).as_py():
        raise PairdeskError(
            f'{file.name} gives the row "{new_ids.filter(moved)[0]}" another "{table.source.person_column}". '
            "A delivery cannot move a row to another person: link the whole corrected file again."
        )
    kept = pc.and_not(pc.is_in(old.ids, new.ids), pc.is_in(old_ids, new_ids))
    ids = pa.chunked_array([*new_ids.chunks, *old_ids.filter(kept).chunks], pa.string())
    columns = pa.concat_tables([new.columns, old.columns.filter(kept)]).drop_columns(ROW_IDS)
    return folded(replace(file, ids=ids, columns=columns), str(table.source.person_column), note=False)


def rows_named(table: RecordTable, ids: Sequence[str] | pa.ChunkedArray) -> Ints:
    """As `rows_of`, where the id of any of a person's rows also names the person."""
    found = table.rows_of(ids)
    if ROW_IDS in table.columns.column_names and (lost := found == NO_ROW).any():
        known, record = known_ids(table)
        codes = known.combine_chunks().dictionary_encode().indices.to_numpy()
        once = np.bincount(codes)[codes] == 1  # two sources may have one id
        named = replace(table, ids=known.filter(once)).rows_of(ids)
        found[lost] = np.append(record[once], NO_ROW)[named[lost]]
    return found
