"""The levels of a field in which a record has several values: a shared one, by its rarity, or a near miss."""

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Level, LevelScale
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
        rarity = self._lists.a[rows_a].multiply(self._lists.b[rows_b]) @ self._rarity
        return self._places[np.searchsorted(self._least_rarity, rarity)]
