"""A project's labels, as the model and the decision rules take them."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.pipeline.project.erasure.returns import without_erased
from engine.pipeline.project.versions import Follower, Tables, key_of
from engine.records.table import RecordTable
from engine.review.events import Event, IdPair, Label, Verdict, given_on, reviewer_name, signed
from engine.review.ids import settled_rows
from engine.review.ledger import Ledger
from engine.spec.linkage import Cardinality
from engine.store.format import migrate
from engine.store.journal import Damage, JournalReader, Stamp, labels_folder, stamp, write_journal
from engine.store.lineage import answers_stamp
from engine.store.project import Project, State
from engine.store.receipts import Receipt, give_missing_receipts, losses, read_receipts


def labels_stamp(folder: Path) -> Stamp:
    """A value that changes whenever anyone records anything, and is cheap enough to poll."""
    try:
        return stamp(labels_folder(folder))
    except OSError as error:
        raise PairdeskError(f"Cannot read the labels in {folder}: {error.strerror}.") from error


class _Following:
    """The journals of the project that was read last, so that reading again costs only what is new."""

    lock = threading.Lock()

    def __init__(self, folder: Path, deduplicating: bool) -> None:
        self.reader = JournalReader(labels_folder(folder))
        self.ledger = Ledger(deduplicating)


@lru_cache(maxsize=2)  # while linking again, the window still shows the earlier records
def _following(folder: Path, deduplicating: bool, *_records_and_answers: object) -> _Following:
    return _Following(folder, deduplicating)


def read_journals(
    folder: Path, deduplicating: bool, tables: Tables | None = None
) -> tuple[Ledger, list[Damage]]:
    """The ledger of the project's review events as they apply to `tables`, and any damaged lines.

    By default those are the project's present records. The ledger is shared between callers and threads, so
    add nothing to it.
    """
    project = Project(folder)
    follow = (
        Follower.to(project, tables, deduplicating) if tables else Follower(project, key_of(project.state()))
    )
    try:
        with _Following.lock:
            key = folder.absolute(), deduplicating, follow.present, answers_stamp(project)
            if not _following(*key).reader.has_only_grown():
                _following.cache_clear()
            following = _following(*key)
            if new := following.reader.read_new():
                following.ledger = following.ledger.extended(new, follow)
            return following.ledger, list(following.reader.damage)
    except OSError as error:
        raise PairdeskError(f"Cannot read the labels in {error.filename}: {error.strerror}.") from error


def read_ledger(folder: Path, deduplicating: bool, tables: Tables | None = None) -> Ledger:
    return read_journals(folder, deduplicating, tables)[0]


def settled_labels(
    folder: Path, a: RecordTable, b: RecordTable, cardinality: Cardinality, deduplicating: bool
) -> tuple[Ints, Ints, Flags]:
    """The labelled pairs' rows in each file, sorted, and whether they match. Unresolved ones are left out."""
    return settled_rows(read_ledger(folder, deduplicating, (a, b)), a, b, cardinality)


def record_events(folder: Path, events: Sequence[Event]) -> None:
    """Write new review events to the project: all of them or none.

    They are about the records of the fit that they name, or else about the project's present ones.
    """
    project = Project(folder)
    state, fit = project.state(), max((getattr(event, "fit", "") for event in events), default="")
    if fit and fit != state.fit:  # someone else has changed the project since their author read it
        state = next((earlier for earlier in project.history()[::-1] if earlier.fit == fit), state)
    write_events(folder, given_on(key_of(state), events))


def write_events(folder: Path, events: Sequence[Event]) -> None:
    """Write events as they are, such as those that were first written elsewhere."""
    if not events:
        return
    events = without_erased(Project(folder), events)
    try:
        migrate(folder)
        Receipt(write_journal(labels_folder(folder), events[0].reviewer, list(events))).add(len(events))
    except OSError as error:
        raise PairdeskError(f"Cannot write to {labels_folder(folder)}: {error.strerror}.") from error


def record_labels(
    folder: Path,
    reviewer: str,
    verdicts: Iterable[tuple[str, str, Verdict]],
    *,
    known: bool = False,
    state: State | None = None,
    concerns: Mapping[IdPair, str] | None = None,
) -> int:
    """Record each (id_a, id_b, verdict) that is not already this reviewer's, and say how many those were.

    `known` answers are rulings: they outrank clerks' verdicts, and can be mixed into batches as a test.
    The ids are those of the records in `state`, by default the present one. A verdict with one of the
    `concerns` awaits a ruling.
    """
    reviewer = reviewer_name(reviewer)
    project = Project(folder)
    state = state or project.state()
    ledger = read_ledger(
        folder, state.records_b is None, project.load_files(state.records_a, state.records_b)
    )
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
                concern="" if ruling else (concerns or {}).get(pair, ""),
            )
        )
    write_events(folder, given_on(key_of(state), labels))
    return len(labels)


def lost_labels(folder: Path) -> tuple[str, ...]:
    """A sentence on each journal that has lost events since they were written."""
    try:
        receipts = read_receipts(folder)
        return tuple(map(str, losses(folder, receipts, _journal_lines(folder))))
    except OSError as error:
        raise PairdeskError(f"Cannot read the labels in {folder}: {error.strerror}.") from error


def vouch_for_journals(folder: Path) -> None:
    """Give a receipt to each journal that has none, so that its loss would be noticed too."""
    with suppress(OSError):
        give_missing_receipts(folder, read_receipts(folder), _journal_lines(folder))


def _journal_lines(folder: Path) -> dict[str, int]:
    return {name: _lines_in(labels_folder(folder) / name, *now) for name, *now in labels_stamp(folder)}


@lru_cache(maxsize=4096)
def _lines_in(journal: Path, *_size_and_time: int) -> int:
    return journal.read_bytes().count(b"\n")
