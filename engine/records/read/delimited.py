"""Text files: separated values and fixed-width columns."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from msgspec.structs import replace

from engine.arrays import Ints
from engine.errors import NEEDS_LAYOUT, PairdeskError
from engine.records.clean.known_names import known_names
from engine.records.clean.text import fold
from engine.records.limits import MAX_CELL_LENGTH, MAX_RECORDS, check_size
from engine.records.read.fixed_width import likely_starts, looks_fixed
from engine.records.read.grid import HEAD_ROWS, Grid, arrow_buffer, find_header, list_lines
from engine.records.table import name_key
from engine.spec.files import Source

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
FOUND_UNAIDED = {codecs.lookup(one).name for one in ENCODINGS}
LIKE_WESTERN = {"cp1250": "Central European", "cp1251": "Cyrillic", "cp1254": "Turkish"}
SEPARATORS = (",", ";", "\t", "|")
LINE_END = r"\r\n|\r|\n"
HEAD_BYTES = 120_000  # under the csv module's limit for one cell


def read_delimited(name: str, raw: bytes, source: Source, expect: Sequence[str], is_guessed: bool) -> Grid:
    """`is_guessed`: nobody has said that the values are separated."""
    text, encoding = _as_utf8(name, raw, source.encoding)
    head = text[:HEAD_BYTES].splitlines(keepends=True)
    if len(text) > HEAD_BYTES and len(head) > 1:
        head.pop()
    head_text = [line.decode(errors="replace") for line in head]
    separator = source.separator or _find_separator(head_text, expect)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise PairdeskError(f'The separator must be one plain character, such as a comma, not "{separator}".')
    rows, starts = _split_rows(head_text, separator)
    header = find_header(name, rows, starts[:-1], source.header_line, expect)
    check_size(name, columns=len(header.names))
    if is_guessed and len(header.names) <= 2 and looks_fixed(head_text[:HEAD_ROWS], separator):
        raise _needs_layout(name, head_text)
    if len(text) > 2 * MAX_RECORDS and text.count(b"\n") > MAX_RECORDS + HEAD_ROWS:
        check_size(name, records=text.count(b"\n") - 1)

    first_line = starts[header.first_record]
    offset = sum(map(len, head[: first_line - 1]))
    body = memoryview(text)[offset:]
    if header.line and f"{separator} " in head_text[header.line - 1]:
        body = memoryview(bytes(body).replace(f'{separator} "'.encode(), f'{separator}"'.encode()))
    names = _fit_names(header.names, rows[header.first_record :])
    table, lines, notes = _parse(name, body, separator, len(names), first_line, quoted=b'"' in text)
    source = replace(source, encoding=encoding, separator=separator, header_line=header.line)
    return Grid(table.rename_columns(names), lines, source, header.notes + notes)


def read_fixed_width(name: str, raw: bytes, source: Source) -> Grid:
    text, encoding = _as_utf8(name, raw, source.encoding)
    if not source.layout:
        raise _needs_layout(name, text[:HEAD_BYTES].decode(errors="replace").splitlines())
    skipped = source.header_line or 0
    rows = pa.array(text.splitlines()[skipped:], pa.string())
    check_size(name, len(rows), len(source.layout))
    cells = []
    for column in source.layout:
        if column.start < 1 or column.width < 1:
            raise PairdeskError(f'The start and width of the column "{column.name}" must be at least 1.')
        cut = pc.utf8_slice_codeunits(rows, column.start - 1, column.start - 1 + column.width)
        cells.append(pc.utf8_trim_whitespace(cut))
    table = pa.table(cells, names=[column.name for column in source.layout])
    return Grid(
        table, np.arange(len(rows)) + skipped + 1, replace(source, encoding=encoding, header_line=skipped)
    )


def _needs_layout(name: str, lines: list[str]) -> PairdeskError:
    starts = ", ".join(map(str, likely_starts(lines[:HEAD_ROWS])))
    return PairdeskError(
        f"{name} has columns of fixed width, so it {NEEDS_LAYOUT}. They seem to start at {starts}. Mark them "
        'on the Files screen, or list them in a spec: layout = [{ name = "id", start = 1, width = 8 }, …].'
    )


def _as_utf8(name: str, raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None:
        # Names and codes are not prose, so no reading is too untidy to accept.
        import charset_normalizer  # seldom needed, and slow to load

        readings = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=10)
        # Other text is hardly ever valid UTF-8 by accident, however much tidier it may look.
        best = min(readings, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
        if best is None:
            raise PairdeskError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is in another encoding, name "
                "that (--encoding): cp1250 is Central European, cp1251 Cyrillic and shift_jis Japanese."
            )
        text, encoding = str(best), best.encoding
        if encoding == "cp1252":
            _check_western(name, raw)
    else:
        try:
            text = raw.decode(encoding)
        except LookupError as error:
            raise PairdeskError(f'"{encoding}" is not the name of an encoding.') from error
        except UnicodeError as error:
            raise PairdeskError(f"{name} is not {encoding} text. Choose another encoding.") from error
    if text.count("\0", 0, 1000) > 5:
        raise PairdeskError(f"{name} is not a text file. If it is UTF-16, choose that encoding.")
    encoding = codecs.lookup(encoding).name
    return (raw if encoding == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8), encoding


def _check_western(name: str, raw: bytes) -> None:
    """Nearly any bytes are valid Windows-1252, but only the right code page spells people's names."""
    words = [
        word for word in set(re.findall(rb"[A-Za-z\x80-\xff]{4,}", raw[:HEAD_BYTES])) if not word.isascii()
    ]

    def names_in(encoding: str) -> int:
        read = fold(pa.array([word.decode(encoding, "replace") for word in words], pa.string()))
        return len(read.filter(pc.is_in(read, pa.concat_arrays(known_names()))))

    if (likeliest := max(("cp1252", *LIKE_WESTERN), key=names_in)) != "cp1252":
        raise PairdeskError(
            f"By its names, {name} is {LIKE_WESTERN[likeliest]} text. Name its encoding "
            f"(--encoding {likeliest}), or cp1252 if it is Western after all."
        )


