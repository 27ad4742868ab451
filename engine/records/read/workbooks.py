"""Workbooks. calamine reads their values quickly; what only a cell's format shows takes a second reader."""

import datetime
import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.limits import check_size
from engine.records.read.grid import HEAD_ROWS, Grid, find_header
from engine.records.read.typed_files import cell_text, unreadable
from engine.records.table import name_key
from engine.spec.files import Source

Shown = Iterator[tuple[int, int, str]]  # row and column, from 0, and the text that a spreadsheet shows there
_FORMAT_PART = r'"[^"]*"|\\.|[-0#/ ()]'


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except (CalamineError, OSError) as error:
        raise unreadable(path, "a workbook", error) from error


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
        if "Cell limit" in str(error):
            raise PairdeskError(
                f"A sheet of {path.name} spans too many cells. Delete any stray cell far from the table."
            ) from error
        raise unreadable(path, "a workbook", error) from error

    def is_expected(rows: list) -> bool:
        return any(set(map(name_key, expect)) <= {name_key(str(cell)) for cell in row} for row in rows)

    sheet = max(sheets, key=lambda one: (is_expected(one.to_python(nrows=HEAD_ROWS)), one.height * one.width))
    check_size(path.name, columns=sheet.width)
    values = sheet.to_python(skip_empty_area=False)
    # calamine gives a date before 1900 as a time of day.
    has_times = any(datetime.time in map(type, row) for row in values)
    rows = [list(map(cell_text, row)) for row in values]
    for row, column, text in _as_shown(path, sheet.name, has_times):
        rows[row][column] = text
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


def _as_shown(path: Path, sheet: str, has_times: bool) -> Shown:
    """The numbers that are shown with leading zeros, and the dates before 1900."""
    if not is_zipfile(path):
        yield from _shown_in_xls(path, sheet)
        return
    with ZipFile(path) as archive:

        def part(name: str) -> str:
            return archive.read(name).decode(errors="replace") if name in archive.namelist() else ""

        if "content.xml" in archive.namelist():
            yield from _shown_in_ods(archive, sheet)
            return
        formats = map(html.unescape, re.findall(r'formatCode="([^"]*)"', part("xl/styles.xml")))
        if "xl/workbook.xml" in archive.namelist() and (has_times or any(map(_padding, formats))):
            yield from _shown_in_xlsx(path, sheet, part("docProps/app.xml"))


def _shown_in_xlsx(path: Path, name: str, saved_by: str) -> Shown:
    import openpyxl

    with path.open("rb") as file:
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        # Excel counts a 29 February 1900, so programs differ by a day on what came before.
        is_excels = workbook.epoch.year == 1899 and not re.search(
            "(?i)libreoffice|openoffice|openpyxl", saved_by
        )
        workbook[name].reset_dimensions()
        for cell in (cell for row in workbook[name].iter_rows() for cell in row):
            if isinstance(cell.value, datetime.datetime) and cell.value < workbook.epoch:
                yield cell.row - 1, cell.column - 1, cell_text(cell.value + datetime.timedelta(is_excels))
            elif text := _padded(cell.value, cell.number_format):
                yield cell.row - 1, cell.column - 1, text


def _shown_in_xls(path: Path, name: str) -> Shown:
    import xlrd

    with xlrd.open_workbook(path, formatting_info=True, on_demand=True, logfile=_Unsaid()) as workbook:
        epoch = datetime.datetime(1904, 1, 1) if workbook.datemode else datetime.datetime(1899, 12, 30)
        for row, cells in enumerate(workbook.sheet_by_name(name).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_DATE and -690_000 < cell.value < 0:
                    yield row, column, cell_text(epoch + datetime.timedelta(cell.value))
                elif cell.ctype == xlrd.XL_CELL_NUMBER:
                    style = workbook.format_map.get(workbook.xf_list[cell.xf_index].format_key)
                    if text := _padded(cell.value, style and style.format_str):
                        yield row, column, text


class _Unsaid:
    def write(self, _: str) -> None:
        """xlrd prints its remarks on a file."""


def _shown_in_ods(archive: ZipFile, name: str) -> Shown:
    """Such a file holds each cell's text beside its value."""
    table, office = (f"{{urn:oasis:names:tc:opendocument:xmlns:{one}:1.0}}" for one in ("table", "office"))
    sheet, top = None, 0
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{table}table":
            sheet = element.get(f"{table}name")
        elif event == "end" and element.tag == f"{table}table-row":
            height, left = int(element.get(f"{table}number-rows-repeated", 1)), 0
            for cell in element if sheet == name else ():
                width = int(cell.get(f"{table}number-columns-repeated", 1))
                text = cell.findtext("{*}p") or ""
                if cell.get(f"{office}value-type") == "float" and re.fullmatch(r"0\d[-\d/ ]*", text):
                    yield from ((top + y, left + x, text) for y in range(height) for x in range(width))
                left += width
            top += height * (sheet == name)
            element.clear()


@cache
def _padding(number_format: str | None) -> list[str]:
    """The parts of a format such as 00000 or 000-00-0000; none, for one that adds no zeros."""
    first = (number_format or "").split(";")[0]
    parts = re.findall(_FORMAT_PART, first)
    digits = [part for part in parts if part in "0#"]
    return parts if "".join(parts) == first and len(digits) > 1 and digits[0] == "0" else []


def _padded(value: object, number_format: str | None) -> str:
    if type(value) not in (int, float) or not (parts := _padding(number_format)):
        return ""
    if not (text := cell_text(value)).isdigit():
        return ""
    places = sum(part in "0#" for part in parts)
    text = text.zfill(places)
    digits = iter([text[: 1 - places], *text[1 - places :]])
    return "".join(next(digits) if part in "0#" else part.removeprefix("\\").strip('"') for part in parts)
