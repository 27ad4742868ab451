"""Winkler's (2002) checks of a fit: models side by side, residuals, and regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.labels import NO_LABELS, Labels
from engine.decide.cumulative import Cumulative, cumulative_curves
from engine.decide.efficacy import ERROR_LEVELS as ERROR_LEVELS
from engine.decide.efficacy import Efficacy, matching_efficacy
from engine.decide.histogram import Histogram
from engine.decide.ranking import NO_FIELDS, rank
from engine.errors import PairdeskError
from engine.model.diagnostics import residual_check
from engine.model.families import family_named
from engine.model.fit import Fit, Scores
from engine.model.residuals import Residual as Residual
from engine.model.winkler.interactions import class_names
from engine.model.winkler.regions import LEAST_MATCHES, WHOLE_FILE, pool_regions, region_codes
from engine.pipeline.linking.fitting import refit, try_model
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.evaluate import read_truth
from engine.plural import counted
from engine.progress import Progress, silent
from engine.spec.model import Interaction, ModelName, ModelSpec

CURRENT = "current"
MOST_REGIONS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class ModelResult:
    name: str
    fit: Fit
    expected_matches: float
    efficacy: tuple[Efficacy, ...]  # empty with nothing to judge by
    cumulative: Cumulative | None


@dataclass(frozen=True, eq=False)
class ModelComparison:
    results: tuple[ModelResult, ...]  # the project's own fit first
    basis: str  # what the models were judged by, in plain words

    @property
    def curves(self) -> dict[str, Cumulative]:
        return {result.name: result.cumulative for result in self.results if result.cumulative}


def compare_models(
    analysis: Analysis,
    names: Sequence[ModelName],
    truth_file: Path | None = None,
    base: Literal[2, 3, 5] | None = None,
    progress: Progress = silent,
) -> ModelComparison:
    """The project's fit beside the named models, with their own settings. Nothing is saved."""
    if names and not analysis.family.compares_fields:
        raise PairdeskError(NO_FIELDS)
    if truth_file is None:
        known, basis = labels_as_truth(analysis)
    else:
        known, basis = _truth_file(analysis, truth_file)
    # A model that had learned from the labels would be marking its own work.
    label_weight = 0.0 if truth_file is None else analysis.spec.model.label_weight
    results = [_judge(analysis, CURRENT, analysis.fit, analysis.scores, known)]
    for done, name in enumerate(dict.fromkeys(names)):

        def report(*_: object, name: str = name, done: int = done) -> None:
            progress(f"Fitting {name}", done / len(names))

        model = family_named(name).without_unused_options(ModelSpec(name, label_weight, base=base))
        results.append(_judge(analysis, name, *try_model(analysis, model, report), known))
    return ModelComparison(tuple(results), basis)


def _truth_file(analysis: Analysis, path: Path) -> tuple[Labels, str]:
    truth, a, b = read_truth(analysis, path), analysis.pairs.a, analysis.pairs.b
    known = Labels(a, b, np.arange(len(a)), truth.is_match(a, b), np.ones(len(a)))
    found = int(known.is_match.sum())
    if found in (0, len(known)):
        raise PairdeskError(
            f"{path.name} makes {'every' if found else 'no'} candidate pair a match; judging a model takes "
            "both matches and nonmatches."
        )
    return known, f"Judged by {path.name}: {found:,} of its {truth.count:,} matches are among the candidates."


def labels_as_truth(analysis: Analysis) -> tuple[Labels | None, str]:
    known = analysis.labels.where(analysis.labels.pair >= 0)
    if known.is_match.all() or not known.is_match.any():
        return None, "To judge the models, give a truth file, or label a sample with matches and nonmatches."
    basis = f"Judged by {counted(len(known), 'label')}"
    if analysis.answers.drawn_at_random.any():
        basis += ", each standing for the pairs that it was drawn from; small error levels are rough."
    else:
        basis += ". None was drawn at random, so the figures hold for those pairs only."
    if analysis.fit.label_weight > 0 and analysis.fit.label_count:
        basis += " Only the current fit has learned from labels, which flatters it."
    return known, basis


