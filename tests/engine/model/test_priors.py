from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.compare.comparisons import FieldLevels
from engine.spec.model import Bound
from tests.engine.model.mixtures import M, comparisons_of, draw
from tests.engine.model.test_anchored import CHANCE, FAMILIES, fitted


def test_the_analysts_bounds_hold_in_every_class():
    bounds = (
        Bound("match", "first", at_least=0.95),
        Bound("match", "age", at_most=0.5),
        Bound("household", "street", at_most=0.4),
        Bound("unrelated", "sex", at_least=0.2),
    )
    first, age, sex, _, _, street = fitted(FAMILIES, bounds=bounds)[0].fields
    assert (first.m[-1], age.m[-1], sex.u[-1]) == pytest.approx((0.95, 0.5, 0.2))
    assert street.household[-1] <= 0.4 + 1e-9
    assert sum(first.m) == pytest.approx(1)


def test_graded_levels_are_pooled_where_their_weights_would_fall():
    rng, u = np.random.default_rng(0), np.array([1e-6, 0.979, 0.01, 0.01, 0.001])
    u /= u.sum()
    levels = np.vstack([draw([[0, 0.02, 0.2, 0.08, 0.7]] * 4, 2_000, rng), draw([u] * 4, 2_000, rng)])

    def weights(ordered):
        fields = tuple(
            FieldLevels(name, "person", tuple("abcde"), (0, 1, 2, 3, 4), tuple(u), ordered=ordered)
            for name in "wxyz"
        )
        return fitted(comparisons_of(levels, fields), classes=2, rivals=False)[0].fields[0].weights

    assert weights(())[2:4] == pytest.approx(np.log([20, 8]), abs=0.2)
    assert weights((1, 2, 3, 4))[2:4] == pytest.approx(np.log([14, 14]), abs=0.15)


def with_shares(levels):
    comparisons = comparisons_of(levels)
    fields = (
        msgspec.structs.replace(one, u=tuple(u)) for one, u in zip(comparisons.fields, CHANCE, strict=True)
    )
    return replace(comparisons, fields=tuple(fields))


def test_careless_records_pay_less_for_each_further_slip():
    rng, careful, careless = np.random.default_rng(0), [[0, 0.03, 0.97]] * 6, [[0, 0.25, 0.75]] * 6
    comparisons = with_shares(np.vstack([draw(careful, 3_200, rng), draw(careless, 800, rng)]))
    sharp = (msgspec.structs.replace(one, u=(1e-9, 1 - 1e-4, 1e-4)) for one in comparisons.fields)
    fit, scores = fitted(replace(comparisons, fields=tuple(sharp)))
    slips = [1, 1, 1, 2, 2, 2]
    pair = np.flatnonzero((comparisons.patterns[comparisons.pattern] == slips).all(axis=1))[0]
    modelled = sum(np.log(one.m[level]) for one, level in zip(fit.fields, slips, strict=True))
    true = np.log(0.8 * (0.03 * 0.97) ** 3 + 0.2 * (0.25 * 0.75) ** 3)
    assert modelled < true - 1
    assert modelled + scores.terms["carelessness"][pair] == pytest.approx(true, abs=0.6)


def test_a_blank_never_counts_for_a_match():
    often_blank = M.copy()
    often_blank[0] = [0.5, 0.05, 0.45]
    fit, _ = fitted(with_shares(draw(often_blank, 1_000, np.random.default_rng(0))))
    assert fit.fields[0].m[0] == pytest.approx(CHANCE[0, 0], abs=1e-3)
