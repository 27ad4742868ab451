"""Winkler's models as a family: choosing λ among whole fits, and checking their residuals."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Floats, Ints, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.family import ModelFamily, ModelInput
from engine.model.fit import Fit, Scores
from engine.model.one_to_one.room import overfull
from engine.model.residuals import Among, Residual, field_pairs, residual
from engine.model.saving import decode_parameters
from engine.model.winkler.cells import recode
from engine.model.winkler.fitting import fit_winkler
from engine.model.winkler.interactions import class_terms
from engine.model.winkler.loglinear import margin
from engine.model.winkler.mixture import Estimator, Evidence, fit_mixture
from engine.model.winkler.scoring import TERMS, WinklerModel, score_winkler
from engine.model.winkler.starts import guessed_start
from engine.progress import Progress, silent
from engine.spec.model import PAPER_MODELS, ModelSpec

_FOLDS = 3  # each is a whole fit for each λ


class WinklerFamily(ModelFamily):
    title = "the paper's models"
    names = (*PAPER_MODELS, "custom")
    options = (
        "base", "delta", "alpha", "start_from_labels", "interactions", "bounds", "frequency_categories",
        "enrich_above", "region",
    )  # fmt: skip
    terms = TERMS
    advice_on_unseen_levels = "Raise the prior α a little"
    # Labels act only through equation 9 here, which needs λ near 1 to outweigh the unlabelled pairs.
    label_weights = (0.0, 0.1, 0.5, 0.9, 0.99, 0.999, 1.0)

    def fit(
        self, data: ModelInput, model: ModelSpec, earlier: Fit | None = None, progress: Progress = silent
    ) -> Fit:
        labels = data.labels.where(data.labels.pair >= 0)

        def fitted(shown: Labels, label_weight: float) -> Fit:
            at_weight = msgspec.structs.replace(model, label_weight=label_weight)
            return fit_winkler(replace(data, labels=shown), at_weight, progress)

        def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
            for label_weight in label_weights:
                scores = self.score(fitted(labels.where(shown), label_weight), data)
                yield scores.weight[labels.pair[hidden]] + scores.prior_log_odds

        left = held_out = held_out_losses(
            labels.is_match, predict, model.label_weight, progress, self.label_weights, _FOLDS
        )
        while True:
            fit = fitted(labels, label_weight_to_use(left, model.label_weight))
            # Labels from the review region cannot see a fit that takes most of the other pairs for matches.
            absurd = overfull(data.pairs, fit.class_sizes["match"], data.cardinality)
            if not (absurd and fit.label_weight and model.label_weight is None):
                return msgspec.structs.replace(fit, held_out=held_out)
            left = tuple(one for one in left if one.label_weight < fit.label_weight)

    def description(self, model: ModelSpec) -> str:
        return f"Model {model.name} after Winkler (2002), a latent class model of the candidate pairs"

    def score(self, fit: Fit, data: ModelInput) -> Scores:
        return score_winkler(decode_parameters(fit.parameters, WinklerModel), fit.fields, data)

    def residuals(
        self, comparisons: Comparisons, fit: Fit, matches: Floats, progress: Progress
    ) -> Iterator[Residual]:
        recoding = recode(comparisons, fit.model.states)
        cells = recoding.cells
        matches = sum_by(recoding.of_pattern, matches, len(cells))
        nonmatches = np.maximum(recoding.count(None, comparisons.dropped) - matches, 0)
        # Fitted again to the expected counts, so that regions and an enriched set leave no residual.
        terms = class_terms(comparisons.fields, fit.model)
        start = guessed_start(comparisons, recoding, len(terms)).with_terms(terms)
        evidence = Evidence(cells, np.zeros(len(cells)), matches, nonmatches)
        mixture = fit_mixture(start, evidence, Estimator(ModelSpec().iterations), progress).parameters
        for pair, names in field_pairs(fit):
            tables = np.array([_two_by_two(margin(model, pair)) for model in mixture.classes])
            groups: list[tuple[Among, Floats, Floats]] = [
                ("matches", matches, tables[0]),
                ("nonmatches", nonmatches, np.average(tables[1:], axis=0, weights=mixture.shares[1:])),
            ]
            for among, counts, shares in groups:
                yield residual(among, names, _two_by_two(cells.table(pair, counts)), shares * counts.sum())

    def advice_on_wrong_class(self, model: ModelSpec) -> str:
        classes = "three classes or " if model.classes < 3 else ""
        return f"Use {classes}the anchored model, or label some pairs and refit."

    def advice_on_convergence(self, comparisons: Comparisons, fit: Fit) -> str:
        if fit.label_weight or not any(class_terms(comparisons.fields, fit.model)):
            return super().advice_on_convergence(comparisons, fit)
        return (
            "Without labels, interactions can drift away from the matches the longer they are fitted. "
            "Label a sample, or compare the links after 5 iterations."
        )


def _two_by_two(table: Floats) -> Floats:
    """Agreement, the last state, against all the others."""
    for axis in (0, 1):
        table = np.add.reduceat(table, [0, table.shape[axis] - 1], axis)
    return table
