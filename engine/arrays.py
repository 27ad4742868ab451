"""Names for the kinds of array that pass between stages, and sums by group."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def sum_by(group: Ints, values: ArrayLike | None, groups: int = 0) -> Floats:
    """Each group's total, or with no values its size. Unlike `bincount`, always floats."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


Whole = Any  # inside a kernel, where Python's int and numpy's are one type
