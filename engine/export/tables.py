"""Writing a table as CSV, xlsx or Parquet, so that users' text stays text."""

from collections.abc import Callable
from datetime import datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.store.files import UNFINISHED_PREFIX, replacing_output
from engine.threads import in_threads

TableFormat = Literal["csv", "xlsx", "parquet"]
TABLE_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)

SHEET_ROWS = 1_048_575  # below the header
SHEET_CELL_LENGTH = 32_767
_CSV_ROWS = 50_000  # that one thread spells out at a time
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_MAY_START_FORMULA = np.isin(np.arange(256), [*range(33), *b"=+-@", "＝".encode()[0]])
_SIGNED_NUMBER = r"^[+-]\d+([.,]\d+)?$"
_WORKBOOK_DATE = datetime(2000, 1, 1)  # fixed, so that the same table gives the same bytes


def write_table(
    table: pa.Table,
    path: Path,
    *,
    exact_text: bool = False,
    progress: Progress = silent,
    source: Path | None = None,
) -> None:
    """Replace `path` in one step, in the format that its suffix names, no more open than its `source`.

    In CSV, an apostrophe goes before text that a spreadsheet would run, unless `exact_text` is set.
    """
    kind = table_format(path)
    check_rows(len(table), kind, path.name)

    def report(rows: int) -> None:
        progress(f"Writing {path.name}", rows / max(len(table), 1))

    with replacing_output(path, source) as temporary:
        if kind == "csv":
            _write_csv(table, temporary, exact_text, report)
        elif kind == "xlsx":
            _check_cells(table, path.name)
            _write_xlsx(table, temporary, report)
        else:
            from pyarrow import parquet

            report(0)
            with temporary.open("wb") as file:
                parquet.write_table(table, file)


def table_format(path: Path) -> TableFormat:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in TABLE_FORMATS:
        raise PairdeskError(f"The name {path.name} must end in .csv, .xlsx or .parquet.")
    return suffix


def check_rows(rows: int, kind: TableFormat, name: str) -> None:
    if kind == "xlsx" and rows > SHEET_ROWS:
        raise PairdeskError(
            f"{name} would have {rows:,} rows, and a spreadsheet holds {SHEET_ROWS:,}. Use CSV or Parquet."
        )


def _is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _may_run(texts: pa.Array) -> bool:
    """By each text's first byte, which is many times quicker than the pattern."""
    _, offsets, content = texts.buffers()
    if not content:
        return False
    width = 4 if texts.type == pa.string() else 8
    starts: Ints = np.frombuffer(offsets, f"i{width}", len(texts) + 1, texts.offset * width)
    return bool(
        _MAY_START_FORMULA[np.frombuffer(content, np.uint8)[starts[:-1][starts[1:] > starts[:-1]]]].any()
    )


def _guarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not _is_text(column) or not any(map(_may_run, column.chunks)):
        return column
    runs = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(runs).as_py():
        return column
    runs = pc.and_not(runs, pc.match_substring_regex(column, _SIGNED_NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def unguarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text as it was before `write_table` made it safe for a spreadsheet."""
    rest = pc.utf8_slice_codeunits(column, 1)
    return pc.if_else(
        pc.and_(pc.starts_with(column, "'"), pc.match_substring_regex(rest, _FORMULA)), rest, column
    )


def _write_csv(table: pa.Table, path: Path, exact_text: bool, report: Callable[[int], None]) -> None:
    with path.open("wb") as file:
        if not exact_text:
            names = pa.chunked_array([table.column_names], pa.string())
            texts = [names, *filter(_is_text, table.columns)]
            if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
                file.write(b"\xef\xbb\xbf")  # without the mark, Excel garbles accents
            columns = list(in_threads(_guarded, table.columns, "", silent))
            table = pa.table(columns, names=_guarded(names).to_pylist())

        def lines(start: int) -> pa.Buffer:
            text = pa.BufferOutputStream()
            csv.write_csv(table.slice(start, _CSV_ROWS), text, csv.WriteOptions(include_header=not start))
            return text.getvalue()

        starts = range(0, max(len(table), 1), _CSV_ROWS)
        for start, text in zip(starts, in_threads(lines, starts, "", silent, lead=2), strict=True):
            report(start)
            file.write(text)


def _check_cells(table: pa.Table, name: str) -> None:
    for title, column in zip(table.column_names, table.columns, strict=True):
        if _is_text(column) and (pc.max(pc.utf8_length(column)).as_py() or 0) > SHEET_CELL_LENGTH:
            raise PairdeskError(
                f'The column "{title}" of {name} has a cell of more than {SHEET_CELL_LENGTH:,} characters, '
                "which a spreadsheet cannot hold. Use CSV or Parquet."
            )


def _write_xlsx(table: pa.Table, path: Path, report: Callable[[int], None]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # Zipped in memory: an archive that a full disk stops would print a traceback as it is collected.
    zipped = _Archive()
    # Rows wait beside the target, not in the system's temporary folder: they are personal data.
    with TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=path.parent, ignore_cleanup_errors=True) as rows:
        try:
            with Workbook(zipped, {"constant_memory": True, "tmpdir": rows, "use_zip64": True}) as book:
                _fill_workbook(book, table, report)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it
    path.write_bytes(zipped.getbuffer())


class _Archive(BytesIO):
    def close(self) -> None:
        """Stays open: a zip file that was given up writes its end here when it is collected."""


def _fill_workbook(book: Any, table: pa.Table, report: Callable[[int], None]) -> None:
    book.set_properties({"created": _WORKBOOK_DATE})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, table.num_columns - 1, 16)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    _write_row(sheet, 0, tuple(table.column_names))
    for start in range(0, len(table), 2_000):
        report(start)
        columns = [column.to_pylist() for column in table.slice(start, 2_000).columns]
        for row, cells in enumerate(zip(*columns, strict=True), start + 1):
            _write_row(sheet, row, cells)


def _write_row(sheet: Any, row: int, cells: tuple[Any, ...]) -> None:
    for column, cell in enumerate(cells):
        if not isinstance(cell, str):
            sheet.write(row, column, cell if cell == cell else None)  # NaN is a blank
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # xlsxwriter would copy this into the file as its own markup.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        elif cell:
            sheet.write_string(row, column, cell)
