"""A fitted anchored model, and each pair's weight as a sum of named terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.labels import Labels
from engine.model.anchored.e_step import Pairs, in_clusters
from engine.model.anchored.housemates import housemates_factor
from engine.model.anchored.problem import MATCH, NONMATCHES, FittedFiles, Parameters, Problem
from engine.model.calibration.boosting import LEARNED_TERM
from engine.model.calibration.correction import Correction
from engine.model.fit import Scores
from engine.model.households.cohesion import Cohesion
from engine.model.one_to_one.across_sources import SourceOdds, SourceRivals
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, compete
from engine.model.terms import WeightTerm, add_terms
from engine.records.source_pairs import Sources

_RULED_OUT = -30.0  # what a pair loses when a labelled match has taken one of its records


@dataclass(frozen=True, eq=False)
class AnchoredModel:
    files: FittedFiles
    parameters: Parameters
    correction: Correction | None = None  # adds to the parameters
    cohesion: Cohesion | None = None  # of households, where they are linked too
    source_odds: SourceOdds | None = None  # where several sources are stacked

    @property
    def prior_log_odds(self) -> float:
        matches = self.parameters.sizes[MATCH]
        return float(np.log(matches / max(self.files.all_pairs - matches, 1.0)))


@dataclass(frozen=True, eq=False)
class AnchoredScoring:
    """What the terms are computed from. A labelled pair is scored as if its own label were unknown."""

    model: AnchoredModel
    problem: Problem
    all_pairs: Pairs
    labels: Labels
    barred: Flags | None = None  # by a rule, so that they are no one's rivals

    @cached_property
    def pattern_odds(self) -> Floats:
        return self.problem.pattern_odds(self.model.parameters)

    @cached_property
    def pairs(self) -> Pairs:
        return in_clusters(self.problem, self.all_pairs, self.model.parameters, self.pattern_odds)

    @cached_property
    def interaction(self) -> Floats:
        """(P,)"""
        return self.problem.interaction(self.model.parameters)

    @cached_property
    def carelessness(self) -> Floats:
        """(P,) a part of `interaction`."""
        return self.model.parameters.kinds.carelessness(self.problem.levels)

    @cached_property
    def household(self) -> Floats:
        return self._against([one.of_household for one in self.problem.classes])

    @cached_property
    def nonmatch_classes(self) -> Floats:
        return self._against([True] * len(self.problem.classes))

    def _against(self, classes: list[bool]) -> Floats:
        """(N,) what a pair's weight loses because pairs of these classes could agree as it does."""
        weights = self.model.parameters.leftover * [False, *classes]
        return -np.log1p(self.pairs.nonmatch_odds(self.pattern_odds, weights)).astype(np.float32)

    @cached_property
    def learned(self) -> Floats | float:
        """(N,) the correction's linear part."""
        if self.model.correction is None:
            return 0.0
        of_frequency, of_classes = self.model.correction.coefficients[-4:-2].astype(np.float32)
        by_pattern = _learned_by_pattern(self.model.correction, self.problem, self.interaction)
        by_pair = by_pattern.astype(np.float32)[self.problem.comparisons.pattern]
        return by_pair + (of_frequency * self.pairs.frequency + of_classes * self.nonmatch_classes)


def _learned_by_pattern(correction: Correction, problem: Problem, interaction: Floats) -> Floats:
    *of_levels, _, _, of_interaction, constant = correction.coefficients.astype(np.float32)
    return problem.levels.in_pattern @ np.array(of_levels) + of_interaction * interaction + constant


def _housemates(scoring: AnchoredScoring, _: Floats) -> Floats | None:
    model = scoring.model
    factor = housemates_factor(
        scoring.problem, scoring.pairs, model.parameters, model.cohesion, scoring.labels
    )
    return None if factor is None else np.log(factor)


def _sources(scoring: AnchoredScoring, _: Floats) -> Floats | None:
    pairs, odds = scoring.problem.comparisons, scoring.model.source_odds
    if odds is None or pairs.sources is None:
        return None
    return np.log(odds.of_pairs(pairs.sources, pairs.a, pairs.b))


def _competing_odds(scoring: AnchoredScoring, weight: Floats, prior: float) -> Floats:
    log_odds = weight + scoring.learned + np.float32(prior)
    odds = np.exp(np.minimum(log_odds, MAX_LOG_ODDS), dtype=np.float64)
    odds[scoring.labels.pair[scoring.labels.pair >= 0]] = 0.0
    if scoring.barred is not None:
        odds[scoring.barred] = 0.0
    return odds


