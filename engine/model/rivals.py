"""How a record's candidates compete where it can have only one partner.

A matching's probability is proportional to the product of its pairs' odds. Each pair's marginal odds are its
own odds times a factor of at most 1, the chance that no rival has taken either record. Belief propagation
gives that factor exactly on a tree. On a short cycle, such as twins against twins, it is overconfident, so
small components with cycles are summed exactly.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from engine.arrays import Flags, Floats, Ints
from engine.pairs.comparisons import Comparisons
from engine.spec.linkage import Cardinality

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

    def where(self, keep: Ints) -> "Graph":
        return replace(self, a=self.a[keep], b=self.b[keep])


def open_graph(comparisons: Comparisons, cardinality: Cardinality) -> Graph:
    """The retained pairs, with no record taken."""
    free_a, free_b = np.zeros(comparisons.size_a, bool), np.zeros(comparisons.size_b, bool)
    return Graph(comparisons.a, comparisons.b, free_a, free_b, cardinality == "one-to-one")


@dataclass(frozen=True, eq=False)
class Competition:
    """For each edge."""

    factor: Floats
    bids_to_a: Floats  # its odds, given that its b may be taken by another
    bids_to_b: Floats


def unopposed(edges: int) -> Competition:
    return Competition(np.ones(edges), np.zeros(edges), np.zeros(edges))


def propagate(graph: Graph, odds: Floats, sweeps: int, bids_to_b: Floats | None = None) -> Competition:
    """Belief propagation, carrying on from earlier bids, which are overwritten, if given."""
    to_b = np.zeros(len(odds)) if bids_to_b is None else bids_to_b
    factor, to_a = _propagate(
        graph.a, graph.b, odds, graph.taken_a, graph.taken_b, graph.b_exclusive, to_b, sweeps
    )
    return Competition(factor, to_a, to_b)


def compete(graph: Graph, odds: Floats) -> Competition:
    """The best marginals that we can afford. Most edges are plain winners or losers, and get one sweep."""
    if not graph.b_exclusive:
        return propagate(graph, odds, 1)
    bids_to_b, contested = _opening_bids(graph.a, graph.b, odds, graph.taken_a, graph.taken_b)
    core, core_odds = _renumbered(graph.where(contested)), odds[contested]
    bids_to_b[contested] = propagate(core, core_odds, _SWEEPS).bids_to_b
    competition = propagate(graph, odds, 1, bids_to_b)
    factor = competition.factor[contested]
    bids = competition.bids_to_a[contested], competition.bids_to_b[contested]
    _sum_small_cycles(core.a, core.b, core_odds, len(core.taken_a), len(core.taken_b), *bids, factor)
    competition.factor[contested] = factor
    return competition


def _renumbered(graph: Graph) -> Graph:
    """The same edges, none of them taken, with only their own records."""
    sides = []
    for record, taken in ((graph.a, graph.taken_a), (graph.b, graph.taken_b)):
        used = np.zeros(len(taken), bool)
        used[record] = True
        sides.append(((np.cumsum(used, dtype=np.int32) - 1)[record], taken[used]))
    (a, taken_a), (b, taken_b) = sides
    return Graph(a, b, taken_a, taken_b, graph.b_exclusive)


@njit(cache=True, nogil=True)
def _opening_bids(a: Ints, b: Ints, odds: Floats, taken_a: Flags, taken_b: Flags) -> tuple[Floats, Ints]:
    """An edge that is negligible at both its records bids nothing. Also the edges that share a record."""
    best_a, best_b = np.ones(len(taken_a)), np.ones(len(taken_b))
    bids = np.zeros(len(a))
    for e in range(len(a)):
        if odds[e] >= _NEGLIGIBLE and not (taken_a[a[e]] or taken_b[b[e]]):
            bids[e] = odds[e]
            best_a[a[e]], best_b[b[e]] = max(best_a[a[e]], odds[e]), max(best_b[b[e]], odds[e])
    edges_a, edges_b = np.zeros(len(taken_a), np.int32), np.zeros(len(taken_b), np.int32)
    for e in range(len(a)):
        if bids[e] and bids[e] >= _NEGLIGIBLE * min(best_a[a[e]], best_b[b[e]]):
            edges_a[a[e]] += 1
            edges_b[b[e]] += 1
        else:
            bids[e] = 0.0
    contested = np.zeros(len(a), np.bool_)
    for e in range(len(a)):
        contested[e] = bids[e] > 0 and edges_a[a[e]] + edges_b[b[e]] > 2
    return bids, np.flatnonzero(contested)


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
) -> tuple[Floats, Floats]:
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
    return factor, to_a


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
