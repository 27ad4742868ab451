import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.compare.union_find import connected
from engine.graphs import components


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_components_and_their_numbers_are_scipys(edges):
    a, b = np.array(edges, int).reshape(-1, 2).T
    assert np.array_equal(connected(30, a, b), components(30, a, b))
