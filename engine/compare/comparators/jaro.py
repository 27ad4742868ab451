"""Jaro's similarity: letters in common at about the same places, and their order."""

import pyarrow as pa

from engine.compare.cut_comparators import Measure, SimilarityComparator


class JaroComparator(SimilarityComparator):
    name = "jaro"
    caption = "Spelling (Jaro)"
    method = "Jaro"

    def similarity(self, values: pa.StringArray, floor: float) -> Measure:
        from engine.compare.measures.strings import Strings, jaro

        strings = Strings.of(values)
        return lambda x, y: jaro(strings, x, strings, y, floor)
