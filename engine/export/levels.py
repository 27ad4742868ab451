"""The pairs behind each level of agreement, which show how far its weight can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import sum_by
from engine.decide.linkage import DecidedPairs
from engine.decide.ranking import Ranking
from engine.model.fit import Fit

FEWEST_MATCHES = 1.0  # expected at a level, for its m to count as learnt from the files


@dataclass(frozen=True)
class LevelSupport:
    """One level of one field: its parameters, and the pairs that have it."""

    level: str
    candidates: int
    matches: float  # expected among those candidates
    links: int
    m: float
    related: float | None  # its probability among related nonmatches, if the model has such a class
    u: float
    weight: float

    @property
    def untrained(self) -> bool:
        return round(self.matches, 1) < FEWEST_MATCHES  # as it is printed


def level_support(ranking: Ranking, fit: Fit, links: DecidedPairs) -> dict[str, list[LevelSupport]]:
    """Each field's levels, from exact agreement down to blank."""
    comparisons, scores, size = ranking.comparisons, ranking.scores, len(ranking.comparisons.counts)
    matches = sum_by(comparisons.pattern, ranking.probability, size)
    matches = matches + comparisons.dropped * expit(scores.pattern_weight + scores.prior_log_odds)
    linked = np.bincount(comparisons.pattern[links.pair[links.pair >= 0]], minlength=size)
    support = {}
    for field, fitted, levels in zip(comparisons.fields, fit.fields, comparisons.patterns.T, strict=True):
        at_level = [sum_by(levels, each, len(field.levels)) for each in (comparisons.counts, matches, linked)]
        support[field.name] = [
            LevelSupport(
                field.levels[level],
                round(at_level[0][level]),
                float(at_level[1][level]),
                round(at_level[2][level]),
                fitted.m[level],
                fitted.household[level] if fitted.household else None,
                fitted.u[level],
                fitted.weights[level],
            )
            for level in reversed(range(len(field.levels)))
        ]
    return support
