"""Rivals and prior odds where one table stacks several sources.

Each two sources have prior odds of their own, since a register and its extract overlap far more than a
register repeats itself. A record's candidates in a source that holds each person once compete.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, renumbered, stable_order, sum_by
from engine.model.one_to_one.rivals import RivalGraph, compete
from engine.records.source_pairs import Sources

_ROUNDS = 12
_PLAUSIBLE = 1e-6  # odds under which a pair adds nothing to the count of matches
_UNSEEN = 0.5  # matches, so that two sources that share no one yet may still do so


@dataclass(frozen=True, eq=False)
class SourceOdds:
    names: tuple[str, ...]
    factors: Floats  # (K, K) on the model's prior odds, in the upper triangle

    def of_pairs(self, sources: Sources, a: Ints, b: Ints) -> Floats:
        """`sources` may be only some of those that were fitted."""
        own = [self.names.index(name) for name in sources.names]
        return self.factors[np.ix_(own, own)].ravel()[sources.cells(a, b)]


class SourceRivals:
    """Some pairs as the bipartite graph of what they claim."""

    def __init__(self, sources: Sources, a: Ints, b: Ints) -> None:
        first, second = (renumbered(claim) for claim in sources.claims(a, b))
        self._order = stable_order(first)
        free_a, free_b = (np.zeros(side.max(initial=0) + 1, bool) for side in (first, second))
        self._graph = RivalGraph(first[self._order], second[self._order], free_a, free_b, b_exclusive=True)

    def factor(self, odds: Floats) -> Floats:
        """The chance that no rival has taken what each pair claims."""
        factor = np.empty(len(odds))
        factor[self._order] = compete(self._graph, odds[self._order]).factor
        return factor


def fit_source_odds(
    sources: Sources, a: Ints, b: Ints, odds: Floats, cases: Floats, prior: float, weight: Floats
) -> SourceOdds:
    """EM for each two sources' odds. The pairs' `odds` hold the `prior` that all of them shared.

    Each record stands for `weight` records, as in a sample.
    """
    some = np.flatnonzero(odds > _PLAUSIBLE)
    a, b, odds, cases = a[some], b[some], odds[some], cases[some]
    rivals, cells = SourceRivals(sources, a, b), sources.cells(a, b)
    sizes, clean = sum_by(sources.code, weight, len(sources)), ~sources.duplicates
    factors = np.ones((len(sources), len(sources)))
    for _ in range(_ROUNDS):
        own = odds * factors.ravel()[cells]
        own *= rivals.factor(own)
        probability = weight[a] * own / (1 + own)
        matches = sources.totals(a, b, probability)
        # A record with its one match in the other source is no longer free to have another.
        free_first = np.maximum(sizes[:, None] - matches * clean[None, :], 0) + 1
        free_second = np.maximum(sizes[None, :] - matches * clean[:, None], 0) + 1
        free = free_first * free_second / (1 + np.eye(len(sources)))
        factors = (sources.totals(a, b, probability * cases) + _UNSEEN) / free / prior
    return SourceOdds(sources.names, factors)
