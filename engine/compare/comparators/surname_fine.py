"""Surnames, with each band of Jaro-Winkler similarity divided by the number of edits.

A slip in a short name costs much similarity, and unrelated long names have some by chance, so neither
measure does well alone. Every level lies within one of Winkler's bands, and his models see just those.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Kernel, Level, LevelScale, level_where
from engine.compare.comparators.surname import SurnameComparator
from engine.compare.cut_comparators import ROUNDING
from engine.records.table import EncodedField

_MOST_EDITS = 3
# For a band whose cut is under each figure, the numbers of edits that divide it. Close names have few.
_DIVISIONS = ((0.85, (3, 2, 1)), (0.92, (1,)), (1.0, ()))


def _edits(most: int) -> str:
    return "one edit" if most == 1 else f"up to {most} edits"


class FineSurnameComparator(SurnameComparator):
    name = "surname-fine"
    caption = "Spelling, slips, double names"
    method = "Jaro-Winkler and edit distance, double names and sound"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        # Few edits with little similarity, as in short names, may weigh more or less than the first band.
        levels = [Level("spelling", _edits(_MOST_EDITS), 1, edits=_MOST_EDITS)]
        for level in super().levels(cuts, swapped):
            if level.test != "similarity":
                levels.append(level)
                continue
            band = replace(level, test="spelling", ordered=True)
            divisions = next(counts for top, counts in _DIVISIONS if level.cut < top)
            levels.append(band)
            levels += [replace(band, label=f"{band.label}, {_edits(n)}", edits=n) for n in divisions]
        return levels

    def spelling(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.strings import Strings, edits, jaro_winkler

        levels = {at: level for at, level in enumerate(scale) if level.test == "spelling"}
        names, floor = Strings.of(encoded.values), min(one.cut for one in levels.values() if one.cut)

        def kernel(x: Ints, y: Ints) -> Ints:
            scores, gaps = jaro_winkler(names, x, names, y, floor), edits(names, x, names, y, _MOST_EDITS)
            places = np.zeros(len(x), np.uint8)
            for at, level in levels.items():
                similar = scores > level.cut + ROUNDING if level.cut else True
                np.maximum(places, level_where(similar & (gaps <= level.edits), at), out=places)
            return places

        return kernel
