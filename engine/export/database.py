"""Writing a table of results into a database, whole or not at all."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sql

from engine.databases import connected, schema_and_name
from engine.errors import PairdeskError
from engine.export.folder import ExportExists
from engine.progress import Progress
from engine.spec.origins import DatabaseTable

_ROWS_AT_ONCE = 10_000
_USUAL_WIDTH = 255  # characters, where a database wants a width


def write_to_database(rows: pa.Table, to: DatabaseTable, overwrite: bool, progress: Progress) -> None:
    """A table with the same columns is emptied and not dropped, so that its grants and views stay."""
    with connected(to.url, writing=True) as connection:
        inspector = sql.inspect(connection)
        schema, name = schema_and_name(inspector, to.name)
        columns = (sql.Column(one, _type_of(rows[one])) for one in rows.column_names)
        table = sql.Table(name, sql.MetaData(), *columns, schema=schema)
        if not inspector.has_table(name, schema):
            table.create(connection)
        elif name in inspector.get_view_names(schema):
            raise PairdeskError(f'"{to.name}" is a view. Choose another name for the table.')
        elif not overwrite:
            raise ExportExists(f'The database already has a table "{to.name}".')
        elif [one["name"] for one in inspector.get_columns(name, schema)] == rows.column_names:
            connection.execute(table.delete())
        else:
            table.drop(connection)
            table.create(connection)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            progress(f"Writing {to.name}", start / len(rows))
            connection.execute(table.insert(), _without_nan(rows[start : start + _ROWS_AT_ONCE]).to_pylist())


def _type_of(column: pa.ChunkedArray) -> Any:
    if pa.types.is_floating(column.type):
        return sql.Double()
    if pa.types.is_integer(column.type):
        return sql.BigInteger()
    if pa.types.is_boolean(column.type):
        return sql.Boolean()
    longest = pc.max(pc.utf8_length(column.cast(pa.string()))).as_py() or 0
    return sql.Unicode(max(longest, _USUAL_WIDTH)).with_variant(sql.Text(), "sqlite", "postgresql")


def _without_nan(rows: pa.Table) -> pa.Table:
    columns = (
        pc.if_else(pc.is_nan(one), None, one) if pa.types.is_floating(one.type) else one for one in rows
    )
    return pa.table(list(columns), names=rows.column_names)
