"""The levels of a field in which a record has several values: a shared one, by its rarity, or a near miss."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.comparator import Level, LevelScale
from engine.kernels import kernel
from engine.kernels.layouts import Float64s, Int32s, Int64s
from engine.records.frequencies import list_holders
from engine.records.table import ValueCounts, ValueLists

# The most records, of both files together, that hold what is shared. Each step is worth about two in weight.
_TIERS = ((np.inf, "very common"), (300, "common"), (40, "uncommon"), (6, "rare"))
_SEVERAL_RARE = 1.0  # fewer than the pair's own two, so that it takes more than one value
NEAR_MISSES_AMONG = 6  # values of each record; the work grows with the square


def sharing_levels(has_main_value: bool) -> list[Level]:
    """They rank above a comparator's near misses. A `cut` is the most records that hold what is shared."""
    what = "an alternative agrees" if has_main_value else "shares a value"
    tiers = [Level("shared", f"{what} ({rarity})", 3, most) for most, rarity in _TIERS]
    return (
        tiers
        if has_main_value
        else [*tiers, Level("shared", "shares several values (rare)", 3, _SEVERAL_RARE)]
    )


class SharedValues:
    """Grades pairs of records by how many records would hold all the values that the two share."""

    def __init__(self, lists: ValueLists, scale: LevelScale, fitted: ValueCounts | None = None) -> None:
        self._lists = lists
        if fitted and fitted.listed:
            # A value that the model never saw is shared by two records at least.
            holders, records = fitted.listed.of(lists.values), max(fitted.records, 2)
            holders[holders == 0] = 2
        else:
            holders, records = list_holders(lists)
            records = max(records, 1)
        # A little is added so that a value that everyone holds still shows as shared.
        self._rarity = np.log(records / np.maximum(holders, 1)) + 1e-9
        tiers = {at: level.cut for at, level in enumerate(scale) if level.test == "shared"}
        self._places = np.array([0, *tiers], np.uint8)
        self._least_rarity = np.maximum(np.log(records) - np.log(list(tiers.values())), 0)

    def levels(self, rows_a: Ints, rows_b: Ints) -> Ints:
        """0 where nothing is shared."""
        a, b = self._lists.a, self._lists.b
        rarity = _shared_rarity(a.indptr, a.indices, rows_a, b.indptr, b.indices, rows_b, self._rarity)
        return self._places[np.searchsorted(self._least_rarity, rarity)]


@kernel
def _shared_rarity(
    starts_a: Int32s, values_a: Int32s, rows_a: Int64s, starts_b: Int32s, values_b: Int32s, rows_b: Int64s,
    rarity: Float64s,
) -> Floats:  # fmt: skip
    """For each pair, the sum over the values that both hold. It is quickest where `rows_a` comes in runs."""
    total, holder = np.zeros(len(rows_a)), np.full(len(rarity), -1, np.int32)
    for pair, row in enumerate(rows_a):
        if not pair or row != rows_a[pair - 1]:
            for at in range(starts_a[row], starts_a[row + 1]):
                holder[values_a[at]] = row
        for at in range(starts_b[rows_b[pair]], starts_b[rows_b[pair] + 1]):
            if holder[values_b[at]] == row:
                total[pair] += rarity[values_b[at]]
    return total
