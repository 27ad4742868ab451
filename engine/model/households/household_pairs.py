"""The pairs of households that could share two members or more."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.kernels import kernel
from engine.kernels.layouts import (
    Float64s,
    Int64s,
)
from engine.records.households import MOST_MEMBERS, Households, Membership

MOST_MEMBER_PAIRS = 12  # the likeliest of two households, whose matchings are then at most 4,096
_UNLIKE = 1e-3  # a likelihood ratio that no family could make up for
_HOPELESS = 1e-4  # odds of two households, were all their likely members to match


@dataclass(frozen=True, eq=False)
class HouseholdPairs:
    """Shapes: J pairs of households, E pairs of their members."""

    households: Ints  # (2, J) in the first file and in the second
    starts: Ints  # (J + 1,) where each one's member pairs start
    pair: Ints  # (E,) index among all the record pairs
    bits: Ints  # (2, E) each record as a set of its household's members

    def __len__(self) -> int:
        return len(self.starts) - 1


def household_pairs(
    households: Households, a: Ints, b: Ints, odds: Floats, likeness: Floats
) -> HouseholdPairs:
    """`odds` are each record pair's own, and `likeness` is its likelihood ratio against being housemates."""
    first, second = households.first, households.second
    pair = np.flatnonzero(likeness > _UNLIKE)
    pair = pair[(first.size_at[a[pair]] > 1) & (second.size_at[b[pair]] > 1)]
    key = first.household[a[pair]].astype(np.int64) * len(second.sizes) + second.household[b[pair]]
    order = np.argsort(key, kind="stable")
    pair, key = pair[order], key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1, append=-1))
    keep = _worth_summing(starts, _bits(first, a[pair]), _bits(second, b[pair]), odds[pair], likeness[pair])
    pair, key = pair[keep], key[keep]
    starts = np.flatnonzero(np.diff(key, prepend=-1, append=-1)) if len(key) else np.zeros(1, np.int64)
    return HouseholdPairs(
        np.array(np.divmod(key[starts[:-1]], max(len(second.sizes), 1))),
        starts,
        pair,
        np.array([_bits(first, a[pair]), _bits(second, b[pair])]),
    )


def _bits(membership: Membership, rows: Ints) -> Ints:
    return 1 << membership.place[rows].astype(np.int64)


@kernel
def _worth_summing(starts: Int64s, bit_a: Int64s, bit_b: Int64s, odds: Float64s, likeness: Float64s) -> Flags:
    keep, order = np.zeros(len(odds), np.bool_), np.empty(MOST_MEMBERS**2, np.int64)
    for at in range(len(starts) - 1):
        first, end = starts[at], starts[at + 1]
        on_a = on_b = 0
        for e in range(first, end):
            on_a, on_b = on_a | bit_a[e], on_b | bit_b[e]
        if not (on_a & (on_a - 1) and on_b & (on_b - 1)):
            continue
        for count in range(end - first):  # an insertion sort, since there are few
            place = count
            while place and likeness[order[place - 1]] < likeness[first + count]:
                order[place], place = order[place - 1], place - 1
            order[place] = first + count
        likeliest = order[: end - first]
        if len(likeliest) > MOST_MEMBER_PAIRS:  # equals go together, or the order of the rows would choose
            likeliest = likeliest[likeness[likeliest] > likeness[likeliest[MOST_MEMBER_PAIRS]]]
        any_a = any_b = used_a = used_b = 0
        home, members = 0.0, 1.0
        for e in likeliest:
            any_a, any_b, home = any_a | bit_a[e], any_b | bit_b[e], max(home, odds[e] / likeness[e])
            if not (used_a & bit_a[e] or used_b & bit_b[e]):
                members *= max(likeness[e], 1.0)
                used_a, used_b = used_a | bit_a[e], used_b | bit_b[e]
        if any_a & (any_a - 1) and any_b & (any_b - 1) and home * members > _HOPELESS:
            keep[likeliest] = True
    return keep
