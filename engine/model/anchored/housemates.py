"""What the anchored model tells the joint model of households about each pair."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.compare.comparisons import BLANK
from engine.compare.excerpts import GroupSample
from engine.compare.labels import NO_LABELS, Labels
from engine.kernels import kernel
from engine.kernels.layouts import (
    Bools,
    Float64s,
    Int32s,
    Table,
)
from engine.model.anchored.e_step import Pairs
from engine.model.anchored.frequency import value_gains
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.households.cohesion import Cohesion
from engine.model.households.joint import JointModel, PairEvidence, estimate_cohesion
from engine.records.households import Households

_OF_THE_HOUSEHOLD = 0.9  # kappa among housemates from which a field is a household's, whatever its role


def fit_cohesion(problem: Problem, pairs: Pairs, parameters: Parameters) -> Cohesion | None:
    if (households := _households(problem)) is None:
        return None
    evidence = _evidence(problem, pairs, parameters, households)
    prior_odds, sample = _prior_odds(problem, parameters), problem.comparisons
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


def _prior_odds(problem: Problem, parameters: Parameters) -> float:
    return float(parameters.sizes[MATCH] / problem.free_pairs(parameters.sizes[MATCH]))


def _evidence(problem: Problem, pairs: Pairs, parameters: Parameters, households: Households) -> PairEvidence:
    pattern_odds = problem.pattern_odds(parameters)
    return PairEvidence(
        households,
        problem.comparisons.a,
        problem.comparisons.b,
        odds=pairs.odds(pattern_odds, parameters.leftover),
        related=pairs.nonmatch_odds(pattern_odds, parameters.leftover),
        likeness=_likeness(problem, parameters, households.alike),
        ceiling=_against_look_alikes(problem, pairs, parameters),
    )


def _likeness(problem: Problem, parameters: Parameters, alike: Floats) -> Floats:
    """(N,) the likelihood ratio of a person's own fields, given that a housemate is linked already.

    A field may then agree by chance, or because housemates share it, as they often do a birthplace.
    """
    comparisons, levels = problem.comparisons, problem.levels
    is_own = ~levels.of_household & (alike < _OF_THE_HOUSEHOLD)[levels.field]
    by_pattern = np.exp(levels.in_pattern @ (parameters.weights * (is_own & ~levels.exact)))
    agrees = (comparisons.patterns == [field.exact for field in comparisons.fields]) & is_own[levels.exact]
    m, u = parameters.probabilities[MATCH, levels.exact], parameters.u[levels.exact]
    gains = value_gains(comparisons, problem.files.typical)
    shared = alike * (1 - parameters.u[levels.level == BLANK])
    of_record = m / (shared + (1 - alike) * u / (gains if problem.frequencies else np.ones_like(gains)))
    return _multiply(comparisons.a, comparisons.pattern, by_pattern, agrees, of_record)


@kernel
def _multiply(
    a: Int32s, pattern: Int32s, by_pattern: Float64s, agrees: Table[Bools], of_record: Table[Float64s]
) -> Floats:
    likeness = by_pattern[pattern]
    for pair in range(len(a)):
        for column in range(agrees.shape[1]):
            if agrees[pattern[pair], column]:
                likeness[pair] *= of_record[a[pair], column]
    return likeness


def _against_look_alikes(problem: Problem, pairs: Pairs, parameters: Parameters) -> Floats:
    """(N,) the odds of a match against twins and namesakes, who share a household's fields as matches do."""
    levels, is_look_alike = problem.levels, [False, *(bool(one.look_alike) for one in problem.classes)]
    if not any(is_look_alike):
        return np.full(len(pairs.pattern), np.inf)
    shares = parameters.sizes / max(problem.files.all_pairs, 1)
    shares[MATCH] = _prior_odds(problem, parameters)
    log_ratios = np.log(parameters.probabilities / parameters.u) * ~levels.of_household
    odds = np.exp(levels.in_pattern @ log_ratios.T) * shares
    look_alikes = pairs.nonmatch_odds(odds, parameters.leftover * is_look_alike)
    return odds[pairs.pattern, MATCH] * np.exp(pairs.frequency, dtype=float) / np.maximum(look_alikes, 1e-100)
