"""Shared pairs of neighbouring letters, which survive a change in the order of words."""

import pyarrow as pa

from engine.compare.cut_comparators import Measure, SimilarityComparator


class BigramComparator(SimilarityComparator):
    name = "bigram"
    caption = "Letter pairs (bigram)"
    method = "shared bigrams"

    def similarity(self, values: pa.StringArray, floor: float) -> Measure:
        from engine.compare.measures.bigrams import Bigrams

        return Bigrams.of(values).similarity
