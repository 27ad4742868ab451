"""Rows sorted into buckets on disk, so that a later task can collect one bucket from every file.

Dask's own shuffle sends each row to one output partition of a pandas frame, and holds that partition in one
worker's memory. Here a bucket stays on disk, where several tasks can read it, which is how a huge block is
split between workers. It also outlives the worker that wrote it (Dask restarts a shuffle when one is lost),
and keeps its rows in the order of the file, on which equal results depend.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.store.files import replacing


def text_hashes(values: pa.Array) -> Ints:
    """uint64, and the same in every process, unlike Python's own."""
    from pandas.util import hash_array

    return hash_array(values.to_numpy(zero_copy_only=False), categorize=False)


def write_buckets(path: Path, table: pa.Table, hashes: Ints, buckets: int) -> Ints:
    """One batch a bucket, with its rows in their old order. Gives the old row of each row written."""
    bucket = (hashes % np.uint64(buckets)).astype(np.uint16)
    order = np.argsort(bucket, kind="stable")
    edges = np.searchsorted(bucket[order], np.arange(buckets + 1))
    whole = pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with (
        replacing(path) as temporary,
        pa.ipc.new_file(str(temporary), table.schema, options=options) as writer,
    ):
        for start, stop in pairwise(edges):
            writer.write_batch(whole.take(order[start:stop]))
    return order


def read_bucket(paths: Sequence[Path], bucket: int) -> list[pa.RecordBatch]:
    """The bucket's rows in each of the files."""
    batches, options = [], pa.ipc.IpcReadOptions(use_threads=False)
    for path in paths:
        with pa.OSFile(str(path)) as file:
            batches.append(pa.ipc.open_file(file, options=options).get_batch(bucket))
    return batches


def write_table(path: Path, table: pa.Table) -> None:
    with replacing(path) as temporary, pa.ipc.new_file(str(temporary), table.schema) as writer:
        writer.write_table(table)


def map_table(path: Path) -> pa.Table:
    """Mapped into memory, so that only what is used is read."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
