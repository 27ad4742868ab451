"""From each record's gains and lifts to each pair's. Here the fields are numbered from the rarest."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, Whole
from engine.kernels import helper, kernel
from engine.kernels.bits import bit_count
from engine.kernels.layouts import Bools, Float32s, Int32s, Int64s, Out, Table, UInt64s
from engine.progress import silent
from engine.threads import in_threads

_PART = 50_000  # pairs that one thread takes
_AT_ONCE = 256  # pairs, whose records stay in the processor's cache
_ONE = np.uint64(1)


class Alike(NamedTuple):
    """Shapes: P patterns, F fields, L levels, C combinations."""

    level: Table[Int32s]  # (P, F)
    fields: UInt64s  # (P,) a bit for each field in which the pattern is alike
    exact: Bools  # (L,)
    nearness: Float32s  # (L,) the level's part of what exact agreement says; 0 where the values differ
    combined: Table[Int64s]  # (C, 2) fields
    starts: Int64s  # (P + 1,) in `combinations`
    combinations: Int64s  # those in which a pattern is alike on both fields


def alike_fields(level: Ints, exact: Flags, nearness: Floats, combined: Ints) -> Alike:
    is_alike = (nearness > 0)[level]
    both = is_alike[:, combined[:, 0]] & is_alike[:, combined[:, 1]]
    fields = is_alike @ (_ONE << np.arange(level.shape[1], dtype=np.uint64))
    starts = np.append(0, np.cumsum(np.count_nonzero(both, axis=1)))
    own = np.ascontiguousarray(level), fields, exact, nearness.astype(np.float32)
    return Alike(*own, combined, starts, np.flatnonzero(both) % max(len(combined), 1))


def pair_gains(
    a: Ints, b: Ints, pattern: Ints, second: int, records: Floats, alike: Alike
) -> tuple[Ints, Floats, Ints, Floats, Floats]:
    """The levels at which each pair is alike, their factors, and each pair's start among those.

    Then, in logs, each pair's whole gain and its lifts. `records` has a row for each record, with the second
    file's from `second` on: in logs, its F gains and then its C lifts.
    """
    counts = np.bitwise_count(alike.fields)[pattern]
    starts: Ints = np.zeros(len(a) + 1, np.int32 if counts.sum() < 2**31 else np.int64)
    np.cumsum(counts, dtype=starts.dtype, out=starts[1:])
    level, factor = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    gain, lifts = np.empty((2, len(a)), np.float32)

    def fill(first: int) -> None:
        some = slice(first, first + _PART)
        own = slice(starts[first], starts[min(some.stop, len(a))])
        listed = a[some], b[some] + second, pattern[some], starts[some] - own.start
        _of_pairs(*listed, records, alike, level[own], factor[own], gain[some], lifts[some])
        np.exp(factor[own], out=factor[own])

    list(in_threads(fill, range(0, len(a), _PART), "", silent))
    return level, factor, starts, gain, lifts


@helper
def _place(fields: Whole, bit: Whole) -> Whole:
    """How many of these fields come before the one with this bit."""
    return np.uint64(bit_count(fields & (bit - _ONE)))


@kernel
def _of_pairs(
    a: Int32s, b: Int32s, pattern: Int32s, starts: Int64s, records: Table[Float32s], alike: Alike,
    level: Out[Int32s], gains: Out[Float32s], gain: Out[Float32s], lifts: Out[Float32s],
) -> None:  # fmt: skip
    width, zero = alike.level.shape[1], np.float32(0)
    others, levels = (
        np.empty((_AT_ONCE, records.shape[1]), np.float32),
        np.empty((_AT_ONCE, width), np.uint32),
    )
    lift, ends = np.empty(len(alike.combined), np.float32), np.empty(len(alike.combined), np.uint64)
    for first in range(0, len(a), _AT_ONCE):
        size = min(_AT_ONCE, len(a) - first)
        for at in range(size):  # a loop of its own, so that its cache misses overlap
            other_row, its = np.uint32(b[np.uint64(first + at)]), np.uint32(pattern[np.uint64(first + at)])
            for each in range(records.shape[1]):
                others[at, each] = records[other_row, each]
            for each in range(width):
                levels[at, each] = alike.level[its, each]
        for at in range(size):
            pair = np.uint64(first + at)
            row, own, start = np.uint32(a[pair]), np.uint32(pattern[pair]), np.uint64(starts[pair])
            fields, total = alike.fields[own], zero
            rest, place = fields, start
            while rest:
                field = _place(~np.uint64(0), rest & ~(rest - _ONE))
                one, of_a, of_b = levels[at, field], records[row, field], others[at, field]
                # A misspelling is always rare, so near agreement can only lose, and by the commoner value.
                value = max(of_a, of_b) if alike.exact[one] else min(of_a, of_b, zero) * alike.nearness[one]
                level[place], gains[place] = one, value
                rest, place, total = rest & (rest - _ONE), place + _ONE, total + value
            edges, joinable = alike.starts[own + 1] - alike.starts[own], np.uint64(0)
            for edge in range(edges):
                column = np.uint64(alike.combinations[np.uint64(alike.starts[own] + edge)])
                rarer, commoner = np.uint64(alike.combined[column, 0]), np.uint64(alike.combined[column, 1])
                one, other, column = levels[at, rarer], levels[at, commoner], column + np.uint64(width)
                of_a, of_b = records[row, column], others[at, column]
                near = (of_a + of_b) * np.float32(0.5) * min(alike.nearness[one], alike.nearness[other])
                # The record with more copies knows better who the others are.
                lift[edge] = min(of_a, of_b) if alike.exact[one] & alike.exact[other] else near
                ends[edge] = (_ONE << rarer | _ONE << commoner) * np.uint64(lift[edge] > 0)
                joinable |= ends[edge]
            lifts[pair] = _span(lift, ends, edges, joinable, fields, gains, start)
            gain[pair] = total - lifts[pair]


@helper
def _span(
    lift: Floats, ends: Ints, edges: Whole, outside: Whole, fields: Whole, gains: Floats, start: Whole
) -> Whole:
    """Prim's algorithm, from the rarest field. A field loses the lift by which it joins. Gives their sum."""
    lost, outside = np.float32(0), outside & (outside - _ONE)
    while outside:
        best, joins = np.float32(0), np.uint64(0)
        for edge in range(edges):
            end = ends[edge] & outside
            is_better = (end != 0) & (end != ends[edge]) & (lift[edge] > best)
            best, joins = (lift[edge], end) if is_better else (best, joins)
        if joins:
            gains[start + _place(fields, joins)] -= best
        lost, outside = lost + best, outside ^ joins if joins else outside & (outside - _ONE)
    return lost
