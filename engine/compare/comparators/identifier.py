"""Long numbers that are given out in turn, and of which a record may keep only the last digits."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.blocking.keys import keys_for_kind
from engine.compare.comparator import Kernel, Level, LevelScale
from engine.compare.comparators.edit_distance import EditDistanceComparator
from engine.records.clean.text import LAST_DIGITS, last_digits, numbers_or_nan
from engine.records.table import EncodedField
from engine.spec.blocking import Key

_EXACT_DIGITS = 15  # that a float holds
_SLIP = Level("ending", "one typing error in the last four digits", 2)
_SAME = Level("ending", "the last four digits agree", 3, compatible=True)


class IdentifierComparator(EditDistanceComparator):
    """Consecutive numbers are simply different: twins have them, and a slip seldom makes them."""

    name = "identifier"
    caption = "Typing errors, last four digits"
    method = "edit distance, or the last four digits where no more are known"
    kinds = ("identifier", "phone")

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        return [_SLIP, *super().levels(cuts, swapped), _SAME]

    def partly_known(self, values: pa.StringArray) -> Flags:
        return np.asarray(pc.match_substring_regex(values, LAST_DIGITS), bool)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        from engine.compare.measures.strings import Strings, edits

        slips, is_ending = super().kernel(encoded, scale), self.partly_known(encoded.values)
        endings = last_digits(encoded.values)
        ends, by_edits = Strings.of(endings), np.array([scale.index(_SAME), scale.index(_SLIP), 0], np.uint8)
        serials = numbers_or_nan(pc.utf8_slice_codeunits(encoded.values, -_EXACT_DIGITS))
        end_serials = numbers_or_nan(endings)

        def kernel(x: Ints, y: Ints) -> Ints:
            levels = slips(x, y) * (np.abs(serials[x] - serials[y]) != 1)
            some = np.flatnonzero(is_ending[x] | is_ending[y])
            x, y = x[some], y[some]
            gaps = np.minimum(edits(ends, x, ends, y, 1), 2).astype(int)
            levels[some] = by_edits[gaps] * (np.abs(end_serials[x] - end_serials[y]) != 1)
            return levels

        return kernel

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        return list(dict.fromkeys([*keys_for_kind(encoded), Key(encoded.field.name, "suffix", 4)]))

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        return [last_digits(encoded.values.take(values)).dictionary_encode().indices.to_numpy()]
