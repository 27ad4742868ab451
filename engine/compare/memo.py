"""Levels that need no comparing: blank, equal, or two common values that have met before."""

from collections.abc import Callable

import numpy as np
from numba import njit

from engine.arrays import Ints
from engine.records.table import EncodedField

_COMMON_VALUES = 2047
_UNKNOWN = 255


class Memo:
    """Threads may share it: whichever writes a cell writes the same level."""

    def __init__(self, encoded: EncodedField, exact: int) -> None:
        self._exact = exact
        counts = np.bincount(encoded.a + 1, minlength=len(encoded.values) + 1)[1:]
        common = np.argsort(-counts)[:_COMMON_VALUES]
        # Row and column 0 stand for every rare value and stay unknown. A blank's code finds the last rank.
        self._rank = np.zeros(len(counts) + 1, np.uint16)
        self._rank[common] = np.arange(1, len(common) + 1)
        self._table = np.full((len(common) + 1,) * 2, _UNKNOWN, np.uint8)

    def levels(self, x: Ints, y: Ints, judge: Callable[[Ints, Ints], Ints]) -> Ints:
        """The level of each pair of value codes. `judge` gives those that are not known yet."""
        levels, new = _recall(x, y, self._rank, self._table, self._exact)
        x, y = x.take(new), y.take(new)
        _note(levels, new, x, y, judge(x, y), self._rank, self._table)
        return levels


@njit(cache=True, nogil=True)
def _recall(x: Ints, y: Ints, rank: Ints, table: Ints, exact: int) -> tuple[Ints, Ints]:
    levels, new, count = np.empty(len(x), np.uint8), np.empty(len(x), np.int64), 0
    for pair in range(len(x)):  # free of branches on the data, so that its loads overlap
        levels[pair] = table[rank[x[pair]], rank[y[pair]]]
    for pair in range(len(x)):
        levels[pair] = (exact if x[pair] == y[pair] else levels[pair]) * (min(x[pair], y[pair]) >= 0)
    for pair in range(len(x)):
        new[np.uint64(count)] = pair
        count += levels[pair] == _UNKNOWN
    return levels, new[:count]


@njit(cache=True, nogil=True)
def _note(levels: Ints, new: Ints, x: Ints, y: Ints, found: Ints, rank: Ints, table: Ints) -> None:
    for at in range(len(new)):
        levels[new[at]] = found[at]
        row, column = rank[x[at]], rank[y[at]]
        if row and column:
            table[row, column] = found[at]
