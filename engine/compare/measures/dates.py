"""How close two dates are, by the ways in which dates go wrong."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints, Whole
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Int32s,
    UInt32s,
)

# In the order of the date comparator's levels, from 1.
_NEAR, _TWO_DIGITS, _TWO_PARTS, _PARTIAL, _SWAPPED, _ONE_SLIP = range(1, 7)
_ROUND_DAYS = (0x0101, 0x0701)
_ESTIMATED_WITHIN = 5  # years: guessed ages heap on multiples of five


def date_digits(values: pa.StringArray) -> Ints:
    """Each YYYY-MM-DD as eight digits of four bits: 1958-08-21 is 0x19580821."""
    number = pc.replace_substring(values, "-", "").cast(pa.int64()).to_numpy()
    digits = np.zeros(len(number), np.int64)
    for place in range(8):
        digits |= number // 10**place % 10 << 4 * place
    return digits.astype(np.uint32)


def is_round(digits: Ints) -> Flags:
    return np.isin(digits & 0xFFFF, _ROUND_DAYS)


def estimate_levels(this: Ints, that: Ints) -> Ints:
    """From 1, the level of each two dates of which one or both are round; 0 where their parts say more."""
    dates = np.array([this, that], np.int64)
    years = dates[:, None] >> np.array([[28], [24], [20], [16]]) & 15
    gap, both = np.abs([1000, 100, 10, 1] @ (years[0] - years[1])), is_round(dates).all(axis=0)
    slip = np.count_nonzero((dates[0] ^ dates[1]) >> np.arange(0, 32, 4)[:, None] & 15, axis=0) == 1
    whole = ((dates >> 16 != 0) & (dates & 0xFF00 != 0) & (dates & 0xFF != 0)).all(axis=0)
    near = gap <= _ESTIMATED_WITHIN
    return np.select([~whole | slip & ~both, gap == 0, near & ~both, near, slip, both], [0, 5, 4, 3, 2, 1], 0)


@kernel
def date_levels(digits: UInt32s, x: Int32s, y: Int32s) -> Ints:
    """The level of each pair of dates that differ, or 0 if they have nothing in common."""
    levels = np.empty(len(x), np.uint8)
    for pair in range(len(x)):
        blank = min(x[pair], y[pair]) < 0
        levels[pair] = 0 if blank else _level(np.int64(digits[x[pair]]), np.int64(digits[y[pair]]))
    return levels


@helper
def _level(this: Whole, that: Whole) -> int:
    differ = this ^ that
    known = _known(this) & _known(that)
    if known and known != 0xFFFFFFFF and not differ & known:
        return _PARTIAL
    wrong = (differ | differ >> 1 | differ >> 2 | differ >> 3) & 0x11111111
    count = (wrong * 0x11111111 >> 28) & 0xF
    lowest = wrong & -wrong
    # The lower of two wrong digits stands one place higher in the other date, and the other way round.
    transposed = wrong == lowest * 0x11 and not (this >> 4 ^ that | that >> 4 ^ this) & lowest * 0xF
    if known != 0xFFFFFFFF:  # zeros that agree are no evidence
        return _NEAR if known >> 16 and abs(_months(this) - _months(that)) <= 12 else 0
    if count == 1 or transposed:
        return _ONE_SLIP
    if this == (that & 0xFFFF0000 | (that & 0xFF) << 8 | that >> 8 & 0xFF):
        return _SWAPPED
    if (differ >> 16 == 0) + (differ & 0xFF00 == 0) + (differ & 0xFF == 0) == 2:
        return _TWO_PARTS
    if count == 2:
        return _TWO_DIGITS
    return _NEAR if abs(_months(this) - _months(that)) <= 12 else 0


@helper
def _known(date: int) -> int:
    return (date >> 16 != 0) * 0xFFFF0000 | (date & 0xFF00 != 0) * 0xFF00 | (date & 0xFF != 0) * 0xFF


@helper
def _months(date: int) -> int:
    year = (date >> 28) * 1000 + (date >> 24 & 15) * 100 + (date >> 20 & 15) * 10 + (date >> 16 & 15)
    return year * 12 + (date >> 12 & 15) * 10 + (date >> 8 & 15)
