"""The difference between two numbers."""

import numpy as np
import pyarrow as pa

from engine.blocking.keys import keys_for_kind
from engine.compare.cut_comparators import DistanceComparator, Measure
from engine.records.clean.text import numbers_or_nan
from engine.records.table import EncodedField
from engine.spec.blocking import Key
from engine.spec.fields import Field


class NumberComparator(DistanceComparator):
    name = "number"
    caption = "Difference"
    method = "difference"
    kinds = ("year", "age", "number", "house-number")
    cut_rule = "differences above 0"

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        return (2, 10) if field.kind == "house-number" else (1, 2, 5)

    def allows_cut(self, cut: float) -> bool:
        return cut > 0

    def label(self, cut: float) -> str:
        return f"within {cut:g}"

    def distance(self, values: pa.StringArray, most: float) -> Measure:
        """A value that is not a number is far from every other."""
        numbers = numbers_or_nan(values)
        return lambda x, y: np.abs(numbers.take(x) - numbers.take(y))

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        return keys_for_kind(encoded, spelt=False)
