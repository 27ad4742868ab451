"""Raw measures of two records' values, finer than a comparator's levels, for labels to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler, Levenshtein

from engine.arrays import Floats, Ints
from engine.compare.pair_list import PairList
from engine.records.clean.standardise import share_codes, standard_values
from engine.records.clean.text import to_numbers
from engine.records.table import BLANK_CODE, RecordTable
from engine.spec.fields import Field, Recipe

_COMPARED_LENGTH = 100  # edit distance is quadratic
_MOST_COLUMNS = 20
_MOST_KEPT = 1_000_000  # pairs, at about 150 bytes each


@dataclass(frozen=True, eq=False)
class RecordValues:
    """The records behind a list of pairs. Only the rows that are asked about are standardised."""

    a: RecordTable
    b: RecordTable  # the same table when deduplicating
    fields: tuple[Field, ...]  # with none, as for imported scores, the shared columns are taken as text

    def similarities(self, a: Ints, b: Ints) -> Iterator[tuple[str, Floats]]:
        """Each field's name with each of its measures, for these pairs of rows; NaN where one is blank."""
        (rows_a, at_a), (rows_b, at_b) = (np.unique(rows, return_inverse=True) for rows in (a, b))
        for field in self.fields or self._shared_columns():
            sides = (self.a, field.a, rows_a), (self.b, field.b or field.a, rows_b)
            values, (left, right) = share_codes(
                [standard_values(table, recipe, field.kind, rows) for table, recipe, rows in sides]
            )
            left, right, size = left[at_a], right[at_b], max(len(values), 1)
            known = np.flatnonzero((left != BLANK_CODE) & (right != BLANK_CODE))
            distinct, back = np.unique(
                left[known].astype(np.int64) * size + right[known], return_inverse=True
            )
            for measure in self._measures(field, *map(values.take, np.divmod(distinct, size))):
                column = np.full(len(a), np.nan, np.float32)
                column[known] = measure[back]
                yield field.name, column

    def _shared_columns(self) -> list[Field]:
        names = [name for name in self.a.columns.column_names if name in self.b.columns.column_names]
        return [Field(name, "text", "exact", Recipe((name,))) for name in names[:_MOST_COLUMNS]]

    def _measures(self, field: Field, one: pa.Array, other: pa.Array) -> list[Floats]:
        if field.traits.form == "number":
            difference = to_numbers(one) - to_numbers(other)
            # Within one file, which record comes first means nothing.
            return [np.abs(difference)] if self.a is self.b else [np.abs(difference), difference]
        texts = [pc.utf8_slice_codeunits(side, 0, _COMPARED_LENGTH).to_pylist() for side in (one, other)]
        lengths = [pc.binary_length(side).to_numpy() for side in (one, other)]
        scorers = JaroWinkler.similarity, Levenshtein.distance, fuzz.token_set_ratio
        return [*(process.cpdist(*texts, scorer=scorer) for scorer in scorers), np.minimum(*lengths)]


class KnownSimilarities:
    """Those of a list's pairs. No label changes them, so some are kept from one refit to the next."""

    def __init__(self, values: RecordValues, pairs: PairList) -> None:
        self._values, self._rows = values, replace(pairs).rows  # type: ignore[type-var]  # a copy, or a cycle
        self._place, self._lock = np.full(len(pairs), -1, np.int32), Lock()
        self._names: list[str] = []
        self._table: Floats | None = None
        self._size = 0

    def of(self, some: Ints) -> Iterator[tuple[str, Floats]]:
        """As `RecordValues.similarities`, for these pairs of the list."""
        with self._lock:
            place, kept = self._place[some], self._table
        table = None if kept is None else kept[np.maximum(place, 0)]
        if len(new := np.flatnonzero(place < 0)) or table is None:
            found = self._kept(some[new], list(self._values.similarities(*self._rows(some[new]))))
            table = found if table is None else table
            table[new] = found
        return zip(self._names, table.T, strict=True)

    def _kept(self, some: Ints, named: list[tuple[str, Floats]]) -> Floats:
        found = np.array([column for _, column in named], np.float32).reshape(len(named), len(some)).T
        with self._lock:
            if self._table is None:  # the system gives it memory only as it fills
                self._table = np.empty((min(len(self._place), _MOST_KEPT), len(named)), np.float32)
                self._names = [name for name, _ in named]
            if (end := self._size + len(some)) <= len(self._table):
                self._table[self._size : end], self._place[some] = found, np.arange(self._size, end)
                self._size = end
        return found
