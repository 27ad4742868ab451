"""Agreement on a rare value says more than agreement on a common one."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons


@dataclass(frozen=True, eq=False)
class TypicalShares:
    """For each field of the files that a model was fitted to; 0 where it is always blank."""

    mean: Floats  # how common a record's value is, on average
    one_record: Floats  # the share that one record is


def typical_shares(comparisons: Comparisons) -> TypicalShares:
    mean, one_record = np.zeros((2, len(comparisons.fields)))
    for column, (share_a, share_b) in enumerate(zip(comparisons.share_a, comparisons.share_b, strict=True)):
        if filled := np.count_nonzero(share_a):
            one_record[column] = 1 / (
                filled + (0 if comparisons.deduplicating else np.count_nonzero(share_b))
            )
            mean[column] = share_a.sum(dtype=np.float64) / filled
    return TypicalShares(mean, one_record)


def frequency_terms(comparisons: Comparisons, typical: TypicalShares) -> tuple[Floats, Floats]:
    """(N,) each: the term from all fields, and the part of it that comes from household fields.

    Exact agreement gains log(typical share / the value's share). One record is added to both, which shrinks
    the term in small files.
    """
    fields = comparisons.fields
    gain = np.zeros((len(fields), comparisons.size_a), np.float32)
    for column in np.flatnonzero(typical.mean):
        mean, one_record = float(typical.mean[column]), float(typical.one_record[column])
        np.log((mean + one_record) / (comparisons.share_a[column] + one_record), out=gain[column])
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
