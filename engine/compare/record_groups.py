"""A large linkage's records, in groups that can be scored apart.

Rivals, shared partners and housemates make a pair's weight depend on other pairs. But a pair sways no other
if its odds are slight, or if both of its records have far better ones. The pairs that are left, and the
households, tie the records into groups, nearly all of which are small.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.arrays import Flags, Floats, Ints, stable_order, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.union_find import number_groups, tie
from engine.kernels import kernel
from engine.kernels.layouts import Float32s, Int32s, Out
from engine.spec.linkage import Cardinality

Rows = tuple[Ints, Ints]  # of each file, ascending

PART_PAIRS = 400_000
# The odds that tie two records, over those of the best pair of either. A larger figure is less exact, and is
# taken only to break up a group that no part could hold.
_TYING = (1e-4, 1e-3, 1e-2, 1e-1)
_MOST_PARTS_A_GROUP = 5
_WORTH_A_PLACE = 1e-2  # odds at which the best pair of a record outside a part is taken in, as its rival


@dataclass(frozen=True, eq=False)
class RecordGroups:
    """Groups are numbered in the order of their first records. A pair belongs to the group of its `a`."""

    of_a: Ints
    of_b: Ints
    pair_starts: Ints  # (size_a + 1,) where each record's pairs start
    is_likely: Flags  # for each group, whether a pair of it is likelier a match than not
    # For each record, the odds that its other pairs are up against, and at least 1
    against_a: Floats
    against_b: Floats
    best_of_b: Ints  # each second record's best pair; -1 where that sways no other

    def pair_counts(self) -> Floats:
        return sum_by(self.of_a, np.diff(self.pair_starts), len(self.is_likely))

    def parts(self) -> list[Rows]:
        """The records of runs of groups with about `PART_PAIRS` pairs each."""
        ends = np.cumsum(self.pair_counts())
        count = max(round(ends[-1] / PART_PAIRS), 1)
        cuts = np.unique([0, *np.searchsorted(ends, np.arange(1, count) * ends[-1] / count), len(ends)])
        part = np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))
        in_a, in_b = (
            np.split(stable_order(own), np.cumsum(np.bincount(own, minlength=len(cuts) - 1))[:-1])
            for own in (part[self.of_a], part[self.of_b])
        )
        return list(zip(in_a, in_b, strict=True))


def record_groups(
    pairs: Comparisons, odds: Floats, cardinality: Cardinality, to_sample: bool = False
) -> RecordGroups:
    """`odds` are each pair's own, rivals aside. Negated, they still tie its records, but rival no others.

    Groups `to_sample` must be small, and are tied loosely, since odds from before a fit are generous.
    """
    second = 0 if pairs.deduplicating else pairs.size_a  # records are numbered through both files
    best, best_pair = np.zeros(second + pairs.size_b, np.float32), np.zeros(second + pairs.size_b, np.int32)
    _find_best(pairs.a, pairs.b, odds, second, best, best_pair)
    competes = cardinality == "one-to-one" and not pairs.deduplicating
    sways = competes or pairs.deduplicating  # elsewhere, only a record's own pairs sway each other
    against = np.maximum(best, 1) if competes else np.ones_like(best)
    best_pair[best < _WORTH_A_PLACE] = -1  # where it is no rival, it still shows who else has the values
    starts = np.searchsorted(pairs.a, np.arange(pairs.size_a + 1, dtype=pairs.a.dtype)).astype(np.int32)

    @cache
    def tied_at(tying: float) -> tuple[Ints, float]:
        group = np.arange(len(best), dtype=np.int32)
        if sways:
            _tie_pairs(pairs.a, pairs.b, odds, second, against, tying, group)
        if sways and (homes := pairs.households):
            _tie_households(homes.first.household, 0, group)
            _tie_households(homes.second.household, second, group)
        number_groups(group)
        return group, sum_by(group[: pairs.size_a], np.diff(starts)).max()

    group, largest = tied_at(_TYING[-1 if to_sample else 0])
    if largest > _MOST_PARTS_A_GROUP * PART_PAIRS and not to_sample:
        # Records that are all alike stay one group however loosely they are tied.
        room = max(_MOST_PARTS_A_GROUP * PART_PAIRS, 2 * tied_at(_TYING[-1])[1])
        group = next(found for found, size in map(tied_at, _TYING) if size <= room)
    is_likely = np.zeros(group.max() + 1, bool)
    is_likely[group[: pairs.size_a][best[: pairs.size_a] > 1]] = True
    first, last = slice(pairs.size_a), slice(second, None)
    return RecordGroups(
        group[first], group[last], starts, is_likely, against[first], against[last], best_pair[last]
    )


@kernel
def _find_best(
    a: Int32s, b: Int32s, odds: Float32s, second: int, best: Out[Float32s], best_pair: Out[Int32s]
) -> None:
    for pair in range(len(a)):
        if odds[pair] >= _WORTH_A_PLACE:
            for record in (np.int64(a[pair]), second + b[pair]):
                if odds[pair] > best[record]:
                    best[record], best_pair[record] = odds[pair], pair


@kernel
def _tie_pairs(
    a: Int32s, b: Int32s, odds: Float32s, second: int, against: Float32s, tying: float, parent: Out[Int32s]
) -> None:
    for pair in range(len(a)):
        own = abs(odds[pair])
        if own >= tying and own >= tying * min(against[a[pair]], against[second + b[pair]]):
            tie(parent, np.int64(a[pair]), second + b[pair])


@kernel
def _tie_households(household: Int32s, start: int, parent: Out[Int32s]) -> None:
    member = np.full(len(household), -1, np.int32)
    for row in range(len(household)):
        if household[row] >= 0:
            if member[household[row]] >= 0:
                tie(parent, start + member[household[row]], start + row)
            member[household[row]] = row
