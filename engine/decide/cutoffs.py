"""Default cutoffs, and cutoffs that meet target error rates."""

from bisect import bisect_left

import numpy as np
from scipy.special import logit

from engine.decide.linkage import Cutoffs
from engine.decide.ranking import Ranking
from engine.errors import PairdeskError
from engine.model.fit import Scores

_DEFAULT_PROBABILITIES = (0.1, 0.9)
_STEP = 0.01  # cutoffs are whole hundredths, so that the figure shown is the figure used


def default_cutoffs(scores: Scores) -> Cutoffs:
    lower, upper = (round(float(logit(p)) - scores.prior_log_odds, 2) for p in _DEFAULT_PROBABILITIES)
    return Cutoffs(lower, upper)


def check_cutoffs(cutoffs: Cutoffs) -> None:
    if not (np.isfinite(cutoffs.lower) and np.isfinite(cutoffs.upper)):
        raise PairdeskError("A cutoff must be a number.")
    if cutoffs.lower > cutoffs.upper:
        raise PairdeskError(
            f"The lower cutoff ({cutoffs.lower:g}) cannot be above the upper one ({cutoffs.upper:g})."
        )


def cutoffs_for_rates(
    ranking: Ranking,
    false_match_rate: float | None = None,
    missed_match_rate: float | None = None,
    current: Cutoffs | None = None,
) -> Cutoffs:
    """The narrowest review region that keeps the expected error rates within their targets.

    A cutoff with no target stays at `current` (or its default), unless the other one passes it.
    """
    for name, rate in (("false-match", false_match_rate), ("missed-match", missed_match_rate)):
        if rate is not None and not 0 <= rate <= 1:
            raise PairdeskError(f"The {name} rate is a share between 0 and 1 (0.01 for 1%), not {rate:g}.")
    current = current or default_cutoffs(ranking.scores)
    upper = current.upper if false_match_rate is None else _upper_for(ranking, false_match_rate)
    lower = current.lower if missed_match_rate is None else _lower_for(ranking, upper, missed_match_rate)
    return Cutoffs(min(lower, upper), upper)


def _grid(low: float, high: float) -> list[float]:
    return [round(step * _STEP, 2) for step in range(int(low // _STEP) - 1, int(high // _STEP) + 2)]


def _upper_for(ranking: Ranking, rate: float) -> float:
    ranked = ranking.linkable
    if not len(ranked.pairs):
        return default_cutoffs(ranking.scores).upper

    def meets(upper: float) -> bool:
        linked = ranked.above(upper)
        return bool(linked - ranked.matches[linked] <= rate * (linked + ranking.labelled_matches))

    grid = _grid(-ranked.descending[-1], -ranked.descending[0])
    return grid[bisect_left(grid, True, key=meets)]


def _lower_for(ranking: Ranking, upper: float, rate: float) -> float:
    grid = _grid(float(ranking.scores.weight.min(initial=upper)), upper)
    too_high = bisect_left(
        grid, True, key=lambda low: ranking.tally(Cutoffs(low, upper)).missed_match_rate > rate
    )
    return grid[max(too_high - 1, 0)]
