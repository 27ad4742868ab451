"""Pairs that another tool scored, dressed as comparisons with no fields and a fit with no parameters."""

from collections.abc import Iterator

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.calibration.correction import Prior, fit_correction, without_rivals
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.fit import Fit, Scores
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, compete, open_graph
from engine.progress import Progress
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

GIVEN_TERM = "imported score"
# For the score's own slope and the rivals' term, then the intercept and the slope near even odds. It is
# wide, since another tool's scores may be on any scale.
_PRIOR = Prior(np.zeros(2), np.array([0.25, 0.5]), 3.0, 0.3)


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


def correct_given(
    comparisons: Comparisons,
    earlier: Scores,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    progress: Progress,
) -> tuple[Fit, Scores]:
    """Correct the imported scores by the labels. Few tools let rivals compete, so labels may add that too."""
    given, labels = earlier.terms[GIVEN_TERM], labels.where(labels.pair >= 0)
    features = np.column_stack([given, np.zeros(len(given))])
    if len(labels) and not comparisons.deduplicating and cardinality != "many-to-many":
        odds = np.exp(np.minimum(given, MAX_LOG_ODDS), dtype=np.float64)
        features[:, 1] = np.log(compete(open_graph(comparisons, cardinality), odds).factor)
    cases = without_rivals(given[labels.pair].astype(np.float64), labels.is_match, features[labels.pair])

    def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
        for label_weight in label_weights:
            yield fit_correction(cases.where(shown), _PRIOR, label_weight).predict(cases.where(hidden))

    held_out = held_out_losses(labels.is_match, predict, model.label_weight, progress)
    label_weight = label_weight_to_use(held_out, model.label_weight)
    terms = {GIVEN_TERM: given}
    if len(labels) and label_weight:
        correction = fit_correction(cases, _PRIOR, label_weight)
        corrected = correction.after_rivals(given + features @ correction.coefficients)
        terms["labels"] = (corrected - given).astype(np.float32)
    scores = Scores(given + terms.get("labels", np.float32(0)), 0.0, terms, np.zeros(1))
    fit = Fit(model, (), _class_sizes(scores), 0.0, "nothing to fit", 0, (), label_weight, len(labels))
    return msgspec.structs.replace(fit, held_out=held_out, label_share=float("labels" in terms)), scores


def _class_sizes(scores: Scores) -> dict[str, float]:
    matches = float(scores.probability.sum())
    return {"match": matches, "unrelated": len(scores.weight) - matches}
