"""Another tool's scores as log-odds of a match."""

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Floats
from engine.model.em import Iteration, run_em
from engine.records.read.scored_pairs import Scale

_SURE = 20.0  # the least log-odds given to a probability of 1
_WIDEST_GUESS = 40.0  # log-odds from the lowest score to the highest
_BINS = 1_000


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
    x = (edges[:-1] + edges[1:]) / 2

    def step(line: tuple[float, float]) -> Iteration[tuple[float, float]]:
        match = expit(line[0] * x + line[1])
        parts = [counts * match + 1e-9, counts * (1 - match) + 1e-9]
        high, low = (np.average(x, weights=part) for part in parts)
        variance = (parts[0] @ (x - high) ** 2 + parts[1] @ (x - low) ** 2) / len(score)
        slope = float(np.clip((high - low) / variance, 1e-3, _WIDEST_GUESS))
        intercept = float(np.log(parts[0].sum() / parts[1].sum()) - slope * (high + low) / 2)
        return Iteration((slope, intercept), 0.0, abs(slope - line[0]) + abs(intercept - line[1]))

    slope, intercept = run_em(step, (20.0, -14.0), 500, 1e-6).parameters
    return slope * score + intercept
