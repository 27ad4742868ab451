"""What records are known by: a column of their file, or else a row number that cannot pass for an id."""

from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.table import RecordTable
from engine.spec.files import Source

ROW_PREFIX = "row-"


def row_ids(count: int, after: int = 0, prefix: str = ROW_PREFIX) -> pa.ChunkedArray:
    """The ids of records that have none: row-1, row-2 and so on. A bare 17 would join to the user's id 17."""
    numbers = pa.chunked_array([after + 1 + np.arange(count)]).cast(pa.string())
    return pc.binary_join_element_wise(prefix, numbers, "")


def has_row_ids(table: RecordTable) -> bool:
    """False also for a table that was saved with bare row numbers, before they had a prefix."""
    return not table.source.has_ids and len(table) > 0 and table.ids[0].as_py().startswith(ROW_PREFIX)


def with_id(table: RecordTable, column: str) -> RecordTable | None:
    """The table, known by one of its columns; None unless that gives every record an id of its own."""
    ids = pc.utf8_trim_whitespace(table.columns[column])
    if table.columns.num_columns < 2 or pc.any(pc.equal(ids, "")).as_py() or len(pc.unique(ids)) < len(ids):
        return None
    source = msgspec.structs.replace(table.source, id_column=column)
    return replace(table, ids=ids, columns=table.columns.drop_columns(column), source=source)


def known_by(table: RecordTable) -> str:
    """A phrase on the table's ids, to follow "known by"."""
    if table.stacked:
        return ", ".join(f"{_column_or_rows(file.read)} in {file.file}" for file in table.stacked)
    return _column_or_rows(table.source)


def _column_or_rows(source: Source) -> str:
    return f'"{source.person_column or source.id_column}"' if source.has_ids else "row number"


def about_row_ids(table: RecordTable) -> str:
    """What to add when an id is not found, if that may be because the records go by row number."""
    if has_row_ids(table) or any(not file.read.has_ids for file in table.stacked):
        return f" Records with no id column go by row, as {ROW_PREFIX}1. To use your own ids, link with --id."
    return ""
