"""Setting aside, once EM has run, the pairs that no term of the weight could raise from hopeless.

They are most of the retained pairs, and what follows EM costs much more for each pair than it does.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Ints, among
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.merging import retaining
from engine.compare.union_find import connected
from engine.model.anchored.aspects import Aspect
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.problem import Parameters, Problem
from engine.model.one_to_one.across_sources import SourceOdds

HOPELESS = 1e-7  # odds; two households with no likelier pair are not linked
_WORTH_COPYING = 0.5  # of the pairs, at most
_JOINING = 1e-2  # odds at which a pair may help to make its records one person


def in_play(
    problem: Problem,
    pairs: Pairs,
    parameters: Parameters,
    odds: SourceOdds | None = None,
    fewest: int = 0,
    labels: Labels = NO_LABELS,
) -> Flags:
    """Marks the pairs that may yet matter, and with them at least the `fewest` likeliest."""
    compared, log_odds = problem.comparisons, pairs.against_strangers(problem.pattern_odds(parameters))
    a, b = compared.a, compared.b
    if odds is not None and compared.sources is not None:
        log_odds += np.log(odds.factors.max(initial=1, where=np.triu(odds.factors) > 0))
    keep = log_odds > np.log(HOPELESS)
    keep[labels.pair[labels.pair >= 0]] = True
    if homes := compared.households:
        housed = np.flatnonzero((homes.first.size_at > 1)[a] & (homes.second.size_at > 1)[b])
        first, second = homes.first.household[a[housed]], homes.second.household[b[housed]]
        if compared.deduplicating:
            first, second = np.minimum(first, second), np.maximum(first, second)
        both = first.astype(np.int64) << 32 | second
        keep[housed] = among(both, both[keep[housed]])
    if np.count_nonzero(keep) < fewest < len(keep):
        keep |= log_odds >= np.partition(log_odds, -fewest)[-fewest]
    if problem.counts_people:
        joins = np.flatnonzero(log_odds > np.log(_JOINING))
        group = connected(compared.size_a, a[joins], b[joins])
        keep |= group[a] == group[b]
    if (is_number := problem.of(Aspect.IDENTIFIER) & problem.levels.exact).any():
        keep |= (problem.levels.in_pattern @ is_number > 0)[pairs.pattern]
    return keep


def narrowed(problem: Problem, pairs: Pairs, keep: Flags) -> tuple[Ints, Problem, Pairs]:
    """The pairs to `keep`, or all where so few would go that copying the rest would cost more."""
    if np.count_nonzero(keep) > _WORTH_COPYING * len(keep):
        return np.arange(len(keep), dtype=np.int32), problem, pairs
    some = np.flatnonzero(keep)
    return some, replace(problem, comparisons=retaining(problem.comparisons, some)), pairs.where(some)
