from functools import partial
from itertools import combinations

import numpy as np
import pytest

from engine.errors import PairdeskError
from engine.model.winkler.loglinear import independent, margin

SIZES = (2, 3, 2, 4, 3)
EVERY_FIELD = tuple(range(len(SIZES)))


def summed(table, term):
    return table.sum(axis=tuple(set(EVERY_FIELD) - set(term)))


def one_cycle_on_the_whole_table(fitted, counts, terms):
    for term in terms:
        others = tuple(set(EVERY_FIELD) - set(term))
        fitted = fitted * counts.sum(others, keepdims=True) / counts.sum() / fitted.sum(others, keepdims=True)
    return fitted


@pytest.mark.parametrize(
    "terms",
    [[], [(0, 1, 2), (3, 4)], [(0, 1), (0, 2), (1, 2)], [(0, 1), (0, 4), (1, 2), (2, 3), (3, 4)]],
)
def test_equals_proportional_fitting_of_the_whole_table(terms):
    counts = np.random.default_rng(1).gamma(0.7, 10, SIZES)
    model = independent([np.full(size, 1 / size) for size in SIZES], terms)
    whole = np.full(SIZES, 1 / counts.size)
    singles = [(field,) for field in EVERY_FIELD if not any(field in term for term in terms)]
    for _ in range(3):
        model = tuple(block.fitted(partial(summed, counts), 0.0) for block in model)
        whole = one_cycle_on_the_whole_table(whole, counts, terms + singles)
        assert margin(model, EVERY_FIELD) == pytest.approx(whole)
    assert margin(model, (1, 4)) == pytest.approx(summed(whole, (1, 4)))


def test_a_ring_of_twenty_fields_needs_no_large_table():
    margins = [np.full(5, 0.2)] * 20
    ring = [tuple(sorted((field, (field + 1) % 20))) for field in range(20)]
    assert margin(independent(margins, ring), (0, 10)) == pytest.approx(np.full((5, 5), 0.04))


@pytest.mark.parametrize("terms", [[tuple(range(20))], list(combinations(range(12), 2))])
def test_interactions_too_large_for_memory_are_refused(terms):
    with pytest.raises(PairdeskError, match="fewer or smaller interactions"):
        independent([np.full(5, 0.2)] * 20, terms)
