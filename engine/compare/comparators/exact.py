"""Exact agreement, with no near misses."""

from collections.abc import Sequence

from engine.blocking.keys import keys_for_kind
from engine.compare.comparator import Comparator, Level, LevelScale
from engine.records.table import EncodedField
from engine.spec.blocking import Key


class ExactComparator(Comparator):
    name = "exact"
    caption = "Exact match"
    method = "exact agreement"

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return list(swapped)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> None:
        return None

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        return keys_for_kind(encoded, spelt=False)
