"""How common each value is in the files that a model was fitted to, and other records as it sees them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.records.table import EncodedField, EncodedRecords, ValueCounts, ValueLists


def list_holders(lists: ValueLists) -> tuple[Ints, int]:
    """The records that hold each single value, and those that hold any."""
    sides = [lists.a] if lists.b is lists.a else [lists.a, lists.b]
    holders = np.sum([np.bincount(side.indices, minlength=len(lists.values)) for side in sides], axis=0)
    return holders, sum(int(np.count_nonzero(np.diff(side.indptr))) for side in sides)


def count_values(encoded: EncodedField) -> ValueCounts:
    codes = encoded.a if encoded.b is encoded.a else np.concatenate([encoded.a, encoded.b])
    counts = np.bincount(codes + 1, minlength=len(encoded.values) + 1)[1:]
    listed = _of_those_held(encoded.lists.values, *list_holders(encoded.lists)) if encoded.lists else None
    return replace(_of_those_held(encoded.values, counts, int(counts.sum())), listed=listed)


def _of_those_held(values: pa.StringArray, counts: Ints, records: int) -> ValueCounts:
    return ValueCounts(values.filter(counts > 0), counts[counts > 0], records)


def as_fitted(records: EncodedRecords, frequencies: Sequence[ValueCounts]) -> EncodedRecords:
    """The records, to be compared by a saved model's frequencies and word weights, field by field."""
    fields = (replace(one, fitted=counts) for one, counts in zip(records.fields, frequencies, strict=True))
    return replace(records, fields=tuple(fields))


def fitted_counts(encoded: EncodedField, codes: Ints) -> Ints:
    """How many records held each of these values when the model was fitted; 0 for a blank."""
    assert encoded.fitted is not None
    used, place = np.unique(codes, return_inverse=True)
    counts = np.zeros(len(used), np.int64)
    counts[used >= 0] = encoded.fitted.of(encoded.values.take(used[used >= 0]))
    return counts[place]


def fitted_shares(encoded: EncodedField, codes: Ints) -> Floats:
    """The same as shares of all values. One that the model never saw is as rare as one that it saw once."""
    assert encoded.fitted is not None
    counts = np.maximum(fitted_counts(encoded, codes), codes >= 0)
    return (counts / max(encoded.fitted.records, 1)).astype(np.float32)


def of_rows(records: EncodedRecords, rows_a: Ints | slice, rows_b: Ints | slice | None) -> EncodedRecords:
    """Some rows of each file, with all the values. Without `rows_b`, some rows of one file against itself."""

    def some(encoded: EncodedField) -> EncodedField:
        a, lists = encoded.a[rows_a], encoded.lists
        if lists is not None:
            held = lists.a[rows_a]
            lists = ValueLists(lists.values, held, held if rows_b is None else lists.b[rows_b])
        return replace(encoded, a=a, b=a if rows_b is None else encoded.b[rows_b], lists=lists)

    fields = tuple(map(some, records.fields))
    return EncodedRecords(fields, len(fields[0].a), len(fields[0].b), deduplicating=rows_b is None)
