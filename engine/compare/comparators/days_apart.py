"""The days between two events, such as a payment and its arrival."""

import numpy as np
import pyarrow as pa

from engine.compare.cut_comparators import DistanceComparator, Measure
from engine.records.clean.dates import day_range
from engine.spec.fields import Field
from engine.spec.kinds import kinds_with


class DaysApartComparator(DistanceComparator):
    name = "days-apart"
    caption = "Days apart"
    method = "days between the dates"
    kinds = kinds_with(form="date")
    cut_rule = "numbers of days, above 0"

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        return (1, 2, 4, 10, 45, 366)  # 45 keeps a monthly neighbour in one level

    def allows_cut(self, cut: float) -> bool:
        return cut > 0

    def label(self, cut: float) -> str:
        return "within a day" if cut == 1 else f"within {cut:g} days"

    def distance(self, values: pa.StringArray, most: float) -> Measure:
        """The most days that could part them, so that a vague date is never very close."""
        first, last = day_range(values)
        return lambda x, y: np.maximum(last[x] - first[y], last[y] - first[x])
