"""Jaro, Jaro-Winkler and edit distance over many pairs of strings.

The kernels keep one bit for each character of the left string, so they take ASCII strings of up to 64
characters, which is nearly all that standardisation gives. rapidfuzz does the rest, by the same definitions.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA, Jaro, JaroWinkler
from rapidfuzz.process import cpdist

from engine.arrays import Floats, Ints, Whole
from engine.kernels import helper, kernel
from engine.kernels.bits import bit_count
from engine.kernels.layouts import (
    Int32s,
    UInt8s,
    UInt64s,
)

_JARO, _JARO_WINKLER, _EDITS = range(3)
_WORD = 64
_LETTER_BITS = 56
_UNFIT = 255  # in place of the length of a string that the kernels cannot take
_ONE = np.uint64(1)
_NONE = np.uint64(0)
_ALL = ~_NONE


@dataclass(frozen=True, eq=False)
class Strings:
    """Distinct values, laid out for the kernels."""

    values: pa.StringArray
    text: Ints  # uint8, all the values end to end
    offsets: Ints  # (V + 1,) int32
    outlines: Ints  # (V,) uint64: the length in the top byte, below it a bit for each of its letters

    @classmethod
    def of(cls, values: pa.StringArray) -> "Strings":
        _, offset_buffer, text_buffer = values.buffers()
        offsets = np.frombuffer(offset_buffer or bytes(4), np.int32)[values.offset :][: len(values) + 1]
        text = np.frombuffer(text_buffer or b"", np.uint8)
        return cls(values, text, offsets, _outlines(text, offsets))


def jaro(left: Strings, x: Ints, right: Strings, y: Ints, floor: float = 0.0) -> Floats:
    """The similarity of each left[x] and right[y]; 0 for a blank, and perhaps where it is under `floor`."""
    return _measure(_JARO, left, x, right, y, floor)


def jaro_winkler(left: Strings, x: Ints, right: Strings, y: Ints, floor: float = 0.0) -> Floats:
    """As `jaro`, raised for up to four shared first letters where Jaro's value is above 0.7."""
    return _measure(_JARO_WINKLER, left, x, right, y, floor)


def edits(left: Strings, x: Ints, right: Strings, y: Ints, most: float = np.inf) -> Floats:
    """Insertions, deletions, replacements and swaps of neighbours; perhaps infinite where over `most`."""
    return _measure(_EDITS, left, x, right, y, most)


def _measure(measure: int, left: Strings, x: Ints, right: Strings, y: Ints, limit: float) -> Floats:
    scores, unfit = _scores(
        measure, float(limit), left.text, left.offsets, left.outlines, x,
        right.text, right.offsets, right.outlines, y,
    )  # fmt: skip
    if unfit:
        rest = np.flatnonzero(np.isnan(scores))
        scorer = (Jaro.similarity, JaroWinkler.similarity, OSA.distance)[measure]
        these, those = left.values.take(x[rest]).to_pylist(), right.values.take(y[rest]).to_pylist()
        scores[rest] = cpdist(these, those, scorer=scorer, dtype=np.float64)
    return scores


@kernel
def _outlines(text: UInt8s, offsets: Int32s) -> Ints:
    outlines = np.empty(len(offsets) - 1, np.uint64)
    for value in range(len(outlines)):
        length = offsets[value + 1] - offsets[value]
        letters, fits = _NONE, 0 < length <= _WORD
        for at in range(offsets[value], offsets[value + 1]):
            # A second A is another letter, and so is a third 7. The steps keep their bits apart.
            bit, step = text[at] + 24, 10 if text[at] < 65 else 26
            for before in range(offsets[value], min(at, offsets[value] + _WORD)):
                bit += step * (text[before] == text[at])
            letters |= _ONE << np.uint64(bit % _LETTER_BITS)
            fits &= text[at] < 128
        outlines[value] = letters | np.uint64(length if fits else _UNFIT) << np.uint64(_LETTER_BITS)
    return outlines


@helper
def _least_shares(measure: int, floor: float) -> float:
    """What the shares of the two strings that are matched must add up to, if they are to reach `floor`."""
    least_jaro = max(0.7, (floor - 0.4) / 0.6) if measure == _JARO_WINKLER and floor > 0.7 else floor
    return 3 * least_jaro - 1 - 1e-9


