"""Belief propagation between households, which compete as rivals for each other's members.

A matching's probability is a product over the pairs of households between which it has links. With k links,
that is `together[n, m, k]` for households of n and m, times the odds of one link, times the likeness of each
other link, averaged over the choice of the one. So what the members have in common counts once.

A message is a table over the subsets of a household: how free its other links leave those members. The result
is exact where the pairs of households form a tree.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Float64s,
    Int64s,
    Out,
    Table,
)
from engine.model.households.household_pairs import MOST_MEMBER_PAIRS, HouseholdPairs
from engine.records.households import MOST_MEMBERS, Households, Membership


class Network(NamedTuple):
    """Shapes as in `HouseholdPairs`."""

    starts: Int64s
    bits: Table[Int64s]
    sizes: Table[Int64s]  # (2, J)
    offsets: Table[Int64s]  # (2, J) of each household's table in `free`
    free: Out[Float64s]  # the messages, which a sweep overwrites


class MemberWeights(NamedTuple):
    odds: Float64s  # (E,)
    likeness: Float64s  # (E,)
    together: Table[Table[Float64s]]  # (n, m, k)


class FileSide(NamedTuple):
    """One file's H households that have a pair."""

    side: int
    pair_starts: Int64s  # (H + 1,) in `pairs`
    pairs: Int64s  # (J,) the pairs of households, by this file's
    first_member: Int64s  # (H,) in `members`
    members: Int64s  # rows


def network_of(households: Households, pairs: HouseholdPairs) -> tuple[Network, FileSide, FileSide]:
    memberships = households.first, households.second
    sizes = np.array(
        [one.sizes[own] for one, own in zip(memberships, pairs.households, strict=True)], np.int64
    )
    lengths = 1 << sizes.T.ravel()
    offsets = np.ascontiguousarray((np.cumsum(lengths) - lengths).reshape(-1, 2).T)
    network = Network(pairs.starts, pairs.bits, sizes, offsets, np.ones(lengths.sum()))
    return network, _side(0, memberships[0], pairs), _side(1, memberships[1], pairs)


def _side(side: int, membership: Membership, pairs: HouseholdPairs) -> FileSide:
    order = np.argsort(pairs.households[side], kind="stable")
    own, starts = np.unique(pairs.households[side][order], return_index=True)
    return FileSide(side, np.append(starts, len(order)), order, membership.starts[own], membership.members)


@helper
def _scratch() -> tuple[Ints, Floats]:
    return np.zeros((1 << MOST_MEMBER_PAIRS, 4), np.int64), np.zeros((1 << MOST_MEMBER_PAIRS, 3))


_LINKS, _COUNT, _WEIGHT = 2, 3, 2


@helper
def _matchings(network: Network, weights: MemberWeights, j: int, sets: Ints, values: Floats) -> int:
    """List two households' matchings, the empty one first, and give their number.

    A row of `sets` has the members used on each side, the links as bits, and their count. A row of `values`
    has the product of the likenesses, the sum over the link that is taken at its own odds, and the weight.
    """
    values[0, 0], values[0, 1], values[0, _WEIGHT], found = 1.0, 0.0, 1.0, 1
    n, m = network.sizes[0, j], network.sizes[1, j]
    for e in range(network.starts[j], network.starts[j + 1]):
        bit_a, bit_b = network.bits[0, e], network.bits[1, e]
        for old in range(found):
            if sets[old, 0] & bit_a or sets[old, 1] & bit_b:
                continue
            k = sets[old, _COUNT] + 1
            sets[found, 0], sets[found, 1] = sets[old, 0] | bit_a, sets[old, 1] | bit_b
            sets[found, _LINKS], sets[found, _COUNT] = sets[old, _LINKS] | 1 << (e - network.starts[j]), k
            values[found, 0] = values[old, 0] * weights.likeness[e]
            values[found, 1] = values[old, 1] * weights.likeness[e] + values[old, 0] * weights.odds[e]
            values[found, _WEIGHT] = values[found, 1] * weights.together[n, m, k] / k
            found += 1
    return found


@helper
def _convolve(sparse: Floats, dense: Floats, out: Floats, subsets: int) -> None:
    """For each set, the sum over the ways to split it between the two tables."""
    for whole in range(subsets):
        out[whole] = 0.0
    for used in range(subsets):
        if sparse[used] > 0:
            rest = others = (subsets - 1) ^ used
            while True:
                out[used | rest] += sparse[used] * dense[rest]
                if not rest:
                    break
                rest = (rest - 1) & others


