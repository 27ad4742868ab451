"""Optimal one-to-one assignment on a sparse graph of pairs."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from engine.arrays import Flags, Floats, Ints, repeated, sharing
from engine.graphs import components

# The solver can stall on gains that are nearly but not exactly equal, so it is given whole numbers.
_GAIN_STEPS = 2**24
_EDGES_PER_SOLVE = 2_000
MAX_EXACT_EDGES = 200_000


def best_matching(a: Ints, b: Ints, gain: Floats) -> Ints:
    """The sorted indices of the pairs, no two sharing a record, whose gains have the largest sum.

    A connected group of over MAX_EXACT_EDGES pairs that no dominant pair breaks up is matched greedily.
    """
    left = np.flatnonzero(gain > 0)
    chosen = [left[:0]]
    while len(left):
        sure = _dominant(a[left], b[left], gain[left])
        chosen.append(left[sure])
        before, left = len(left), left[~touching(a[left], b[left], sure)]
        if len(left) > 0.9 * before:
            break
    for group in _groups(a[left], b[left]):
        edges = left[group]
        solve = _solve if len(edges) <= MAX_EXACT_EDGES else _greedy
        chosen.append(edges[solve(a[edges], b[edges], gain[edges])])
    return np.sort(np.concatenate(chosen))


def untied(a: Ints, b: Ints, gain: Floats, best: Ints, margin: Floats) -> Flags:
    """Marks the pairs of the matching `best` that every equally good matching holds too.

    Which of several best matchings a solver returns depends on the order of the rows; their common part does
    not. A pair is tied if a handicap of its `margin` makes the solver give it up.
    """
    held = np.zeros(len(a), bool)
    held[best] = True
    useful = np.flatnonzero(gain > 0)
    left = useful[repeated(a[useful]) | repeated(b[useful])]
    while len(left):
        lost = held[left]
        lost[best_matching(a[left], b[left], gain[left] - margin[left] * held[left])] = False
        held[left[lost]] = False
        if not (lost.any() and held[left].any()):
            break
        component = _components(a[left], b[left])
        left = left[np.isin(component, component[lost]) & np.isin(component, component[held[left]])]
    return held


def best_of_each(record: Ints, gain: Floats) -> Flags:
    """Marks each record's best pair; among equals, its first."""
    size = int(record.max(initial=-1)) + 1
    top = np.full(size, -np.inf, gain.dtype)
    np.maximum.at(top, record, gain)
    equals = np.flatnonzero(gain == top[record])
    first = np.full(size, len(record))
    np.minimum.at(first, record[equals], equals)
    best = np.zeros(len(record), bool)
    best[first[first < len(record)]] = True
    return best


def touching(a: Ints, b: Ints, chosen: Flags) -> Flags:
    """Marks the pairs that share a record with a chosen pair, the chosen included."""
    return sharing(a, chosen) | sharing(b, chosen)


def _dominant(a: Ints, b: Ints, gain: Floats) -> Flags:
    """Marks pairs that can be chosen without solving.

    A pair worth its best row rival and its best column rival together is in some best matching.
    """
    dominant, rivals = np.ones(len(a), bool), np.zeros(len(a))
    for record in (a, b):
        best = best_of_each(record, gain)
        runner_up = np.zeros(int(record.max()) + 1, gain.dtype)
        np.maximum.at(runner_up, record[~best], gain[~best])
        dominant &= best
        rivals += runner_up[record]
    return dominant & (gain >= rivals)


def _renumbered(record: Ints) -> Ints:
    return np.unique(record, return_inverse=True)[1].astype(np.int32)


def _components(a: Ints, b: Ints) -> Ints:
    """Each pair's connected component."""
    rows = _renumbered(a)
    columns = _renumbered(b) + int(rows.max()) + 1
    return components(int(columns.max()) + 1, rows, columns)[rows]


def _groups(a: Ints, b: Ints) -> list[Ints]:
    """Edge indices in batches of whole connected components; the solver's time is quadratic in a batch."""
    if not len(a):
        return []
    component = _components(a, b)
    sizes = np.bincount(component)
    ends = np.cumsum(sizes)
    large = sizes > _EDGES_PER_SOLVE
    closes_batch = (np.diff(ends // _EDGES_PER_SOLVE, prepend=0) > 0) | np.roll(large, -1)
    batches = np.split(np.argsort(component, kind="stable"), ends[closes_batch])
    return [batch for batch in batches if len(batch)]


def _solve(a: Ints, b: Ints, gain: Floats) -> Flags:
    """Solve one batch as a sparse assignment problem.

    Every row is matched, either to a column or to a spare column of its own that gains nothing.
    """
    rows, columns = _renumbered(a), _renumbered(b)
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    spare = np.arange(height, dtype=np.int32)
    steps = np.ceil(gain.astype(np.float64) / gain.max() * _GAIN_STEPS)
    cost = _GAIN_STEPS + 1 - np.concatenate([steps, np.zeros(height)])
    graph = csr_array((cost, (np.concatenate([rows, spare]), np.concatenate([columns, width + spare]))))
    partner = min_weight_full_bipartite_matching(graph)[1]
    return partner[rows] == columns


def _greedy(a: Ints, b: Ints, gain: Floats) -> Flags:
    # A fixed shuffle breaks ties, so that each round settles a constant share of a tied block.
    left = np.random.default_rng(0).permutation(len(a))
    chosen = np.zeros(len(a), bool)
    while len(left):
        mutual = best_of_each(a[left], gain[left]) & best_of_each(b[left], gain[left])
        chosen[left[mutual]] = True
        left = left[~touching(a[left], b[left], mutual)]
    return chosen
