"""Fields whose values go together, such as a birth date and a country, and who holds each combination."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints, first_of_equals, stable_order
from engine.compare.comparisons import FieldLevels
from engine.kernels import kernel
from engine.kernels.layouts import Int32s
from engine.records.frequencies import count_values
from engine.records.table import BLANK_CODE, EncodedRecords, ValueCounts

_MOST_RECORDS = 20_000  # of each file, among which combinations are sought
_LEAST_DEPENDENCE = 0.02  # of the pairs that share the rarer value: those that share the other beyond chance
_FEWEST_PAIRS = 10
_MOST_A_FIELD = 2  # combinations; each costs two numbers a record
_FEWEST_HOLDERS = 3  # that a model keeps count of: with fewer, nobody but the pair itself holds the values


def combined_fields(fields: Sequence[FieldLevels]) -> list[tuple[int, int]]:
    """The places of each combination's rarer and commoner field, in the order of their counts."""
    return [(at, other) for at, field in enumerate(fields) for other in field.goes_with]


def find_combinations(records: EncodedRecords, rows_a: Ints, rows_b: Ints) -> list[tuple[int, ...]]:
    """For each field, the commoner ones that go with it in these rows.

    Copies of one record agree on everything, so only the pairs that differ in a third field are counted.
    """
    rows_a, rows_b = (rows[:: max(math.ceil(len(rows) / _MOST_RECORDS), 1)] for rows in (rows_a, rows_b))
    codes = [
        one.a[rows_a] if records.deduplicating else np.append(one.a[rows_a], one.b[rows_b])
        for one in records.fields
    ]
    filled = np.array([np.count_nonzero(one >= 0) for one in codes])
    chance = np.array([_agreeing(one) for one in codes]) / np.maximum(filled * (filled - 1) / 2, 1)
    telling = np.argsort(chance + (filled < filled.max() / 2), kind="stable")[:3]
    found = []
    for rarer, commoner in combinations(np.argsort(chance, kind="stable").tolist(), 2):
        third = [codes[at] for at in telling if at not in (rarer, commoner)][:1]
        one, both = _keys(codes[rarer], codes[commoner])
        pairs = [
            _agreeing(key) - sum(_agreeing(_joined(key, other)) for other in third) for key in (one, both)
        ]
        excess = pairs[1] - pairs[0] * chance[commoner]
        if excess >= max(_FEWEST_PAIRS, _LEAST_DEPENDENCE * pairs[0] * (1 - chance[commoner])):
            found.append((-excess * -math.log(chance[commoner]), rarer, commoner))
    kept = sorted(found)[: _MOST_A_FIELD * len(codes)]
    return [tuple(sorted(other for _, own, other in kept if own == at)) for at in range(len(codes))]


def count_holders(records: EncodedRecords, rarer: int, commoner: int) -> Floats:
    """(2, records of both files): who has a record's rarer value and the other field; who has both values."""
    one, other = _codes(records, rarer), _codes(records, commoner)
    return _holders(stable_order(one), one, other, int(other.max(initial=0)) + 1)


@kernel
def _holders(order: Int32s, rarer: Int32s, commoner: Int32s, values: int) -> Floats:
    """`order` sorts the records by the rarer value."""
    one, other = np.empty_like(rarer), np.empty_like(commoner)
    for at in range(len(order)):  # a loop of its own, so that its cache misses overlap
        one[at], other[at] = rarer[np.uint32(order[at])], commoner[np.uint32(order[at])]
    holders, counts, first = np.zeros((2, len(order)), np.float32), np.zeros(values + 1, np.int32), 0
    for end in range(1, len(order) + 1):
        if end < len(order) and one[end] == one[first]:
            continue
        for at in range(first, end):
            counts[other[at] + 1] += 1
        for at in range(first, end):
            if min(one[at], other[at]) >= 0:
                holders[0, order[at]], holders[1, order[at]] = end - first - counts[0], counts[other[at] + 1]
        for at in range(first, end):
            counts[other[at] + 1] = 0
        first = end
    return holders


def fitted_holders(records: EncodedRecords, rarer: int, commoner: int, rows: Ints | slice) -> Floats:
    """`count_holders` of some rows, but in a saved model's files, if any. What it did not keep counts 0."""
    fitted = records.fields[rarer].fitted
    if fitted is None or fitted.combined is None:
        return count_holders(records, rarer, commoner)[:, rows]
    coded = pa.concat_arrays(_names(records, rarer, commoner, rows)).dictionary_encode()
    counts = np.append(fitted.combined.of(coded.dictionary), 0).astype(np.float32)
    return counts[coded.indices.fill_null(-1).to_numpy()].reshape(2, -1)


def count_frequencies(
    records: EncodedRecords, combined: Sequence[tuple[int, int]], fewest: int = _FEWEST_HOLDERS
) -> tuple[ValueCounts, ...]:
    """What a model keeps of each field: the holders of its values, and of those of its combinations."""

    def of_combinations(rarer: int) -> ValueCounts | None:
        names, counts = [], []
        for commoner in (other for own, other in combined if own == rarer):
            for at, key in enumerate(_keys(_codes(records, rarer), _codes(records, commoner))):
                holders = np.bincount(key + 1)[1:]
                row = np.empty(len(holders) + 1, np.int64)
                row[key] = np.arange(len(key))
                names.append(_names(records, rarer, commoner, row[:-1][holders >= max(fewest, 1)])[at])
                counts.append(holders[holders >= max(fewest, 1)])
        if not names:
            return None
        return ValueCounts(pa.concat_arrays(names), np.concatenate(counts), len(_codes(records, rarer)))

    return tuple(
        replace(count_values(one), combined=of_combinations(at)) for at, one in enumerate(records.fields)
    )


def _names(records: EncodedRecords, rarer: int, commoner: int, rows: Ints | slice) -> list[pa.StringArray]:
    """`_keys` as text, which means the same in any files. Null for a blank."""
    one, other = (_codes(records, at)[rows] for at in (rarer, commoner))
    blank = np.minimum(one, other) < 0
    first, second = (
        records.fields[at].values.take(pa.array(codes, mask=blank))
        for at, codes in ((rarer, one), (commoner, other))
    )
    return [pc.binary_join_element_wise(str(commoner), first, last, "\n") for last in ("", second)]


def _codes(records: EncodedRecords, field: int) -> Ints:
    encoded = records.fields[field]
    return encoded.a if records.deduplicating else np.append(encoded.a, encoded.b)


def _keys(rarer: Ints, commoner: Ints) -> tuple[Ints, Ints]:
    return np.where(commoner >= 0, rarer, BLANK_CODE), _joined(rarer, commoner)


def _joined(one: Ints, other: Ints) -> Ints:
    """A code for each two codes, which is blank if either is."""
    width = int(other.max(initial=0)) + 1
    keys, count = one.astype(np.int64) * width + other, (int(one.max(initial=0)) + 1) * width
    return np.where((one | other) < 0, BLANK_CODE, first_of_equals(keys)[1] if count > 2 * len(one) else keys)


def _agreeing(codes: Ints) -> int:
    counts = np.bincount(codes + 1)[1:]
    return int(counts @ (counts - 1) // 2)
