import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.arrays import among, distinct, first_of_equals, renumbered, stable_order

_NUMBERS = st.lists(st.integers(-3, 3).map(lambda number: number << 40))


@given(_NUMBERS, _NUMBERS)
def test_sets_of_numbers_are_as_python_has_them(some, others):
    arrays = np.array(some, np.int64), np.array(others, np.int64)
    assert distinct(*arrays).tolist() == sorted({*some, *others})
    assert among(*arrays).tolist() == [one in others for one in some]


@given(st.lists(st.integers(0, 20)))
def test_renumbering_closes_the_gaps(numbers):
    assert renumbered(np.array(numbers, int)).tolist() == list(map(sorted(set(numbers)).index, numbers))


@given(st.lists(st.integers(-3, 3)), st.sampled_from([0, 28, 60]))
def test_quick_sorts_are_as_numpy_has_them(numbers, shift):
    keys = np.array(numbers, np.int64) << shift
    for ours, theirs in zip(first_of_equals(keys), np.unique(keys, True, True)[1:], strict=True):
        assert np.array_equal(ours, theirs)
    if shift < 32:
        assert np.array_equal(stable_order(keys), np.argsort(keys, kind="stable"))
