"""Imported scores as a model: another tool's log-odds, which labels may correct."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from engine.arrays import Floats
from engine.compare.labels import NO_LABELS
from engine.compare.pair_list import ImportedScores
from engine.model.calibration.family import CORRECTION_TERMS, CorrectedFamily
from engine.model.calibration.features import Features
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.one_to_one.contest import RIVALS, rivals_term
from engine.model.saving import encode_parameters
from engine.model.terms import WeightTerm
from engine.progress import Progress
from engine.spec.model import ModelSpec

IMPORTED_TERM = "imported score"


def _log_odds(data: ModelInput) -> Floats:
    assert isinstance(data.pairs, ImportedScores)
    return data.pairs.log_odds


class ImportedFamily(CorrectedFamily):
    title = "imported scores"
    names = options = ()
    compares_fields = False
    terms = (
        WeightTerm(IMPORTED_TERM, "The other tool's score, as log-odds of a match.", lambda *_: None),
        *CORRECTION_TERMS,
    )

    def fit_unlabelled(self, data: ModelInput, model: ModelSpec, progress: Progress) -> Fit:
        matches = float(expit(_log_odds(data).astype(np.float64)).sum())
        return Fit(
            model=model,
            fields=(),
            class_sizes={"match": matches, "unrelated": len(data.pairs) - matches},
            prior_log_odds=0.0,
            stop_reason="nothing to fit",
            iterations=0,
            parameters=encode_parameters({}),
        )

    def uncorrected(self, fit: Fit, data: ModelInput) -> Scores:
        return Scores(_log_odds(data), 0.0, {IMPORTED_TERM: _log_odds(data)}, np.zeros(1))

    def features(self, fit: Fit, scores: Scores, data: ModelInput, terms: tuple[str, ...]) -> Features:
        """Few tools let rivals compete, so labels may add what rivals would take off."""
        features = super().features(fit, scores, data, terms)
        rivals = np.zeros_like(scores.weight)
        if data.pairs.claims(data.cardinality):
            rivals = rivals_term(data.pairs, data.cardinality, scores.weight, NO_LABELS, None)
        return replace(features, terms={**features.terms, RIVALS: rivals})

    def model_title(self, model: ModelSpec) -> str:
        return self.title

    def unused_options(self, model: ModelSpec) -> tuple[str, ...]:
        return ()
