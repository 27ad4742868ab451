"""When a person moves, all their address fields change at once.

Independent fields would charge for each of them. So the matches are a mixture of stayers and movers,
who differ on household fields alone, and a pair gains what that mixture adds to its fields' terms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from engine.arrays import Floats
from engine.model.anchored.levels import Levels

_FIRST_SHARES = np.array([0.9, 0.1])
_SMOOTHING = 5.0  # pseudo-pairs in each kind that are like the matches at large
_FIRST_UNCHANGED = 0.25  # how far a mover's household fields start from chance towards m


@dataclass(frozen=True, eq=False)
class MoverStayer:
    shares: Floats  # (2,) of stayers and movers among the matches
    log_ratios: Floats  # (2, L) each kind's probabilities over m; 0 for a person's own fields

    def term(self, levels: Levels) -> Floats:
        """(P,)"""
        if not self.log_ratios.any():
            return np.zeros(levels.in_pattern.shape[0])
        return np.logaddexp(*self.log_joint(levels))

    def log_joint(self, levels: Levels) -> Floats:
        return (levels.in_pattern @ self.log_ratios.T + np.log(self.shares)).T


def all_stayers(levels: Levels) -> MoverStayer:
    return MoverStayer(_FIRST_SHARES, np.zeros((2, len(levels.level))))


def initial_mover_stayer(levels: Levels, m: Floats) -> MoverStayer:
    """EM then finds the household fields, such as the surname, that a mover takes along."""
    if len(np.unique(levels.field[levels.of_household])) < 2:
        return all_stayers(levels)
    return _moves(
        levels, _FIRST_SHARES, np.array([m, levels.product_u + _FIRST_UNCHANGED * (m - levels.product_u)])
    )


def refitted_mover_stayer(levels: Levels, earlier: MoverStayer, matches: Floats, m: Floats) -> MoverStayer:
    """One EM step within `matches`, the number expected with each pattern."""
    if not earlier.log_ratios.any():
        return earlier
    of_kind = softmax(earlier.log_joint(levels), axis=0) * matches
    sizes = of_kind.sum(axis=1) + _SMOOTHING
    probabilities = (of_kind @ levels.in_pattern + _SMOOTHING * m) / sizes[:, None]
    return _moves(levels, sizes / sizes.sum(), probabilities)


def _moves(levels: Levels, shares: Floats, probabilities: Floats) -> MoverStayer:
    return MoverStayer(shares, np.log(probabilities / (shares @ probabilities)) * levels.of_household)
