"""Matches that no blocking pass found, by capture and recapture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.decide.ranking import Ranking
from engine.spec.blocking import Pass


@dataclass(frozen=True)
class BlockingLoss:
    lost: float | None  # None where it cannot be estimated
    assumption: str


def blocking_loss(ranking: Ranking, passes: Sequence[Pass]) -> BlockingLoss:
    """Petersen's estimate for each pass against all the others together, averaged by their overlap."""
    if any(not one.keys for one in passes):
        return BlockingLoss(0.0, "Every pair was compared.")
    if len(passes) < 2:
        return BlockingLoss(None, "Matches lost in blocking can be estimated only from two passes or more.")
    likely = np.flatnonzero(ranking.probability > 1e-3)
    masks, which = np.unique(ranking.comparisons.found_by[likely], return_inverse=True)
    matches = np.bincount(which, ranking.probability[likely], len(masks))
    products = overlaps = 0.0
    for bit in range(len(passes)):
        by_this, by_others = masks >> bit & 1 == 1, masks & ~np.uint32(1 << bit) > 0
        products += matches[~by_others].sum() * matches[~by_this].sum()
        overlaps += matches[by_this & by_others].sum() + 1
    return BlockingLoss(
        float(products / overlaps),
        "Estimated from how the passes overlap, assuming that one pass misses a match independently of the "
        "others. A badly spoiled record tends to escape them all, so the true loss is likely to be higher.",
    )
