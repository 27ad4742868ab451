"""The joint model of households and people, against a sum over every matching."""

from collections import defaultdict
from dataclasses import replace
from math import prod

import numpy as np
import pytest

from engine.compare.labels import Labels
from engine.model.households import joint
from engine.model.households.cohesion import SIZES, Cohesion, first_cohesion
from engine.model.households.joint import JointModel, PairEvidence, estimate_cohesion
from engine.records.households import Households, membership_of


@pytest.fixture(autouse=True)
def to_the_end(monkeypatch):
    monkeypatch.setattr(joint, "_SETTLED", 1e-12)


def evidence_for(homes_a, homes_b, pairs, odds, likeness):
    households = Households(membership_of(np.array(homes_a)), membership_of(np.array(homes_b)), np.zeros(1))
    a, b = np.array(pairs, np.int32).T
    return PairEvidence(households, a, b, odds, np.zeros(len(a)), likeness, np.full(len(a), np.inf))


def drawn(homes_a, homes_b, joined, seed):
    """Every pair of members of the `joined` households, with odds far below their likeness."""
    rng = np.random.default_rng(seed)
    pairs = [(a, b) for a, x in enumerate(homes_a) for b, y in enumerate(homes_b) if (x, y) in joined]
    likeness = np.exp(rng.uniform(1, 6, len(pairs)))
    odds = likeness * np.exp(rng.uniform(-8, -6, len(pairs)))
    cohesion = Cohesion(np.exp(rng.uniform(-1, 1, (SIZES, SIZES))), first_cohesion().shared)
    return evidence_for(homes_a, homes_b, pairs, odds, likeness), cohesion


def matchings(a, b, start=0, taken_a=(), taken_b=()):
    yield ()
    for e in range(start, len(a)):
        if a[e] not in taken_a and b[e] not in taken_b:
            for rest in matchings(a, b, e + 1, (*taken_a, a[e]), (*taken_b, b[e])):
                yield (e, *rest)


def by_enumeration(evidence, cohesion, given=lambda links: True):
    """Each pair's odds against both its records being unmatched, over its own odds."""
    a, b, first, second = evidence.a, evidence.b, evidence.households.first, evidence.households.second
    linked, unmatched, together = np.zeros(len(a)), np.zeros(len(a)), cohesion.together
    for links in filter(given, matchings(a, b)):
        between = defaultdict(list)
        for e in links:
            between[first.household[a[e]], second.household[b[e]]].append(e)
        weight = 1.0
        for (x, y), own in between.items():
            n, m = first.sizes[x], second.sizes[y]
            home = np.mean([evidence.odds[e] / evidence.likeness[e] for e in own]) * cohesion.alone[n, m]
            weight *= together[n, m, len(own)] * home * prod(evidence.likeness[own])
        linked[list(links)] += weight
        unmatched += weight * (~np.isin(a, a[list(links)]) & ~np.isin(b, b[list(links)]))
    with np.errstate(all="ignore"):
        return linked / unmatched / evidence.odds


TREES = {
    "two households": ([0, 0, 0], [0, 0, 0, 0], {(0, 0)}),
    "rivals for a couple": ([0, 0], [0, 1, 0, 1, 2, 2, 2], {(0, 0), (0, 1), (0, 2)}),
    "a family that may have split": ([0, 0, 0, 0], [0, 0, 1, 1], {(0, 0), (0, 1)}),
    "a chain": ([0, 1, 0, 1], [0, 0, 1, 1, 1], {(0, 0), (1, 0), (1, 1)}),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", TREES)
def test_the_factor_is_exact_on_a_tree_of_households(shape, seed):
    evidence, cohesion = drawn(*TREES[shape], seed)
    expected = by_enumeration(evidence, cohesion)
    assert np.ptp(np.log(expected)) > 0.5
    assert JointModel(evidence).factor(cohesion) == pytest.approx(expected, rel=1e-6)


def test_a_housemate_who_is_likelier_someone_else_says_less():
    pairs, likeness = [(0, 0), (1, 1), (1, 2)], np.array([100.0, 100, 100])
    factors = []
    for elsewhere in (0.01, 1000):
        evidence = evidence_for([0, 0], [0, 0, 1], pairs, np.array([0.1, 0.1, elsewhere]), likeness)
        factors.append(JointModel(evidence).factor(first_cohesion()))
        assert factors[-1] == pytest.approx(by_enumeration(evidence, first_cohesion()), rel=1e-6)
    assert factors[0][0] > 50 > 2 > factors[1][0]


@pytest.mark.parametrize("is_match", [True, False])
def test_a_label_counts_for_the_housemates_and_not_for_its_own_pair(is_match):
    evidence, cohesion = drawn(*TREES["rivals for a couple"], 0)
    label = Labels(evidence.a[:1], evidence.b[:1], np.array([0]), np.array([is_match]), np.ones(1))
    factor = JointModel(evidence, label).factor(cohesion)
    expected = by_enumeration(evidence, cohesion, lambda links: (0 in links) == is_match)
    others = (evidence.a != evidence.a[0]) & (evidence.b != evidence.b[0])
    assert factor[others] == pytest.approx(expected[others], rel=1e-4)
    assert factor[0] == pytest.approx(by_enumeration(evidence, cohesion)[0], rel=1e-4)


def test_no_family_lifts_a_pair_above_its_odds_against_a_twin():
    odds = np.array([1e6, 1e6, 0.01])
    evidence = evidence_for([0] * 3, [0] * 3, [(0, 0), (1, 1), (2, 2)], odds, np.array([1e8, 1e8, 1e3]))
    twin = replace(evidence, ceiling=np.array([np.inf, np.inf, 0.5]))
    free, held = (JointModel(one).factor(first_cohesion())[2] * odds[2] for one in (evidence, twin))
    assert free > 100 and 0.4 < held <= 0.5


def test_the_largest_households_with_the_strongest_evidence_stay_finite():
    size = SIZES - 1
    pairs = [(a, b) for a in range(size) for b in (a, a + size)]
    odds = np.full(len(pairs), np.exp(80))
    evidence = evidence_for([0] * size, [0] * size + [1] * size, pairs, odds, np.full(len(pairs), 1e60))
    factor = JointModel(evidence).factor(estimate_cohesion(evidence, 1.0))
    assert np.isfinite(np.log(factor)).all()


def test_em_recovers_how_many_members_stay():
    rng, truth, count = np.random.default_rng(0), [0.2, 0.1, 0.7], 2000
    same = np.zeros((count, 3, 3), bool)
    for home, shared in enumerate(1 + rng.choice(3, count, p=truth)):
        same[home, rng.permutation(3)[:shared], rng.permutation(3)[:shared]] = True
    likeness = np.exp(rng.normal(np.where(same.ravel(), 12.5, -12.5), 5))  # true likelihood ratios
    home, a, b = np.indices(same.shape).reshape(3, -1)
    homes, pairs = np.repeat(np.arange(count), 3), np.column_stack([3 * home + a, 3 * home + b])
    evidence = evidence_for(homes, homes, pairs, likeness / 100, likeness)
    assert estimate_cohesion(evidence, 1e-4).shared[3, 3, 1:4] == pytest.approx(truth, abs=0.03)
