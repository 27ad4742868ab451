"""Pairwise interactions: fields that agree together by chance, such as a given name and sex.

Independent fields would count that evidence twice. So a pair that agrees exactly on two such fields loses the
log of how much more often nonmatches do so than independence implies. The interactions form a forest,
strongest first, so that none is itself counted twice.
"""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from engine.arrays import Flags, Floats
from engine.compare.comparisons import Comparisons
from engine.model.anchored.priors import (
    LEAST_INTERACTION,
    LEAST_SHARE_UNRELATED,
    MOST_NAME_INTERACTION,
    Aspect,
    aspects_of,
)


def pairwise_interactions(comparisons: Comparisons, matches: Floats) -> Floats:
    """(F, F) what a pair loses. `matches` (P,) is the number expected with each pattern."""
    fields = comparisons.fields
    ratio = np.ones((len(fields), len(fields)))
    for row, field in enumerate(fields):
        ratio[row, : len(field.joint_agreement)] = field.joint_agreement
    u, likely = np.array([field.u[-1] for field in fields]), matches > 1e-6
    agrees = comparisons.patterns[likely] == [field.exact for field in fields]
    as_matches, everything = (agrees.T * matches[likely]) @ agrees, max(comparisons.all_pairs, 1)
    by_chance = np.outer(u, u) * everything
    of_nonmatches = np.maximum(u - as_matches.diagonal() / everything, LEAST_SHARE_UNRELATED * u)
    excess = (ratio * by_chance - as_matches) / (np.outer(of_nonmatches, of_nonmatches) * everything)
    # Where most of the pairs that agree on both are matches, they say little about nonmatches.
    trust = by_chance**2 / (by_chance**2 + as_matches**2)
    loss = np.minimum(trust * np.log(np.maximum(excess, 1)), _limits(comparisons))
    return -minimum_spanning_tree(-loss * (loss > LEAST_INTERACTION)).toarray()


def _limits(comparisons: Comparisons) -> Floats:
    """(F, F). A forest with no limits could explain away the matches themselves."""
    aspects = np.array(aspects_of(comparisons.fields))

    def between(these: list[Aspect], those: list[Aspect]) -> Flags:
        one_way = np.outer(np.isin(aspects, these), np.isin(aspects, those))
        return one_way | one_way.T

    household = [Aspect.SURNAME, Aspect.HOME, Aspect.LOCALITY]
    limits = np.where(between([Aspect.OWN_NAME], list(Aspect)), MOST_NAME_INTERACTION, np.inf)
    limits[between([Aspect.OWN_NAME], [Aspect.HOME, Aspect.IDENTIFIER, Aspect.CONTACT])] = 0
    limits[between(household, [*household, Aspect.CONTACT])] = 0  # the household classes allow for these
    return limits


def interaction_term(comparisons: Comparisons, interactions: Floats) -> Floats:
    """(P,)"""
    term = np.zeros(len(comparisons.patterns))
    for pair in np.argwhere(interactions):
        first, second = (comparisons.patterns[:, at] == comparisons.fields[at].exact for at in pair)
        term -= interactions[*pair] * (first & second)
    return term
