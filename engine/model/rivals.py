"""How a record's candidates compete where it can have only one partner.

A matching's probability is proportional to the product of its pairs' odds. Each pair's marginal odds are its
own odds times a factor of at most 1, the chance that no rival has taken either record. Belief propagation
gives that factor exactly on a tree. On a short cycle, such as twins against twins, it is overconfident, so
small components with cycles are summed exactly.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from engine.arrays import Flags, Floats, Ints

MAX_LOG_ODDS = 80.0  # eight of these multiply without overflow
_SWEEPS = 16
_MOST_EXACT_COLUMNS = 8
_MOST_EXACT_ROWS = 24
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Graph:
    """Edges sorted by `a`. A taken record has a labelled match, so it competes for nothing."""

    a: Ints
    b: Ints
    taken_a: Flags
    taken_b: Flags
    b_exclusive: bool  # False where a record of the second file may have many partners


@dataclass(frozen=True, eq=False)
class Competition:
    factor: Floats  # for each edge
    free_a: Floats  # for each record, the chance that no edge takes it
    free_b: Floats
    bids_to_a: Floats  # each edge's odds, given that its b may be taken by another
    bids_to_b: Floats


def propagate(graph: Graph, odds: Floats, sweeps: int, earlier: Competition | None = None) -> Competition:
    """Belief propagation, carrying on from `earlier` if given."""
    bids_to_b = np.zeros(len(odds)) if earlier is None else earlier.bids_to_b.copy()
    factor, free_a, free_b, bids_to_a = _propagate(
        graph.a, graph.b, odds, graph.taken_a, graph.taken_b, graph.b_exclusive, bids_to_b, sweeps
    )
    return Competition(factor, free_a, free_b, bids_to_a, bids_to_b)


def compete(graph: Graph, odds: Floats) -> Competition:
    """The best marginals that we can afford."""
    competition = propagate(graph, odds, _SWEEPS if graph.b_exclusive else 1)
    if graph.b_exclusive:
        live = np.where(graph.taken_a[graph.a] | graph.taken_b[graph.b], 0.0, odds)
        bids = competition.bids_to_a, competition.bids_to_b
        _sum_small_cycles(
            graph.a, graph.b, live, len(graph.taken_a), len(graph.taken_b), *bids, competition.factor
        )
    return competition


@njit(cache=True, nogil=True)
def _gather(record: Ints, bids: Floats, totals: Floats) -> None:
    """Each record's largest bid and the sum of the rest: a plain sum would lose the rest to rounding."""
    totals[:] = 0.0
    for edge in range(len(record)):
        top = totals[record[edge], 0]
        totals[record[edge], 0] = max(top, bids[edge])
        totals[record[edge], 1] += min(top, bids[edge])


@njit(cache=True, nogil=True, inline="always")
def _free_of_others(totals: Floats, record: int, bid: float) -> float:
    return 1.0 / (1.0 + totals[record, 1] + (totals[record, 0] - bid))


