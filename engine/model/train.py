"""Fit whichever model a spec names."""

from collections.abc import Iterator

from msgspec.structs import replace

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.anchored.fitting import fit_anchored
from engine.model.calibration.cross_validate import (
    LABEL_WEIGHTS,
    held_out_losses,
    label_weight_to_use,
    label_weight_warnings,
)
from engine.model.diagnostics import overfull
from engine.model.fit import Fit, Scores
from engine.model.imported.fitting import correct_given
from engine.model.winkler.fitting import fit_winkler
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

_PAPER_FOLDS = 3  # each is a whole fit for each λ


def train(
    comparisons: Comparisons,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    regions: Ints | None = None,
    earlier: tuple[Fit, Scores] | None = None,
    progress: Progress = silent,
) -> tuple[Fit, Scores]:
    """`earlier` is a fit to the same comparisons. It holds imported scores; otherwise it only saves time."""
    if earlier and not comparisons.fields:
        fit, scores = correct_given(comparisons, earlier[1], labels, model, cardinality, progress)
    elif model.name == "anchored":
        same = earlier and replace(earlier[0].model, label_weight=model.label_weight) == model
        unlabelled = earlier[0].unlabelled if earlier and same else None
        fit, scores = fit_anchored(comparisons, labels, model, cardinality, unlabelled, progress)
    else:
        fit, scores = _fit_paper_model(comparisons, labels, model, cardinality, regions, progress)
    warnings = (*fit.warnings, *label_weight_warnings(fit.held_out, fit.label_weight))
    return replace(fit, model=model, warnings=warnings), scores


def _fit_paper_model(
    comparisons: Comparisons,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    regions: Ints | None,
    progress: Progress,
) -> tuple[Fit, Scores]:
    labels = labels.where(labels.pair >= 0)

    def fitted(shown: Labels, label_weight: float) -> tuple[Fit, Scores]:
        return fit_winkler(comparisons, shown, replace(model, label_weight=label_weight), regions, progress)

    def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
        for label_weight in label_weights:
            scores = fitted(labels.where(shown), label_weight)[1]
            yield scores.weight[labels.pair[hidden]] + scores.prior_log_odds

    tried = LABEL_WEIGHTS if model.label_weight is None else ()
    held_out = held_out_losses(labels.is_match, predict, model.label_weight, progress, tried, _PAPER_FOLDS)
    left = held_out
    while True:
        fit, scores = fitted(labels, label_weight_to_use(left, model.label_weight))
        # Labels from the review region cannot see a fit that takes most of the other pairs for matches.
        absurd = overfull(comparisons, fit.class_sizes["match"], cardinality)
        if not (absurd and fit.label_weight and model.label_weight is None):
            return replace(fit, held_out=held_out), scores
        left = tuple(one for one in left if one.label_weight < fit.label_weight)
