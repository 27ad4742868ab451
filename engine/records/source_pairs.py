"""Which pairs of a stacked table can match, and which of them are rivals."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Sources:
    """Shapes: K sources."""

    names: tuple[str, ...]
    code: Ints  # each record's source
    duplicates: Flags  # (K,) whether it may hold a person twice

    def __len__(self) -> int:
        return len(self.duplicates)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.code, minlength=len(self))

    @property
    def all_pairs(self) -> Floats:
        """(K, K) the pairs that could be matches, in the upper triangle."""
        sizes = self.sizes.astype(float)
        return np.triu(np.outer(sizes, sizes), 1) + np.diag(sizes * (sizes - 1) / 2 * self.duplicates)

    def of_rows(self, rows: Ints) -> "Sources":
        return replace(self, code=self.code[rows])

    def in_order(self, a: Ints, b: Ints) -> tuple[Ints, Ints]:
        """Each pair with the record of the earlier source first. A delivered record stands after all."""
        turned = self.code[a] > self.code[b]
        return np.where(turned, b, a), np.where(turned, a, b)

    def allows(self, a: Ints, b: Ints) -> Flags:
        """False for two records of a source that holds each person once."""
        first = self.code[a]
        return (first != self.code[b]) | self.duplicates[first]

    def cells(self, a: Ints, b: Ints) -> Ints:
        """Each pair's two sources, as a place in the upper triangle of a flattened (K, K) table."""
        first, second = self.code[a], self.code[b]
        return np.minimum(first, second) * len(self) + np.maximum(first, second)

    def totals(self, a: Ints, b: Ints, weights: Floats | None = None) -> Floats:
        """(K, K) the pairs of each two sources, in the upper triangle."""
        return np.bincount(self.cells(a, b), weights, len(self) ** 2).astype(float).reshape(len(self), -1)

    def claims(self, a: Ints, b: Ints) -> tuple[Ints, Ints]:
        """What each pair takes at its two ends: a record's one match in the other record's source.

        Pairs are rivals if they share a number on the same side, so they form a bipartite graph, as those of
        two files do. An end that takes nothing has a number of its own.
        """
        low, high = (rows.astype(np.int64) for rows in self.in_order(a, b))
        spare = len(self.code) * len(self) + np.arange(len(a))

        def taken(record: Ints, other: Ints) -> Ints:
            source = self.code[other]
            return np.where(self.duplicates[source], spare, record * len(self) + source)

        return taken(low, high), taken(high, low)