def _judge(analysis: Analysis, name: str, fit: Fit, scores: Scores, known: Labels | None) -> ModelResult:
    unlabelled = rank(analysis.pairs, scores, NO_LABELS, analysis.spec.cardinality)
    expected = unlabelled.expected_matches
    if known is None:
        return ModelResult(name, fit, expected, (), None)
    efficacy = matching_efficacy(scores.weight, unlabelled.assigned, known)
    return ModelResult(name, fit, expected, efficacy, cumulative_curves(scores, known))


def residuals(analysis: Analysis, progress: Progress = silent) -> tuple[Residual, ...]:
    return residual_check(analysis.comparisons, analysis.fit, analysis.scores, progress)


def refit_with_interaction(residual: Residual, analysis: Analysis, progress: Progress = silent) -> Analysis:
    """Let two fields depend on each other in the classes where the residual check found that they do."""
    model = analysis.spec.model
    classes = class_names(analysis.comparisons.fields, model)
    within = classes[:1] if residual.among == "matches" else classes[1:]
    added = (Interaction(name, residual.fields) for name in within)
    interactions = tuple(dict.fromkeys([*model.interactions, *added]))
    return refit(analysis, replace(model, interactions=interactions), progress)


@dataclass(frozen=True)
class Region:
    name: str
    code: int
    records: int
    expected_matches: float
    uncertain: int  # pairs between the cutoffs
    parameters: Literal["its own", "pooled", "whole file"]


@dataclass(frozen=True, eq=False)
class Regions:
    """The retained pairs, divided by a column of the first file."""

    analysis: Analysis
    regions: tuple[Region, ...]  # largest first
    of_pair: Ints

    def histograms(self, names: Sequence[str] = ()) -> dict[str, Histogram]:
        """The weight histograms of the named regions, or else of the largest."""
        by_name = {region.name.upper(): region for region in self.regions}
        if unknown := [name for name in names if name.strip().upper() not in by_name]:
            raise PairdeskError(f'There is no region "{unknown[0]}".')
        if len(names) > MOST_REGIONS_SHOWN:
            raise PairdeskError(f"A figure holds at most {MOST_REGIONS_SHOWN} regions.")
        shown = [by_name[name.strip().upper()] for name in names] or self.regions[:MOST_REGIONS_SHOWN]
        return {region.name: self._histogram(self.of_pair == region.code) for region in shown}

    def _histogram(self, inside: Flags) -> Histogram:
        scores, edges = self.analysis.scores, self.analysis.histogram.edges
        labels = self.analysis.labels.where(self.analysis.labels.pair >= 0)
        labels = labels.where(inside[labels.pair])

        def count(pairs: Flags | Ints, each: Floats | None = None) -> Floats:
            weight = np.clip(scores.weight[pairs].astype(np.float64), edges[0], edges[-1])
            return np.histogram(weight, edges, weights=each)[0].astype(np.float64)

        labelled = count(labels.pair[labels.is_match]), count(labels.pair[~labels.is_match])
        return Histogram(edges, count(inside), count(inside, scores.probability[inside]), *labelled)


def divide_by_region(analysis: Analysis, column: str) -> Regions:
    names, codes = region_codes(analysis.a, column)
    scores, of_pair, size = analysis.scores, codes[analysis.pairs.a], len(names)
    records, matches = np.bincount(codes), np.bincount(of_pair, analysis.ranking.probability, size)
    uncertain = np.bincount(of_pair[analysis.ranking.undecided(analysis.cutoffs)], minlength=size)
    own, groups = np.zeros(size, bool), np.full(size, WHOLE_FILE)
    if "region" in scores.terms and column == analysis.fit.model.region:
        before = scores.weight - scores.terms["region"] - scores.terms.get("labels", 0)
        pooled_by = sum_by(of_pair, expit(before + scores.prior_log_odds), size)
        own, groups = pooled_by >= LEAST_MATCHES, pool_regions(pooled_by)
    regions = tuple(
        Region(
            names[code] or "(blank)",
            code,
            int(records[code]),
            float(matches[code]),
            int(uncertain[code]),
            "its own" if own[code] else "whole file" if groups[code] == WHOLE_FILE else "pooled",
        )
        for code in np.argsort(-records, kind="stable").tolist()
    )
    return Regions(analysis, regions, of_pair)
