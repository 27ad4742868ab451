"""From record ids, which labels are keyed by, to rows, and back."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.records.table import RecordTable
from engine.review.events import IdPair
from engine.review.ledger import Ledger, Status
from engine.spec.linkage import Cardinality

NO_ROW = -1


def rows_of(ids: pa.ChunkedArray, wanted: Sequence[str]) -> Ints:
    """NO_ROW for an id that is absent."""
    if not wanted:
        return np.empty(0, np.int64)
    # Hashing the few that are wanted is several times quicker than hashing a whole file's ids.
    encoded = pa.array(wanted, ids.type).dictionary_encode()
    code = pc.index_in(ids, value_set=encoded.dictionary).fill_null(NO_ROW).to_numpy()
    found = np.flatnonzero(code != NO_ROW)
    rows = np.full(len(encoded.dictionary), NO_ROW, np.int64)
    rows[code[found]] = found
    return rows[encoded.indices.to_numpy()]


def pair_rows(
    a: RecordTable, b: RecordTable, pairs: Sequence[IdPair], deduplicating: bool
) -> tuple[Ints, Ints]:
    """When deduplicating, the lower row comes first."""
    rows_a = rows_of(a.ids, [pair[0] for pair in pairs])
    rows_b = rows_of(b.ids, [pair[1] for pair in pairs])
    return (np.minimum(rows_a, rows_b), np.maximum(rows_a, rows_b)) if deduplicating else (rows_a, rows_b)


def pair_ids(a: RecordTable, b: RecordTable, rows_a: Ints, rows_b: Ints) -> list[IdPair]:
    return list(zip(a.ids.take(rows_a).to_pylist(), b.ids.take(rows_b).to_pylist(), strict=True))


def present_statuses(
    ledger: Ledger, a: RecordTable, b: RecordTable, cardinality: Cardinality
) -> tuple[dict[IdPair, Status], Ints, Ints]:
    """Each labelled pair's status and rows, sorted by rows.

    Labels on records that have left the files are kept in the journals, but count for nothing.
    """
    pairs = list(ledger.pairs())
    rows_a, rows_b = pair_rows(a, b, pairs, ledger.deduplicating)
    order = np.lexsort((rows_b, rows_a))
    order = order[(rows_a[order] != NO_ROW) & (rows_b[order] != NO_ROW)]
    present = [pairs[index] for index in order.tolist()]
    statuses = ledger.statuses(cardinality, present)
    kept = order[np.array([pair in statuses for pair in present], bool)]
    return statuses, rows_a[kept], rows_b[kept]


def settled_rows(
    ledger: Ledger, a: RecordTable, b: RecordTable, cardinality: Cardinality
) -> tuple[Ints, Ints, Flags]:
    statuses, rows_a, rows_b = present_statuses(ledger, a, b, cardinality)
    is_match = np.array([status == "match" for status in statuses.values()], bool)
    settled = is_match | np.array([status == "nonmatch" for status in statuses.values()], bool)
    return rows_a[settled], rows_b[settled], is_match[settled]