@njit(cache=True, nogil=True)
def _propagate(
    a: Ints,
    b: Ints,
    odds: Floats,
    taken_a: Flags,
    taken_b: Flags,
    b_exclusive: bool,
    to_b: Floats,
    sweeps: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    at_a, at_b = np.zeros((len(taken_a), 2)), np.zeros((len(taken_b), 2))
    to_a, factor = np.empty(len(a)), np.empty(len(a))
    _gather(b, to_b, at_b)
    for _ in range(sweeps):
        for e in range(len(a)):
            to_a[e] = 0.0 if taken_b[b[e]] else odds[e] * _free_of_others(at_b, b[e], to_b[e])
        _gather(a, to_a, at_a)
        if b_exclusive:
            for e in range(len(a)):
                to_b[e] = 0.0 if taken_a[a[e]] else odds[e] * _free_of_others(at_a, a[e], to_a[e])
            _gather(b, to_b, at_b)
    for e in range(len(a)):
        factor[e] = _free_of_others(at_a, a[e], to_a[e]) * _free_of_others(at_b, b[e], to_b[e])
    return factor, 1.0 / (1.0 + at_a[:, 0] + at_a[:, 1]), 1.0 / (1.0 + at_b[:, 0] + at_b[:, 1]), to_a


@njit(cache=True, nogil=True)
def _root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@njit(cache=True, nogil=True)
def _sum_small_cycles(
    a: Ints, b: Ints, odds: Floats, size_a: int, size_b: int, to_a: Floats, to_b: Floats, factor: Floats
) -> None:
    """Overwrite `factor` within each small component of strong edges that has a cycle."""
    best = np.ones(size_a + size_b)
    for e in range(len(a)):
        best[a[e]] = max(best[a[e]], odds[e])
        best[size_a + b[e]] = max(best[size_a + b[e]], odds[e])
    parent, has_cycle = np.arange(size_a + size_b), np.zeros(size_a + size_b, np.bool_)
    elsewhere = np.ones(size_a + size_b)  # the weight of taking no strong edge
    strong = np.zeros(len(a), np.bool_)
    for e in range(len(a)):
        row, column = a[e], size_a + b[e]
        strong[e] = odds[e] >= _NEGLIGIBLE * min(best[row], best[column])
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
    for first in head:
        if first >= 0:
            _sum_component(first, following, a, b, odds, elsewhere, size_a, factor)


@njit(cache=True, nogil=True)
def _sum_component(
    first: int,
    following: Ints,
    a: Ints,
    b: Ints,
    odds: Floats,
    elsewhere: Floats,
    size_a: int,
    factor: Floats,
) -> None:
    table = np.zeros((_MOST_EXACT_ROWS, _MOST_EXACT_COLUMNS))
    edge_at = np.full((_MOST_EXACT_ROWS, _MOST_EXACT_COLUMNS), -1)
    record_in_column = np.full(_MOST_EXACT_COLUMNS, -1)
    rows, columns, last_a, e = 0, 0, -1, first
    while e >= 0:
        if a[e] != last_a:
            rows, last_a = rows + 1, a[e]
        column = 0
        while column < columns and record_in_column[column] != b[e]:
            column += 1
        if rows > _MOST_EXACT_ROWS or column == _MOST_EXACT_COLUMNS:
            return
        record_in_column[column], columns = b[e], max(columns, column + 1)
        table[rows - 1, column] = odds[e] / (elsewhere[a[e]] * elsewhere[size_a + b[e]])
        edge_at[rows - 1, column], e = e, following[e]
    exact = _exact_odds(table[:rows, :columns].copy())
    for row in range(rows):
        for column in range(columns):
            if edge_at[row, column] >= 0:
                factor[edge_at[row, column]] = exact[row, column] / odds[edge_at[row, column]]


@njit(cache=True, nogil=True)
def _exact_odds(odds: Floats) -> Floats:
    """Marginal odds of each cell, by a forward and a backward pass over the sets of columns in use."""
    rows, columns = odds.shape
    after = np.ones((rows + 1, 1 << columns))
    for row in range(rows - 1, -1, -1):
        for used in range(1 << columns):
            after[row, used] = after[row + 1, used]
            for column in range(columns):
                if not used >> column & 1:
                    after[row, used] += odds[row, column] * after[row + 1, used | 1 << column]
    before, marginal = np.zeros(1 << columns), np.zeros((rows, columns))
    before[0] = 1.0
    for row in range(rows):
        choices, unlinked = np.zeros(columns), 0.0
        for used in range((1 << columns) - 1, -1, -1):  # downwards, so that `before` can grow in place
            unlinked += before[used] * after[row + 1, used]
            for column in range(columns):
                if not used >> column & 1:
                    choices[column] += before[used] * odds[row, column] * after[row + 1, used | 1 << column]
                    before[used | 1 << column] += before[used] * odds[row, column]
        for column in range(columns):
            others = unlinked + choices[:column].sum() + choices[column + 1 :].sum()
            marginal[row, column] = choices[column] / others
    return marginal
