"""The models of Winkler (2002): latent classes among the candidate pairs, with no anchoring or rivals."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from engine.arrays import Flags, Floats, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.em import EMRun, StopReason
from engine.errors import PairdeskError
from engine.model.family import ModelInput, RegionCodes
from engine.model.fit import FieldFit, Fit, Scores
from engine.model.saving import encode_parameters
from engine.model.winkler.cells import Recoding, category_cuts, recode
from engine.model.winkler.interactions import class_index, class_names, class_terms, field_index
from engine.model.winkler.loglinear import Margin
from engine.model.winkler.mixture import (
    UNSUPERVISED_LABEL_WEIGHT,
    Estimator,
    Evidence,
    Limit,
    Mixture,
    fit_mixture,
    log_joint,
    log_odds,
)
from engine.model.winkler.regions import pool_regions
from engine.model.winkler.scoring import RegionalMixture, WinklerModel, score_winkler
from engine.model.winkler.starts import guessed_start, guessed_weight, labelled_start
from engine.progress import Progress, silent
from engine.spec.model import ModelSpec, check_model

_START_ITERATIONS = 200  # so that stopping the interactions early does not also spoil their start


@dataclass(frozen=True, eq=False)
class _WinklerProblem:
    comparisons: Comparisons
    frequency_cuts: dict[int, Floats]
    recoding: Recoding
    labels: Labels  # those among the retained pairs
    label_weight: float
    model: ModelSpec
    terms: list[list[Margin]]
    guess: Mixture
    estimator: Estimator
    progress: Progress

    def evidence(self, records: Flags | None = None) -> Evidence:
        """Equation 13's counts, for all candidates or for those of some records of the first file."""
        comparisons, labels, weight = self.comparisons, self.labels, self.label_weight
        if records is None:
            counts = self.recoding.count(None, comparisons.dropped)
        else:  # Pairs that were only counted have no record, so each region takes its share of them.
            counts = self.recoding.count(records[comparisons.a] * 1.0, comparisons.dropped * records.mean())
            labels = labels.where(records[labels.a])
        matches, nonmatches = (
            weight * sum_by(self.recoding.of_pair[labels.pair], labels.design_weight * kind, len(counts))
            for kind in (labels.is_match, ~labels.is_match)
        )
        smoothing = max(weight, UNSUPERVISED_LABEL_WEIGHT) * self.model.smoothing
        evidence = Evidence(self.recoding.cells, (1 - weight) * counts, matches, nonmatches, smoothing)
        return evidence.where(counts > 0)

    def enriched(self, evidence: Evidence) -> Evidence:
        """Section 2.5: matches are sought only above a guessed weight; the rest count as nonmatches."""
        if self.model.enrich_above is None:
            return evidence
        guessed = guessed_weight(self.comparisons, self.recoding, evidence.cells)
        outside = evidence.unlabelled * (guessed <= self.model.enrich_above)
        return replace(
            evidence, unlabelled=evidence.unlabelled - outside, nonmatches=evidence.nonmatches + outside
        )


def fit_winkler(data: ModelInput, model: ModelSpec, progress: Progress = silent) -> Fit:
    """One fit, at the model's λ."""
    problem = _problem(data.comparisons, data.labels, model, progress)
    evidence = problem.evidence()
    run = _fit_whole(problem, evidence) if len(evidence.cells) else EMRun(problem.guess, 0, "nothing to fit")
    mixture, stop_reason, regional = run.parameters, run.stop_reason, None
    if data.regions is not None and len(data.pairs):
        regional, reasons = _fit_regions(problem, mixture, data.regions)
        stop_reason = "iteration limit" if "iteration limit" in reasons else stop_reason
    fitted = WinklerModel(model.states, problem.frequency_cuts, mixture, any(problem.terms), regional)
    fields = _field_fits(problem, mixture)
    return Fit(
        model=model,
        fields=fields,
        class_sizes=_class_sizes(problem, mixture, score_winkler(fitted, fields, data)),
        prior_log_odds=mixture.prior_log_odds,
        stop_reason=stop_reason,
        iterations=run.iterations,
        objective=run.objective,
        label_weight=problem.label_weight,
        label_count=len(problem.labels),
        parameters=encode_parameters(fitted),
    )


