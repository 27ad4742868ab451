"""How a record's candidates compete where it can have only one partner.

A matching's probability is proportional to the product of its pairs' odds. Each pair's marginal odds are its
own odds times a factor of at most 1, the chance that no rival has taken either record. Belief propagation
gives that factor exactly on a tree. On a short cycle, such as twins against twins, it is overconfident, so
small components with cycles are summed exactly.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.pair_list import PairList
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Bools,
    Float64s,
    Int32s,
    Out,
    Table,
    UInt32s,
)
from engine.model.one_to_one.cycles import by_component, sum_small_cycles
from engine.progress import silent
from engine.spec.linkage import Cardinality
from engine.threads import together

MAX_LOG_ODDS = 80.0  # eight of these multiply without overflow
_SWEEPS = 16
_PIECE_EDGES = 16_000
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class RivalGraph:
    """Edges sorted by `a`. A taken record has a labelled match, so it competes for nothing."""

    a: Ints
    b: Ints
    taken_a: Flags
    taken_b: Flags
    b_exclusive: bool  # False where a record of the second file may have many partners
    number_of_b: Ints | None = None  # for each row of the second file, where `b` does not hold the rows

    @property
    def ends(self) -> tuple[Ints, Ints]:
        """`a` and `b` as unsigned, which spares a kernel the test for a negative index at each access."""
        a, b = (side.astype(np.int32, copy=False).view(np.uint32) for side in (self.a, self.b))
        return a, b

    def with_matches(self, rows_a: Ints, rows_b: Ints) -> "RivalGraph":
        taken_a, taken_b = self.taken_a.copy(), self.taken_b.copy()
        taken_a[rows_a] = True
        taken_b[rows_b if self.number_of_b is None else self.number_of_b[rows_b]] = self.b_exclusive
        return replace(self, taken_a=taken_a, taken_b=taken_b)


def open_graph(pairs: PairList, cardinality: Cardinality, some: Ints | slice = slice(None)) -> RivalGraph:
    """The retained pairs, or some of them, with no record taken."""
    free_a, free_b, b = np.zeros(pairs.size_a, bool), np.zeros(pairs.size_b, bool), pairs.b[some]
    number = _numbered_as_met(b, pairs.size_b)
    return RivalGraph(pairs.a[some], number[b], free_a, free_b, cardinality == "one-to-one", number)


@kernel
def _numbered_as_met(record: Int32s, size: int) -> Ints:
    """New numbers under which a sweep reads memory nearly in order, and so takes half the time."""
    number, met = np.full(size, -1, np.int32), 0
    for row in record:
        if number[row] < 0:
            number[row], met = met, met + 1
    number[number < 0] = np.arange(met, size)
    return number


@dataclass(frozen=True, eq=False)
class Competition:
    """For each edge."""

    factor: Floats
    messages_to_a: Floats  # its odds, given that its b may be taken by another
    messages_to_b: Floats


def propagate(
    graph: RivalGraph, odds: Floats, sweeps: int, messages_to_b: Floats | None = None
) -> Competition:
    """Belief propagation, carrying on from earlier bids, which are overwritten, if given."""
    to_b = np.zeros(len(odds)) if messages_to_b is None else messages_to_b
    # numpy, unlike numba, asks for huge pages, on which scattered access is much quicker.
    at_a, at_b = np.empty((len(graph.taken_a), 2)), np.empty((len(graph.taken_b), 2))
    factor, to_a = np.empty(len(odds)), np.empty(len(odds))
    _propagate(
        *graph.ends, odds, graph.taken_a, graph.taken_b, graph.b_exclusive, sweeps,
        at_a, at_b, to_a, to_b, factor,
    )  # fmt: skip
    return Competition(factor, to_a, to_b)


def compete(graph: RivalGraph, odds: Floats) -> Competition:
    """The best marginals that we can afford. Most edges are plain winners or losers, and get one sweep."""
    if not graph.b_exclusive:
        return propagate(graph, odds, 1)
    messages_to_b, best_b = np.zeros(len(odds)), np.ones(len(graph.taken_b))
    contested = np.flatnonzero(
        _initial_messages(*graph.ends, odds, graph.taken_a, graph.taken_b, best_b, messages_to_b)
    )
    pieces = _pieces(graph, contested)

    def sweep(edges: Ints, piece: RivalGraph) -> None:
        messages_to_b[edges] = propagate(piece, odds[edges], _SWEEPS).messages_to_b

    def sum_cycles(edges: Ints, piece: RivalGraph) -> None:
        factor, own = competition.factor[edges], odds[edges]
        messages = competition.messages_to_a[edges], competition.messages_to_b[edges]
        for least in (_NEGLIGIBLE, 0.0):  # strong edges alone make smaller components; all edges, truer sums
            sum_small_cycles(*piece.ends, own, least, *messages, factor)
        competition.factor[edges] = factor

    together("", silent, *(partial(sweep, *piece) for piece in pieces))
    competition = propagate(graph, odds, 1, messages_to_b)
    together("", silent, *(partial(sum_cycles, *piece) for piece in pieces))
    return competition


def _pieces(graph: RivalGraph, edges: Ints) -> list[tuple[Ints, RivalGraph]]:
    """The edges, none of them taken, as graphs of whole components that are small enough to stay in cache."""
    if not len(edges):
        return []
    order, a, b, starts = by_component(graph.a[edges], graph.b[edges])
    cuts = starts[np.diff(starts // _PIECE_EDGES, prepend=0) > 0]
    pieces = []
    for places, rows, columns in zip(*(np.split(one, cuts) for one in (order, a, b)), strict=True):
        rows, columns = rows - rows[0], columns - columns[0]
        free_a, free_b = np.zeros(rows[-1] + 1, bool), np.zeros(columns.max() + 1, bool)
        pieces.append((edges[places], RivalGraph(rows, columns, free_a, free_b, graph.b_exclusive)))
    return sorted(pieces, key=lambda piece: -len(piece[0]))  # a giant must not be the last to start


@kernel
def _initial_messages(
    a: UInt32s,
    b: UInt32s,
    odds: Float64s,
    taken_a: Bools,
    taken_b: Bools,
    best_b: Out[Float64s],
    messages: Out[Float64s],
) -> Flags:
    """An edge that is negligible at both its records bids nothing. Marks the edges worth more sweeps.

    The loops are free of branches on the data, which could not be predicted.
    """
    best_a = np.ones(len(taken_a))
    for e in range(len(a)):
        messages[e] = message = odds[e] * ((odds[e] >= _NEGLIGIBLE) & ~taken_a[a[e]] & ~taken_b[b[e]])
        best_a[a[e]], best_b[b[e]] = max(best_a[a[e]], message), max(best_b[b[e]], message)
    edges_a, edges_b = np.zeros(len(taken_a), np.int32), np.zeros(len(taken_b), np.int32)
    for e in range(len(a)):
        counts = messages[e] >= _NEGLIGIBLE * min(best_a[a[e]], best_b[b[e]])
        edges_a[a[e]] += counts
        edges_b[b[e]] += counts
        messages[e] *= counts
    contested_a, contested_b = np.zeros(len(taken_a), np.bool_), np.zeros(len(taken_b), np.bool_)
    for e in range(len(a)):
        has_rival = (messages[e] > 0) & (edges_a[a[e]] + edges_b[b[e]] > 2)
        contested_a[a[e]] |= has_rival
        contested_b[b[e]] |= has_rival
    contested = np.zeros(len(a), np.bool_)
    for e in range(len(a)):  # negligible ones too: both records may lose their best edges to others
        contested[e] = (odds[e] >= _NEGLIGIBLE) & contested_a[a[e]] & contested_b[b[e]]
    return contested


@helper
def _add_message(totals: Floats, record: int, message: float) -> None:
    """Keep each record's largest bid and the sum of the rest: a plain sum would lose the rest to rounding."""
    top = totals[record, 0]
    totals[record, 0] = max(top, message)
    totals[record, 1] += min(top, message)


