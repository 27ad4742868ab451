"""The retained pairs on disk: each task's in a file of its own, and then all of them in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.compare.comparisons import Comparisons
from engine.compare.patterns import PatternTally, pattern_codes
from engine.distributed.cluster import Cluster
from engine.distributed.shuffle import read_bucket, write_buckets
from engine.distributed.standard import StandardFiles
from engine.workers import Columns

_ARRAYS = ("a", "b", "code", "found_by")
_BUCKETS_A_PART = 2


@dataclass(frozen=True)
class PairFile:
    """Its buckets are runs of the first file's rows."""

    path: Path
    size_a: int
    buckets: int

    @classmethod
    def of(cls, files: StandardFiles, path: Path) -> "PairFile":
        return cls(path, files.shape[0], _BUCKETS_A_PART * len(files.sides[0]))

    def write(self, tally: PatternTally) -> PatternTally:
        """Gives the tally without its pairs."""
        table = pa.table({name: getattr(tally, name) for name in _ARRAYS})
        bucket = tally.a.astype(np.uint64) * np.uint64(self.buckets) // np.uint64(self.size_a)
        write_buckets(self.path, table, bucket, self.buckets)
        return replace(tally, **{name: getattr(tally, name)[:0].copy() for name in _ARRAYS})


def with_pairs(cluster: Cluster, counted: Comparisons, files: Sequence[PairFile]) -> Comparisons:
    """`counted` has the pattern table, and is given the files' pairs."""
    codes = pattern_codes(list(counted.patterns.T), [len(field.levels) for field in counted.fields])
    calls = [([file.path for file in files], bucket, codes) for bucket in range(files[0].buckets)]
    a, b, pattern, found_by = cluster.joined("Collecting the pairs", _in_order, calls)
    return replace(counted, a=a, b=b, pattern=pattern, found_by=found_by)


def _in_order(paths: list[Path], bucket: int, codes: Ints) -> Columns:
    table = pa.Table.from_batches(read_bucket(paths, bucket))
    a, b, code, found_by = (table[name].to_numpy() for name in _ARRAYS)
    order = np.argsort(a.astype(np.int64) << 32 | b)
    return a[order], b[order], np.searchsorted(codes, code).astype(np.int32)[order], found_by[order]
