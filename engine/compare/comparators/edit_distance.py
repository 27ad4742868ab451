"""The number of typing errors between two values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.compare.cut_comparators import DistanceComparator, Measure
from engine.spec.fields import Field


class EditDistanceComparator(DistanceComparator):
    name = "edit-distance"
    caption = "Typing errors"
    method = "edit distance"
    cut_rule = "whole numbers of typing errors, from 1"

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        return (1, 2)

    def allows_cut(self, cut: float) -> bool:
        return cut >= 1 and cut % 1 == 0

    def label(self, cut: float) -> str:
        return "one typing error" if cut == 1 else f"up to {cut:g} typing errors"

    def distance(self, values: pa.StringArray, most: float) -> Measure:
        """Edits that change over half of a value, as from 12 to 34, make another value and not a slip."""
        from engine.compare.measures.strings import Strings, edits

        strings, lengths = Strings.of(values), pc.utf8_length(values).to_numpy()

        def typing_errors(x: Ints, y: Ints) -> Floats:
            gaps = edits(strings, x, strings, y, most)
            near = np.flatnonzero(gaps <= most)
            gaps[near[2 * gaps[near] > np.maximum(lengths[x[near]], lengths[y[near]])]] = np.inf
            return gaps

        return typing_errors
