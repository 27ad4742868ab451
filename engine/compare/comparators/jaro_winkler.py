"""Jaro's similarity, raised where the first letters agree."""

import pyarrow as pa

from engine.compare.cut_comparators import Measure, SimilarityComparator


class JaroWinklerComparator(SimilarityComparator):
    name = "jaro-winkler"
    caption = "Spelling (Jaro-Winkler)"
    method = "Jaro-Winkler"

    def similarity(self, values: pa.StringArray, floor: float) -> Measure:
        from engine.compare.measures.strings import Strings, jaro_winkler

        strings = Strings.of(values)
        return lambda x, y: jaro_winkler(strings, x, strings, y, floor)
