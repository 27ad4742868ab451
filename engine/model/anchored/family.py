"""The anchored model as a family."""

from collections.abc import Iterator

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.model import pruning
from engine.model.anchored.background import file_sizes
from engine.model.anchored.description import anchored_method
from engine.model.anchored.fitting import fit_anchored
from engine.model.anchored.in_parts import fit_to_sample, score_in_parts
from engine.model.anchored.residuals import anchored_residuals
from engine.model.anchored.scoring import (
    TERMS,
    AnchoredModel,
    AnchoredScoring,
    score_anchored,
    scoring_in_play,
)
from engine.model.anchored.settings import SETTINGS, Settings
from engine.model.calibration.family import CORRECTION_TERMS, CorrectedFamily
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.pruning import is_large, with_pruned_pairs_discounted
from engine.model.residuals import Residual
from engine.model.saving import decode_parameters
from engine.progress import Progress
from engine.spec.model import ModelSpec


class AnchoredFamily(CorrectedFamily):
    title = "the anchored model"
    names = ("anchored",)
    options = ("rivals", "frequencies", "clusters", "bounds")
    terms = (*TERMS, *CORRECTION_TERMS)
    allows_pruning = True
    uses_households = True

    def __init__(self, settings: Settings = SETTINGS) -> None:
        self.settings = settings

    def fit_unlabelled(self, data: ModelInput, model: ModelSpec, progress: Progress) -> Fit:
        if is_large(data.pairs):
            return fit_to_sample(data, model, self.settings, progress)
        pairs = data.comparisons
        return fit_anchored(pairs, model, data.cardinality, file_sizes(pairs), self.settings, progress)

    def description(self, model: ModelSpec) -> str:
        return (
            "A Fellegi-Sunter mixture, with the chances of agreement among nonmatches anchored on all "
            "possible pairs"
        )

    def method(self, fit: Fit, comparisons: Comparisons) -> Iterator[tuple[str, str]]:
        return anchored_method(fit, comparisons)

    def uncorrected(self, fit: Fit, data: ModelInput) -> Scores:
        fitted = decode_parameters(fit.parameters, AnchoredModel)
        if is_large(data.pairs):
            _, scores = score_in_parts(fitted, fit.model, data, pruning=False)
        else:
            problem = fitted.problem(data.comparisons, fit.model, data.cardinality)
            pairs = fitted.pairs(problem)
            scores = score_anchored(AnchoredScoring(fitted, problem, pairs, data.labels, data.barred))
        return with_pruned_pairs_discounted(scores) if data.comparisons.pruned else scores

    def uncorrected_and_pruned(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        fitted = decode_parameters(fit.parameters, AnchoredModel)
        if is_large(data.pairs):
            kept, scores = score_in_parts(fitted, fit.model, data, pruning=True)
            return kept, with_pruned_pairs_discounted(scores)
        problem = fitted.problem(data.comparisons, fit.model, data.cardinality)
        some, scoring = scoring_in_play(fitted, problem, data.labels, data.barred, pruning.KEPT_WHOLE)
        kept, scores = pruning.pruned_scores(self.terms, score_anchored(scoring), scoring.labels)
        return some[kept], scores

    def residuals(
        self, comparisons: Comparisons, fit: Fit, matches: Floats, progress: Progress
    ) -> Iterator[Residual]:
        return anchored_residuals(comparisons, fit, matches)
