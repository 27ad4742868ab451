"""Pairs that another tool scored, dressed as comparisons with no fields and a fit with no parameters."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.model.fit import Fit, Scores
from engine.spec.model import ModelSpec

GIVEN_TERM = "imported score"


def given_scores(
    a: Ints, b: Ints, log_odds: Floats, size_a: int, size_b: int | None
) -> tuple[Comparisons, Fit, Scores]:
    """The pairs are distinct, with a < b where `size_b` is None. Their weights are their log-odds."""
    order = np.lexsort((b, a))
    count = len(order)
    comparisons = Comparisons(
        size_a=size_a,
        size_b=size_b or size_a,
        deduplicating=size_b is None,
        fields=(),
        patterns=np.empty((1, 0), np.uint8),
        counts=np.array([count]),
        a=a[order].astype(np.int32),
        b=b[order].astype(np.int32),
        pattern=np.zeros(count, np.int32),
        found_by=np.ones(count, np.uint32),
        share_a=np.empty((0, size_a), np.float32),
        share_b=np.empty((0, size_b or size_a), np.float32),
    )
    weight = log_odds[order].astype(np.float32)
    scores = Scores(weight, 0.0, {GIVEN_TERM: weight}, np.zeros(1))
    return comparisons, Fit(ModelSpec(), (), _class_sizes(scores), 0.0, "nothing to fit", 0), scores


def _class_sizes(scores: Scores) -> dict[str, float]:
    matches = float(scores.probability.sum())
    return {"match": matches, "unrelated": len(scores.weight) - matches}
