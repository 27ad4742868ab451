"""What the anchored model tells the joint model of households about each pair."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats, among
from engine.compare.excerpts import GroupSample
from engine.compare.labels import NO_LABELS, Labels
from engine.model.anchored.narrowing import HOPELESS
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.households.cohesion import Cohesion
from engine.model.households.joint import JointModel, PairEvidence, estimate_cohesion
from engine.model.households.two_sources import TwoSources, each_two_sources
from engine.model.one_to_one.across_sources import SourceOdds
from engine.records.households import Households

_OF_THE_HOUSEHOLD = 0.9  # kappa among housemates from which a field is a household's, whatever its role


def fit_cohesion(
    problem: Problem, pairs: Pairs, parameters: Parameters, source_odds: SourceOdds | None
) -> dict[str, Cohesion]:
    """That of each two sources, by their name; empty where households are not linked."""
    sample, found = problem.comparisons, {}
    for two, evidence, tilt in _evidence(problem, pairs, parameters, source_odds):
        if not all((own.sizes > 1).any() for own in (two.households.first, two.households.second)):
            continue
        prior_odds = problem.prior_odds(parameters.cases) * tilt
        if isinstance(sample, GroupSample):
            weight_a, weight_b = sample.weight_a[two.rows[0]], sample.weight_b[two.rows[1]]
            odds = evidence.odds * ((weight_a[two.a] > 0) & (weight_b[two.b] > 0))
            # Links are counted as they are in the sample, and nearly all are in the likely stratum.
            of_links = max(float(np.average(weight_a[two.a], weights=(odds > 1) + 1e-9)), 1e-9)
            evidence = replace(evidence, odds=odds, record_weights=(weight_a / of_links, weight_b / of_links))
            prior_odds *= of_links
        found[two.name] = estimate_cohesion(evidence, prior_odds)
    return found


def housemates_factor(
    problem: Problem,
    pairs: Pairs,
    parameters: Parameters,
    source_odds: SourceOdds | None,
    cohesion: Mapping[str, Cohesion],
    labels: Labels = NO_LABELS,
) -> Floats | None:
    """(N,) what each pair's housemates multiply its odds by; None where households are not linked."""
    if not (cohesion and _households(problem)):
        return None
    factor = np.ones(len(pairs.pattern))
    for two, evidence, _ in _evidence(problem, pairs, parameters, source_odds, labels):
        if two.name in cohesion:
            factor[two.pair] = JointModel(evidence, two.own(labels, len(factor))).factor(cohesion[two.name])
    return factor


def _households(problem: Problem) -> Households | None:
    """Members can be paired off only where each record has one partner at most in the other source."""
    compared = problem.comparisons
    pairs_off = problem.model.rivals if compared.sources else problem.cardinality == "one-to-one"
    return compared.households if pairs_off else None


def _evidence(
    problem: Problem,
    pairs: Pairs,
    parameters: Parameters,
    source_odds: SourceOdds | None,
    labels: Labels = NO_LABELS,
) -> Iterator[tuple[TwoSources, PairEvidence, float]]:
    """For each two sources, with the factor on their prior odds."""
    if (households := _households(problem)) is None:
        return
    compared = problem.comparisons
    is_own = np.array([field.role == "person" for field in compared.fields])
    odds, related = pairs.odds(problem, parameters)
    is_possible = odds > HOPELESS
    is_possible[labels.pair[labels.pair >= 0]] = True
    for two in each_two_sources(compared, households):
        own, tilt = two.pair, 1.0
        if source_odds and compared.sources:
            tilt = float(source_odds.of_pairs(compared.sources, compared.a[own][:1], compared.b[own][:1])[0])
        first, second = two.households.first, two.households.second
        inside = np.flatnonzero((first.size_at > 1)[two.a] & (second.size_at > 1)[two.b])
        homes = first.household[two.a[inside]].astype(np.int64) << 32 | second.household[two.b[inside]]
        inside = inside[among(homes, homes[is_possible[own][inside]])]
        some = pairs.where(inside if isinstance(own, slice) else own[inside])
        likeness, ceiling = np.zeros((2, len(two.a)))
        likeness[inside] = _likeness(problem, some, parameters, is_own, households.alike)
        ceiling[inside] = _against_look_alikes(problem, some, parameters, is_own) * tilt
        values = odds[own] * tilt, related[own], likeness, ceiling
        yield two, PairEvidence(two.households, two.a, two.b, *values), tilt


def _likeness(problem: Problem, pairs: Pairs, parameters: Parameters, is_own: Flags, alike: Floats) -> Floats:
    """(N,) the likelihood ratio of a person's own fields, given that a housemate is linked already.

    A field may then agree by chance, or because housemates share it, as they often do a birthplace.
    """
    levels, u, gains = problem.levels, parameters.u, pairs.rarity.gains
    is_own = (is_own & (alike < _OF_THE_HOUSEHOLD))[levels.field]
    shared = alike[levels.field] * levels.exact
    beyond_chance = (shared * levels.field_total(u * levels.filled) / u).astype(np.float32)
    by_chance = (1 - shared).astype(np.float32)
    typical = np.log(beyond_chance + by_chance)
    own = gains[:, is_own]
    at = np.flatnonzero(is_own)[own.indices]
    own.data = typical[at] - np.log(beyond_chance[at] + by_chance[at] / own.data)
    of_pattern = levels.in_pattern @ ((np.log(parameters.m / u) - typical) * is_own)
    return np.exp(of_pattern[pairs.pattern] + own @ np.ones(own.shape[1], np.float32))


def _against_look_alikes(problem: Problem, pairs: Pairs, parameters: Parameters, is_own: Flags) -> Floats:
    """(N,) the odds of a match against twins and namesakes, who share a household's fields as matches do."""
    levels, is_look_alike = problem.levels, [False, *(bool(one.look_alike) for one in problem.relations)]
    if not any(is_look_alike):
        return np.full(len(pairs.pattern), np.inf)
    shares = np.append(problem.prior_odds(parameters.cases), parameters.sizes / problem.pairs_of_people)
    log_ratios = np.log(np.vstack([parameters.m, parameters.related]) / parameters.u) * is_own[levels.field]
    table = replace(problem.pattern_odds(parameters), odds=np.exp(levels.in_pattern @ log_ratios.T) * shares)
    sums = np.column_stack([np.arange(len(shares)) == MATCH, is_look_alike]).astype(float)
    match, look_alikes = pairs.class_odds(table, sums).T
    return match / np.maximum(look_alikes, 1e-100)
