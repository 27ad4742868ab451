"""Parquet files, and values of any type as the text that a person would type."""

import datetime
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import PairdeskError
from engine.records.limits import check_size
from engine.records.read.grid import Grid
from engine.spec.files import Source

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


def open_parquet(path: Path) -> "ParquetFile":
    from pyarrow.parquet import ParquetFile

    # In nanoseconds, the dates that Spark and Hive save would wrap around outside 1677 to 2262.
    return ParquetFile(path, coerce_int96_timestamp_unit="us")


def parquet_table(path: Path, rows: int | None = None) -> pa.Table:
    """With the file's own types; only its first `rows`, if given."""
    try:
        with open_parquet(path) as file:
            if rows:
                return pa.Table.from_batches(islice(file.iter_batches(rows), 1), file.schema_arrow)
            check_size(path.name, file.metadata.num_rows, len(file.schema_arrow))
            return file.read()
    except (pa.ArrowException, OSError) as error:
        raise unreadable(path, "Parquet", error) from error


def read_parquet(path: Path, source: Source, rows: int | None = None) -> Grid:
    table, texts = parquet_table(path, rows), []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            texts.append(_column_text(column))
        except (pa.ArrowException, OverflowError) as error:
            raise PairdeskError(
                f'The column "{name}" of {path.name} cannot be read as text ({error}). Save it without.'
            ) from error
    return Grid(pa.table(texts, names=table.column_names), np.arange(len(table)) + 1, source)


def _column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type) and column.type.bit_width < 128:  # Arrow has few functions for these
        column = column.cast(pa.decimal128(column.type.precision, column.type.scale))
    elif pa.types.is_float16(column.type):
        column = column.cast(pa.float32())
    kind = column.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.chunked_array([list(map(cell_text, column.to_pylist()))], pa.string())
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_decimal(kind):
        distinct = column.unique()
        texts = pa.array(list(map(cell_text, _python_values(distinct))), pa.string())
        column = texts.take(pc.index_in(column, distinct))
    return pc.fill_null(column.cast(pa.string()), "")


def _python_values(values: pa.Array) -> Iterable[object]:
    if pa.types.is_timestamp(values.type):
        return map(_moment, values)
    return map(as_single, values.to_pylist()) if values.type == pa.float32() else values.to_pylist()


def _moment(timestamp: pa.TimestampScalar) -> object:
    try:
        return timestamp.as_py()
    except (OverflowError, ValueError):  # Python has only the years 1 to 9999
        return str(np.datetime64(timestamp.value, timestamp.type.unit).astype("datetime64[D]"))


def as_single(cell: float | None) -> float | None:
    """The shortest decimal that single precision stores as this number: 72.3 for 72.30000305175781."""
    return cell if cell is None or cell.is_integer() else float(str(np.float32(cell)))


def cell_text(cell: object) -> str:
    """As a person would have typed it: 12 for 12.0, a date without its midnight, and a list as "a; b"."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        return "; ".join(filter(None, map(cell_text, cell)))
    if isinstance(cell, dict):
        return " ".join(filter(None, map(cell_text, cell.values())))
    if isinstance(cell, bytes | memoryview):
        return cell.hex()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, Decimal):
        whole, _, fraction = f"{cell:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return (
        re.sub(r" 00:00:00([-+][\d:]+)?$", "", str(cell))
        if isinstance(cell, datetime.datetime)
        else str(cell)
    )


def unreadable(path: Path, kind: str, error: Exception) -> PairdeskError:
    return PairdeskError(f"{path.name} cannot be read as {kind}; it may be damaged or locked ({error}).")
