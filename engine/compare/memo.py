"""A memo of levels, which spares the kernel blanks, equal values and pairs of common values seen before."""

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Kernel
from engine.compare.comparisons import DISAGREE
from engine.kernels import kernel
from engine.kernels.layouts import (
    Int32s,
    Int64s,
    Out,
    Table,
    UInt8s,
    UInt16s,
)
from engine.records.table import EncodedField

_COMMON_VALUES = 2047
_LEAST_COVERED = 0.2  # of the records, by the common values; else looking up costs more than it saves
_UNKNOWN = 255


class Memo:
    """A kernel with a table of its answers. Threads may share it: they all write the same level to a cell."""

    def __init__(self, encoded: EncodedField, exact: int, kernel: Kernel) -> None:
        self._exact, self._kernel = exact, kernel
        counts = np.bincount(encoded.a + 1, minlength=len(encoded.values) + 1)[1:]
        common = np.argsort(-counts)[:_COMMON_VALUES]
        if counts[common].sum() < _LEAST_COVERED * counts.sum():
            common = common[:0]
        # Row and column 0 stand for every rare value and stay unknown. A blank's code finds the last rank.
        self._rank = np.zeros(len(counts) + 1, np.uint16)
        self._rank[common] = np.arange(1, len(common) + 1)
        self._table = np.full((len(common) + 1,) * 2, _UNKNOWN, np.uint8)

    def levels(self, x: Ints, y: Ints) -> Ints:
        """The level of each pair of value codes."""
        levels, new = _recall(x, y, self._rank, self._table, self._exact)
        x, y = x.take(new), y.take(new)
        _note(levels, new, x, y, self._kernel(x, y), self._rank, self._table)
        return levels


@kernel
def _recall(x: Int32s, y: Int32s, rank: UInt16s, table: Table[UInt8s], exact: int) -> tuple[Ints, Ints]:
    levels, new, count = np.full(len(x), _UNKNOWN, np.uint8), np.empty(len(x), np.int64), 0
    for pair in range(
        len(x) if len(table) > 1 else 0
    ):  # free of branches on the data, so that its loads overlap
        levels[pair] = table[rank[x[pair]], rank[y[pair]]]
    for pair in range(len(x)):
        levels[pair] = (exact if x[pair] == y[pair] else levels[pair]) * (min(x[pair], y[pair]) >= 0)
    for pair in range(len(x)):
        new[np.uint64(count)] = pair
        count += levels[pair] == _UNKNOWN
    return levels, new[:count]


@kernel
def _note(
    levels: Out[UInt8s],
    new: Int64s,
    x: Int32s,
    y: Int32s,
    found: UInt8s,
    rank: UInt16s,
    table: Out[Table[UInt8s]],
) -> None:
    for at in range(len(new)):
        levels[new[at]] = level = max(found[at], DISAGREE)
        if len(table) > 1 and rank[x[at]] and rank[y[at]]:
            table[rank[x[at]], rank[y[at]]] = level
