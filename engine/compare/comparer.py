"""A field's level for pairs of records."""

from collections.abc import Container, Sequence

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.compare.comparator import Kernel, level_where, place_of
from engine.compare.comparators import comparator_of
from engine.compare.comparisons import BLANK, DISAGREE
from engine.compare.crossed_names import CrossedNames
from engine.compare.cut_comparators import above
from engine.compare.list_levels import NEAR_MISSES_AMONG, SharedValues
from engine.compare.measures.strings import Strings, jaro_winkler
from engine.compare.memo import Memo
from engine.compare.scales import scale
from engine.errors import PairdeskError
from engine.kernels import kernel
from engine.kernels.layouts import (
    Int32s,
    Int64s,
    Table,
)
from engine.records.lists import best_of_pairs, each_value
from engine.records.table import BLANK_CODE, EncodedField, EncodedRecords, field_named

_SWAP_SIMILARITY = 0.88


class Comparer:
    """A field's comparator, prepared for the values in these files."""

    def __init__(
        self, encoded: EncodedField, partner: EncodedField | None = None, middle: EncodedField | None = None
    ) -> None:
        """`partner` is the field that it swaps with, and `middle` the middle name of a first name."""
        self.encoded, self.partner, self.middle = encoded, partner, middle
        self.scale = scale(encoded.field)
        self._crossed = None
        if middle and {"initial", "variant"} <= {level.test for level in self.scale}:
            places = (place_of(self.scale, test) for test in ("initial", "variant"))
            self._crossed = CrossedNames(encoded, middle, *places)
        elif partner and _is_middle_name(encoded, partner):
            self._crossed = CrossedNames(partner, encoded, *[place_of(self.scale, "swapped")] * 2)
        single = each_value(encoded)
        kernel = comparator_of(encoded.field).kernel(single, self.scale) if len(single.values) else None
        self._memo = Memo(single, len(self.scale) - 1, kernel) if kernel else None
        self._if_equal = _levels_if_equal(encoded, single, kernel, len(self.scale) - 1) if kernel else None
        self._shared = encoded.lists and SharedValues(encoded.lists, self.scale, encoded.fitted)
        self._swap = partner and _swap_kernel(encoded, partner, place_of(self.scale, "swapped"))
        # Robert Roberts would look swapped with every other Robert, for whom the given name already counts.
        self._can_swap = self._swap(encoded.a, partner.a) == 0 if partner and self._swap else None

    def levels(self, rows_a: Ints, rows_b: Ints) -> Ints:
        """The uint8 level of each pair of rows."""
        swapped = self.partner.b.take(rows_b) if self.partner else None
        return self.value_levels(rows_a, rows_b, self.encoded.b.take(rows_b), swapped)

    def value_levels(self, rows_a: Ints, rows_b: Ints, y: Ints, partner_y: Ints | None) -> Ints:
        """The same, given the second records' value codes, in this field and in its partner."""
        x = self.encoded.a.take(rows_a)
        if self._memo and not self._shared:
            levels = self._memo.levels(x, y)
        else:
            levels = np.maximum(level_where(x == y, len(self.scale) - 1), DISAGREE) * ((x | y) >= 0)
        if self._if_equal is not None:
            equal = np.flatnonzero(levels == len(self.scale) - 1)
            levels[equal] = self._if_equal[x[equal]]
        if self._shared and self.encoded.lists:
            unequal = np.flatnonzero(levels == DISAGREE)
            found = self._shared.levels(rows_a[unequal], rows_b[unequal])
            levels[unequal] = np.maximum(found, DISAGREE)
            if self._memo:
                rest = unequal[found == 0]
                levels[rest] = best_of_pairs(
                    self.encoded.lists, rows_a[rest], rows_b[rest], self._memo.levels, NEAR_MISSES_AMONG
                )
        if self._swap and self._can_swap is not None and partner_y is not None:
            possible = (levels != BLANK) & self._can_swap.take(rows_a)
            np.maximum(levels, self._swap(x, partner_y) * possible, out=levels)
        if self._crossed:
            self._crossed.lift(levels, rows_a, rows_b)
        return levels


