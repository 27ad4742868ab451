"""The best 1-1 matching with a given number of links."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.decide.assign import best_matching
from engine.graphs import components


def best_matching_of_size(a: Ints, b: Ints, gain: Floats, size: int) -> Ints:
    """The `size` edges, or as many as can be had, with the greatest total of their positive `gain`.

    The best matching at a price on each link is also the best of its size, and the best total is concave in
    the size. So hold one such matching that is too small and one too large, and price links at the slope
    between them, until nothing lies above that line. Both are then best, and so is any blend of them.
    """
    large = best_matching(a, b, gain)
    small = large[:0]
    if len(large) < size:  # one more link may cost all that the others gain
        small, large = large, best_matching(a, b, gain + gain.sum() + 1)
    while len(small) < size < len(large):
        price = (gain[large].sum() - gain[small].sum()) / (len(large) - len(small))
        found = best_matching(a, b, gain - price)
        above_line = (gain[found] - price).sum() - (gain[small] - price).sum()
        if above_line <= 1e-9 * gain.max() or not len(small) < len(found) < len(large):
            return _blend(a, b, small, large, size)
        small, large = (found, large) if len(found) <= size else (small, found)
    return np.sort(small if len(small) >= size else large)


def _blend(a: Ints, b: Ints, small: Ints, large: Ints, size: int) -> Ints:
    """`small`, with enough of the paths along which `large` has one link more."""
    differing = np.setxor1d(small, large)
    rows = np.unique(a[differing], return_inverse=True)[1]
    columns = np.unique(b[differing], return_inverse=True)[1] + len(differing)
    path = components(2 * len(rows), rows, columns)[rows]
    surplus = np.bincount(path, np.where(np.isin(differing, large), 1, -1))
    taken = np.flatnonzero(surplus == 1)[: size - len(small)]
    return np.setxor1d(small, differing[np.isin(path, taken)])
