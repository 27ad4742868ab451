"""Exact marginals for small groups of rivals that form a cycle, such as twins against twins."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Float64s,
    Int32s,
    Out,
    UInt32s,
)

_MOST_EXACT_COLUMNS = 8
_MOST_EXACT_ROWS = 24


@helper
def _root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def by_component(a: Int32s, b: Int32s) -> tuple[Ints, Ints, Ints, Ints]:
    """A stable order of the edges by component, their records numbered as met, and each component's start."""
    parent = np.arange(b.max() + 1, dtype=np.int32)
    for e in range(1, len(a)):
        if a[e] == a[e - 1]:  # the edges are sorted by `a`
            parent[_root(parent, b[e])] = _root(parent, b[e - 1])
    root, place = np.empty(len(a), np.int32), np.zeros(len(parent) + 1, np.int32)
    for e in range(len(a)):
        root[e] = root[e - 1] if e and a[e] == a[e - 1] else _root(parent, b[e])
        place[root[e] + 1] += 1
    occupied = place[1:] > 0
    for node in range(len(parent)):
        place[node + 1] += place[node]
    starts = place[:-1][occupied]
    order, rows, columns = np.empty((3, len(a)), np.int32)
    for e in range(len(a)):
        at = place[root[e]]
        order[at], rows[at], columns[at], place[root[e]] = e, a[e], b[e], at + 1
    number, last_a, row, met = np.full(len(parent), -1, np.int32), -1, -1, 0
    for at in range(len(a)):
        row, last_a = row + (rows[at] != last_a), rows[at]
        if number[columns[at]] < 0:
            number[columns[at]], met = met, met + 1
        rows[at], columns[at] = row, number[columns[at]]
    return order, rows, columns, starts


@kernel
def sum_small_cycles(
    a: UInt32s,
    b: UInt32s,
    odds: Float64s,
    least: float,
    to_a: Float64s,
    to_b: Float64s,
    factor: Out[Float64s],
) -> None:
    """Overwrite `factor` within each small component of strong edges that has a cycle.

    A strong edge has at least `least` times the best odds at one of its records. Others count by their bids.
    """
    if not len(a):
        return
    size_a, size_b = a.max() + 1, b.max() + 1
    best = np.ones(size_a + size_b)
    for e in range(len(a)):
        best[a[e]] = max(best[a[e]], odds[e])
        best[size_a + b[e]] = max(best[size_a + b[e]], odds[e])
    parent, has_cycle = np.arange(size_a + size_b), np.zeros(size_a + size_b, np.bool_)
    elsewhere = np.ones(size_a + size_b)  # the weight of taking no strong edge
    strong = np.zeros(len(a), np.bool_)
    for e in range(len(a)):
        row, column = a[e], size_a + b[e]
        strong[e] = odds[e] >= least * min(best[row], best[column])
        if strong[e]:
            one, other = _root(parent, row), _root(parent, column)
            parent[other] = one
            has_cycle[one] |= has_cycle[other] or one == other
        else:
            elsewhere[row] += to_a[e]
            elsewhere[column] += to_b[e]
    head, following = np.full(size_a + size_b, -1), np.full(len(a), -1)
    for e in range(len(a)):
        root = _root(parent, a[e])
        if strong[e] and has_cycle[root]:
            following[e], head[root] = head[root], e
    _sum_components(head, following, a, b, odds, elsewhere[:size_a], elsewhere[size_a:], factor)


@helper
def _sum_components(
    head: Ints,
    following: Ints,
    a: Ints,
    b: Ints,
    odds: Floats,
    rest_a: Floats,
    rest_b: Floats,
    factor: Floats,
) -> None:
    """A component is a list of edges that starts in `head` and is linked by `following`."""
    # Made once, since most components are so small that allocating would be most of their work.
    table = np.empty((_MOST_EXACT_ROWS, _MOST_EXACT_COLUMNS))
    edge_at = np.empty((_MOST_EXACT_ROWS + 1, _MOST_EXACT_COLUMNS), np.int64)
    sums = np.empty((_MOST_EXACT_ROWS + 3, 1 << _MOST_EXACT_COLUMNS))
    for first in head:
        if first < 0:
            continue
        rows, columns = _lay_out(first, following, a, b, edge_at)
        for row in range(rows):
            for column in range(columns):
                e = edge_at[row, column]
                table[row, column] = 0.0 if e < 0 else odds[e] / (rest_a[a[e]] * rest_b[b[e]])
        _to_marginal_odds(table, rows, columns, sums)
        for row in range(rows):
            for column in range(columns):
                if edge_at[row, column] >= 0:
                    factor[edge_at[row, column]] = table[row, column] / odds[edge_at[row, column]]


@helper
def _lay_out(e: int, following: Ints, a: Ints, b: Ints, edge_at: Ints) -> tuple[int, int]:
    """Put a component's edges in a grid, and give its shape: nothing if it is too large.

    The last row of `edge_at` holds each column's record.
    """
    rows, columns, last_a = 0, 0, -1
    while e >= 0:
        if a[e] != last_a:
            if rows == _MOST_EXACT_ROWS:
                return 0, 0
            edge_at[rows] = -1
            rows, last_a = rows + 1, a[e]
        column = 0
        while column < columns and edge_at[-1, column] != b[e]:
            column += 1
        if column == _MOST_EXACT_COLUMNS:
            return 0, 0
        edge_at[-1, column], columns = b[e], max(columns, column + 1)
        edge_at[rows - 1, column], e = e, following[e]
    return rows, columns


@helper
def _to_marginal_odds(odds: Floats, rows: int, columns: int, sums: Floats) -> None:
    """In place, by a forward and a backward pass over the sets of columns in use. `sums` is scratch."""
    after, before, choices, sets = sums, sums[-1], sums[-2], 1 << columns
    after[rows, :sets] = 1.0
    for row in range(rows - 1, -1, -1):
        for used in range(sets):
            after[row, used] = after[row + 1, used]
            for column in range(columns):
                if not used >> column & 1:
                    after[row, used] += odds[row, column] * after[row + 1, used | 1 << column]
    before[0], before[1:sets] = 1.0, 0.0
    for row in range(rows):
        choices[:columns], unlinked = 0.0, 0.0
        for used in range(sets - 1, -1, -1):  # downwards, so that `before` can grow in place
            unlinked += before[used] * after[row + 1, used]
            for column in range(columns):
                if not used >> column & 1:
                    choices[column] += before[used] * odds[row, column] * after[row + 1, used | 1 << column]
                    before[used | 1 << column] += before[used] * odds[row, column]
        for column in range(columns):
            others = unlinked + choices[:column].sum() + choices[column + 1 : columns].sum()
            odds[row, column] = choices[column] / others