class RecordComparer:
    """Every field's comparer, for about so many pairs."""

    def __init__(self, comparers: Sequence[Comparer], pairs: int) -> None:
        self.fields, codes = comparers, [one.encoded.b for one in comparers]
        # With a record's codes side by side a pair costs one cache miss, but laying them out costs more.
        self._codes_b = np.column_stack(codes) if pairs > len(codes[0]) else None
        column = {one.encoded.field.name: at for at, one in enumerate(comparers)}
        self._partners = [column[(one.partner or one.encoded).field.name] for one in comparers]

    def levels(self, rows_a: Ints, rows_b: Ints, skip: Container[int] = ()) -> dict[int, Ints]:
        """Each pair's level on every field, by the field's place, except for the places in `skip`."""
        if self._codes_b is None:
            y: Sequence[Ints] | Ints = [one.encoded.b.take(rows_b) for one in self.fields]
        else:
            y = _gather(self._codes_b, rows_b)
        return {
            at: one.value_levels(rows_a, rows_b, y[at], y[self._partners[at]])
            for at, one in enumerate(self.fields)
            if at not in skip
        }


@kernel
def _gather(codes: Table[Int32s], rows: Int64s) -> Ints:
    """(fields, rows), from (records, fields)."""
    gathered = np.empty((codes.shape[1], len(rows)), np.int32)
    for first in range(0, len(rows), 256):  # the first field's loads overlap; the rest find them cached
        for field in range(codes.shape[1]):
            for at in range(np.uint64(first), np.uint64(min(first + 256, len(rows)))):
                gathered[field, at] = codes[np.uint32(rows[at]), field]
    return gathered


def comparer_for(records: EncodedRecords, encoded: EncodedField) -> Comparer:
    name = encoded.field.swaps_with
    if name == encoded.field.name:
        raise PairdeskError(f'The field "{name}" cannot be swapped with itself.')
    if encoded not in records.made:
        middle = next((one for one in records.fields if _is_middle_name(one, encoded)), None)
        records.made[encoded] = Comparer(encoded, field_named(records, name) if name else None, middle)
    return records.made[encoded]


def _is_middle_name(middle: EncodedField, first: EncodedField) -> bool:
    """A given name that swaps with another, which does not swap back."""
    ours, theirs = middle.field, first.field
    is_one_sided = ours.swaps_with == theirs.name and theirs.swaps_with != ours.name
    return is_one_sided and ours.kind == theirs.kind == "given-name"


def _levels_if_equal(encoded: EncodedField, single: EncodedField, grade: Kernel, exact: int) -> Ints | None:
    """Each value's level against itself: less than exact if it is only partly known. None if none is."""
    partial = comparator_of(encoded.field).partly_known(encoded.values)
    if partial is None or not partial.any():
        return None
    codes = pc.index_in(encoded.values.filter(partial), single.values).fill_null(BLANK_CODE).to_numpy()
    levels = np.full(len(partial), exact, np.uint8)
    levels[np.flatnonzero(partial)[codes >= 0]] = np.maximum(grade(*[codes[codes >= 0]] * 2), DISAGREE)
    return levels


def _swap_kernel(encoded: EncodedField, partner: EncodedField, level: int) -> Kernel:
    """This field of the first record against the partner field of the second.

    The partner tests the other diagonal. Each field thus holds half of a swap's evidence; if both asked
    for both diagonals, one coincidence would be counted twice.
    """
    ours, theirs = Strings.of(encoded.values), Strings.of(partner.values)
    return above(lambda x, y: jaro_winkler(ours, x, theirs, y, _SWAP_SIMILARITY), {level: _SWAP_SIMILARITY})
