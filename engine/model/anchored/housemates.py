"""What the anchored model tells the joint model of households about each pair."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats
from engine.compare.excerpts import GroupSample
from engine.compare.labels import NO_LABELS, Labels
from engine.model.anchored.e_step import Pairs
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.households.cohesion import Cohesion
from engine.model.households.joint import JointModel, PairEvidence, estimate_cohesion
from engine.records.households import Households

_OF_THE_HOUSEHOLD = 0.9  # kappa among housemates from which a field is a household's, whatever its role


def fit_cohesion(problem: Problem, pairs: Pairs, parameters: Parameters) -> Cohesion | None:
    if (households := _households(problem)) is None:
        return None
    evidence = _evidence(problem, pairs, parameters, households)
    prior_odds, sample = problem.prior_odds(parameters.cases), problem.comparisons
    if not isinstance(sample, GroupSample):
        return estimate_cohesion(evidence, prior_odds)
    inside = (sample.design_weight > 0) & (sample.weight_b[sample.b] > 0)
    evidence = replace(evidence, odds=evidence.odds * inside)
    # Links are counted as they are in the sample, and nearly all are in the stratum of likely matches.
    of_links = float(np.average(sample.design_weight, weights=(evidence.odds > 1) + 1e-9))
    weights = sample.weight_a / of_links, sample.weight_b / of_links
    return estimate_cohesion(replace(evidence, record_weights=weights), prior_odds * of_links)


def housemates_factor(
    problem: Problem,
    pairs: Pairs,
    parameters: Parameters,
    cohesion: Cohesion | None,
    labels: Labels = NO_LABELS,
) -> Floats | None:
    """(N,) what each pair's housemates multiply its odds by; None where households are not linked."""
    if cohesion is None or (households := _households(problem)) is None:
        return None
    return JointModel(_evidence(problem, pairs, parameters, households), labels).factor(cohesion)


def _households(problem: Problem) -> Households | None:
    """Members can be paired off only where each record has one partner at most."""
    return problem.comparisons.households if problem.cardinality == "one-to-one" else None


def _evidence(problem: Problem, pairs: Pairs, parameters: Parameters, households: Households) -> PairEvidence:
    compared = problem.comparisons
    is_own = np.array([field.role == "person" for field in compared.fields])
    odds, related = pairs.odds(problem.pattern_odds(parameters))
    return PairEvidence(
        households,
        compared.a,
        compared.b,
        odds=odds,
        related=related,
        likeness=_likeness(problem, pairs, parameters, is_own, households.alike),
        ceiling=_against_look_alikes(problem, pairs, parameters, is_own),
    )


def _likeness(problem: Problem, pairs: Pairs, parameters: Parameters, is_own: Flags, alike: Floats) -> Floats:
    """(N,) the likelihood ratio of a person's own fields, given that a housemate is linked already.

    A field may then agree by chance, or because housemates share it, as they often do a birthplace.
    """
    levels, u, gains = problem.levels, problem.u, pairs.rarity.gains
    is_own = (is_own & (alike < _OF_THE_HOUSEHOLD))[levels.field]
    shared = alike[levels.field] * levels.exact
    beyond_chance = (shared * levels.field_total(u * levels.filled) / u).astype(np.float32)
    by_chance, at = (1 - shared).astype(np.float32), gains.indices
    typical = np.log(beyond_chance + by_chance)
    of_value = (typical[at] - np.log(beyond_chance[at] + by_chance[at] / gains.data)) * is_own[at]
    of_values = csr_array((of_value, at, gains.indptr), gains.shape) @ np.ones(len(u), np.float32)
    of_pattern = levels.in_pattern @ ((np.log(parameters.m / u) - typical) * is_own)
    return np.exp(of_pattern[pairs.pattern] + of_values)


def _against_look_alikes(problem: Problem, pairs: Pairs, parameters: Parameters, is_own: Flags) -> Floats:
    """(N,) the odds of a match against twins and namesakes, who share a household's fields as matches do."""
    levels, is_look_alike = problem.levels, [False, *(bool(one.look_alike) for one in problem.relations)]
    if not any(is_look_alike):
        return np.full(len(pairs.pattern), np.inf)
    shares = np.append(problem.prior_odds(parameters.cases), parameters.sizes / problem.pairs_of_people)
    log_ratios = np.log(np.vstack([parameters.m, parameters.related]) / problem.u) * is_own[levels.field]
    table = replace(problem.pattern_odds(parameters), odds=np.exp(levels.in_pattern @ log_ratios.T) * shares)
    sums = np.column_stack([np.arange(len(shares)) == MATCH, is_look_alike]).astype(float)
    match, look_alikes = pairs.class_odds(table, sums).T
    return match / np.maximum(look_alikes, 1e-100)
