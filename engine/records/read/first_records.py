"""The first records of a file that is too large to read only for a look."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.progress import Progress, silent
from engine.records.read.files import format_of, records_in
from engine.records.table import RecordTable
from engine.spec.files import Source
from engine.spec.origins import DatabaseTable, Origin

LARGEST_READ_WHOLE = 128 * 2**20  # bytes
# Two files of 100 million records still share a thousand people or more among so many, in any order.
FIRST_BYTES, FIRST_ROWS = 32 * 2**20, 500_000


def read_first_records(path: Origin, source: Source, progress: Progress = silent) -> RecordTable | None:
    """None for a file that is small, or that can only be read whole."""
    if isinstance(path, DatabaseTable):
        return None
    kind, start = format_of(path, source), b""
    with suppress(OSError), path.open("rb") as file:  # reading it whole will say what is wrong
        start = file.read(FIRST_BYTES) if path.stat().st_size > LARGEST_READ_WHOLE else b""
    if start and kind == "parquet":
        return records_in(path, start, source, progress, FIRST_ROWS)
    if kind in ("delimited", "fixed-width") and not is_wide_text(start) and (end := last_record_end(start)):
        return records_in(path, start[:end], source, progress)
    return None


def first_records(table: RecordTable) -> RecordTable | None:
    """The same of a table that a project holds."""
    if table.columns.nbytes <= LARGEST_READ_WHOLE or len(table) <= FIRST_ROWS:
        return None
    return replace(table, ids=table.ids[:FIRST_ROWS], columns=table.columns[:FIRST_ROWS])


def is_wide_text(start: bytes) -> bool:
    """Whether a character takes two bytes, so that the text cannot be cut at any line feed."""
    return start[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in start[:100]


def last_record_end(block: bytes) -> int:
    """After the last line end that is outside quotation marks; after any, if a stray mark hides them all."""
    letters = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    outside = ends[np.searchsorted(np.flatnonzero(letters == ord('"')), ends) % 2 == 0]
    return int(outside[-1]) + 1 if len(outside) else block.rfind(b"\n") + 1
