"""A fitted anchored model, and each pair's weight as a sum of named terms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.anchored.aspects import Aspect
from engine.model.anchored.background import Background
from engine.model.anchored.housemates import housemates_factor
from engine.model.anchored.levels import levels_of
from engine.model.anchored.narrowing import in_play, narrowed
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.partition import EWENS, PersonSizes
from engine.model.anchored.people import people_log_odds
from engine.model.anchored.problem import MATCH, RELATED, Parameters, PatternOdds, Problem
from engine.model.anchored.rarity import Commonness, Holders, no_rarity, pair_rarity
from engine.model.anchored.settings import Settings
from engine.model.fit import Scores
from engine.model.households.cohesion import Cohesion
from engine.model.one_to_one.across_sources import SourceOdds
from engine.model.one_to_one.contest import rivals_term
from engine.model.one_to_one.rivals import MAX_LOG_ODDS
from engine.model.saving import encode_parameters
from engine.model.terms import WeightTerm, add_terms
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

_DOUBTFUL = 0.3  # odds


@dataclass(frozen=True, eq=False)
class AnchoredModel:
    settings: Settings
    background: Background
    commonness: Commonness
    parameters: Parameters
    cohesion: dict[str, Cohesion] = field(default_factory=dict)  # of each two sources' households, if linked
    source_odds: SourceOdds | None = None  # where several sources are stacked
    sizes: PersonSizes = EWENS  # where one file is deduplicated

    def problem(self, pairs: Comparisons, model: ModelSpec, cardinality: Cardinality) -> Problem:
        competing = competing_as(pairs, model, cardinality)
        return Problem(pairs, levels_of(pairs), self.background, model, competing, self.settings)

    def pairs(self, problem: Problem) -> Pairs:
        def make() -> Pairs:
            copies = self.background.copy_probability(problem.levels)
            return pairs_of(problem, self.commonness, holders_of(problem, copies))

        return replace(remembered_pairs(problem, self.commonness, make))

    @property
    def prior_log_odds(self) -> float:
        cases = self.parameters.cases
        return float(np.log(cases / max(self.background.files.all_pairs - cases, 1.0)))


def competing_as(pairs: Comparisons, model: ModelSpec, cardinality: Cardinality) -> Cardinality:
    return cardinality if model.rivals and not pairs.deduplicating else "many-to-many"


def remembered_pairs(problem: Problem, commonness: Commonness, make: Callable[[], Pairs]) -> Pairs:
    """Their rarity is costly, so scoring takes it over from the fit."""
    given = problem.settings, problem.background, commonness, problem.model.frequencies, problem.counts_people
    return problem.comparisons.remembered("rarity", make, encode_parameters(given))


def holders_of(problem: Problem, copies: Floats | None) -> Holders:
    return Holders(problem.comparisons, problem.background, copies, problem.counts_people)


def pairs_of(problem: Problem, commonness: Commonness, holders: Holders) -> Pairs:
    compared, levels = problem.comparisons, problem.levels
    if not problem.model.frequencies:
        return Pairs(compared.pattern, no_rarity(compared, levels))
    rarity = pair_rarity(compared, levels, problem.background, commonness, holders, problem.settings)
    return Pairs(compared.pattern, rarity)


@dataclass(frozen=True, eq=False)
class AnchoredScoring:
    """What the terms are computed from. A labelled pair is scored as if its own label were unknown."""

    model: AnchoredModel
    problem: Problem
    pairs: Pairs
    labels: Labels
    barred: Flags | None = None  # by a rule, so that they are no one's rivals

    @cached_property
    def table(self) -> PatternOdds:
        return self.problem.pattern_odds(self.model.parameters)

    @cached_property
    def of_fields(self) -> Floats:
        """(P,)"""
        parameters = self.model.parameters
        return self.problem.levels.in_pattern @ np.log(parameters.m / parameters.u)

    @cached_property
    def interaction(self) -> Floats:
        """(P,) what the kinds of match add to independent fields."""
        return _log_ratio(self.model, self.problem, self.table) - self.of_fields

    @cached_property
    def carelessness(self) -> Floats:
        """(P,) a part of `interaction`."""
        return self.model.parameters.kinds.carelessness(self.problem.levels)

    @cached_property
    def related(self) -> Floats:
        """(2, N) the odds, against being strangers, of the household's classes and of all related ones."""
        return self.pairs.sums(self.problem, self.model.parameters)[1:]


def scoring_in_play(
    model: AnchoredModel, problem: Problem, labels: Labels, barred: Flags | None, fewest: int = 0
) -> tuple[Ints, AnchoredScoring]:
    """The pairs that are labelled or `in_play`, and the scoring of those alone."""
    pairs = model.pairs(problem)
    keep = in_play(problem, pairs, model.parameters, model.source_odds, fewest, labels)
    some, problem, pairs = narrowed(problem, pairs, keep)
    labels = replace(labels, pair=np.where(labels.pair < 0, -1, np.searchsorted(some, labels.pair)))
    barred = None if barred is None else barred[some]
    return some, AnchoredScoring(model, problem, pairs, labels, barred)


def _log_ratio(model: AnchoredModel, problem: Problem, table: PatternOdds) -> Floats:
    """(P,) of a match against strangers."""
    return np.log(np.maximum(table.odds[:, MATCH], 1e-300) / problem.prior_odds(model.parameters.cases))


