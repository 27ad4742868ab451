"""Whole names as sets of words, in any order, weighed by the rarity of the words that they share."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.compare.comparator import Kernel, Level, LevelScale, place_of
from engine.compare.comparators.rare_words import RareWordsComparator
from engine.records.table import EncodedField

# The most names that would hold the shared words by chance
_TIERS = ((np.inf, "very common"), (30, "common"), (3, "uncommon"), (0.3, "rare"))


class NameWordsComparator(RareWordsComparator):
    """Its pairs are found and sampled as those of any text are."""

    name = "name-words"
    caption = "Words of a name, in any order"
    method = "the rarity of shared words, with slips, initials and nicknames"
    kinds = ("full-name", "given-name", "surname", "text")

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        # Relatives share rare words too, but each has a word that the other lacks.
        return [
            *swapped,
            *(Level("shared words", f"some words agree ({tier})", 1 + (most < 1)) for most, tier in _TIERS),
            *(
                Level(
                    "all words",
                    f"all of one's words agree ({tier})",
                    2 + (most < 10),
                    ordered=True,
                    compatible=True,
                )
                for most, tier in _TIERS
            ),
            Level("same words", "the same words", 3, ordered=True, compatible=True),
        ]

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.name_words import NameWords

        among = encoded.fitted.values if encoded.fitted and encoded.fitted.records else encoded.values
        names = NameWords.of(encoded.values, among)
        least_rarity = np.log(len(among)) - np.log([most for most, _ in _TIERS[1:]])
        lowest = np.array([place_of(scale, test) for test in ("shared words", "all words", "same words")])

        def kernel(x: Ints, y: Ints) -> Ints:
            rarity, fit = names.shared(x, y)
            tier = np.searchsorted(least_rarity, rarity) * (fit < 2)
            return ((lowest[fit] + tier) * (rarity > 0)).astype(np.uint8)

        return kernel
