"""The false links that known nonmatches show, with no labels and no trust in the model's probabilities.

If a source holds each person once, every other candidate of a linked record is a nonmatch. So hide the
record's partner, and see whether it would take a free stranger at the same cutoff. Records that really have
no partner do that as often, and each time it is a false link.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from engine.arrays import Flags, Floats, Ints, sharing, sum_by
from engine.decide.ranking import Ranking
from engine.model.one_to_one.claims import claims_of
from engine.model.one_to_one.contest import unopposed_weight

_FEWEST_LINKS = 20  # fewer say nothing
_UNLIKELY = 0.01  # probability
_AT_ONCE = 500_000  # pairs


@dataclass(frozen=True, eq=False)
class KnownFalse:
    """The false links that the known nonmatches point to.

    It misses look-alikes that no linked record has, and a duplicate that no one declared raises it.
    """

    count: float
    at_least: float  # by chance alone, with 97.5% confidence
    links: int
    decoys: Ints  # known nonmatches that would be links if a record's partner were gone

    @property
    def rate(self) -> float:
        return self.count / self.links


def known_false(ranking: Ranking, linked: Ints, upper: float | None = None) -> KnownFalse | None:
    """For these open pairs as links, above the weight `upper` if a cutoff chose them.

    None where no source is known to hold each person once, or the links are too few.
    """
    pairs, scores, labels = ranking.pairs, ranking.scores, ranking.labels
    if len(linked) < _FEWEST_LINKS or not pairs.claims(ranking.cardinality, (pairs.a[:1], pairs.b[:1])):
        return None
    is_link = (ranking.probability == 1) & ~ranking.is_open  # by a label or a rule
    is_link[linked] = True
    would_link = unopposed_weight(scores) >= (scores.weight[linked].min() if upper is None else upper)
    would_link[labels.pair[labels.pair >= 0]] = False
    if ranking.ruled is not None:
        would_link &= ~ranking.ruled.barred
    wanted = is_link | would_link | (ranking.probability > _UNLIKELY)
    if (totals := _totals(ranking, wanted, is_link)) is None:
        return None
    links, held = totals
    # The rest of the work is on the few pairs that share a record with one that would link.
    ends = pairs.claims(ranking.cardinality)
    wanted &= np.logical_or.reduce([sharing(end, would_link & ~is_link) for end in ends])
    claims = claims_of(pairs, ranking.cardinality, np.flatnonzero(wanted))
    assert claims is not None
    is_link, group, groups = is_link[claims.pair], claims.group, claims.groups
    holds = np.where(is_link, 1, ranking.probability[claims.pair])
    partnerless = np.maximum(claims.records - held, 0) + 1
    taken = [sharing(end, is_link) for end in claims.ends]
    free = [np.maximum(1 - sum_by(end, holds)[end], 0) for end in claims.ends]
    is_decoy = ~is_link & would_link[claims.pair] & (np.sum(taken, axis=0) == 1)
    tempted, exposure = np.zeros((2, groups))
    for at, end in enumerate(claims.ends):
        some = np.flatnonzero(is_decoy & taken[at])
        chance = free[1 - at][some] if len(free) > 1 else np.ones(len(some))
        _, first, record = np.unique(end[some], return_index=True, return_inverse=True)
        seen = sum_by(group[some[first]], np.minimum(sum_by(record, chance, len(first)), 1), groups)
        tempted += seen
        # Linked records that were not tempted, for each one without a partner: decoys for each false link.
        exposure += claims.is_single[at] * (links - seen + 1) / partnerless[at]
    if not links.any():
        return None
    count, seen = float(np.minimum(tempted / np.maximum(exposure, 1e-9), links).sum()), tempted.sum()
    at_least = count * float(gammaincinv(seen, 0.025) / seen) if seen else 0.0
    return KnownFalse(count, at_least, len(linked) + ranking.labelled_matches, claims.pair[is_decoy])


def _totals(ranking: Ranking, wanted: Flags, is_link: Flags) -> tuple[Floats, Floats] | None:
    """For each two sources, their links and the records that have a partner; None if none compete.

    A record in review may well have a partner, so it is free only by that chance.
    """
    totals = []
    for first in range(0, len(wanted), _AT_ONCE):
        some = first + np.flatnonzero(wanted[first : first + _AT_ONCE])
        if (claims := claims_of(ranking.pairs, ranking.cardinality, some)) is None:
            return None
        own = is_link[claims.pair], np.where(is_link[claims.pair], 1, ranking.probability[claims.pair])
        totals.append([sum_by(claims.group, one, claims.groups) for one in own])
    links, held = np.sum(totals, axis=0)
    return links, held