@kernel
def sweep(
    network: Network, weights: MemberWeights, file: FileSide, single: Float64s, claimed: Out[Float64s]
) -> None:
    """Renew the messages from one file's households.

    `single` is, for each record, the sum of the messages from its links outside the network. `claimed` is
    given the like sum for those inside it.
    """
    sets, values = _scratch()
    side, free, room = file.side, network.free, 1 << MOST_MEMBERS
    after, joined, tables = np.empty(room), np.empty(room), np.empty(2 * room)
    for h in range(len(file.first_member)):
        first, degree = file.pair_starts[h], file.pair_starts[h + 1] - file.pair_starts[h]
        size = network.sizes[side, file.pairs[first]]
        subsets, everyone = 1 << size, (1 << size) - 1
        if len(tables) < 2 * degree * subsets:
            tables = np.empty(2 * degree * subsets)
        # By pair and set of members: its offer for just those, and what earlier pairs can make of them.
        offers, before = tables[: degree * subsets], tables[degree * subsets :]
        offers[:], before[0] = 0.0, 1.0
        for member in range(size):
            alone = 1 + single[file.members[file.first_member[h] + member]]
            for others in range(1 << member):
                before[others | 1 << member] = before[others] * alone
        for at in range(degree):
            j, here = file.pairs[first + at], at * subsets
            for one in range(_matchings(network, weights, j, sets, values)):
                other = free[network.offsets[1 - side, j] + sets[one, 1 - side]]
                offers[here + sets[one, side]] += values[one, _WEIGHT] * other
            if at + 1 < degree:
                _convolve(offers[here:], before[here:], before[here + subsets :], subsets)
        after[:subsets], after[0] = 0.0, 1.0
        for at in range(degree - 1, -1, -1):
            _convolve(after, before[at * subsets :], joined, subsets)
            offset = network.offsets[side, file.pairs[first + at]]
            for taken in range(subsets):
                free[offset + taken] = joined[everyone ^ taken] / joined[everyone]
            _convolve(after, offers[at * subsets :], joined, subsets)
            after, joined = joined, after
        for member in range(size):
            claimed[file.members[file.first_member[h] + member]] = _claim(
                after, before, everyone, 1 << member
            )


@helper
def _claim(offers: Floats, singly: Floats, everyone: int, member: int) -> float:
    """A member's odds of being linked within the network, against being unmatched."""
    inside = unmatched = 0.0
    for used in range(everyone + 1):
        if used & member:
            inside += offers[used] * singly[everyone ^ used]
        else:
            unmatched += offers[used] * singly[everyone ^ used ^ member]
    return inside / unmatched


@kernel
def beliefs(network: Network, weights: MemberWeights) -> tuple[Floats, Floats, Floats]:
    """Member pairs' probabilities, their odds against both being unmatched, and counts by (n, m, k)."""
    sets, values = _scratch()
    odds, counts, free = np.empty(len(weights.odds)), np.zeros(weights.together.shape), network.free
    belief, probability = np.empty(len(sets)), np.empty(len(odds))
    for j in range(len(network.starts) - 1):
        found = _matchings(network, weights, j, sets, values)
        at_a, at_b = network.offsets[0, j], network.offsets[1, j]
        total = 0.0
        for one in range(found):
            belief[one] = values[one, _WEIGHT] * free[at_a + sets[one, 0]] * free[at_b + sets[one, 1]]
            total += belief[one]
        for one in range(found):
            counts[network.sizes[0, j], network.sizes[1, j], sets[one, _COUNT]] += belief[one] / total
        for e in range(network.starts[j], network.starts[j + 1]):
            bit_a, bit_b, linked, unmatched = network.bits[0, e], network.bits[1, e], 0.0, 0.0
            for one in range(found):
                if sets[one, _LINKS] >> (e - network.starts[j]) & 1:
                    linked += belief[one]
                elif not (sets[one, 0] & bit_a or sets[one, 1] & bit_b):
                    both = free[at_a + (sets[one, 0] | bit_a)], free[at_b + (sets[one, 1] | bit_b)]
                    unmatched += values[one, _WEIGHT] * both[0] * both[1]
            probability[e], odds[e] = linked / total, linked / unmatched
    return probability, odds, counts
