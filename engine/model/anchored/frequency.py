"""Agreement on a rare value says more than agreement on a common one."""

import numpy as np
from numba import njit

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons


def frequency_terms(comparisons: Comparisons) -> tuple[Floats, Floats]:
    """(N,) each: the term from all fields, and the part of it that comes from household fields.

    Exact agreement gains log(typical share / the value's share). One record is added to both, which shrinks
    the term in small files.
    """
    fields = comparisons.fields
    gain = np.zeros((len(fields), comparisons.size_a), np.float32)
    for column, (share_a, share_b) in enumerate(zip(comparisons.share_a, comparisons.share_b, strict=True)):
        if filled := np.count_nonzero(share_a):
            one_record = 1 / (filled + (0 if comparisons.deduplicating else np.count_nonzero(share_b)))
            typical = float(share_a.sum(dtype=np.float64)) / filled
            np.log((typical + one_record) / (share_a + one_record), out=gain[column])
    agrees = comparisons.patterns == np.array([field.exact for field in fields])
    of_household = np.array([field.role == "household" for field in fields])
    return _add_up(comparisons.a, comparisons.pattern, agrees, gain, of_household)


@njit(cache=True, nogil=True)
def _add_up(
    a: Ints, pattern: Ints, agrees: Flags, gain: Floats, of_household: Flags
) -> tuple[Floats, Floats]:
    total, household = np.zeros(len(a), np.float32), np.zeros(len(a), np.float32)
    for pair in range(len(a)):
        for column in range(len(of_household)):
            term = gain[column, a[pair]] * agrees[pattern[pair], column]
            total[pair] += term
            household[pair] += term * of_household[column]
    return total, household
