"""Names of things that come in series, where Fund 2 is Fund II and is not Fund 3."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Kernel, Level, LevelScale, place_of
from engine.compare.comparators.rare_words import RareWordsComparator
from engine.records.table import EncodedField


class NumberedWordsComparator(RareWordsComparator):
    name = "numbered-words"
    caption = "Rare words, and numbers"
    method = "TF-IDF cosine of words and letter groups, unless their numbers differ"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return [
            Level("number", "alike, but with other numbers", 1, ordered=True),
            *super().levels(cuts, swapped),
        ]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.codes import Numerals

        by_words, numerals = super().kernel(encoded, scale), Numerals.of(encoded.values)
        is_alike, other_number = np.array([level.grade > 1 for level in scale]), place_of(scale, "number")
        same_words = max(at for at, level in enumerate(scale) if level.test == "cosine")

        def kernel(x: Ints, y: Ints) -> Ints:
            levels = by_words(x, y)
            alike = np.flatnonzero(is_alike[levels])
            levels[alike[numerals.conflict(x[alike], y[alike])]] = other_number
            levels[numerals.in_digits[x] == numerals.in_digits[y]] = same_words
            return levels

        return kernel