def _problem(
    comparisons: Comparisons, labels: Labels, model: ModelSpec, progress: Progress
) -> _WinklerProblem:
    check_model(model)
    fields = comparisons.fields
    labels = labels.where(labels.pair >= 0)
    label_weight = (model.label_weight or 0.0) if len(labels) else 0.0
    if label_weight == 1 and len(set(labels.is_match.tolist())) == 1:
        raise PairdeskError(
            "At λ = 1 the model sees only the labels, so it needs both matches and nonmatches among them. "
            "Label more pairs, or lower λ."
        )
    limits = tuple(
        Limit(
            class_index(fields, model, one.within), field_index(fields, one.field), one.at_least, one.at_most
        )
        for one in model.bounds
    )
    by_frequency = sorted({field_index(fields, name) for name in model.frequency_categories})
    cuts = {column: category_cuts(comparisons, column) for column in by_frequency}
    recoding = recode(comparisons, model.states, cuts)
    estimator = Estimator(model.iterations, model.alpha, limits)
    terms = class_terms(fields, model)
    guess = guessed_start(comparisons, recoding, len(terms))
    guess.with_terms(terms)  # refuses interactions that are too large before any work is done
    highest = guessed_weight(comparisons, recoding, recoding.cells).max(initial=-np.inf)
    if model.enrich_above is not None and model.enrich_above >= highest > -np.inf:
        raise PairdeskError(
            f"No pair has a starting weight above {model.enrich_above:g}, so the enriched set is empty. "
            f"The highest is {highest:.1f}."
        )
    return _WinklerProblem(
        comparisons, cuts, recoding, labels, label_weight, model, terms, guess, estimator, progress
    )


def _fit_whole(problem: _WinklerProblem, evidence: Evidence) -> EMRun[Mixture]:
    """Interactions start from the independent fit, since their likelihood has many peaks."""
    start = problem.guess
    if problem.model.start_from_labels and problem.label_weight > 0:
        start = labelled_start(start, evidence)
    evidence = problem.enriched(evidence)
    if any(problem.terms):
        patient = replace(problem.estimator, iterations=max(problem.estimator.iterations, _START_ITERATIONS))
        start = fit_mixture(start, evidence, patient, problem.progress).parameters.with_terms(problem.terms)
    return fit_mixture(start, evidence, problem.estimator, problem.progress)


def _fit_regions(
    problem: _WinklerProblem, whole: Mixture, regions: RegionCodes
) -> tuple[tuple[RegionalMixture, ...], list[StopReason]]:
    """Parameters and a share of matches for each region, or pool of small ones, that can bear its own."""
    probability = expit(log_odds(whole, problem.recoding.cells))[problem.recoding.of_pair]
    groups = pool_regions(sum_by(regions.codes[problem.comparisons.a], probability, len(regions.names)))
    fitted, reasons = [], []
    for group in range(int(groups.max()) + 1):
        evidence = problem.evidence(groups[regions.codes] == group)
        if problem.label_weight == 1 and not (evidence.matches.any() and evidence.nonmatches.any()):
            continue  # nothing of its own to learn from
        run = fit_mixture(whole, problem.enriched(evidence), problem.estimator, problem.progress)
        names = tuple(regions.names[code].upper() for code in np.flatnonzero(groups == group))
        fitted.append(RegionalMixture(names, run.parameters))
        reasons.append(run.stop_reason)
    return tuple(fitted), reasons


def _field_fits(problem: _WinklerProblem, mixture: Mixture) -> tuple[FieldFit, ...]:
    """u is that of all nonmatches. Levels that the base merges share their state's probability."""
    comparisons = problem.comparisons
    margins = [mixture.margins(within) for within in range(len(mixture.classes))]
    fits = []
    for column, (levels, states) in enumerate(
        zip(comparisons.fields, problem.recoding.state_of_level, strict=True)
    ):
        seen = sum_by(comparisons.patterns[:, column], comparisons.counts, len(states)) + levels.u
        part = seen / sum_by(states, seen)[states]
        by_class = np.array([own[column][states] * part for own in margins])
        m, u = by_class[0], np.average(by_class[1:], axis=0, weights=mixture.shares[1:])
        household = by_class[1].tolist() if len(by_class) == 3 else []
        weights = np.log(m / u).round(12)
        fits.append(FieldFit(levels.name, *map(tuple, (m.tolist(), u.tolist(), weights.tolist(), household))))
    return tuple(fits)


def _class_sizes(problem: _WinklerProblem, mixture: Mixture, scores: Scores) -> dict[str, float]:
    comparisons, recoding = problem.comparisons, problem.recoding
    dropped_matches = comparisons.dropped * expit(scores.pattern_weight + scores.prior_log_odds)
    matches = recoding.count(scores.probability, dropped_matches)
    nonmatches = np.maximum(recoding.count(None, comparisons.dropped) - matches, 0)
    split = softmax(log_joint(mixture, recoding.cells)[1:], axis=0) @ nonmatches
    names = class_names(comparisons.fields, problem.model)
    return dict(zip(names, [float(matches.sum()), *split.tolist()], strict=True))
