"""Connected components by union-find, which is several times quicker than scipy once kernels are loaded."""

import numpy as np

from engine.arrays import Ints, Whole
from engine.kernels import helper, kernel
from engine.kernels.layouts import Int32s, Out


def connected(size: int, a: Ints, b: Ints) -> Ints:
    """As `graphs.components`."""
    parent = np.arange(size, dtype=np.int32)
    _tie_all(parent, a, b)
    number_groups(parent)
    return parent


@helper
def tie(parent: Ints, one: Whole, other: Whole) -> None:
    """A node's parent is never a later node."""
    while parent[one] != parent[other]:
        if parent[one] < parent[other]:
            one, other = other, one
        above = parent[one]
        parent[one] = parent[other]
        one = above


@kernel
def _tie_all(parent: Out[Int32s], a: Int32s, b: Int32s) -> None:
    for edge in range(len(a)):
        tie(parent, a[edge], b[edge])


@kernel
def number_groups(parent: Out[Int32s]) -> None:
    """Overwrites each node's parent with its group."""
    groups = 0
    for node in range(len(parent)):
        if parent[node] == node:
            parent[node], groups = groups, groups + 1
        else:
            parent[node] = parent[parent[node]]
