"""Fields in which a record has several values, as a sparse table of records by values."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from engine.arrays import Flags, Ints
from engine.records.table import BLANK_CODE, VALUE_BREAK, EncodedField, ValueLists


def marks(codes: Ints, count: int) -> sparse.csr_array:
    """(rows, count) marked at each row's codes, of which BLANK_CODE is none."""
    rows, columns = np.nonzero(codes != BLANK_CODE)
    return sparse.csr_array(
        (np.ones(len(rows), bool), (rows, codes[rows, columns])), shape=(len(codes), count)
    )


def with_lists(joined: EncodedField) -> EncodedField:
    """From a field whose values are lists, as standardised, the field with its `lists`.

    What must be equal for exact agreement is the first value where one is the main one, as among names, and
    otherwise the whole set.
    """
    lists = pc.split_pattern(joined.values, VALUE_BREAK)
    values = lists.flatten().unique().sort()  # so that nothing depends on the order of the records
    codes = pc.index_in(lists.flatten(), values).to_numpy()
    ends = np.append(lists.offsets, len(codes))  # a last, empty row for the blank's code to find
    holds = sparse.csr_array(
        (np.ones(len(codes), bool), codes, ends), (len(lists) + 1, len(values)), copy=True
    )
    holds.sort_indices()
    if joined.field.has_main_value:
        main = pc.list_element(lists, 0).dictionary_encode()
    else:
        in_order = pa.ListArray.from_arrays(lists.offsets, values.take(holds.indices))
        main = pc.binary_join(in_order, VALUE_BREAK).dictionary_encode()
    of_list = np.append(main.indices.to_numpy(), np.int32(BLANK_CODE))
    a, held_a = of_list[joined.a], holds[joined.a]
    b, held_b = (a, held_a) if joined.b is joined.a else (of_list[joined.b], holds[joined.b])
    return EncodedField(joined.field, main.dictionary, a, b, ValueLists(values, held_a, held_b))


def each_value(encoded: EncodedField) -> EncodedField:
    """The field as if each value of each record were a record."""
    lists = encoded.lists
    if lists is None:
        return encoded
    a = lists.a.indices.astype(np.int32)
    b = a if lists.b is lists.a else lists.b.indices.astype(np.int32)
    return EncodedField(encoded.field, lists.values, a, b, fitted=encoded.fitted and encoded.fitted.listed)


def best_of_pairs(
    lists: ValueLists,
    rows_a: Ints,
    rows_b: Ints,
    grade: Callable[[Ints, Ints], Ints | Flags],
    most: int | None = None,
) -> Ints:
    """For pairs of records, the highest uint8 `grade` of one's values against the other's; 0 for a blank.

    Only the first `most` values of each are tried.
    """
    best = np.zeros(len(rows_a), np.uint8)
    first_a, first_b = lists.a.indptr[rows_a], lists.b.indptr[rows_b]
    count_a, count_b = lists.a.indptr[rows_a + 1] - first_a, lists.b.indptr[rows_b + 1] - first_b
    for i in range(count_a.max(initial=0))[:most]:
        pairs = np.flatnonzero(count_a > i)
        for j in range(count_b[pairs].max())[:most]:
            pairs = pairs[count_b[pairs] > j]
            x, y = lists.a.indices[first_a[pairs] + i], lists.b.indices[first_b[pairs] + j]
            best[pairs] = np.maximum(best[pairs], grade(x.astype(np.int32), y.astype(np.int32)))
    return best
