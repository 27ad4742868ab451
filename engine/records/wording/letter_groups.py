"""The letter groups of a text, each hashed to a number.

They are its words, each word's runs of three characters, and the runs of three to five that hold a digit,
spaces aside, so that DSC-W150 meets DSCW150N. A search adds longer groups, which stay rare in large files.
"""

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Int32s,
    Out,
    UInt8s,
)

_SPACE, _ZERO, _NINE = b" 09"
_WORD, _TRIGRAM, _CODE, _LONG, _WORD_PAIR = range(1, 6)  # what sets the sorts of group apart in the hash
_LONG_RUN = 6
_PAIRED_WITHIN = 2  # words
_GROUPS_A_CHARACTER = 8  # at most, over all the sorts
_FEWEST_BITS, _MOST_BITS = 20, 24  # of a hash: the groups of a few million values seldom collide


def _offsets(values: pa.StringArray) -> Ints:
    return np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, values.offset * 4)


def letter_groups(
    values: pa.StringArray, for_search: bool = False, like: pa.StringArray | None = None
) -> tuple[Ints, Ints, Ints]:
    """Where each value's groups start, the groups, and how many values have each. No value repeats one.

    The groups have the numbers that they would have among the values `like`, if given.
    """
    offsets, extent = _offsets(values), _offsets(values if like is None else like)
    letters = np.frombuffer(values.buffers()[2] or b"", np.uint8)
    bits = int(np.clip(int(extent[-1] - extent[0]).bit_length() + 2, _FEWEST_BITS, _MOST_BITS))
    # Counted first, so that the largest array is made once, at its size.
    starts, _ = _collect(letters, offsets, bits, for_search, np.empty(0, np.int32))
    groups = np.empty(starts[-1], np.int32)
    return starts, groups, _collect(letters, offsets, bits, for_search, groups)[1]


@kernel
def _collect(
    letters: UInt8s, offsets: Int32s, bits: int, for_search: bool, groups: Out[Int32s]
) -> tuple[Ints, Ints]:
    starts, holders = np.zeros(len(offsets), np.int64), np.zeros(1 << bits, np.int32)
    last_holder, longest = np.full(1 << bits, -1, np.int32), 0
    for value in range(len(offsets) - 1):
        longest = max(longest, offsets[value + 1] - offsets[value])
    hashes, spare = np.empty(_GROUPS_A_CHARACTER * (longest + 2), np.uint64), np.empty(longest + 2, np.uint8)
    count = 0
    for value in range(len(offsets) - 1):
        text = letters[offsets[value] : offsets[value + 1]]
        found = _of_runs(text, spare, for_search, hashes, _of_words(text, spare, for_search, hashes))
        for at in range(found):
            group = (hashes[at] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits)
            if last_holder[group] != value:
                last_holder[group] = value
                holders[group] += 1
                if len(groups):
                    groups[count] = group
                count += 1
        starts[value + 1] = count
    return starts, holders


@helper
def _hash(sort: int, letters: Ints, start: int, stop: int) -> np.uint64:
    """FNV-1a."""
    hashed = np.uint64(sort) * np.uint64(0xCBF29CE484222325)
    for at in range(start, stop):
        hashed = (hashed ^ np.uint64(letters[at])) * np.uint64(0x100000001B3)
    return hashed


@helper
def _of_words(text: Ints, padded: Ints, for_search: bool, hashes: Ints) -> int:
    """Words first, then their pairs in either order, then their trigrams. Gives how many there are."""
    padded[0] = padded[len(text) + 1] = _SPACE
    for at in range(len(text)):
        padded[at + 1] = text[at]
    count, start = 0, 1
    for at in range(1, len(text) + 2):
        if padded[at] == _SPACE:
            hashes[count] = _hash(_WORD, padded, start, at)
            count, start = count + (at > start), at + 1
    for word in range(count if for_search else 0):
        for earlier in range(max(word - _PAIRED_WITHIN, 0), word):
            hashes[count] = hashes[word] + hashes[earlier] + np.uint64(_WORD_PAIR)
            count += 1
    for at in range(len(text)):
        if padded[at + 1] != _SPACE:
            hashes[count] = _hash(_TRIGRAM, padded, at, at + 3)
            count += 1
    return count


@helper
def _of_runs(text: Ints, squeezed: Ints, for_search: bool, hashes: Ints, count: int) -> int:
    """The groups that ignore spaces."""
    size = 0
    for letter in text:
        squeezed[size] = letter
        size += letter != _SPACE
    for start in range(size):
        has_digit = False
        for stop in range(start + 1, min(start + 5, size) + 1):
            has_digit |= _ZERO <= squeezed[stop - 1] <= _NINE
            if has_digit and stop - start >= 3:
                hashes[count] = _hash(_CODE, squeezed, start, stop)
                count += 1
        if for_search and start + _LONG_RUN <= size:
            hashes[count] = _hash(_LONG, squeezed, start, start + _LONG_RUN)
            count += 1
    return count
