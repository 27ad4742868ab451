"""Dates, graded by the ways in which they go wrong."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from engine.compare.comparator import Comparator, Kernel, Level, LevelScale
from engine.errors import PairdeskError
from engine.records.table import EncodedField
from engine.spec.kinds import kinds_with

# In the order in which `measures.dates` numbers them.
_LEVELS = (
    Level("date", "within a year", 1),
    Level("date", "two digits differ", 2),
    Level("date", "two of day, month and year agree", 2),
    Level("date", "agree as far as known", 3, compatible=True),
    Level("date", "day and month swapped", 3),
    Level("date", "one typing error", 3),
)


class DateComparator(Comparator):
    name = "date"
    caption = "Parts of a date"
    method = "parts of the date"
    kinds = kinds_with(form="date")

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return [*swapped, *_LEVELS]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.dates import date_digits, date_levels

        if not pc.all(pc.match_substring_regex(encoded.values, r"^\d{4}-\d\d-\d\d$")).as_py():
            raise PairdeskError(
                f'The field "{encoded.field.name}" is compared as a date, but does not hold dates. '
                "Make its kind a date, or choose another comparison."
            )
        digits, places = date_digits(encoded.values), np.array([0, *map(scale.index, _LEVELS)], np.uint8)
        return lambda x, y: places.take(date_levels(digits, x, y))
