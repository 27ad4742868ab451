"""Matching efficacy, as in Winkler's Table 5: how many matches are linked at a given true error level."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.labels import Labels

ERROR_LEVELS = (0.002, 0.005, 0.01, 0.02)


@dataclass(frozen=True)
class Efficacy:
    error_level: float
    links: int
    share_of_matches: float  # of the true matches among the candidates


def matching_efficacy(
    weight: Floats, assigned: Flags, known: Labels, levels: tuple[float, ...] = ERROR_LEVELS
) -> tuple[Efficacy, ...]:
    """At each level, the lowest cutoff whose links hold no greater share of false matches.

    `known` is every retained pair with its truth, or a weighted sample of them.
    """
    all_matches = float(known.design_weight @ known.is_match)
    judged = known.where(assigned[known.pair])
    descending, step = np.unique(-weight[judged.pair], return_inverse=True)  # a cutoff cannot part ties
    total = np.cumsum(np.bincount(step, judged.design_weight))
    true = np.cumsum(np.bincount(step, judged.design_weight * judged.is_match))

    def at(level: float) -> Efficacy:
        allowed = np.flatnonzero(total - true <= level * total + 1e-9)
        if not len(allowed) or not all_matches:
            return Efficacy(level, 0, 0.0)
        links = np.count_nonzero(assigned & (weight >= -descending[allowed[-1]]))
        return Efficacy(level, int(links), float(true[allowed[-1]] / all_matches))

    return tuple(map(at, levels))
