"""Dates, some of which are only partly known: a month, a year, or the year of days that an age allows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.compare.comparator import Kernel, Level, LevelScale
from engine.compare.comparators.date_estimated import EstimatedDateComparator
from engine.records.clean.dates import day_range
from engine.records.table import EncodedField

_MONTH, _YEAR = 31, 366  # days
_SAME_YEAR = Level("partial", "agree to the year, which is all that is known", 3, compatible=True)


class PartialDateComparator(EstimatedDateComparator):
    name = "date-partial"
    caption = "Parts of a date, as far as known"
    method = "parts of the date; an estimate, a partial date or an age by the days that it allows"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        levels = super().levels(cuts, swapped)
        levels.insert([level.label for level in levels].index("agree as far as known"), _SAME_YEAR)
        return levels

    def partly_known(self, values: pa.StringArray) -> Flags:
        return np.asarray(pc.match_substring_regex(values, "^0000|-00|/"), bool)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        years = pc.replace_substring_regex(encoded.values, r"-\d\d-\d\d/.*", "-00-00")
        by_parts = super().kernel(replace(encoded, values=years), scale)
        first, last = day_range(encoded.values)
        is_span = self.partly_known(encoded.values) & np.isfinite(first)
        labels = [level.label for level in scale]
        same_year, near = scale.index(_SAME_YEAR), labels.index("within a year")

        def kernel(x: Ints, y: Ints) -> Ints:
            levels = by_parts(x, y)
            some = np.flatnonzero((is_span[x] | is_span[y]) & np.isfinite(first[x] + first[y]))
            x, y = x[some], y[some]
            gap = np.maximum(first[x], first[y]) - np.minimum(last[x], last[y])
            has_month = np.maximum(last[x] - first[x], last[y] - first[y]) < _MONTH
            levels[some] = np.where(gap <= 0, same_year + has_month, near * (gap <= _YEAR))
            return levels

        return kernel