def _split_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, the line on which each starts, and then the line after the last."""
    reader = csv.reader(io.StringIO("".join(lines), newline=""), delimiter=separator, skipinitialspace=True)
    rows, starts = [], [1]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        starts.append(reader.line_num + 1)
    return rows, starts


def _find_separator(lines: list[str], expect: Sequence[str]) -> str:
    """The one that reveals the expected names, and cuts the most rows into the same number of cells."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0])):
        return declared[1]

    wanted = set(map(name_key, expect))

    def regularity(separator: str) -> tuple[bool, int, int]:
        rows = [row for row in _split_rows(lines, separator)[0] if len(row) > 1]
        widths = Counter(map(len, rows))
        named = any(wanted <= set(map(name_key, row)) for row in rows)
        return named, *max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(SEPARATORS, key=regularity)


def _fit_names(names: list[str], records: list[list[str]]) -> list[str]:
    """Allow for a separator that ends every record but not the header, or the header alone."""
    widths = Counter(len(row) for row in records if len(row) > 1)
    usual = widths.most_common(1)[0][0] if widths else len(names)
    spare = [*names[usual:], *(cell for row in records if len(row) == usual for cell in row[len(names) :])]
    return names if "".join(spare).strip() else (names + [""] * usual)[:usual]


def _parse(
    name: str, body: memoryview, separator: str, width: int, first_line: int, quoted: bool
) -> tuple[pa.Table, Ints, tuple[str, ...]]:
    owned = arrow_buffer(body or b"\n")
    ragged: list[pyarrow.csv.InvalidRow] = []
    names = list(map(str, range(width)))

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    def parse(use_threads: bool) -> pa.Table:
        ragged.clear()
        return pyarrow.csv.read_csv(
            owned,
            pyarrow.csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if use_threads else set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    try:
        try:
            table = parse(use_threads=True)
        except pa.ArrowInvalid:
            table = parse(use_threads=False)  # only a single thread knows the numbers of ragged rows
    except pa.ArrowInvalid as error:
        raise PairdeskError(
            f"{name} has a quotation mark that is never closed, or a cell far past the limit of "
            f"{MAX_CELL_LENGTH:,} characters."
        ) from error

    whole = np.ones(len(table) + len(ragged), bool)
    whole[[row.number - 1 for row in ragged]] = False
    heights = np.ones(len(whole), np.int64)
    heights[~whole] += np.array([len(re.findall(LINE_END, row.text)) for row in ragged], np.int64)
    tall = [column for column in table.columns if quoted and _has_line_end(column)]
    for column in tall:
        heights[whole] += pc.count_substring_regex(column, LINE_END).to_numpy()
    lines = first_line + np.cumsum(heights) - heights
    doubtful = np.flatnonzero(whole)[_may_swallow_rows(tall, separator, width)]
    notes = _judge_quotes(name, body, first_line, lines[doubtful], heights[doubtful], separator)
    last_record = lines[whole][-1] if len(table) else 0
    return table, lines[whole], notes + _judge_ragged(name, ragged, lines[~whole], last_record, separator)


def _has_line_end(column: pa.ChunkedArray) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if chunk.buffers()[2])
    return any(b"\n" in text or b"\r" in text for text in texts)


