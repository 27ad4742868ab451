"""Keys that give a record several codes: those on a list, and windows around a number or a point."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from engine.arrays import Flags, Floats, Ints
from engine.blocking.grid import cells_in_reach
from engine.blocking.keys import KeyCodes, check_key, key_codes, key_text
from engine.records.clean.points import metres_between, positions
from engine.records.clean.text import numbers_or_nan
from engine.records.lists import best_of_pairs, marks
from engine.records.table import BLANK_CODE, EncodedField, ValueLists
from engine.spec.blocking import WINDOWS, Key

_ROUNDING = 1e-9

PairTest = Callable[[Ints, Ints], Flags]


@dataclass(frozen=True, eq=False)
class OverlapCodes:
    """A key's codes for each record. Two records agree if they share one, and are `near`."""

    a: sparse.csr_array  # (records of A, codes)
    b: sparse.csr_array
    near: PairTest | None = None  # of rows; pairs that pass it always share a code

    @property
    def count(self) -> int:
        return self.a.shape[1]

    def agree(self, rows_a: Ints, rows_b: Ints) -> Flags:
        if self.near:
            return self.near(rows_a, rows_b)
        return np.diff(self.a[rows_a].multiply(self.b[rows_b]).indptr) > 0

    def of_rows(self, rows_a: Ints, rows_b: Ints) -> "OverlapCodes":
        near = self.near
        return OverlapCodes(
            self.a[rows_a], self.b[rows_b], near and (lambda a, b: near(rows_a[a], rows_b[b]))
        )


Codes = KeyCodes | OverlapCodes


def codes_for(encoded: EncodedField, key: Key) -> Codes:
    """Any key's codes. On a field with several values, a key agrees where it does for any two of them."""
    if key.part not in WINDOWS and encoded.lists is None:
        return key_codes(encoded, key)
    check_key(encoded, key)
    lists = encoded.lists or ValueLists(
        encoded.values, *(marks(side[:, None], len(encoded.values)) for side in (encoded.a, encoded.b))
    )
    if key.part not in WINDOWS:
        coded = key_text(lists.values, key).dictionary_encode()
        of_value = marks(coded.indices.fill_null(BLANK_CODE).to_numpy()[:, None], len(coded.dictionary))
        return OverlapCodes(_through(lists.a, of_value), _through(lists.b, of_value))
    points = _points(lists.values, key)
    cells, count = cells_in_reach(points, key.length)

    def within(x: Ints, y: Ints) -> Flags:
        gaps = (
            metres_between(points[x], points[y]) if key.part == "grid" else abs(points[x] - points[y])[:, 0]
        )
        return gaps <= key.length + _ROUNDING

    return OverlapCodes(
        _through(lists.a, marks(cells, count)),
        _through(lists.b, marks(cells[:, :1], count)),
        lambda a, b: best_of_pairs(lists, a, b, within).astype(bool),
    )


def _through(holds: sparse.csr_array, of_value: sparse.csr_array) -> sparse.csr_array:
    codes = holds @ of_value
    codes.sort_indices()
    return codes


def _points(values: pa.StringArray, key: Key) -> Floats:
    if key.part == "grid":
        return positions(values)
    years = key.part == "year-window"
    return numbers_or_nan(pc.fill_null(key_text(values, Key(key.field, "year")), "") if years else values)[
        :, None
    ]
