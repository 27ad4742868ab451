"""Separate parameters for each region (section 2.4), pooled where a region is small."""

import numpy as np

from engine.arrays import Floats, Ints

LEAST_MATCHES = 200  # expected in a region before it gets parameters of its own
WHOLE_FILE = -1


def pool_regions(matches: Floats) -> Ints:
    """Each region's group, given its expected matches.

    A large region is a group by itself and the small ones share one more. Where even that pool is small,
    they keep the parameters of the whole file.
    """
    large = matches >= LEAST_MATCHES
    pool = large.sum() if large.any() and matches[~large].sum() >= LEAST_MATCHES else WHOLE_FILE
    return np.where(large, np.cumsum(large) - 1, pool)
