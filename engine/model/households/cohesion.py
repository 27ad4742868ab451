"""How households hold together from one file to the other, by their sizes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, comb, factorial

from engine.arrays import Floats
from engine.records.households import MOST_MEMBERS

SIZES = MOST_MEMBERS + 1  # 0 is for a record in no household
_N, _M, _K = np.indices((SIZES,) * 3)
_ROOM = np.maximum(np.minimum(_N, _M), 1)  # the most members that two households can share
_POSSIBLE = (_K >= 1) & (_K <= _ROOM)
_MATCHINGS = np.where(_POSSIBLE, comb(np.maximum(_N, 1), _K) * comb(np.maximum(_M, 1), _K) * factorial(_K), 1)
_PRIOR_PAIRS = 5.0  # of households, that all sizes together count for in the estimate for one
_CONCENTRATION = 2.0  # of the beta-binomial: members tend to stay or leave together


@dataclass(frozen=True, eq=False)
class Cohesion:
    """The axes are the sizes n and m of two households, and the number k of members that they share."""

    alone: Floats  # (n, m) the prior odds of a link that is the two households' only one, over any link's
    shared: Floats  # (n, m, k) the distribution of k, where it is at least 1

    @property
    def together(self) -> Floats:
        """(n, m, k) the prior odds of one matching of k members, over those of a single link."""
        each = self.shared / _MATCHINGS
        return each / each[:, :, 1:2]

    @property
    def steps(self) -> tuple[Floats, Floats]:
        """(n, m) the least and the greatest prior odds of one more link; 1 where there is no room for it."""
        together, further = self.together, _POSSIBLE[:, :, 2:]
        step = together[:, :, 2:] / np.where(further, together[:, :, 1:-1], 1)
        ends = step.min(2, initial=np.inf, where=further), step.max(2, initial=0, where=further)
        return np.where(further.any(2), ends[0], 1), np.where(further.any(2), ends[1], 1)


def first_cohesion() -> Cohesion:
    return Cohesion(np.ones((SIZES, SIZES)), _beta_binomial(0.5))


def fitted_cohesion(counts: Floats, by_chance: Floats, apart: Floats) -> Cohesion:
    """`counts` (n, m, k) are the expected pairs of households.

    `by_chance` (n, m) is how many single links there would be if sizes and housemates said nothing.
    `apart` (n, m) is how many links have only strangers to be mistaken for, as after a move. The sizes matter
    for those alone, and agree less often among them.
    """
    counts = counts * _POSSIBLE
    stay = ((counts * (_K - 1)).sum() + 1) / ((counts * (_ROOM - 1)).sum() + 2)
    smoothed = counts + _PRIOR_PAIRS * _beta_binomial(stay)
    shared = smoothed / smoothed.sum(axis=2, keepdims=True)
    links = (counts * _K).sum(axis=2)
    usually_apart = (apart.sum() + 1) / (links.sum() + 1)
    tilt = (apart / usually_apart + _PRIOR_PAIRS) / (links + _PRIOR_PAIRS)
    single = counts.sum(axis=2) * shared[:, :, 1] * tilt
    typical = (single.sum() + _PRIOR_PAIRS) / (by_chance.sum() + _PRIOR_PAIRS)
    alone = (single + _PRIOR_PAIRS * typical) / (by_chance + _PRIOR_PAIRS)
    alone[0], alone[:, 0] = 1.0, 1.0
    return Cohesion(alone, shared)


def _beta_binomial(stay: float) -> Floats:
    """(n, m, k) where each member but the first is shared with this mean probability."""
    others, stayed = _ROOM - 1, np.clip(_K, 1, _ROOM) - 1
    alpha, beta = _CONCENTRATION * stay, _CONCENTRATION * (1 - stay)
    log_share = betaln(stayed + alpha, others - stayed + beta) - betaln(alpha, beta)
    return _POSSIBLE * comb(others, stayed) * np.exp(log_share)
