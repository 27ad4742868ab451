"""Any supported file or table to text cells, and to records with ids."""

import dataclasses
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.clean.text import SHORTENED_NUMBER
from engine.records.ids import row_ids
from engine.records.limits import MAX_CELL_LENGTH, MAX_FILE_BYTES, check_size
from engine.records.persons import folded
from engine.records.read.delimited import FOUND_UNAIDED, read_delimited, read_fixed_width
from engine.records.read.grid import Grid, list_lines
from engine.records.read.naaccr import read_naaccr
from engine.records.read.statistical import read_statistical
from engine.records.read.typed_files import read_parquet
from engine.records.read.workbooks import read_workbook
from engine.records.table import RecordTable, name_key
from engine.spec.files import Format, Source
from engine.spec.origins import DatabaseTable, Origin

FORMATS: dict[str, Format] = {
    ".xlsx": "xlsx", ".xlsm": "xlsx", ".xls": "xlsx", ".ods": "xlsx", ".parquet": "parquet", ".pq": "parquet",
    ".dta": "stata", ".sav": "spss", ".zsav": "spss", ".por": "spss", ".sas7bdat": "sas", ".xpt": "sas",
    ".xml": "naaccr", ".xml.gz": "naaccr",
}  # fmt: skip
ID_NAME = re.compile(r"(rec|record|row|unique)_?(id|key|no|number)|u?u?id")
ID_JOINER = "+"
WORKED_OUT = Source()
TEXT_FORMATS = ("delimited", "fixed-width")
_TOTAL_WORD = r"(totals?|sum|count|records?|rows?)"
_TOTAL = re.compile(
    rf"((grand|number|no|of) )*{_TOTAL_WORD}( ({_TOTAL_WORD}|number|of|affected|selected|people))*"
)


def read_records(path: Origin, source: Source = WORKED_OUT, progress: Progress = silent) -> RecordTable:
    """Without a choice of id, takes a column that is plainly one, or else numbers the records."""
    progress(f"Reading {path.name}", None)
    return records_in(path, _text_bytes(path, source), source, progress)


def records_in(
    path: Origin, raw: bytes, source: Source, progress: Progress, rows: int | None = None
) -> RecordTable:
    """Text is read from `raw`, and of Parquet only the first `rows`, if given."""
    asked = source.id_column
    grid = _read_grid(path, raw, source, [asked] if asked and ID_JOINER not in asked else [], progress, rows)
    table, notes = grid.table, grid.notes
    if not len(table):
        raise PairdeskError(f"{path.name} has column names but no records.")
    progress(f"Checking {path.name}", None)
    id_column, person, ids = grid.source.id_column, _column(table, grid.source.person_column), None
    if id_column is None and (
        plain := [one for one in table.column_names if ID_NAME.fullmatch(name_key(one))]
    ):
        id_column = min(plain, key=lambda name: (len(name), name))
        try:
            ids = _checked_ids(path.name, grid, [id_column], id_column == person)
        except PairdeskError as problem:
            id_column = None
            notes += () if person else (f"Records are known by their row numbers. {problem}",)
    id_column = person if id_column is None else id_column
    if id_column and ids is None:
        parts = _id_parts(path.name, table, id_column)
        id_column = ID_JOINER.join(parts)
        ids = _checked_ids(path.name, grid, parts, id_column == person)
    if id_column in table.column_names:  # the parts of an id stay, since one may name a person or a household
        table = table.drop_columns(id_column)
    if not table.num_columns:
        raise PairdeskError(f"{path.name} has no columns besides its id.")
    notes += _doubts(grid.table, source, grid.source)
    source = replace(grid.source, id_column=id_column, person_column=source.person_column and None)
    ids = row_ids(len(table)) if ids is None else ids
    records = RecordTable(path.name, ids, table, source, _fingerprint(path, raw, grid), notes)
    records = folded(records, person) if person else records
    return dataclasses.replace(records, read_from=path.absolute() if isinstance(path, Path) else "database")


def _column(table: pa.Table, name: str | None) -> str | None:
    """The table's own spelling of a column's name; None if it has no such column."""
    if not name or name in table.column_names:
        return name or None
    return next((one for one in table.column_names if name_key(one) == name_key(name)), None)


def _id_parts(file_name: str, table: pa.Table, id_column: str) -> list[str]:
    if id_column in table.column_names:
        return [id_column]
    parts = {name: _column(table, name.strip()) for name in id_column.split(ID_JOINER)}
    if lacking := [name for name, found in parts.items() if found is None]:
        names = ", ".join(table.column_names[:30])
        raise PairdeskError(f'{file_name} has no column "{lacking[0].strip()}". Its columns: {names}.')
    return list(filter(None, parts.values()))


