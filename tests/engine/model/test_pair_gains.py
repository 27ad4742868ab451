"""The kernels that weigh pairs, against plain sums and products."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from engine.model.anchored.pair_gains import alike_fields, pair_gains
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.problem import PatternOdds
from engine.model.anchored.rarity import PairRarity

FIELDS, RECORDS, PAIRS = 6, 20, 300
NEARNESS = np.tile([0, 0.5, 1], FIELDS)  # each field's levels: different, near and exact


def by_spanning_forest(level, of_a, of_b, combined):
    """For one pair, each field's gain less the lift by which it joins its tree's rarest field."""
    near, both = NEARNESS[level], np.array([of_a, of_b])
    gain = np.where(near == 1, both.max(axis=0)[:FIELDS], np.minimum(both.min(axis=0)[:FIELDS], 0) * near)
    lifts = np.zeros((FIELDS, FIELDS))
    for ends, own in zip(combined, both.T[FIELDS:], strict=True):
        lifts[tuple(ends)] = own.min() if near[ends].min() == 1 else own.mean() * near[ends].min()
    forest, reached = -minimum_spanning_tree(-lifts).toarray(), set()
    for root in range(FIELDS):
        if root not in reached:
            order, parent = breadth_first_order(forest, root, directed=False)
            gain[order[1:]] -= (forest + forest.T)[order[1:], parent[order[1:]]]
            reached.update(order)
    return gain[near > 0], forest.sum()


@pytest.mark.parametrize("combination_count", [0, 3, 9])
def test_a_pair_loses_the_lifts_of_its_heaviest_spanning_forest(combination_count):
    rng = np.random.default_rng(combination_count)
    combined = rng.permutation(list(combinations(range(FIELDS), 2)))[:combination_count]
    lifts = rng.exponential(size=(RECORDS, len(combined))) * (rng.random((RECORDS, len(combined))) < 0.8)
    records = np.hstack([rng.normal(size=(RECORDS, FIELDS)), lifts])
    levels = (rng.integers(3, size=(PAIRS, FIELDS)) + 3 * np.arange(FIELDS)).astype(np.int32)
    a, b = rng.integers(RECORDS // 2, size=(2, PAIRS))
    alike = alike_fields(levels, NEARNESS == 1, NEARNESS, combined)
    level, factor, starts, gain, lost = pair_gains(a, b, np.arange(PAIRS), RECORDS // 2, records, alike)
    for pair, own in enumerate(map(slice, starts, starts[1:])):
        gains, total = by_spanning_forest(levels[pair], *records[[a[pair], RECORDS // 2 + b[pair]]], combined)
        assert level[own].tolist() == [one for one in levels[pair] if NEARNESS[one]]
        assert np.log(factor[own]) == pytest.approx(gains, abs=1e-4)
        assert (gain[pair], lost[pair]) == pytest.approx((gains.sum(), total), abs=1e-4)


@pytest.mark.parametrize("classes", [1, 4, 7])
def test_odds_are_products_over_the_levels_and_no_possible_pair_is_passed_over(classes):
    rng = np.random.default_rng(classes)
    logs = rng.normal(size=(PAIRS, 8)) * (rng.random((PAIRS, 8)) < 0.4)
    gains = csr_array((np.exp(logs) * (logs != 0)).astype(np.float32))
    sharing = np.column_stack([np.ones(8), rng.random((8, classes - 1))])
    table = PatternOdds(np.exp(rng.normal(size=(10, classes))), sharing, np.empty(0))
    pairs = Pairs(rng.integers(10, size=PAIRS), PairRarity(gains, logs.sum(axis=1), np.zeros(PAIRS)))
    expected = table.odds[pairs.pattern] * (1 + sharing * np.expm1(logs)[:, :, None]).prod(axis=1)
    assert pairs.class_odds(table) == pytest.approx(expected, rel=1e-5)
    odds = expected[:, 0] / (1 + expected[:, 1:].sum(axis=1))
    some, found = pairs.above(0.1, table)
    assert 0 < len(some) < PAIRS
    assert np.array_equal(some, np.flatnonzero(odds > 0.1))
    assert found == pytest.approx(odds[some], rel=1e-5)
