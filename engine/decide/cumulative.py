"""Estimated against true cumulative distributions, as in Winkler's Figures 3 to 11."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, sum_by
from engine.compare.labels import Labels
from engine.model.fit import Scores

TAIL = 0.1  # the part of each distribution in which cutoffs fall
_POINTS = 500


@dataclass(frozen=True, eq=False)
class Curve:
    """An estimated cumulative distribution against the true one.

    From (0, 0) to (1, 1). A model whose error rates are right follows the diagonal.
    """

    true: Floats
    estimated: Floats
    tail_gap: float  # its greatest distance from the diagonal while the truth is within TAIL


@dataclass(frozen=True, eq=False)
class Cumulative:
    matches: Curve  # from the lowest weight up: those that a cutoff would miss
    nonmatches: Curve  # from the highest weight down: those that a cutoff would link
    expected_over_true: float  # the number of matches

    @property
    def tail_gaps(self) -> tuple[float, float]:
        return self.matches.tail_gap, self.nonmatches.tail_gap


def cumulative_curves(scores: Scores, known: Labels) -> Cumulative:
    """The curves of matches and of nonmatches.

    `known` is every retained pair with its truth, or a weighted sample; it holds both kinds.
    """
    _, step = np.unique(scores.weight[known.pair], return_inverse=True)
    pairs = sum_by(step, known.design_weight)
    true = sum_by(step, known.design_weight * known.is_match)
    estimated = sum_by(step, known.design_weight * scores.probability[known.pair])
    nonmatches = _curve((pairs - true)[::-1], (pairs - estimated)[::-1])
    return Cumulative(_curve(true, estimated), nonmatches, float(estimated.sum() / true.sum()))


def _curve(true_counts: Floats, estimated_counts: Floats) -> Curve:
    true, estimated = (
        np.concatenate([[0], np.cumsum(counts) / max(counts.sum(), 1e-300)])
        for counts in (true_counts, estimated_counts)
    )
    inside = np.abs(estimated - true)[true <= TAIL].max()
    gap = max(inside, abs(np.interp(TAIL, true, estimated) - TAIL))
    # Points are kept by distance along the curve, and most closely in the tail.
    along = np.sqrt((true + estimated) / 2)
    after = np.minimum(np.searchsorted(along, np.linspace(0, 1, _POINTS)), len(along) - 1)
    kept = np.union1d(after, [*np.maximum(after - 1, 0), len(along) - 1])
    return Curve(true[kept], estimated[kept], float(gap))
