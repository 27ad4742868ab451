"""Long numbers that are given out in turn, and of which a record may keep only the last digits."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.blocking.keys import keys_for_kind
from engine.compare.comparator import Kernel, Level, LevelScale, level_where, place_of
from engine.compare.comparators.edit_distance import EditDistanceComparator
from engine.records.clean.text import LAST_DIGITS, last_digits, numbers_or_nan
from engine.records.table import EncodedField
from engine.spec.blocking import Key

_EXACT_DIGITS = 15  # that a float holds


class IdentifierComparator(EditDistanceComparator):
    name = "identifier"
    caption = "Typing errors, last four digits"
    method = "edit distance, the last four digits, and consecutive numbers"
    kinds = ("identifier", "phone")

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return [
            Level("consecutive", "consecutive numbers", 1),  # as twins have
            *super().levels(cuts, swapped),
            Level("ending", "the last four digits agree", 3, compatible=True),
        ]

    def partly_known(self, values: pa.StringArray) -> Flags:
        return np.asarray(pc.match_substring_regex(values, LAST_DIGITS), bool)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        slips, is_ending = super().kernel(encoded, scale), self.partly_known(encoded.values)
        endings = last_digits(encoded.values).dictionary_encode().indices.to_numpy()
        serials = numbers_or_nan(pc.utf8_slice_codeunits(encoded.values, -_EXACT_DIGITS))
        consecutive, same_ending = place_of(scale, "consecutive"), place_of(scale, "ending")

        def kernel(x: Ints, y: Ints) -> Ints:
            levels = slips(x, y)
            levels[np.abs(serials[x] - serials[y]) == 1] = consecutive
            return np.where(
                is_ending[x] | is_ending[y], level_where(endings[x] == endings[y], same_ending), levels
            )

        return kernel

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        return list(dict.fromkeys([*keys_for_kind(encoded), Key(encoded.field.name, "suffix", 4)]))

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        return [last_digits(encoded.values.take(values)).dictionary_encode().indices.to_numpy()]
