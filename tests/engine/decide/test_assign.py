import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from engine.decide import assign
from engine.decide.assign import best_matching
from tests.engine.scored import graphs, matchings

GAINS = st.one_of(st.floats(-2, 9), st.sampled_from([1.0, 2.0, 2.0 + 1e-11]))


def is_matching(a, b):
    return len(set(a)) == len(a) and len(set(b)) == len(b)


@settings(max_examples=300)
@given(graphs(GAINS, side=5))
def test_assignment_equals_brute_force(gains):
    a, b = np.array(list(gains)).T
    gain = np.array(list(gains.values()))
    chosen = best_matching(a, b, gain)
    assert is_matching(a[chosen], b[chosen])
    best = max(sum(gains[edge] for edge in one) for one in matchings(list(gains)))
    assert gain[chosen].sum() == pytest.approx(best, abs=1e-5)


def test_many_components_in_batches_equal_the_dense_solver():
    rng = np.random.default_rng(1)
    dense = np.zeros((1500, 1500))
    for start, end in [(0, 60), *((at, at + 4) for at in range(60, 1500, 4))]:
        dense[start:end, start:end] = 1 + rng.random((end - start, end - start))
    a, b = np.nonzero(dense)
    chosen = best_matching(a, b, dense[a, b])
    assert is_matching(a[chosen], b[chosen])
    assert dense[a, b][chosen].sum() == pytest.approx(
        dense[linear_sum_assignment(dense, maximize=True)].sum()
    )


def test_a_tied_block_too_large_to_solve_is_still_matched_in_full(monkeypatch):
    monkeypatch.setattr(assign, "MAX_EXACT_EDGES", 100)
    a, b = np.nonzero(np.ones((80, 90)))
    chosen = best_matching(a, b, np.ones(len(a)))
    assert len(chosen) == 80
    assert is_matching(a[chosen], b[chosen])
