"""Another tool's scores as log-odds of a match."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Floats, Ints
from engine.em import EMSteps, run_em
from engine.records.read.pair_table import Scale

_SURE = 20.0  # the least log-odds given to a probability of 1
_WIDEST_GUESS = 40.0  # log-odds from the lowest score to the highest
_BINS = 1_000  # EM on a histogram this fine is as good as on the scores, and much quicker
_FIRST_LINE = (20.0, -14.0)  # even odds at 0.7 of the scores' range
_STEPS = 500

_Line = tuple[float, float]  # the slope and intercept of the log-odds


def as_log_odds(score: Floats, scale: Scale) -> Floats:
    """Finite, and in the scores' own order."""
    if scale == "other":
        return _guessed_log_odds(_finite(score, 0.0))
    natural = logit(score) if scale == "probability" else score * (np.log(2) if scale == "log2-odds" else 1)
    return _finite(natural, _SURE)


def _finite(values: Floats, least: float) -> Floats:
    """Infinities go just beyond the other values."""
    finite = values[np.isfinite(values)]
    return np.nan_to_num(values, posinf=finite.max(initial=least) + 1, neginf=finite.min(initial=-least) - 1)


def _guessed_log_odds(score: Floats) -> Floats:
    """Two normal classes with one variance, whose log-odds are a rising straight line in the score."""
    if np.ptp(score) == 0:
        return np.zeros(len(score))
    score = (score - score.min()) / np.ptp(score)
    counts, edges = np.histogram(score, _BINS)
    slope, intercept = run_em(
        _TwoNormals((edges[:-1] + edges[1:]) / 2, counts), _FIRST_LINE, _STEPS
    ).parameters
    return slope * score + intercept


@dataclass(frozen=True, eq=False)
class _TwoNormals(EMSteps[_Line, Floats]):
    """EM on a histogram of the scores."""

    x: Floats
    counts: Ints
    tolerance = 1e-6

    def e_step(self, parameters: _Line) -> Floats:
        return expit(parameters[0] * self.x + parameters[1])

    def m_step(self, expected: Floats, earlier: _Line) -> _Line:
        x, parts = self.x, [self.counts * expected + 1e-9, self.counts * (1 - expected) + 1e-9]
        high, low = (np.average(x, weights=part) for part in parts)
        variance = (parts[0] @ (x - high) ** 2 + parts[1] @ (x - low) ** 2) / self.counts.sum()
        slope = float(np.clip((high - low) / variance, 1e-3, _WIDEST_GUESS))
        return slope, float(np.log(parts[0].sum() / parts[1].sum()) - slope * (high + low) / 2)

    def change(self, before: _Line, after: _Line) -> float:
        return abs(after[0] - before[0]) + abs(after[1] - before[1])
