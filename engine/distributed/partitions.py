"""Reading a file in parts. Each part is copied out as a small file of its own, for the ordinary reader."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec.structs import replace

from engine.distributed.cluster import Cluster
from engine.distributed.shuffle import map_table, read_bucket, text_hashes, write_buckets, write_table
from engine.errors import PairdeskError
from engine.records.ids import row_ids
from engine.records.read.files import format_of, read_records
from engine.records.read.first_records import is_wide_text, last_record_end
from engine.records.read.typed_files import open_parquet
from engine.records.table import RecordTable
from engine.spec.files import Source

PART_BYTES = 32 * 2**20
MAX_CLUSTER_RECORDS = 200_000_000


@dataclass(frozen=True)
class _Part:
    path: Path
    span: range | None  # bytes of text, or rows of Parquet; None for the whole file
    lines_before: int
    saved_as: Path


@dataclass(frozen=True)
class _Read:
    source: Source
    columns: list[str]
    records: int
    notes: tuple[str, ...]


def read_in_parts(cluster: Cluster, path: Path, source: Source, side: str) -> RecordTable:
    """What `read_records` gives, but mapped from the workers' files and not held in memory."""
    stage = f"Reading {path.name}"
    cuts, fingerprint = cluster.run(stage, _cut, path.absolute(), source, PART_BYTES)
    parts = [
        _Part(path.absolute(), span, lines, cluster.scratch / f"read-{side}-{at}")
        for at, (span, lines) in enumerate(cuts)
    ]
    first = cluster.run(stage, _read_part, parts[0], source, len(parts))
    # A first part that is all ASCII does not show the encoding; the rest of its reading holds for all.
    settled = replace(first.source, encoding=source.encoding, id_column=first.source.id_column or "")
    reads = [first, *cluster.map(stage, _read_part, [(part, settled, len(parts)) for part in parts[1:]])]
    if any(read.columns != first.columns for read in reads):
        raise PairdeskError(f"The columns of {path.name} change on the way down. Give every column a name.")
    if (records := sum(read.records for read in reads)) > MAX_CLUSTER_RECORDS:
        raise PairdeskError(f"{path.name} has {records:,} records; the limit is {MAX_CLUSTER_RECORDS:,}.")
    table = pa.concat_tables(map_table(part.saved_as) for part in parts)
    if first.source.id_column:
        ids, files = table.column(0), [part.saved_as.with_suffix(".ids") for part in parts]
        cluster.map(f"Checking {path.name}", _check_ids, [(path.name, files, at) for at in range(len(parts))])
    else:
        ids = row_ids(records)
    encoding = next((read.source.encoding for read in reads if read.source.encoding != "utf-8"), "utf-8")
    notes = tuple(dict.fromkeys(note for read in reads for note in read.notes))
    source = replace(first.source, encoding=encoding)
    return RecordTable(path.name, ids, table.remove_column(0), source, fingerprint, notes)


def _cut(path: Path, source: Source, part_bytes: int) -> tuple[list[tuple[range | None, int]], str]:
    """Each part's span and the lines before it, and the file's fingerprint."""
    if not path.is_file():
        raise PairdeskError(f"There is no file {path}, as the workers see it.")
    with path.open("rb") as file:
        wide = is_wide_text(file.read(100))
        file.seek(0)
        fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
    cuts: list[tuple[range | None, int]] = []
    if format_of(path, source) == "parquet":
        cuts += _cut_parquet(path, part_bytes)
    elif format_of(path, source) in ("delimited", "fixed-width") and not wide:
        cuts += _cut_text(path, part_bytes)
    return cuts if len(cuts) > 1 else [(None, 0)], fingerprint


def _cut_parquet(path: Path, part_bytes: int) -> list[tuple[range, int]]:
    try:
        about = pq.read_metadata(path)
    except pa.ArrowInvalid:
        return []  # the reader will say what is wrong
    rows = max(part_bytes // (8 * max(about.num_columns, 1)), 1)
    return [(range(at, min(at + rows, about.num_rows)), at) for at in range(0, about.num_rows, rows)]


def _cut_text(path: Path, part_bytes: int) -> list[tuple[range, int]]:
    """Parts of about equal size, so that the last is never just a footnote."""
    size = path.stat().st_size
    count = math.ceil(size / part_bytes)
    cuts, start, lines = [], 0, 0
    with path.open("rb") as file:
        for part in range(1, count):
            file.seek(start)
            block = file.read(size * part // count - start)
            if end := last_record_end(block):
                cuts.append((range(start, start + end), lines))
                start, lines = start + end, lines + block.count(b"\n", 0, end)
    return [*cuts, (range(start, size), lines)]


def _read_part(part: _Part, source: Source, buckets: int) -> _Read:
    skipped = max(part.lines_before - (source.header_line or 0), 0)

    def placed(message: str) -> str:
        shifted = skipped and "line" in message.lower()
        return (
            f"{message} (Add {skipped:,} to line numbers: they count from this part.)" if shifted else message
        )

    with TemporaryDirectory(dir=part.saved_as.parent) as folder:
        path = part.path if part.span is None else _copy_out(part, part.span, source, Path(folder))
        try:
            records = read_records(path, source)
        except PairdeskError as problem:
            raise PairdeskError(placed(str(problem))) from None
    write_table(part.saved_as, records.columns.add_column(0, "", records.ids))
    if records.source.id_column:
        ids = records.ids.combine_chunks()
        write_buckets(part.saved_as.with_suffix(".ids"), pa.table({"id": ids}), text_hashes(ids), buckets)
    return _Read(
        records.source, records.columns.column_names, len(records), tuple(map(placed, records.notes))
    )


def _copy_out(part: _Part, span: range, source: Source, folder: Path) -> Path:
    copy = folder / part.path.name
    if format_of(part.path, source) == "parquet":
        pq.write_table(_parquet_rows(part.path, span), copy, compression="none")
        return copy
    with part.path.open("rb") as file:
        header = b"".join(file.readline() for _ in range((source.header_line or 0) if span.start else 0))
        file.seek(span.start)
        copy.write_bytes(header + file.read(len(span)))
    return copy


def _parquet_rows(path: Path, rows: range) -> pa.Table:
    with open_parquet(path) as file:
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        edges = np.cumsum([0, *sizes])
        groups = np.flatnonzero((edges[1:] > rows.start) & (edges[:-1] < rows.stop))
        at, batches = int(edges[groups[0]]), []
        for batch in file.iter_batches(row_groups=groups.tolist()):
            if at + len(batch) > rows.start and at < rows.stop:
                batches.append(batch[max(rows.start - at, 0) : rows.stop - at])
            at += len(batch)
        return pa.Table.from_batches(batches)


def _check_ids(name: str, files: list[Path], bucket: int) -> None:
    counts = pa.Table.from_batches(read_bucket(files, bucket))["id"].value_counts()
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if len(repeated):
        raise PairdeskError(
            f'The id "{repeated[0]}" is repeated in {name}. Each record needs an id of its own.'
        )
