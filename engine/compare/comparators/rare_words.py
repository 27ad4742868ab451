"""Names of organisations, titles and other text, by the rarity of the words and letter groups they share."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Comparator, Kernel, Level, LevelScale
from engine.records.table import EncodedField

# Rivals often differ by a colour or a suffix, so the steps are small. Being ordered steadies their weights.
_CUTS = tuple(step / 20 for step in range(1, 20))
_SAME_WORDS = 0.9999
_WITH_OTHER_CODES = 0.5  # of the similarity: the things of one range share all but their codes
_PARTLY, _CLOSELY = 0.3, 0.8  # Winkler's grades 2 and 3
# The min-hashes that a stratum's pairs share: the more, the closer and fewer
_BANDS = (1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4)


class RareWordsComparator(Comparator):
    name = "rare-words"
    caption = "Rare words (TF-IDF)"
    method = "TF-IDF cosine of words and letter groups"
    needs_all_records = True
    seeks_neighbours = True

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        similar = [
            Level(
                "cosine",
                f"similarity above {cut:g}",
                1 + (cut >= _PARTLY) + (cut >= _CLOSELY),
                cut,
                ordered=True,
            )
            for cut in _CUTS
        ]
        loose = sum(cut < _CLOSELY for cut in _CUTS)
        same = Level("cosine", "the same words", 3, _SAME_WORDS, ordered=True)
        return [*similar[:loose], *swapped, *similar[loose:], same]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.codes import codes_conflict
        from engine.compare.measures.strings import Strings
        from engine.records.wording.vectors import vectors_of

        vectors = vectors_of(encoded)
        places = np.array([0, *(at for at, level in enumerate(scale) if level.test == "cosine")], np.uint8)
        cuts = np.array([scale[at].cut for at in places[1:]])
        texts = Strings.of(vectors.texts)

        def kernel(x: Ints, y: Ints) -> Ints:
            similarity = vectors.cosine(x, y)
            if encoded.field.kind != "description":  # two of those give different figures of one thing
                alike = np.flatnonzero(similarity > _CUTS[0])
                similarity[alike[codes_conflict(texts, x[alike], y[alike])]] *= _WITH_OTHER_CODES
            return places[np.searchsorted(cuts, similarity)]

        return kernel

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        from engine.records.wording.vectors import vectors_of

        vectors, rng = vectors_of(encoded), np.random.default_rng(0)
        bands = (vectors.min_hashes(values, count, rng) for count in _BANDS)
        return [
            np.where(band[0] < 0, -1, np.unique(band, axis=1, return_inverse=True)[1].ravel())
            for band in bands
        ]
