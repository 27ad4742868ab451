"""Names for the kinds of array that pass between stages, sums by group, and sets of whole numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def sum_by(group: Ints, values: ArrayLike | None, groups: int = 0) -> Floats:
    """Each group's total, or with no values its size. Unlike `bincount`, always floats."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def distinct(*arrays: Ints) -> Ints:
    """Their values, each once and in order. `np.unique` and `np.union1d` hash, a hundred times slower."""
    values = np.sort(np.concatenate(arrays))
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def stable_order(numbers: Ints) -> Ints:
    """A stable `argsort` of int32s, as one plain sort, which is several times quicker."""
    packed = numbers.astype(np.int64) << 32
    packed |= np.arange(len(packed), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.int32)


def first_of_equals(keys: Ints) -> tuple[Ints, Ints]:
    """Each distinct key's first place, in the keys' order; and each key's rank among the distinct ones.

    As `np.unique` with its index and inverse, but by one plain sort wherever the keys leave room.
    """
    row_bits = len(keys).bit_length()
    if max(int(keys.max(initial=0)), -int(keys.min(initial=0))).bit_length() + row_bits > 62:
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    packed = keys.astype(np.int64) << row_bits
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    rows, is_first = packed & (1 << row_bits) - 1, np.ones(len(keys), bool)
    packed >>= row_bits
    np.not_equal(packed[1:], packed[:-1], out=is_first[1:])
    rank = np.empty(len(keys), np.int32)
    rank[rows] = np.cumsum(is_first, dtype=np.int32) - 1
    return rows[is_first], rank


def renumbered(values: Ints) -> Ints:
    """Small numbers from 0 up, as int32 with no gaps between them, in the same order."""
    is_used = np.zeros(values.max(initial=0) + 1, bool)
    is_used[values] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[values]


def among(values: Ints, others: Ints) -> Flags:
    """`np.isin`, which is as slow as `np.unique` on numbers that lie far apart, as the keys of pairs do."""
    if not len(others):
        return np.zeros(len(values), bool)
    others = distinct(others)
    return others[np.searchsorted(others[:-1], values)] == values


def sharing(number: Ints, chosen: Flags | Ints | slice) -> Flags:
    """Marks the entries that have the number of a chosen one. The numbers are small and not negative."""
    is_chosen = np.zeros(int(number.max(initial=0)) + 1, bool)
    is_chosen[number[chosen]] = True
    return is_chosen[number]


def repeated(number: Ints) -> Flags:
    """Marks the entries whose number, as for `sharing`, another has too."""
    place, holder = np.arange(len(number), dtype=np.int32), np.empty(int(number.max(initial=0)) + 1, np.int32)
    holder[number] = place
    return sharing(number, holder[number] != place)


Whole = Any  # inside a kernel, where Python's int and numpy's are one type
