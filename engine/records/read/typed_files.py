"""Files whose cells have types: workbooks, Parquet, Stata, SPSS and SAS."""

import datetime
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.limits import check_size
from engine.records.read.grid import HEAD_ROWS, Grid, find_header
from engine.records.table import name_key
from engine.spec.files import Source

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except (CalamineError, OSError) as error:
        raise _unreadable(path, "a workbook", error) from error


def read_workbook(path: Path, source: Source, expect: Sequence[str]) -> Grid:
    """Without a choice of sheet, takes the largest visible one of those that have the expected columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    names = sheet_names(path)
    if source.sheet is not None and source.sheet not in names:
        raise PairdeskError(f'{path.name} has no sheet "{source.sheet}". Its sheets: {", ".join(names)}.')
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            shown = [one.name for one in workbook.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            sheets = list(map(workbook.get_sheet_by_name, [source.sheet] if source.sheet else shown or names))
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
    chosen = (
        (f'Read the sheet "{sheet.name}", one of {len(names)}.',)
        if len(names) > 1 and not source.sheet
        else ()
    )
    lines = np.arange(len(records)) + header.first_record + 1
    return Grid(
        table, lines, replace(source, sheet=sheet.name, header_line=header.line), chosen + header.notes
    )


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
        raise _unreadable(path, "Parquet", error) from error


def read_parquet(path: Path, source: Source, rows: int | None = None) -> Grid:
    return _typed_grid(path, parquet_table(path, rows), source)


def read_statistical(path: Path, source: Source) -> Grid:
    """Coded values are read as their labels, since two files seldom share codes."""
    import pyreadstat

    read = {
        "stata": pyreadstat.read_dta,
        "spss": pyreadstat.read_por if path.suffix.lower() == ".por" else pyreadstat.read_sav,
        "sas": pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat,
    }[str(source.format)]
    kind = f"a {str(source.format).upper()} file"
    options: dict[str, object] = {"output_format": "dict"}
    if source.encoding:
        options["encoding"] = _narrow_encoding(source.encoding, path, kind)
    try:
        _, about = read(path, metadataonly=True, **options)
        check_size(path.name, about.number_rows or 0, about.number_columns)
        if source.format == "stata":
            options |= _stata_date_formats(about.original_variable_types.values())
        columns, about = read(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, kind, error) from error
    except OverflowError as error:
        raise PairdeskError(f"{path.name} has a date outside the years 1 to 9999.") from error
    texts = {}
    for name, cells in columns.items():
        labels = about.variable_value_labels.get(name, {})
        single = about.readstat_variable_types[name] == "float"
        values = (labels.get(cell, _as_single(cell) if single else cell) for cell in cells)
        texts[name] = pa.array(list(map(_cell_text, values)), pa.string())
    return _typed_grid(path, pa.table(texts), source)


def _narrow_encoding(encoding: str, path: Path, kind: str) -> str:
    if name_key(encoding).startswith(("utf16", "utf32")):
        raise PairdeskError(f"{path.name} is {kind}, which is never in {encoding}. Choose another encoding.")
    return encoding


def _stata_date_formats(formats: Iterable[str | None]) -> dict[str, list[str]]:
    """Stata's %td counts days and %tc milliseconds, whatever follows to say how they are shown."""
    units = {one: one.replace("%-", "%") for one in formats if one}
    return {
        "extra_date_formats": [one for one, unit in units.items() if unit.startswith(("%td", "%d"))],
        "extra_datetime_formats": [
            one
            for one, unit in units.items()
            if unit.startswith(("%tc", "%tC")) and not unit[3:].startswith(("HH", "Hh", "hH", "hh"))
        ],
    }


def _typed_grid(path: Path, table: pa.Table, source: Source) -> Grid:
    texts = []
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
    kind = column.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.chunked_array([list(map(_cell_text, column.to_pylist()))], pa.string())
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_decimal(kind):
        distinct = column.unique()
        texts = pa.array(list(map(_cell_text, _python_values(distinct))), pa.string())
        column = texts.take(pc.index_in(column, distinct))
    return pc.fill_null(column.cast(pa.string()), "")


def _python_values(values: pa.Array) -> Iterable[object]:
    if pa.types.is_timestamp(values.type):
        return map(_moment, values)
    return map(_as_single, values.to_pylist()) if values.type == pa.float32() else values.to_pylist()


def _moment(timestamp: pa.TimestampScalar) -> object:
    try:
        return timestamp.as_py()
    except (OverflowError, ValueError):  # Python has only the years 1 to 9999
        return str(np.datetime64(timestamp.value, timestamp.type.unit).astype("datetime64[D]"))


def _as_single(cell: float | None) -> float | None:
    """The shortest decimal that single precision stores as this number: 72.3 for 72.30000305175781."""
    return cell if cell is None or cell.is_integer() else float(str(np.float32(cell)))


def _cell_text(cell: object) -> str:
    """As a person would have typed it: 12 for 12.0, and a date without its midnight."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, Decimal):
        whole, _, fraction = f"{cell:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def _unreadable(path: Path, kind: str, error: Exception) -> PairdeskError:
    return PairdeskError(f"{path.name} cannot be read as {kind}; it may be damaged or locked ({error}).")
