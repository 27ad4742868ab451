"""Fit whichever model a spec names, and score the pairs that it was fitted to."""

from msgspec.structs import replace

from engine.arrays import Flags
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.model.calibration.boosting import features_of, grow_trees, with_trees
from engine.model.calibration.cross_validate import few_labels_warnings, label_weight_warnings
from engine.model.families import family_for
from engine.model.family import ModelInput, RegionCodes
from engine.model.fit import Fit, Scores
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec
from engine.threads import attended


def train(
    pairs: PairList,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    regions: RegionCodes | None = None,
    earlier: tuple[Fit, Scores] | None = None,
    progress: Progress = silent,
    values: RecordValues | None = None,
    barred: Flags | None = None,
) -> tuple[Fit, Scores]:
    """`earlier` is a fit to the same pairs, and only saves time."""
    family, data = family_for(pairs, model), ModelInput(pairs, cardinality, labels, regions, values, barred)
    fit = family.fit(data, model, earlier[0] if earlier else None, progress)
    warnings = (*fit.warnings, *label_weight_warnings(fit.held_out, fit.label_weight))
    if family.is_corrected(fit) and family.compares_fields:
        warnings += tuple(few_labels_warnings(fit))
    fit = replace(fit, model=model, warnings=warnings)
    scores = attended("Scoring the pairs", progress, family.score, fit, data)
    if family.is_corrected(fit):
        return attended("Learning from the labels", progress, _boosted, fit, scores, data)
    return fit, scores


def _boosted(fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
    """The trees come last, since their offset is the finished score."""
    features, labels = features_of(data.pairs, scores, data.values), data.labels.where(data.labels.pair >= 0)
    trees = grow_trees(features, labels, fit.label_weight)
    return replace(fit, trees=trees), with_trees(scores, trees, data.pairs, data.values)
