"""The two usual sorts of comparator: a similarity or a distance, cut into levels."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.compare.comparator import Comparator, Kernel, Level, LevelScale, level_where
from engine.records.table import EncodedField
from engine.spec.fields import Field

WINKLER_CUTS = (0.66, 0.88, 0.94)
ROUNDING = 1e-9  # a value that equals a cut belongs below it, whichever way it was rounded
_CLOSE = 0.85  # similarity above this says more than a shared sound, a nickname or a swap does

Measure = Callable[[Ints, Ints], Floats]
"""From two arrays of value codes to each pair's similarity or distance."""


class SimilarityComparator(Comparator):
    """A level for each cut that a similarity from 0 to 1 exceeds."""

    cut_rule = "similarities between 0 and 1"

    @abstractmethod
    def similarity(self, values: pa.StringArray, floor: float) -> Measure:
        """It may give 0 in place of anything under `floor`."""

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        return WINKLER_CUTS

    def allows_cut(self, cut: float) -> bool:
        return 0 < cut < 1

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        similar = [
            Level("similarity", f"similarity above {cut:g}", 1 + sum(cut >= at for at in WINKLER_CUTS), cut)
            for cut in cuts
        ]
        loose = sum(cut < _CLOSE for cut in cuts)
        return [*similar[:loose], *self.other_levels(swapped), *similar[loose:]]

    def other_levels(self, swapped: Sequence[Level]) -> list[Level]:
        """Those that rank between loose and close similarity."""
        return list(swapped)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        cuts = _cuts_by_place(scale)
        return above(self.similarity(encoded.values, min(cuts.values())), cuts)


class DistanceComparator(Comparator):
    """A level for each cut that a distance lies within."""

    @abstractmethod
    def distance(self, values: pa.StringArray, most: float) -> Measure:
        """It may give infinity in place of anything over `most`."""

    @abstractmethod
    def label(self, cut: float) -> str:
        """The wording of the level within this cut."""

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        near = [Level("distance", self.label(cut), 3 if cut == cuts[0] else 2, cut) for cut in reversed(cuts)]
        return [*swapped, *near]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        cuts = _cuts_by_place(scale)
        distance = self.distance(encoded.values, max(cuts.values()))

        def within(x: Ints, y: Ints) -> Ints:
            gaps = distance(x, y)
            return np.maximum.reduce([level_where(gaps <= cut + ROUNDING, at) for at, cut in cuts.items()])

        return within


def above(similarity: Measure, cuts: dict[int, float]) -> Kernel:
    """The kernel that gives the highest place whose cut the similarity exceeds."""

    def kernel(x: Ints, y: Ints) -> Ints:
        scores = similarity(x, y)
        return np.maximum.reduce([level_where(scores > cut + ROUNDING, at) for at, cut in cuts.items()])

    return kernel


def _cuts_by_place(scale: LevelScale) -> dict[int, float]:
    return {at: level.cut for at, level in enumerate(scale) if level.cut and level.test != "shared"}
