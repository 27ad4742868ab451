"""Lists of record pairs, whether Pairdesk compared them or another tool scored them."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.records.source_pairs import Sources
from engine.remembering import Remembering
from engine.spec.linkage import Cardinality, single_sides


class PairList(Remembering):
    """N distinct pairs sorted by (a, b); when deduplicating, a < b."""

    size_a: int
    size_b: int
    deduplicating: bool
    a: Ints  # (N,) int32 row in the first file
    b: Ints  # (N,) int32 row in the second file
    sources: Sources | None = None  # where the one table stacks several files

    def __len__(self) -> int:
        return len(self.a)

    @property
    def all_pairs(self) -> int:
        """The size of the product space, blocking aside."""
        if self.sources is not None:
            return int(self.sources.all_pairs.sum())
        return self.size_a * (self.size_a - 1) // 2 if self.deduplicating else self.size_a * self.size_b

    def rows(self, some: Ints) -> tuple[Ints, Ints]:
        """These pairs' rows in the files."""
        return self.a[some], self.b[some]

    def claims(self, cardinality: Cardinality, rows: tuple[Ints, Ints] | None = None) -> tuple[Ints, ...]:
        """For each end at which pairs compete, a number that rivals share. By default, for these pairs."""
        rows = rows or (self.a, self.b)
        if self.sources is not None:
            return self.sources.claims(*rows)
        return tuple(rows[side] for side in single_sides(cardinality, self.deduplicating))

    def places(self, a: Ints, b: Ints) -> Ints:
        """Where each pair of rows stands in the list, or would stand."""
        # It bisects in place: a key for each pair would take half as much memory as the list does.
        a, b = np.asarray(a, self.a.dtype), np.asarray(b)
        low, high = np.searchsorted(self.a, a), np.searchsorted(self.a, a, "right")
        open_ = np.flatnonzero(low < high)
        while len(open_):
            middle = (low[open_] + high[open_]) // 2
            before = self.b[middle] < b[open_]
            low[open_[before]], high[open_[~before]] = middle[before] + 1, middle[~before]
            open_ = open_[low[open_] < high[open_]]
        return low

    def find(self, a: Ints, b: Ints) -> Ints:
        """The index of each pair of rows in the list, or -1."""
        a, b = np.broadcast_arrays(a, b)
        if not len(self):
            return np.full(len(a), -1)
        at = np.minimum(self.places(a, b), len(self) - 1)
        return np.where((self.a[at] == a) & (self.b[at] == b), at, -1)


@dataclass(frozen=True, eq=False)
class ImportedScores(PairList):
    size_a: int
    size_b: int
    deduplicating: bool
    a: Ints
    b: Ints
    log_odds: Floats  # (N,) float32, of a match


def imported_scores(a: Ints, b: Ints, log_odds: Floats, size_a: int, size_b: int | None) -> ImportedScores:
    """The pairs are distinct and in any order, with a < b where `size_b` is None."""
    order = np.lexsort((b, a))
    rows_a, rows_b = a[order].astype(np.int32), b[order].astype(np.int32)
    ordered = log_odds[order].astype(np.float32)
    return ImportedScores(size_a, size_b or size_a, size_b is None, rows_a, rows_b, ordered)