def _rivals_across_sources(scoring: AnchoredScoring, weight: Floats, sources: Sources) -> Floats:
    pairs, odds = scoring.problem.comparisons, _competing_odds(scoring, weight, scoring.model.prior_log_odds)
    ruled_out = scoring.labels.ruled_out(pairs, "many-to-many")
    factor = SourceRivals(sources, pairs.a, pairs.b).factor(odds * ~ruled_out)
    return np.log(np.maximum(factor, 1e-300)) + _RULED_OUT * ruled_out


def _rivals(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    problem, labels, matches = scoring.problem, scoring.labels, scoring.model.parameters.sizes[MATCH]
    if scoring.model.source_odds is not None and (sources := problem.comparisons.sources) is not None:
        return _rivals_across_sources(scoring, weight, sources)
    if not problem.rivals:
        return None
    # Where records compete, a match lies among the few pairs still free, so its own odds are higher.
    competing_prior = float(np.log(matches / problem.free_pairs(matches)))
    odds = _competing_odds(scoring, weight, competing_prior)
    graph = scoring.pairs.graph.with_matches(labels.a[labels.is_match], labels.b[labels.is_match])
    term = np.log(np.maximum(compete(graph, odds).factor, 1e-300)).astype(np.float32)
    if labels.is_match.any():
        term[labels.ruled_out(problem.comparisons, problem.cardinality)] += _RULED_OUT
    return term + np.float32(competing_prior - scoring.model.prior_log_odds)


def _labels(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    if (correction := scoring.model.correction) is None:
        return None
    contested = weight + scoring.learned + np.float32(scoring.model.prior_log_odds)
    return scoring.learned + (correction.after_rivals(contested) - contested)


TERMS: tuple[WeightTerm[AnchoredScoring], ...] = (
    WeightTerm(
        "interaction",
        "Allows for fields that change together, as in a move, or that agree together by chance.",
        lambda scoring, _: (scoring.interaction - scoring.carelessness)[scoring.problem.comparisons.pattern],
        in_sampler=True,
    ),
    WeightTerm(
        "carelessness",
        "A carelessly written record has many slips at once, so each further one costs less.",
        lambda scoring, _: scoring.carelessness[scoring.problem.comparisons.pattern],
        in_sampler=False,  # it draws m afresh, and with this term fixed would drift to taking slips as usual
    ),
    WeightTerm(
        "frequency",
        "Agreement on a rare value says more than on a common one.",
        lambda scoring, _: scoring.pairs.frequency,
        in_sampler=True,
    ),
    WeightTerm(
        "household",
        "Allows for relatives and neighbours, who also agree in this way.",
        lambda scoring, _: scoring.household,
        in_sampler=True,
    ),
    WeightTerm(
        "look-alikes",
        "Allows for twins, namesakes, strangers given one birth date, and the members of a chain or range.",
        lambda scoring, _: scoring.nonmatch_classes - scoring.household,
        in_sampler=True,
    ),
    WeightTerm(
        "cluster",
        "Whether the two records have the same likely partners, or different ones.",
        lambda scoring, _: None if scoring.pairs.cluster is None else np.log(scoring.pairs.cluster),
        in_sampler=False,  # it links two files only
        reach="neighbours",
    ),
    WeightTerm(
        "housemates",
        "Whether the people who live with the two records match each other too.",
        _housemates,
        in_sampler=True,
        reach="neighbours",
    ),
    WeightTerm(
        "sources", "How many people the two records' sources have in common.", _sources, in_sampler=False
    ),
    # The sampler lets rivals compete, and is bound by the labels, in its own way.
    WeightTerm(
        "rivals",
        "Whether either record has another likely partner.",
        _rivals,
        in_sampler=False,
        reach="rivals",
    ),
    WeightTerm("labels", "What the labels show that the model gets wrong.", _labels, in_sampler=False),
    LEARNED_TERM,
)


def score_anchored(scoring: AnchoredScoring) -> Scores:
    model, problem = scoring.model, scoring.problem
    of_fields = problem.levels.in_pattern @ model.parameters.weights
    weight, terms = add_terms(of_fields[problem.comparisons.pattern], TERMS, scoring)
    used = {name: term for name, term in terms.items() if term.any()}
    return Scores(weight, model.prior_log_odds, used, pattern_weights(model, problem))


def pattern_weights(model: AnchoredModel, problem: Problem) -> Floats:
    """(P,) the weights of the candidates that were not retained."""
    parameters, prior = model.parameters, model.prior_log_odds
    interaction = problem.interaction(parameters)
    classes = np.log1p(problem.pattern_odds(parameters)[:, NONMATCHES] @ parameters.leftover[NONMATCHES])
    weight = problem.levels.in_pattern @ parameters.weights + interaction - classes
    if (correction := model.correction) is None:
        return weight
    return (
        correction.after_rivals(weight + _learned_by_pattern(correction, problem, interaction) + prior)
        - prior
    )