@helper
def _free_of_others(totals: Floats, record: int, message: float) -> float:
    return 1.0 / (1.0 + totals[record, 1] + (totals[record, 0] - message))


@kernel
def _propagate(
    a: UInt32s, b: UInt32s, odds: Float64s, taken_a: Bools, taken_b: Bools, b_exclusive: bool, sweeps: int,
    at_a: Out[Table[Float64s]], at_b: Out[Table[Float64s]], to_a: Out[Float64s], to_b: Out[Float64s],
    factor: Out[Float64s],
) -> None:  # fmt: skip
    at_b.fill(0.0)
    for e in range(len(a)):
        _add_message(at_b, b[e], to_b[e])
    for _ in range(sweeps):
        at_a.fill(0.0)
        for e in range(len(a)):
            to_a[e] = 0.0 if taken_b[b[e]] else odds[e] * _free_of_others(at_b, b[e], to_b[e])
            _add_message(at_a, a[e], to_a[e])
        if b_exclusive:
            at_b.fill(0.0)
            for e in range(len(a)):
                to_b[e] = 0.0 if taken_a[a[e]] else odds[e] * _free_of_others(at_a, a[e], to_a[e])
                _add_message(at_b, b[e], to_b[e])
    for e in range(len(a)):
        factor[e] = _free_of_others(at_a, a[e], to_a[e]) * _free_of_others(at_b, b[e], to_b[e])