def read_grid(path: Origin, source: Source = WORKED_OUT, expect: Sequence[str] = ()) -> Grid:
    """Every cell as text. The expected columns must be there, and come back trimmed and named as asked."""
    return _read_grid(path, _text_bytes(path, source), source, expect, silent)


def format_of(path: Origin, source: Source) -> Format:
    if isinstance(path, DatabaseTable):
        return "database"
    if source.format and source.format != "database":
        return source.format
    by_name = (kind for ending, kind in FORMATS.items() if path.name.lower().endswith(ending))
    return "fixed-width" if source.layout else next(by_name, "delimited")


def for_another_file(source: Source, path: Origin) -> Source:
    """What holds for any file of one source: its ids and dates, and text's fixed widths or named encoding."""
    is_text = format_of(path, WORKED_OUT) in TEXT_FORMATS
    is_fixed = is_text and bool(source.layout)
    has_no_header = source.header_line == 0
    return Source(
        source.id_column,
        encoding=source.encoding if is_text and source.encoding not in FOUND_UNAIDED else None,
        layout=source.layout if is_fixed else (),
        header_line=source.header_line if is_fixed or has_no_header else None,
        date_order=source.date_order,
        person_column=source.person_column,
    )


def _doubts(table: pa.Table, asked: Source, found: Source) -> tuple[str, ...]:
    doubts = [
        f'A spreadsheet has shortened the numbers in "{name}", as in 1.23E+11. Save them again as text.'
        for name in table.column_names
        if pc.any(pc.match_substring_regex(table[name][:1000], f"^{SHORTENED_NUMBER}$")).as_py()
    ]
    if asked.encoding is None and found.encoding == "cp1252":
        doubts.append("Read as Western text (cp1252). If letters look wrong, name another encoding.")
    if asked.separator is None and found.format == "delimited" and table.num_columns == 1:
        doubts.append("Only one column was found. If there are more, choose a separator or fixed width.")
    return tuple(doubts)


def _text_bytes(path: Origin, source: Source) -> bytes:
    """Empty for any other format, whose reader opens it itself; but any file is seen to be readable."""
    if isinstance(path, DatabaseTable):
        return b""
    if path.is_dir():
        raise PairdeskError(f"{path} is a folder, not a file.")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PairdeskError(f"{path.name} is past the limit of {MAX_FILE_BYTES // 2**30} GiB for a file.")
        is_text = format_of(path, source) in TEXT_FORMATS
        with path.open("rb") as file:
            raw = file.read(-1 if is_text else 1)
    except FileNotFoundError as error:
        raise PairdeskError(f"There is no file {path}.") from error
    except OSError as error:
        raise PairdeskError(f"Cannot read {path}: {error.strerror}.") from error
    if not raw:
        raise PairdeskError(f"{path.name} is empty.")
    return raw if is_text else b""


def _fingerprint(path: Origin, raw: bytes, grid: Grid) -> str:
    if isinstance(path, DatabaseTable):
        return grid.fingerprint()
    if raw:
        return hashlib.sha256(raw).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_grid(
    path: Origin,
    raw: bytes,
    source: Source,
    expect: Sequence[str],
    progress: Progress,
    rows: int | None = None,
) -> Grid:
    is_guessed = source.format is None and source.separator is None
    source = replace(source, format=format_of(path, source))
    match source.format:
        case _ if isinstance(path, DatabaseTable):
            from engine.records.read.database import read_table  # it loads SQLAlchemy

            grid = read_table(path, source, progress)
        case "delimited":
            grid = read_delimited(path.name, raw, source, expect, is_guessed)
        case "fixed-width":
            grid = read_fixed_width(path.name, raw, source)
        case "xlsx":
            grid = read_workbook(path, source, expect)
        case "parquet":
            grid = read_parquet(path, source, rows)
        case "naaccr":
            grid = read_naaccr(path, source, progress)
        case _:
            grid = read_statistical(path, source)
    check_size(path.name, len(grid.table), grid.table.num_columns)
    grid = _without_filler(grid)
    table = _name_columns(path.name, grid.table, expect)
    _refuse_long_cells(path.name, table, grid.lines)
    return Grid(table, grid.lines, grid.source, grid.notes)


