"""A family whose model is fitted without labels, and whose scores one correction then mends."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.merging import retaining
from engine.model.calibration.boosting import (
    LEARNED_TERM,
    LabelledFeatures,
    features_of,
    grow_trees,
    with_trees,
)
from engine.model.calibration.correction import Correction, Prior, fit_correction, without_rivals
from engine.model.calibration.cross_validate import (
    held_out_losses,
    label_weight_to_use,
)
from engine.model.family import ModelFamily, ModelInput
from engine.model.fit import NO_PARAMETERS, Fit, Scores
from engine.model.pruning import pruned_scores
from engine.model.saving import decode_parameters, encode_parameters
from engine.model.terms import WeightTerm
from engine.progress import Progress, silent
from engine.spec.model import ModelSpec

CORRECTION_TERMS: tuple[WeightTerm[object], ...] = (
    WeightTerm("labels", "What the labels show that the model gets wrong.", lambda *_: None, False),
    LEARNED_TERM,
)


class CorrectedFamily(ModelFamily):
    """Its `terms` end with `CORRECTION_TERMS`. In its own scores, labels only bind rivals and housemates."""

    @abstractmethod
    def fit_unlabelled(self, data: ModelInput, model: ModelSpec, progress: Progress) -> Fit:
        """It must not look at `data.labels`: a refit with more labels keeps this fit."""

    @abstractmethod
    def uncorrected(self, fit: Fit, data: ModelInput) -> Scores: ...

    def uncorrected_and_pruned(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        return pruned_scores(self.terms, self.uncorrected(fit, data), data.labels)

    def fit(
        self, data: ModelInput, model: ModelSpec, earlier: Fit | None = None, progress: Progress = silent
    ) -> Fit:
        same = earlier and msgspec.structs.replace(earlier.model, label_weight=model.label_weight) == model
        if not (same and earlier and earlier.can_score):
            return self.fit_unlabelled(data, model, progress)
        return msgspec.structs.replace(earlier, correction=NO_PARAMETERS, trees="", warnings=())

    def learn(self, fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
        labels = data.labels.where(data.labels.pair >= 0)
        features, spread = _features(self, data, scores, labels.pair)
        log_odds = scores.weight[labels.pair].astype(float) + scores.prior_log_odds
        cases = without_rivals(log_odds, labels.is_match, features)
        prior = Prior(np.zeros(len(spread)), spread, 1.0, 0.15)
        for_trees = LabelledFeatures(features_of(data.pairs, scores, data.values), labels)

        def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
            for label_weight in label_weights:
                corrected = fit_correction(cases.where(shown), prior, label_weight).predict(cases)
                yield for_trees.held_out(shown, hidden, corrected, label_weight)

        held_out = held_out_losses(labels.is_match, predict, fit.model.label_weight, data.workers.progress)
        weight = label_weight_to_use(held_out, fit.model.label_weight)
        fit = msgspec.structs.replace(
            fit,
            label_weight=weight,
            label_count=len(labels),
            label_share=weight if len(labels) else 0.0,
            held_out=held_out,
        )
        if not (weight and len(labels)):
            return fit, scores
        fit = msgspec.structs.replace(fit, correction=encode_parameters(fit_correction(cases, prior, weight)))
        scores = self._corrected(fit, scores, data)
        trees = grow_trees(features_of(data.pairs, scores, data.values), labels, weight)
        return msgspec.structs.replace(fit, trees=trees), with_trees(scores, trees, data.pairs, data.values)

    def score(self, fit: Fit, data: ModelInput) -> Scores:
        return self._corrected(fit, self.uncorrected(fit, data), data)

    def score_and_prune(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        kept, scores = self.uncorrected_and_pruned(fit, data)
        if fit.correction == NO_PARAMETERS:
            return kept, scores
        return kept, self._corrected(fit, scores, replace(data, pairs=retaining(data.comparisons, kept)))

    def is_corrected(self, fit: Fit) -> bool:
        return bool(fit.label_weight and fit.label_count)

    def _corrected(self, fit: Fit, scores: Scores, data: ModelInput) -> Scores:
        if fit.correction == NO_PARAMETERS:
            return scores
        correction, term = decode_parameters(fit.correction, Correction), np.zeros_like(scores.weight)
        for first in range(0, len(term), _BATCH):
            some = np.arange(first, min(first + _BATCH, len(term)))
            log_odds = scores.weight[some] + scores.prior_log_odds
            moved = _features(self, data, scores, some)[0] @ correction.coefficients
            term[some] = correction.after_rivals(log_odds + moved) - log_odds
        scores = replace(scores, weight=scores.weight + term, terms={**scores.terms, "labels": term})
        return with_trees(scores, fit.trees, data.pairs, data.values)


_BATCH = 100_000


def _features(family: ModelFamily, data: ModelInput, scores: Scores, some: Ints) -> tuple[Floats, Floats]:
    """The pairs' levels and terms, and the standard deviations of their coefficients' priors."""
    pairs, nothing = data.comparisons, np.zeros_like(scores.weight)
    levels = pairs.patterns[pairs.pattern[some]]
    columns = [np.eye(len(field.levels))[levels[:, at]] for at, field in enumerate(pairs.fields)]
    names = [one.name for one in family.terms if one.reach != "rivals" and one not in CORRECTION_TERMS]
    table = np.column_stack([*columns, *(scores.terms.get(name, nothing)[some] for name in names)])
    return table, np.append(np.full(table.shape[1] - len(names), 0.5), np.full(len(names), 0.2))
