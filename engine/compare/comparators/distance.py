"""The distance between two points on the Earth."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.blocking.grid import cell_numbers
from engine.compare.comparator import Level
from engine.compare.cut_comparators import DistanceComparator, Measure
from engine.records.clean.points import metres_between, positions
from engine.records.table import EncodedField
from engine.spec.blocking import Key, length_in_words
from engine.spec.fields import Field
from engine.spec.kinds import kinds_with

_CUTS = (10, 30, 100, 300, 1000, 10_000)  # metres: from one building to one town
_SAME_SITE, _NEARBY = 100, 1000  # Winkler's grades 3 and 2
_GRIDS = (50, 300, 3000)


class GreatCircleComparator(DistanceComparator):
    name = "distance"
    caption = "Distance in metres"
    method = "great-circle distance"
    kinds = kinds_with(form="point")
    cut_rule = "distances in metres, above 0"

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        return _CUTS

    def allows_cut(self, cut: float) -> bool:
        return cut > 0

    def label(self, cut: float) -> str:
        return f"within {length_in_words(cut)}"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        near = [
            Level("distance", self.label(cut), 1 + (cut <= _NEARBY) + (cut <= _SAME_SITE), cut, ordered=True)
            for cut in reversed(cuts)
        ]
        return [*swapped, *near]

    def distance(self, values: pa.StringArray, most: float) -> Measure:
        points = positions(values)
        return lambda x, y: metres_between(points.take(x, axis=0), points.take(y, axis=0))

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        grids = _GRIDS if encoded.field.kind in self.kinds else ()
        return [Key(encoded.field.name), *(Key(encoded.field.name, "grid", metres) for metres in grids)]

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        points = np.nan_to_num(positions(encoded.values.take(values)))
        sides = (4 * cut for cut in encoded.field.cuts or _CUTS)  # few pairs within a cut straddle such cells
        return [np.unique(cell_numbers(np.floor(points / side)), return_inverse=True)[1] for side in sides]
