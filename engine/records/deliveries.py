"""A table with a further delivery of its records: new ones at the end, and corrected ones in their places."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.ids import ROW_PREFIX, has_row_ids, row_ids
from engine.records.limits import check_size
from engine.records.persons import with_earlier_rows
from engine.records.sources import in_common_layout, unstacked
from engine.records.table import NO_ROW, RecordTable


@dataclass(frozen=True, eq=False)
class Delivered:
    records: RecordTable
    new: Ints  # rows of `records`
    corrected: Ints
    unchanged: int

    @property
    def rows(self) -> Ints:
        return np.union1d(self.corrected, self.new)


def laid_out_as(table: RecordTable, file: RecordTable, source: str) -> RecordTable:
    """The file with the table's columns. Where records go by row number, its own follow on."""
    if table.stacked:
        own = unstacked(table, source)
        return in_common_layout(table, _following(own, file), source)
    names, file = table.columns.column_names, _following(table, file)
    columns = (
        file.columns.select(list(file.spelling_of(names))).rename_columns(names).cast(table.columns.schema)
    )
    return replace(file, columns=columns)


def _following(table: RecordTable, file: RecordTable) -> RecordTable:
    if table.source.person_column:
        return with_earlier_rows(table, file)
    ids = file.ids
    if not table.source.id_column:
        last = int(table.ids[-1].as_py().removeprefix(ROW_PREFIX))  # more than the count, after an erasure
        ids = row_ids(len(file), last, ROW_PREFIX * has_row_ids(table))
    return replace(file, ids=ids.cast(table.ids.type))


def deliver(table: RecordTable, file: RecordTable) -> Delivered:
    """`file` is laid out as the table is."""
    check_size(f"{table.name} with {file.name}", len(table) + len(file), 1)
    was_at = table.rows_of(file.ids.to_pylist())
    known, new = np.flatnonzero(was_at != NO_ROW), np.flatnonzero(was_at == NO_ROW)
    differs = np.zeros(len(known), bool)
    for old, given in zip(
        table.columns.take(was_at[known]).columns, file.columns.take(known).columns, strict=True
    ):
        differs |= np.array(pc.not_equal(old, given), bool)
    corrected = known[differs]
    columns = pa.concat_tables([table.columns, file.columns.take(new)])
    if len(corrected):
        order = np.arange(len(columns))
        order[was_at[corrected]] = len(columns) + np.arange(len(corrected))
        columns = pa.concat_tables([columns, file.columns.take(corrected)]).take(order)
    records = replace(
        table,
        ids=pa.chunked_array([*table.ids.chunks, *file.ids.take(new).chunks], table.ids.type),
        columns=columns,
        fingerprint=hashlib.sha256(
            f"{table.fingerprint} {file.fingerprint} {file.ids[0]}".encode()
        ).hexdigest(),
        notes=(),
    )
    return Delivered(
        records, len(table) + np.arange(len(new)), np.sort(was_at[corrected]), int((~differs).sum())
    )
