"""A table or view of a database, read as a file would be."""

from collections.abc import Iterator
from itertools import islice
from select import select as wait_for_data
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql

from engine.databases import connected, schema_and_name, table_names
from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.limits import check_size
from engine.records.read.grid import Grid, arrow_buffer
from engine.records.read.typed_files import cell_text
from engine.spec.files import Source
from engine.spec.origins import DatabaseTable

_ROWS_AT_ONCE = 20_000
# What a driver writes for a type, and what a person would type
_AS_TYPED: tuple[tuple[Any, str, str], ...] = (
    ((sql.Numeric, sql.Float), r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0+)$", r"\1\2"),
    ((sql.Date, sql.DateTime), r"[ T]00:00:00(\.0+)?([-+][\d:]+)?$", ""),
    ((sql.DateTime, sql.Time), r"\.0+$", ""),
    ((sql.CHAR, sql.NCHAR), r" +$", ""),
    (sql.Boolean, r"^(t|True|1)$", "true"),
    (sql.Boolean, r"^(f|False|0)$", "false"),
)


def read_table(origin: DatabaseTable, source: Source, progress: Progress) -> Grid:
    """In the order of its primary key, if it has one."""
    with connected(origin.url, writing=False) as connection:
        inspector = sql.inspect(connection)
        schema, name = schema_and_name(inspector, origin.name)
        if not inspector.has_table(name, schema):
            others = ", ".join(table_names(inspector, schema)[:30]) or "none"
            raise PairdeskError(f'The database has no table or view "{origin.name}". It has: {others}.')
        types = {one["name"]: one["type"] for one in inspector.get_columns(name, schema)}
        check_size(origin.name, columns=len(types))
        # Columns without types, so that a value which does not fit its type is read as it is.
        table = sql.table(name, *map(sql.column, types), schema=schema)
        key = inspector.get_pk_constraint(name, schema)["constrained_columns"]
        query = sql.select(table).order_by(*(table.c[one] for one in key))
        is_copied = connection.dialect.driver == "psycopg"
        parts, count = [pa.table(dict.fromkeys(types, pa.array([], pa.string())))], 0
        for part in _copied(connection, query, types) if is_copied else _fetched(connection, query):
            parts.append(pa.table(list(map(_as_typed, part, types.values())), names=list(types)))
            check_size(origin.name, count := count + len(parts[-1]))
            progress(f"Reading {origin.name}", None)
    return Grid(pa.concat_tables(parts), np.arange(count) + 1, source)


def _fetched(connection: sql.Connection, query: sql.Select[Any]) -> Iterator[list[pa.Array]]:
    for rows in connection.execution_options(yield_per=_ROWS_AT_ONCE).execute(query).partitions():
        yield [pa.array(list(map(cell_text, cells)), pa.string()) for cells in zip(*rows, strict=True)]


def _copied(
    connection: sql.Connection, query: sql.Select[Any], types: dict[str, Any]
) -> Iterator[list[pa.Array]]:
    """PostgreSQL's own CSV, which makes no Python object of a cell."""
    lists = (
        sql.func.array_to_string(column, sql.literal_column("'; '"))
        if isinstance(kind, sql.ARRAY)
        else column
        for column, kind in zip(query.selected_columns, types.values(), strict=True)
    )
    # With a named style of parameters, a % in a name is not doubled.
    select = query.with_only_columns(*lists).compile(dialect=postgresql.dialect(paramstyle="named"))
    connection.exec_driver_sql("SET LOCAL DateStyle = ISO; SET LOCAL client_encoding = UTF8")
    names = list(map(str, range(len(types))))
    with connection.connection.cursor().copy(f"COPY ({select}) TO STDOUT (FORMAT csv)") as copy:
        rows = _copy_rows(copy.connection.pgconn)
        while block := b"".join(islice(rows, _ROWS_AT_ONCE)):
            yield pyarrow.csv.read_csv(
                arrow_buffer(block),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            ).columns


def _copy_rows(server: Any) -> Iterator[memoryview]:
    """From libpq itself, since psycopg's own loop takes several times as long for each row."""
    from psycopg import errors, pq

    take = server.get_copy_data
    while (taken := take(1))[0] >= 0:
        if taken[0]:
            yield taken[1]
        else:
            wait_for_data([server.socket], [], [], 1)
            server.consume_input()
    for result in list(iter(server.get_result, None)):
        if result.status != pq.ExecStatus.COMMAND_OK:  # the rows so far are not all
            raise errors.error_from_result(result)


def _as_typed(cells: pa.Array, kind: Any) -> pa.Array:
    for kinds, written, typed in _AS_TYPED:
        if isinstance(kind, kinds):
            cells = pc.replace_substring_regex(cells, written, typed)
    return cells