def _identifier(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    """No file can show that two records with one rare number are two people, so a clerk is asked."""
    problem, gains = scoring.problem, scoring.pairs.rarity.gains
    is_number = problem.of(Aspect.IDENTIFIER) & problem.levels.exact
    if not (is_number.any() and problem.model.classes == 3):
        return None
    agrees = np.flatnonzero((problem.levels.in_pattern @ is_number)[scoring.pairs.pattern])
    rarity = gains[agrees][:, is_number].max(axis=1).toarray() if gains.nnz else 1.0
    own = weight[agrees] + np.log(problem.prior_odds(scoring.model.parameters.cases))
    term = np.zeros(len(weight), np.float32)
    term[agrees] = np.maximum(np.log(_DOUBTFUL * np.minimum(rarity, 1)) - own, 0)
    return term


def _housemates(scoring: AnchoredScoring, _: Floats) -> Floats | None:
    model = scoring.model
    factor = housemates_factor(
        scoring.problem, scoring.pairs, model.parameters, model.source_odds, model.cohesion, scoring.labels
    )
    return None if factor is None else np.log(factor)


def _sources(scoring: AnchoredScoring, _: Floats) -> Floats | None:
    pairs, odds = scoring.problem.comparisons, scoring.model.source_odds
    if odds is None or pairs.sources is None:
        return None
    return np.log(odds.of_pairs(pairs.sources, pairs.a, pairs.b))


def _own_gain(model: AnchoredModel, problem: Problem) -> float:
    return float(np.log(problem.prior_odds(model.parameters.cases))) - model.prior_log_odds


def unopposed_gain(model: AnchoredModel, problem: Problem) -> float | None:
    """Where records compete, a match lies among the few pairs still free, so its own odds are higher."""
    has_sources = model.source_odds is not None and problem.comparisons.sources is not None
    return _own_gain(model, problem) if problem.rivals or has_sources else None


def _rivals(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    problem = scoring.problem
    if (gain := unopposed_gain(scoring.model, problem)) is None:
        return None
    own = weight + np.float32(scoring.model.prior_log_odds + gain)
    return rivals_term(problem.comparisons, problem.cardinality, own, scoring.labels, scoring.barred) + gain


def _people(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    model, problem = scoring.model, scoring.problem
    if not problem.counts_people:
        return None
    log_odds = weight + np.float32(model.prior_log_odds)
    own = log_odds + np.float32(_own_gain(model, problem) if unopposed_gain(model, problem) is None else 0)
    related, tempering = scoring.related[1], model.settings.tempering
    return people_log_odds(problem.comparisons, own, related, model.sizes, tempering) - log_odds


def _variants(scoring: AnchoredScoring, weight: Floats) -> Floats | None:
    """One file cannot show that partly alike names are one thing, so that whole class may be mistaken."""
    model, problem = scoring.model, scoring.problem
    if (
        not any(one.name == "variants" for one in problem.relations)
        or unopposed_gain(model, problem) is not None
    ):
        return None
    name = problem.levels.of_pattern[:, problem.background.aspects.anchor]
    unlike = np.minimum(2 * (1 - problem.levels.closeness[name]), 1)  # 1 for names that are half alike
    doubt = (model.settings.class_doubt * unlike)[scoring.pairs.pattern]
    odds = np.exp(np.minimum(weight + model.prior_log_odds, MAX_LOG_ODDS), dtype=float)
    return np.log1p(-doubt) - np.log1p(doubt * odds)


TERMS: tuple[WeightTerm[AnchoredScoring], ...] = (
    WeightTerm(
        "interaction",
        "Allows for fields that change together, as in a move or under an alias.",
        lambda scoring, _: (scoring.interaction - scoring.carelessness)[scoring.pairs.pattern],
    ),
    WeightTerm(
        "carelessness",
        "Some records have several slips at once, so each further one costs less.",
        lambda scoring, _: scoring.carelessness[scoring.pairs.pattern],
    ),
    WeightTerm(
        "frequency",
        "Agreement on a rare value says more than on a common one.",
        lambda scoring, _: scoring.pairs.rarity.frequency,
    ),
    WeightTerm(
        "combination",
        "Other people have these values together too, so they say less than they would apart.",
        lambda scoring, _: -scoring.pairs.rarity.lifts,
    ),
    WeightTerm(
        "household",
        "Allows for relatives and neighbours, who also agree in this way.",
        lambda scoring, _: -np.log1p(scoring.related[0]),
    ),
    WeightTerm(
        "look-alikes",
        "Allows for twins, namesakes, and the members of a chain or range.",
        lambda scoring, _: np.log1p(scoring.related[0]) - np.log1p(scoring.related[1]),
    ),
    WeightTerm(
        "identifier",
        "A rare identifier agrees, so the pair is worth a look however much else differs.",
        _identifier,
    ),
    WeightTerm(
        "housemates",
        "Whether the people who live with the two records match each other too.",
        _housemates,
        reach="neighbours",
    ),
    WeightTerm("sources", "How many people the two records' sources have in common.", _sources),
    WeightTerm(
        "rivals",
        "Whether either record has another likely partner.",
        _rivals,
        reach="rivals",
    ),
    WeightTerm(
        "cluster",
        "How alike the other records are that belong with each of the two.",
        _people,
        reach="neighbours",
    ),
    WeightTerm(
        "variants",
        "Names that are only partly alike may be two things of one range, which only answers can rule out.",
        _variants,
    ),
)


def score_anchored(scoring: AnchoredScoring) -> Scores:
    model, problem = scoring.model, scoring.problem
    weight, terms = add_terms(scoring.of_fields[scoring.pairs.pattern], TERMS, scoring)
    used = {name: term for name, term in terms.items() if term.any()}
    return Scores(weight, model.prior_log_odds, used, pattern_weights(model, problem, scoring.table))


def pattern_weights(model: AnchoredModel, problem: Problem, table: PatternOdds) -> Floats:
    """(P,) the weights of the candidates that were not retained."""
    return _log_ratio(model, problem, table) - np.log1p(table.odds[:, RELATED].sum(axis=1))
