"""Files whose cells have types: workbooks, Parquet, Stata, SPSS and SAS."""

import datetime
import math
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.read.grid import HEAD_ROWS, Grid, find_header
from engine.records.read.limits import check_size
from engine.records.table import name_key
from engine.spec.files import Source


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except (CalamineError, OSError) as error:
        raise _unreadable(path, "a workbook", error) from error


def read_workbook(path: Path, source: Source, expect: Sequence[str]) -> Grid:
    """Without a choice of sheet, takes the largest of those that have the expected columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    names = sheet_names(path)
    if source.sheet is not None and source.sheet not in names:
        raise PairdeskError(f'{path.name} has no sheet "{source.sheet}". Its sheets: {", ".join(names)}.')
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = [
                workbook.get_sheet_by_name(name) for name in ([source.sheet] if source.sheet else names)
            ]
    except CalamineError as error:
        raise _unreadable(path, "a workbook", error) from error

    def is_expected(rows: list) -> bool:
        return any(set(map(name_key, expect)) <= {name_key(str(cell)) for cell in row} for row in rows)

    sheet = max(sheets, key=lambda one: (is_expected(one.to_python(nrows=HEAD_ROWS)), one.height * one.width))
    check_size(path.name, columns=sheet.width)
    rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    header = find_header(
        path.name, rows[:HEAD_ROWS], range(1, HEAD_ROWS + 1)[: len(rows)], source.header_line, expect
    )
    records = rows[header.first_record :]
    columns = list(zip_longest(*records, fillvalue="")) or [()] * len(header.names)
    table = pa.table([pa.array(column, pa.string()) for column in columns], names=header.names)
    chosen = (f'Read the sheet "{sheet.name}", one of {len(names)}.',) if len(sheets) > 1 else ()
    lines = np.arange(len(records)) + header.first_record + 1
    return Grid(
        table, lines, replace(source, sheet=sheet.name, header_line=header.line), chosen + header.notes
    )


def parquet_table(path: Path) -> pa.Table:
    """With the file's own types."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_size(path.name, file.metadata.num_rows, len(file.schema_arrow))
            return file.read()
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, "Parquet", error) from error


def read_parquet(path: Path, source: Source) -> Grid:
    try:
        return _typed_grid(parquet_table(path), source)
    except pa.ArrowException as error:  # a column of bytes that are not text
        raise _unreadable(path, "Parquet", error) from error


def read_statistical(path: Path, source: Source) -> Grid:
    """Coded values are read as their labels, since two files seldom share codes."""
    import pyreadstat

    read = {
        "stata": pyreadstat.read_dta,
        "spss": pyreadstat.read_por if path.suffix.lower() == ".por" else pyreadstat.read_sav,
        "sas": pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat,
    }[str(source.format)]
    options = {"output_format": "dict"} | ({"encoding": source.encoding} if source.encoding else {})
    try:
        _, about = read(path, metadataonly=True, **options)
        check_size(path.name, about.number_rows or 0, about.number_columns)
        columns, about = read(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, f"a {str(source.format).upper()} file", error) from error
    texts = {}
    for name, cells in columns.items():
        labels = about.variable_value_labels.get(name, {})
        texts[name] = pa.array([_cell_text(labels.get(cell, cell)) for cell in cells], pa.string())
    return _typed_grid(pa.table(texts), source)


def _typed_grid(table: pa.Table, source: Source) -> Grid:
    texts = pa.table(list(map(_column_text, table.columns)), names=table.column_names)
    return Grid(texts, np.arange(len(table)) + 1, source)


def _column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_nested(kind):
        return pa.chunked_array([list(map(_cell_text, column.to_pylist()))], pa.string())
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind):
        distinct = column.unique()
        texts = pa.array(list(map(_cell_text, distinct.to_pylist())), pa.string())
        column = texts.take(pc.index_in(column, distinct))
    return pc.fill_null(column.cast(pa.string()), "")


def _cell_text(cell: object) -> str:
    """As a person would have typed it: 12 for 12.0, and a date without its midnight."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def _unreadable(path: Path, kind: str, error: Exception) -> PairdeskError:
    return PairdeskError(f"{path.name} cannot be read as {kind}; it may be damaged or locked ({error}).")
