"""Dates, some of which are estimates: 1 January and 1 July are written where only the year is guessed."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Kernel, Level, LevelScale, place_of
from engine.compare.comparators.date import DateComparator
from engine.records.table import EncodedField

# In the order in which `measures.dates.estimate_levels` numbers them.
_LEVELS = (
    Level("estimate", "both round, in distant years", 1),
    Level("estimate", "both round, a digit of the year differs", 2),
    Level("estimate", "both round, within five years", 2),
    Level("estimate", "a round date, within five years", 2),
    Level("estimate", "a round date, in the same year", 2),
)


class EstimatedDateComparator(DateComparator):
    name = "date-estimated"
    caption = "Parts of a date, or an estimate"
    method = "parts of the date, or the year alone for 1 January and 1 July"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return [*swapped, *_LEVELS, *super().levels(cuts, ())]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.dates import date_digits, estimate_levels, is_round

        by_parts, digits = super().kernel(encoded, scale), date_digits(encoded.values)
        lowest, round_date = place_of(scale, "estimate"), np.append(is_round(digits), False)

        def kernel(x: Ints, y: Ints) -> Ints:
            levels = by_parts(x, y)
            some = np.flatnonzero((round_date[x] | round_date[y]) & ((x | y) >= 0))
            found = estimate_levels(digits[x[some]], digits[y[some]])
            levels[some[found > 0]] = lowest - 1 + found[found > 0]
            return levels

        return kernel