def _without_filler(grid: Grid) -> Grid:
    """Drop empty rows and rules, and (with a note) repeats of the header and a closing total."""
    table = grid.table
    empty = repeats = np.arange(len(table))
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Each column is searched only in the rows that are still in doubt: after the first, hardly any.
        cells = column if len(empty) == len(table) else column.take(empty)
        empty = empty[~pc.match_substring_regex(cells, r"[\pL\pN]").to_numpy()]
        cells = column if len(repeats) == len(table) else column.take(repeats)
        repeats = repeats[pc.equal(cells, name).to_numpy()]
    keep = np.ones(len(table), bool)
    keep[empty] = False
    repeats = repeats[keep[repeats]]
    keep[repeats] = False
    notes = grid.notes
    if len(repeats):
        notes += (f"Skipped the column names repeated on {list_lines(grid.lines[repeats])}.",)
    if keep.any():
        last = int(np.flatnonzero(keep)[-1])
        if _is_total([column[last].as_py().strip() for column in table.columns]):
            keep[last] = False
            notes += (f"Skipped the total on line {grid.lines[last]}.",)
    return grid if keep.all() else Grid(table.filter(keep), grid.lines[keep], grid.source, notes)


def _is_total(cells: list[str]) -> bool:
    """Words such as "Total records", then at most numbers. Mr Sum has an id before him, or a date after."""
    first, *others = filter(None, cells)
    words = " ".join(re.findall(r"[^\W\d_]+", first.lower()))
    return bool(_TOTAL.fullmatch(words)) and all(re.fullmatch(r"\W*\d[\d,. ]*%?", one) for one in others)


def _name_columns(file_name: str, table: pa.Table, expect: Sequence[str]) -> pa.Table:
    """Give every column a name of its own, and drop those with neither name nor content."""
    given = [" ".join(name.split()) for name in table.column_names]
    for wanted in expect:
        found = [at for at, name in enumerate(given) if name == wanted]
        found = found or [
            at for at, name in enumerate(given) if name_key(name or f"column {at + 1}") == name_key(wanted)
        ]
        if len(found) > 1:
            raise PairdeskError(f'{file_name} has {len(found)} columns named "{wanted}".')
        if not found:
            names = ", ".join(filter(None, given[:30]))
            others = f"Its columns: {names}." if names else "It has no row of column names."
            raise PairdeskError(f'{file_name} has no column "{wanted}". {others}')
        given[found[0]] = wanted
    columns: dict[str, pa.ChunkedArray] = {}
    for at, (name, column) in enumerate(zip(given, table.columns, strict=True)):
        if name or pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py():
            unique = f"{name} ({at + 1})" if name in columns else name or f"column {at + 1}"
            columns[unique] = pc.utf8_trim_whitespace(column) if name in expect else column
    return pa.table(columns)


def _refuse_long_cells(file_name: str, table: pa.Table, lines: Ints) -> None:
    for name, column in zip(table.column_names, table.columns, strict=True):
        if (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_CELL_LENGTH:
            lengths = pc.utf8_length(column).to_numpy()
            if lengths.max() > MAX_CELL_LENGTH:
                raise PairdeskError(
                    f"Line {lines[lengths.argmax()]} of {file_name} has {lengths.max():,} characters in "
                    f'"{name}"; the limit for a cell is {MAX_CELL_LENGTH:,}.'
                )


def _checked_ids(file_name: str, grid: Grid, parts: Sequence[str], may_repeat: bool) -> pa.ChunkedArray:
    cells, id_column = [pc.utf8_trim_whitespace(grid.table[name]) for name in parts], ID_JOINER.join(parts)
    ids = pc.binary_join_element_wise(*cells, ID_JOINER) if parts[1:] else cells[0]
    blank = pc.equal(ids, ID_JOINER * len(parts[1:])).to_numpy()
    if blank.any():
        raise PairdeskError(
            f'The id column "{id_column}" of {file_name} is blank on {list_lines(grid.lines[blank])}.'
        )
    # Ids in order need no hashing.
    if not may_repeat and len(ids) > 1 and not pc.all(pc.less(ids[:-1], ids[1:])).as_py():
        encoded = ids.combine_chunks().dictionary_encode()
        if len(encoded.dictionary) < len(ids):
            codes = encoded.indices.to_numpy()
            repeated = np.flatnonzero(np.bincount(codes) > 1)
            others = f" {len(repeated):,} ids are repeated in all." if len(repeated) > 1 else ""
            raise PairdeskError(
                f'The id "{encoded.dictionary[repeated[0]]}" is repeated in {file_name}, on '
                f"{list_lines(grid.lines[codes == repeated[0]])}.{others} Each record needs an id of its "
                "own, which may be several columns, as in C1+C2. If it names a person, give it as --person."
            )
    return ids
