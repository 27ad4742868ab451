"""A project's labels, as the model and the decision rules take them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.records.table import RecordTable
from engine.review.events import Event, IdPair, Label, Verdict, reviewer_name, signed
from engine.review.ids import NO_ROW, pair_rows
from engine.review.ledger import Ledger, Status
from engine.spec.linkage import Cardinality
from engine.store.journal import JournalReader, Stamp, labels_folder, stamp, write_journal
from engine.store.project import Project


def labels_stamp(folder: Path) -> Stamp:
    """Cheap enough to poll; it changes whenever anyone records anything."""
    try:
        return stamp(labels_folder(folder))
    except OSError as error:
        raise PairdeskError(f"Cannot read the labels in {folder}: {error.strerror}.") from error


def read_ledger(folder: Path, deduplicating: bool) -> Ledger:
    """Shared between callers until the journals change, so add nothing to it."""
    return _ledger(folder.absolute(), deduplicating, labels_stamp(folder))


@lru_cache(maxsize=1)
def _ledger(folder: Path, deduplicating: bool, _: Stamp) -> Ledger:
    try:
        return Ledger(deduplicating, JournalReader(labels_folder(folder)).read_new())
    except OSError as error:
        raise PairdeskError(f"Cannot read the labels in {error.filename}: {error.strerror}.") from error


def present_statuses(
    ledger: Ledger, a: RecordTable, b: RecordTable, cardinality: Cardinality
) -> tuple[dict[IdPair, Status], Ints, Ints]:
    """Each labelled pair's status and rows, sorted by rows.

    Labels on records that have left the files are kept in the journals, but count for nothing.
    """
    pairs = [pair for pair in ledger.pairs() if not ledger.undone or ledger.labels(pair)]
    rows_a, rows_b = pair_rows(a, b, pairs, ledger.deduplicating)
    order = np.lexsort((rows_b, rows_a))
    order = order[(rows_a[order] != NO_ROW) & (rows_b[order] != NO_ROW)]
    statuses = ledger.statuses(cardinality, [pairs[index] for index in order.tolist()])
    kept = order[[pairs[index] in statuses for index in order.tolist()]] if len(order) else order
    return statuses, rows_a[kept], rows_b[kept]


def settled_labels(
    folder: Path, a: RecordTable, b: RecordTable, cardinality: Cardinality, deduplicating: bool
) -> tuple[Ints, Ints, Flags]:
    """Rows in each file, sorted, and whether they match. Unresolved pairs are left out."""
    statuses, rows_a, rows_b = present_statuses(read_ledger(folder, deduplicating), a, b, cardinality)
    is_match = np.array([status == "match" for status in statuses.values()], bool)
    settled = is_match | np.array([status == "nonmatch" for status in statuses.values()], bool)
    return rows_a[settled], rows_b[settled], is_match[settled]


def seen_pairs(
    folder: Path, a: RecordTable, b: RecordTable, cardinality: Cardinality, deduplicating: bool
) -> tuple[Ints, Ints]:
    """Rows of every pair with a standing verdict, settled or not."""
    _, rows_a, rows_b = present_statuses(read_ledger(folder, deduplicating), a, b, cardinality)
    return rows_a, rows_b


def record_events(folder: Path, events: Sequence[Event]) -> None:
    """All of them or none."""
    if not events:
        return
    try:
        write_journal(labels_folder(folder), events[0].reviewer, list(events))
    except OSError as error:
        raise PairdeskError(f"Cannot write to {labels_folder(folder)}: {error.strerror}.") from error


def record_labels(
    folder: Path, reviewer: str, verdicts: Iterable[tuple[str, str, Verdict]], *, known: bool = False
) -> int:
    """Record each (id_a, id_b, verdict) that is not already this reviewer's, and say how many those were.

    `known` answers are rulings: they outrank clerks' verdicts, and can be mixed into batches as a test.
    """
    reviewer = reviewer_name(reviewer)
    ledger = read_ledger(folder, Project(folder).state().records_b is None)
    labels = []
    for pair, verdict in {ledger.key(id_a, id_b): verdict for id_a, id_b, verdict in verdicts}.items():
        own = ledger.verdict_of(reviewer, pair)
        if own and own.verdict == verdict and own.ruling >= known:
            continue
        ruling = known or bool(own and own.ruling)
        labels.append(
            Label(
                **signed(reviewer),
                id_a=pair[0],
                id_b=pair[1],
                verdict=verdict,
                supersedes=ledger.to_supersede(reviewer, pair, ruling),
                ruling=ruling,
                via="import",
            )
        )
    record_events(folder, labels)
    return len(labels)
