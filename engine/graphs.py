"""Connected components."""

import numpy as np

from engine.arrays import Ints


def components(size: int, a: Ints, b: Ints) -> Ints:
    """Each node's component, given the edges (a, b); numbered from 0 in order of first node."""
    from scipy.sparse import coo_array  # which a clerk's first pair does without
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return connected_components(edges, directed=False)[1]