@kernel
def _scores(
    measure: int, limit: float, left: UInt8s, left_offsets: Int32s, left_outlines: UInt64s, x: Int32s,
    right: UInt8s, right_offsets: Int32s, right_outlines: UInt64s, y: Int32s,
) -> tuple[Floats, int]:  # fmt: skip
    """Each pair's score, NaN where a string does not fit, and how many of those there are."""
    scores = np.full(len(x), np.inf if measure == _EDITS else 0.0)
    places = np.zeros(256, np.uint64)  # where each character stands in the left string
    loaded, first, end, unfit = -1, 0, 0, 0
    least_shares = _least_shares(measure, limit)
    worth = _worth_scoring(measure, limit, left_outlines, x, right_outlines, y)
    starts, sizes = np.empty(len(worth), np.uint32), np.empty(len(worth), np.uint8)
    for turn, pair in enumerate(worth):  # a loop of its own, so that its cache misses overlap
        starts[turn] = right_offsets[np.uint32(y[pair])]
        sizes[turn] = right_outlines[np.uint32(y[pair])] >> np.uint64(_LETTER_BITS)
    for turn, pair in enumerate(worth):
        size = np.int64(left_outlines[np.uint32(x[pair])] >> np.uint64(_LETTER_BITS))
        other_size = np.int64(sizes[turn])
        if max(size, other_size) == _UNFIT:
            scores[pair] = np.nan
            unfit += 1
            continue
        if x[pair] != loaded:  # pairs come in runs that share the left record
            for at in range(first, end):
                places[left[at]] = 0
            loaded, first = x[pair], left_offsets[x[pair]]
            end = first + size
            for at in range(size):
                places[left[first + at]] |= _ONE << np.uint64(at)
        other = np.int64(starts[turn])
        if measure == _EDITS:
            scores[pair] = _edits(places, size, right, other, other_size)
            continue
        score = _jaro(places, size, right, other, other_size, least_shares)
        if measure == _JARO_WINKLER and score > 0.7:
            shared, most = 0, min(4, int(size), int(other_size))
            while shared < most and left[first + shared] == right[other + shared]:
                shared += 1
            score += shared * 0.1 * (1 - score)
        scores[pair] = score
    return scores, unfit


@helper
def _worth_scoring(measure: int, limit: float, left: Ints, x: Ints, right: Ints, y: Ints) -> Ints:
    """The pairs that their outlines do not rule out: a letter that one string lacks cannot be matched."""
    worth, count = np.empty(len(x), np.uint32), 0
    if not len(left) or not len(right):
        return worth[:0]
    letters = _ALL >> np.uint64(_WORD - _LETTER_BITS)
    least_shares = _least_shares(measure, limit)
    for pair in range(len(x)):  # free of branches on the data, so that its loads overlap
        this, that = left[np.uint32(max(x[pair], 0))], right[np.uint32(max(y[pair], 0))]
        size, other_size = np.int64(this >> np.uint64(56)), np.int64(that >> np.uint64(56))
        common = min(size - bit_count(this & ~that & letters), other_size - bit_count(that & ~this & letters))
        longer = max(size, other_size)
        if measure == _EDITS:
            possible = longer - common <= limit
        else:
            possible = common * (size + other_size) >= least_shares * (size * other_size)
        worth[count] = pair
        count += (possible | (longer == _UNFIT)) & (min(x[pair], y[pair]) >= 0)
    return worth[:count]


@helper
def _jaro(
    places: Ints, size: Whole, text: Ints, first: Whole, other_size: Whole, least_shares: float
) -> float:
    reach = max(max(size, other_size) // 2 - 1, 0)
    window = (_ONE << np.uint64(reach + 1)) - _ONE
    matched, other_matched = _NONE, _NONE
    for at in range(other_size):
        free = places[text[np.uint64(first + at)]] & window & ~matched
        matched |= free & (_NONE - free)
        other_matched |= np.uint64(free != 0) << np.uint64(at)
        window = window << _ONE | np.uint64(at < reach)
    common = bit_count(matched)
    if common * (size + other_size) < least_shares * (size * other_size) or not common:
        return 0.0
    misplaced = 0
    for _ in range(common):
        lowest = matched & (_NONE - matched)
        place = bit_count((other_matched & (_NONE - other_matched)) - _ONE)
        misplaced += (places[text[np.uint64(first + place)]] & lowest) == 0
        matched ^= lowest
        other_matched &= other_matched - _ONE
    return (common / size + common / other_size + (common - misplaced // 2) / common) / 3


@helper
def _edits(places: Ints, size: Whole, text: Ints, first: Whole, other_size: Whole) -> int:
    """Hyyrö's bit-vector form of the optimal string alignment distance."""
    rises, falls, level, previous = _ALL, _NONE, _NONE, _NONE
    last, distance = _ONE << np.uint64(size - 1), size
    for at in range(other_size):
        here = places[text[np.uint64(first + at)]]
        swapped = (~level & here) << _ONE & previous
        level = ((here & rises) + rises ^ rises) | here | falls | swapped
        gains, losses = falls | ~(level | rises), level & rises
        distance += int((gains & last) != 0) - int((losses & last) != 0)
        gains = gains << _ONE | _ONE
        rises, falls, previous = losses << _ONE | ~(level | gains), gains & level, here
    return distance
