"""Lists of record pairs, whether Pairdesk compared them or another tool scored them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.records.source_pairs import Sources
from engine.spec.linkage import Cardinality, single_sides


class PairList:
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

    @cached_property
    def _keys(self) -> Ints:
        return self.a.astype(np.int64) * self.size_b + self.b

    def claims(self, cardinality: Cardinality, rows: tuple[Ints, Ints] | None = None) -> tuple[Ints, ...]:
        """For each end at which pairs compete, a number that rivals share. By default, for these pairs."""
        rows = rows or (self.a, self.b)
        if self.sources is not None:
            return self.sources.claims(*rows)
        return tuple(rows[side] for side in single_sides(cardinality, self.deduplicating))

    def places(self, a: Ints, b: Ints) -> Ints:
        """Where each pair of rows stands in the list, or would stand."""
        return np.searchsorted(self._keys, np.asarray(a, np.int64) * self.size_b + b)

    def find(self, a: Ints, b: Ints) -> Ints:
        """The index of each pair of rows in the list, or -1."""
        wanted = np.asarray(a, np.int64) * self.size_b + b
        if not len(self) or not len(wanted):
            return np.full(len(wanted), -1)
        at = np.minimum(np.searchsorted(self._keys, wanted), len(self) - 1)
        return np.where(self._keys[at] == wanted, at, -1)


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
