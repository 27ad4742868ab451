"""Fields that agree together by chance, such as a given name and sex.

Independent fields would count that evidence twice. So a pair that agrees exactly on two tied fields loses the
log of how much more often nonmatches do so than independence implies. Ties form a forest, strongest first,
so that none is itself counted twice.
"""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from engine.arrays import Floats
from engine.compare.comparisons import Comparisons

_LEAST_INTERACTION = 0.1


def pairwise_interactions(comparisons: Comparisons, m: Floats, matches: float) -> Floats:
    """(F, F) what a pair loses. `m` is each field's probability of exact agreement among matches."""
    fields = comparisons.fields
    lift = np.ones((len(fields), len(fields)))
    for row, field in enumerate(fields):
        lift[row, : len(field.joint_agreement)] = field.joint_agreement
    u = np.array([field.u[-1] for field in fields])
    by_chance, as_matches = np.outer(u, u) * max(comparisons.all_pairs, 1), np.outer(m, m) * matches
    # Where most of the pairs that agree on both are matches, they say little about nonmatches.
    trust = by_chance**2 / (by_chance**2 + as_matches**2)
    tie = trust * np.log(np.maximum(lift - as_matches / by_chance, 1))
    of_household = np.array([field.role == "household" for field in fields])
    tie[np.outer(of_household, of_household)] = 0  # the household classes allow for these
    return -minimum_spanning_tree(-tie * (tie > _LEAST_INTERACTION)).toarray()


def interaction_term(comparisons: Comparisons, ties: Floats) -> Floats:
    """(P,)"""
    term = np.zeros(len(comparisons.patterns))
    for pair in np.argwhere(ties):
        first, second = (comparisons.patterns[:, at] == comparisons.fields[at].exact for at in pair)
        term -= ties[*pair] * (first & second)
    return term
