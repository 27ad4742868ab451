"""Fit whichever model a spec names, and score the pairs that it was fitted to."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from engine.arrays import Flags
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.model.calibration.cross_validate import label_weight_warnings
from engine.model.families import family_for, family_of
from engine.model.family import ModelInput, RegionCodes
from engine.model.fit import Fit, Scores
from engine.model.pruning import is_large, is_pruned, pruned_pairs
from engine.model.rescoring import rescore
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec
from engine.threads import attended
from engine.workers import Workers

Scored = TypeVar("Scored")
_SCORING = "Scoring the pairs"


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
    data = ModelInput(pairs, cardinality, labels, regions, values, barred, Workers(progress))
    return train_on(data, model, earlier)


def train_on(
    data: ModelInput, model: ModelSpec, earlier: tuple[Fit, Scores] | None = None
) -> tuple[Fit, Scores]:
    if earlier and replace(earlier[0].model, label_weight=model.label_weight) == model:
        before_labels = family_of(earlier[0]).before_labels
        if found := attended(_SCORING, data.workers.progress, before_labels, *earlier, data):
            fit, scores = replace(found.fit, model=model), found.scores
            if len(found.disturbed[0]):
                changes = scores, np.arange(len(data.pairs)), found.disturbed
                scores = attended(_SCORING, data.workers.progress, rescore, fit, data, *changes)
            return _finished(fit, scores, data)
    return score_whole(fit_model(data, model, earlier[0] if earlier else None), data)


def score_whole(fit: Fit, data: ModelInput) -> tuple[Fit, Scores]:
    """The scores of the pairs that were fitted to, and the fit with what it learns from those."""
    return _finished(fit, _scored(family_of(fit).score, fit, data), data)


def score_and_prune(fit: Fit, data: ModelInput) -> tuple[ModelInput, Fit, Scores]:
    """As `score_whole`, with the input again, which in a large linkage is without the hopeless pairs."""
    if not (family_of(fit).allows_pruning and is_pruned(data.pairs)):
        return data, *score_whole(fit, data)
    kept, scores = _scored(family_of(fit).score_and_prune, fit, data)
    pairs = data.workers.run(_SCORING, pruned_pairs, data.comparisons, kept)
    labels = dataclasses.replace(data.labels, pair=pairs.find(data.labels.a, data.labels.b))
    barred = None if data.barred is None else data.barred[kept]
    data = dataclasses.replace(data, pairs=pairs, labels=labels, barred=barred)
    return data, *_finished(fit, scores, data)


def fit_model(data: ModelInput, model: ModelSpec, earlier: Fit | None = None) -> Fit:
    family = family_for(data.pairs, model)
    fit = family.fit(data, model, earlier, data.workers.progress)
    return replace(fit, model=model)


def _scored(score: Callable[[Fit, ModelInput], Scored], fit: Fit, data: ModelInput) -> Scored:
    """Scoring in parts reports its own progress."""
    if is_large(data.pairs) and family_of(fit).allows_pruning:
        return score(fit, data)
    return attended(_SCORING, data.workers.progress, score, fit, data)


def _finished(fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
    fit, scores = family_of(fit).learn(fit, scores, data)
    warnings = (*fit.warnings, *label_weight_warnings(fit.held_out, fit.label_weight))
    return replace(fit, warnings=warnings), scores
