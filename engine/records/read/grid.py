"""A file's cells before they are records, and finding the header among its first rows."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.records.table import name_key
from engine.spec.files import Source

HEAD_ROWS = 200  # how far down a file the header is looked for


@dataclass(frozen=True, eq=False)
class Grid:
    """Every cell below the header, as text."""

    table: pa.Table
    lines: Ints  # where each row starts, from 1: a line of text, a sheet's row, or a record's number
    source: Source  # with all that was worked out filled in
    notes: tuple[str, ...] = ()

    def fingerprint(self) -> str:
        """In place of a file's: the same for the same cells, however they arrived."""
        digest = hashlib.sha256(repr(self.table.column_names).encode())
        for column in self.table.columns:
            cells = column.cast(pa.large_string()).combine_chunks()
            offsets = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)
            digest.update(np.diff(offsets).astype("<u4").data)
            digest.update(memoryview(cells.buffers()[2] or b"")[offsets[0] : offsets[-1]])
        return digest.hexdigest()


@dataclass(frozen=True)
class Header:
    names: list[str]  # empty strings where the file gives none
    line: int  # 0 where the file has no header
    first_record: int  # an index into the rows that were searched
    notes: tuple[str, ...]


def arrow_buffer(text: bytes | memoryview) -> pa.Buffer:
    """A copy for Arrow's threads. If Python owned it, their letting go as Python exits would abort."""
    owned = pa.allocate_buffer(len(text))
    memoryview(owned).cast("B")[:] = text
    return owned


def list_lines(lines: Sequence[int] | Ints) -> str:
    shown = [str(line) for line in lines[:5]] + ([f"{len(lines) - 5:,} more"] if len(lines) > 5 else [])
    return f"line {shown[0]}" if len(shown) == 1 else f"lines {', '.join(shown[:-1])} and {shown[-1]}"


def find_header(
    name: str, rows: list[list[str]], lines: Sequence[int], chosen: int | None, expect: Sequence[str]
) -> Header:
    """The header is the first row that has the expected names or, failing that, fills most columns."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise PairdeskError(f"{name} is empty.")
    if chosen:
        if chosen not in lines or not filled[lines.index(chosen)]:
            raise PairdeskError(f"Line {chosen} of {name} holds no column names.")
        at = lines.index(chosen)
        return Header(rows[at], chosen, at + 1, ())

    wanted = set(map(name_key, expect))
    marked = [at for at, row in enumerate(rows) if wanted and wanted <= set(map(name_key, row))]
    at = marked[0] if marked else _first_full_row(rows, filled)
    titles = [lines[above] for above in range(at) if filled[above]]
    notes: tuple[str, ...] = (f"Skipped {list_lines(titles)}, above the table.",) if titles else ()
    if chosen is None and (marked or not _is_record(rows[at], rows[at + 1 :])):
        return Header(rows[at], lines[at], at + 1, notes)
    if chosen is None:
        notes += (f"Line {lines[at]} looks like a record, so the columns are taken to have no names.",)
    return Header([""] * len(rows[at]), 0, at, notes)


def _first_full_row(rows: list[list[str]], filled: list[int]) -> int:
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    usual = max(widths, key=lambda width: (widths[width] * min(width, 3) ** 2, width))
    most = max(count for row, count in zip(rows, filled, strict=True) if len(row) == usual)
    at = next(at for at, count in enumerate(filled) if count >= 0.7 * most)
    # A row of group titles, such as "Name, Name, Address", may stand above the names proper.
    named = [cell for cell in rows[at] if cell.strip()]
    if at + 1 < len(rows) and len(set(named)) < min(filled[at + 1], 0.7 * most + 1):
        below = rows[at + 1]
        if not any(map(_is_numeric, below)) and any(
            any(map(_is_numeric, row)) for row in rows[at + 2 : at + 3]
        ):
            return at + 1
    return at


def _is_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[\W_]*\d[\d\W_]*", cell))


def _is_record(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row resembles those below it more than a row of names would."""
    below = [other for other in below if len(other) == len(row) and other != row]
    cells = [cell.strip() for cell in row]
    if not below or cells in ([str(n + start) for n in range(len(row))] for start in (0, 1)):
        return False
    alike = unlike = 0
    for cell, column in zip(cells, zip(*below, strict=True), strict=True):
        values = [value.strip() for value in column if value.strip()]
        if not cell or not values:
            continue
        if sum(map(_is_numeric, values)) > 0.8 * len(values):
            alike, unlike = alike + _is_numeric(cell), unlike + (not _is_numeric(cell))
        else:
            alike += cell in values
    return alike > unlike and (alike > 1 or any(map(_is_numeric, cells)))
