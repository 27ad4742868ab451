"""Imported scores as a model: another tool's log-odds, and the correction that labels make to them."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.compare.pair_list import ImportedScores
from engine.model.calibration.boosting import (
    LEARNED_TERM,
    LabelledFeatures,
    features_of,
    grow_trees,
    with_trees,
)
from engine.model.calibration.correction import Correction, Prior, fit_correction, without_rivals
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.calibration.features import PairFeatures
from engine.model.family import ModelFamily, ModelInput
from engine.model.fit import Fit, Scores
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, compete, open_graph
from engine.model.saving import decode_parameters, encode_parameters
from engine.model.terms import WeightTerm, add_terms
from engine.progress import Progress, silent
from engine.spec.linkage import single_sides
from engine.spec.model import ModelSpec

IMPORTED_TERM = "imported score"

# For the score's own slope and the rivals' term, then the intercept and the slope near even odds. It is
# wide, since another tool's scores may be on any scale.
_PRIOR = Prior(np.zeros(2), np.array([0.25, 0.5]), 3.0, 0.3)


@dataclass(frozen=True, eq=False)
class ImportedModel:
    correction: Correction | None


@dataclass(frozen=True, eq=False)
class _ImportedScoring:
    data: ModelInput
    correction: Correction | None


def _log_odds(data: ModelInput) -> Floats:
    assert isinstance(data.pairs, ImportedScores)
    return data.pairs.log_odds


def _features(data: ModelInput) -> Floats:
    """(N, 2) the score, and what rivals take off it: few tools let them compete, so labels may add that."""
    imported = _log_odds(data)
    features = np.column_stack([imported, np.zeros(len(imported))])
    if single_sides(data.cardinality, data.pairs.deduplicating):
        odds = np.exp(np.minimum(imported, MAX_LOG_ODDS), dtype=np.float64)
        features[:, 1] = np.log(compete(open_graph(data.pairs, data.cardinality), odds).factor)
    return features


def _labels_term(scoring: _ImportedScoring, weight: Floats) -> Floats | None:
    if (correction := scoring.correction) is None:
        return None
    corrected = correction.after_rivals(weight + _features(scoring.data) @ correction.coefficients)
    return (corrected - weight).astype(np.float32)


class ImportedFamily(ModelFamily):
    title = "imported scores"
    names = options = ()
    compares_fields = False
    terms = (
        WeightTerm(
            IMPORTED_TERM,
            "The other tool's score, as log-odds of a match.",
            lambda scoring, _: _log_odds(scoring.data),
            in_sampler=False,
        ),
        WeightTerm("labels", "What the labels show that such scores get wrong.", _labels_term, False),
        LEARNED_TERM,
    )

    def fit(
        self, data: ModelInput, model: ModelSpec, earlier: Fit | None = None, progress: Progress = silent
    ) -> Fit:
        imported, labels = _log_odds(data), data.labels.where(data.labels.pair >= 0)
        features = _features(data)[labels.pair] if len(labels) else np.empty((0, 2))
        cases = without_rivals(imported[labels.pair].astype(np.float64), labels.is_match, features)
        for_trees = LabelledFeatures(PairFeatures(data.pairs, imported, None, data.values), labels)

        def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
            for label_weight in label_weights:
                corrected = fit_correction(cases.where(shown), _PRIOR, label_weight).predict(cases)
                yield for_trees.held_out(shown, hidden, corrected, label_weight)

        held_out = held_out_losses(labels.is_match, predict, model.label_weight, progress)
        label_weight = label_weight_to_use(held_out, model.label_weight)
        correction = fit_correction(cases, _PRIOR, label_weight) if len(labels) and label_weight else None
        matches = float(expit(self._scores(data, correction).weight.astype(np.float64)).sum())
        return Fit(
            model=model,
            fields=(),
            class_sizes={"match": matches, "unrelated": len(imported) - matches},
            prior_log_odds=0.0,
            stop_reason="nothing to fit",
            iterations=0,
            label_weight=label_weight,
            label_count=len(labels),
            label_share=float(correction is not None),
            held_out=held_out,
            parameters=encode_parameters(ImportedModel(correction)),
        )

    def score(self, fit: Fit, data: ModelInput) -> Scores:
        scores = self._scores(data, decode_parameters(fit.parameters, ImportedModel).correction)
        return with_trees(scores, fit.trees, data.pairs, data.values)

    def learn(self, fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
        if not self.is_corrected(fit):
            return fit, scores
        features = features_of(data.pairs, scores, data.values)
        trees = grow_trees(features, data.labels.where(data.labels.pair >= 0), fit.label_weight)
        return msgspec.structs.replace(fit, trees=trees), with_trees(scores, trees, data.pairs, data.values)

    def is_corrected(self, fit: Fit) -> bool:
        return bool(fit.label_weight and fit.label_count)

    def _scores(self, data: ModelInput, correction: Correction | None) -> Scores:
        nothing = np.zeros(len(data.pairs), np.float32)
        weight, terms = add_terms(nothing, self.terms, _ImportedScoring(data, correction))
        return Scores(weight, 0.0, terms, np.zeros(1))

    def model_title(self, model: ModelSpec) -> str:
        return self.title

    def unused_options(self, model: ModelSpec) -> tuple[str, ...]:
        return ()
