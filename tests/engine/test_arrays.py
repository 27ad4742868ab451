import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.arrays import among, distinct, renumbered

_NUMBERS = st.lists(st.integers(-3, 3).map(lambda number: number << 40))


@given(_NUMBERS, _NUMBERS)
def test_sets_of_numbers_are_as_python_has_them(some, others):
    arrays = np.array(some, np.int64), np.array(others, np.int64)
    assert distinct(*arrays).tolist() == sorted({*some, *others})
    assert among(*arrays).tolist() == [one in others for one in some]


@given(st.lists(st.integers(0, 20)))
def test_renumbering_closes_the_gaps(numbers):
    assert renumbered(np.array(numbers, int)).tolist() == list(map(sorted(set(numbers)).index, numbers))
