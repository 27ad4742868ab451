"""Batch files for clerks who cannot reach the project, and merging their answers back."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.project.labels import read_ledger, record_events, write_events
from engine.pipeline.project.masks import clerks_settings
from engine.pipeline.project.queue import docket_for
from engine.pipeline.project.versions import key_of
from engine.records.table import NO_ROW
from engine.review.events import Event, Label, Note, Reveal, reviewer_name, same_person
from engine.review.excerpt import excerpt
from engine.review.ids import pair_rows
from engine.review.ledger import Ledger
from engine.review.roster import Roster
from engine.review.worklist import tasks_for
from engine.store.journal import decode
from engine.store.project import Project, State
from engine.store.team import (
    BATCH_SUFFIX,
    BATCH_VERSION,
    BatchCover,
    BatchFile,
    answers_path,
    save_batch_file,
)

_LARGEST_ANSWERS_MIB = 256


@dataclass(frozen=True)
class Merged:
    labels: int  # that were new
    already_there: int
    damage: list[str]


def write_batch_file(analysis: Analysis, analyst: str, number: int, clerk: str, path: Path) -> int:
    """Write the batch's unread pairs, count them, and assign it to `clerk` so that no one else takes it."""
    analyst, clerk = reviewer_name(analyst), reviewer_name(clerk)
    if path.suffix != BATCH_SUFFIX:
        raise PairdeskError(f"A batch file's name must end in {BATCH_SUFFIX}.")
    if answers_path(path).exists():
        raise PairdeskError(
            f"{answers_path(path).name} holds answers to an earlier batch file. Choose another name."
        )
    ledger = ledger_of(analysis)
    roster = Roster(ledger)
    batch = roster.numbered(number)
    assignment = roster.assignment(batch, clerk, analyst)
    docket, settings = docket_for(analysis), clerks_settings(analysis)
    unread = [pair for pair in roster.waiting(batch) if roster.is_new_to(clerk, pair)]
    rows = [task.rows for task in tasks_for(docket, ledger, unread)]
    if not rows:
        raise PairdeskError(f"Batch {number} has no pairs left to read.")
    cover = BatchCover(BATCH_VERSION, batch.id, number, clerk, (analysis.a.name, analysis.b.name), settings)
    save_batch_file(path, BatchFile(cover, excerpt(docket, settings, rows)), analysis.project.folder)
    if not same_person(roster.holder(batch), clerk):
        record_events(analysis.project.folder, [assignment])
    return len(rows)


def merge_answers(folder: Path, paths: Sequence[Path]) -> Merged:
    """Bring clerks' answers files into the project.

    In any order, and any number of times. If a file is of another project, nothing is merged.
    """
    state = Project(folder).state()
    ledger = read_ledger(folder, state.records_b is None)
    events: dict[str, Event] = {}
    damage = []
    for path in paths:
        read, lost = _read_answers(path)
        _check_belongs(path, read, ledger, Project(folder), state)
        events |= {event.id: event for event in read}
        damage += lost
    new = [event for event in events.values() if event.id not in ledger.events]
    write_events(folder, new)
    labels, new_labels = (sum(isinstance(event, Label) for event in some) for some in (events.values(), new))
    return Merged(new_labels, labels - new_labels, damage)


def _read_answers(path: Path) -> tuple[list[Event], list[str]]:
    if path.suffix == BATCH_SUFFIX:
        raise PairdeskError(
            f"{path.name} is the batch itself. Its answers are beside it, in {answers_path(path).name}."
        )
    try:
        if path.stat().st_size > _LARGEST_ANSWERS_MIB * 2**20:
            raise PairdeskError(f"{path.name} is past the limit of {_LARGEST_ANSWERS_MIB} MiB for answers.")
        data = path.read_bytes()
    except OSError as error:
        raise PairdeskError(f"Cannot read {path}: {error.strerror}.") from error
    # No one is writing to it now, so a last line that is cut short is worth reporting.
    events, damage = decode(data.removeprefix(codecs.BOM_UTF8) + b"\n", path.name)
    if not events:
        raise PairdeskError(
            f"{path.name} holds no answers as Pairdesk saves them. Ask for the clerk's own file, unchanged. "
            "For a table of labels, use import-labels."
        )
    return events, [str(one) for one in damage]


def _check_belongs(path: Path, events: list[Event], ledger: Ledger, project: Project, state: State) -> None:
    """Refuse answers that are for another project.

    A batch's id settles it, as does a version of the files. Other events, as from a spool, must at least
    name this project's records.
    """
    batches = {event.batch for event in events if isinstance(event, Label) and event.batch}
    if batches - ledger.events.keys() - {event.id for event in events}:
        raise PairdeskError(f"{path.name} answers a batch of another project. Nothing was merged.")
    if not batches and not {event.records for event in events} <= set(map(key_of, project.history())):
        pairs = [(event.id_a, event.id_b) for event in events if isinstance(event, Label | Note | Reveal)]
        a, b = project.load_files(state.records_a, state.records_b)
        if any(NO_ROW in rows for rows in pair_rows(a, b, pairs, deduplicating=False)):
            raise PairdeskError(f"{path.name} names records that this project lacks. Nothing was merged.")
