"""A fitted anchored model, and each pair's weight as a sum of named terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.labels import Labels
from engine.model.anchored.e_step import Pairs, in_clusters
from engine.model.anchored.housemates import housemates_factor
from engine.model.anchored.problem import MATCH, NONMATCHES, FittedFiles, Parameters, Problem
from engine.model.fit import Scores
from engine.model.households.cohesion import Cohesion
from engine.model.one_to_one.across_sources import SourceOdds
from engine.model.one_to_one.contest import rivals_term
from engine.model.terms import WeightTerm, add_terms


@dataclass(frozen=True, eq=False)
class AnchoredModel:
    files: FittedFiles
    parameters: Parameters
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


def unopposed_gain(model: AnchoredModel, problem: Problem) -> float | None:
    """Where records compete, a match lies among the few pairs still free, so its own odds are higher."""
    if model.source_odds is not None and problem.comparisons.sources is not None:
        return 0.0  # the sources' odds allow for it
    if not problem.rivals:
        return None
    matches = model.parameters.sizes[MATCH]
    return float(np.log(matches / problem.free_pairs(matches))) - model.prior_log_odds


def _rivals(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    problem = scoring.problem
    if (gain := unopposed_gain(scoring.model, problem)) is None:
        return None
    own = weight + np.float32(scoring.model.prior_log_odds + gain)
    return rivals_term(problem.comparisons, problem.cardinality, own, scoring.labels, scoring.barred) + gain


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
)


def score_anchored(scoring: AnchoredScoring) -> Scores:
    model, problem = scoring.model, scoring.problem
    of_fields = problem.levels.in_pattern @ model.parameters.weights
    weight, terms = add_terms(of_fields[problem.comparisons.pattern], TERMS, scoring)
    used = {name: term for name, term in terms.items() if term.any()}
    return Scores(weight, model.prior_log_odds, used, pattern_weights(model, problem))


def pattern_weights(model: AnchoredModel, problem: Problem) -> Floats:
    """(P,) the weights of the candidates that were not retained."""
    parameters = model.parameters
    interaction = problem.interaction(parameters)
    classes = np.log1p(problem.pattern_odds(parameters)[:, NONMATCHES] @ parameters.leftover[NONMATCHES])
    return problem.levels.in_pattern @ parameters.weights + interaction - classes
