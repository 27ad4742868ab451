"""Surnames: Jaro-Winkler, and also a shared sound or a shared part of a double name."""

from collections.abc import Sequence

import numpy as np

from engine.compare.comparator import Kernel, Level, LevelScale, place_of
from engine.compare.comparators.jaro_winkler import JaroWinklerComparator
from engine.records.table import EncodedField


class SurnameComparator(JaroWinklerComparator):
    name = "surname"
    caption = "Spelling, double names"
    method = "Jaro-Winkler, double names and sound"
    knows_nicknames = False

    def other_levels(self, swapped: Sequence[Level]) -> list[Level]:
        return [*swapped, Level("sound", "sounds alike", 2), Level("variant", "part of a double name", 3)]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.names import Names

        spelling, names = self.spelling(encoded, scale), Names.of(encoded.values, self.knows_nicknames)
        places = [place_of(scale, test) for test in ("initial", "sound", "variant")]
        return lambda x, y: np.maximum(spelling(x, y), names.likeness(x, y, *places))

    def spelling(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        """The kernel of the levels that go by letters alone."""
        return super().kernel(encoded, scale)