def _may_swallow_rows(columns: list[pa.ChunkedArray], separator: str, width: int) -> Ints:
    """A stray quotation mark makes one cell of the lines after it, and the row may still look whole."""
    spanning = [
        pc.match_substring_regex(column, LINE_END).to_numpy()
        & (pc.count_substring(column, separator).to_numpy() >= max(width - 1, 2))
        for column in columns
    ]
    return np.flatnonzero(np.any(spanning, axis=0))


def _judge_quotes(
    name: str, body: memoryview, first_line: int, lines: Ints, heights: Ints, separator: str
) -> tuple[str, ...]:
    """Refuse those of these rows that are not valid CSV. The others are records, but worth a look."""
    if not len(lines):
        return ()
    text = bytes(body).splitlines(keepends=True)
    for line, height in zip(lines, heights, strict=True):
        row = (one.decode(errors="replace") for one in text[line - first_line : line - first_line + height])
        try:
            next(csv.reader(row, delimiter=separator, strict=True))
        except csv.Error as error:
            raise PairdeskError(
                f"Line {line} of {name} opens a quotation mark that it does not close."
            ) from error
    return (
        f"A quoted cell runs over several lines from {list_lines(lines)}. If those lines are records of "
        "their own, remove the quotation marks.",
    )


def _judge_ragged(
    name: str, ragged: list[pyarrow.csv.InvalidRow], lines: Ints, last_record: int, separator: str
) -> tuple[str, ...]:
    """Pass over blank lines, rules, comments and a footnote; refuse any row that could be a record."""
    remarks, broken = [], []
    for row, line in zip(ragged, lines, strict=True):
        if not re.search(r"[^\W_]", row.text):
            continue
        footnote = line > last_record > 0 and row.actual_columns == 1 and " " in row.text.strip()
        if (row.text.startswith("#") and row.actual_columns == 1) or (
            footnote and not set(row.text) & set('",;\t|')
        ):
            remarks.append(line)
        else:
            broken.append((line, row))
    if broken:
        line, row = broken[0]
        others = [line for line, _ in broken[1:]]
        also = f" So {'are' if others[1:] else 'is'} {list_lines(others)}." if others else ""
        mark = "tab" if separator == "\t" else f'"{separator}"'
        raise PairdeskError(
            f"Line {line} of {name} is ragged: it has {row.actual_columns} cells for {row.expected_columns} "
            f"columns.{also} Look for a missing or extra {mark}, or a "
            "quotation mark that is not closed."
        )
    return (f"Skipped the remarks on {list_lines(remarks)}.",) if remarks else ()
