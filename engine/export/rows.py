"""Exported tables with a line for each row of the files, where several rows were one person."""

import pyarrow as pa
import pyarrow.compute as pc

from engine.records.persons import ROW_IDS, lists_rows, person_keys, plain, spread
from engine.records.table import RecordTable


def with_row_ids(lines: pa.Table, records: tuple[RecordTable, ...], prefix: str) -> pa.Table:
    """`lines` has one for each of the records, and is given what `by_row` needs."""
    if not any(ROW_IDS in one.columns.column_names for one in records):
        return lines
    own = (
        one.columns[ROW_IDS].chunks if ROW_IDS in one.columns.column_names else [pa.repeat("", len(one))]
        for one in records
    )
    lines = lines.select([name for name in lines.column_names if name != prefix + ROW_IDS])
    return lines.append_column(prefix + ROW_IDS, pa.chunked_array(chunk for some in own for chunk in some))


def by_row(table: pa.Table) -> pa.Table:
    """Each line once for each row of its people, with the row's id and values, and the person's key last."""
    for side in ("a", "b"):
        if (row_ids := f"{side}_{ROW_IDS}") not in table.column_names:
            continue
        names = [name for name in table.column_names if name.startswith(f"{side}_")]
        cells, line = spread([table[name] for name in names])
        columns = dict(zip(table.column_names, table.take(line).columns, strict=True))
        columns |= zip(names, cells, strict=True)
        suffix = "" if "id" in columns else f"_{side}"
        person, own = columns[f"id{suffix}"], columns.pop(row_ids)
        is_folded = pc.not_equal(own, "")
        columns[f"id{suffix}"] = pc.if_else(is_folded, own, person)
        table = pa.table(columns | {f"person{suffix}": pc.if_else(is_folded, person_keys(person), "")})
    for at, name in enumerate(table.column_names):  # of people whose rows have no ids of their own
        if name.startswith(("a_", "b_")) and lists_rows(table[name]):
            table = table.set_column(at, name, plain(table[name]))
    return table
