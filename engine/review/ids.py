"""From record ids, which labels are keyed by, to rows, and back."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Flags, Ints
from engine.records.table import NO_ROW, RecordTable
from engine.review.events import IdPair
from engine.review.ledger import Ledger, Status
from engine.spec.linkage import Cardinality


def pair_rows(
    a: RecordTable, b: RecordTable, pairs: Sequence[IdPair], deduplicating: bool
) -> tuple[Ints, Ints]:
    """The rows of pairs of ids. When deduplicating, the lower row comes first."""
    rows_a = a.rows_of([pair[0] for pair in pairs])
    rows_b = b.rows_of([pair[1] for pair in pairs])
    return (np.minimum(rows_a, rows_b), np.maximum(rows_a, rows_b)) if deduplicating else (rows_a, rows_b)


def pair_keys(a: RecordTable, b: RecordTable, pairs: Sequence[IdPair], deduplicating: bool) -> Ints:
    """Each pair that is still in the files, as row_a * len(b) + row_b."""
    rows_a, rows_b = pair_rows(a, b, pairs, deduplicating)
    return (rows_a * len(b) + rows_b)[(rows_a != NO_ROW) & (rows_b != NO_ROW)]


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
