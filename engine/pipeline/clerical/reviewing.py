"""One reviewer's connection to a project or batch file: the events read from it, and those added."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import msgspec

from engine.pipeline.project.versions import Follower
from engine.records.table import NO_ROW, RecordTable
from engine.review.cards import Presenter
from engine.review.docket import Docket
from engine.review.events import (
    Assignment,
    BandDecision,
    Batch,
    Event,
    IdPair,
    Label,
    Note,
    Undo,
    Verdict,
    given_on,
    records_key,
    reviewer_name,
    same_person,
    signed,
)
from engine.review.layout import SIDES, Side
from engine.review.ledger import Ledger
from engine.review.roster import Roster
from engine.review.sheets import are_strangers, card_for
from engine.review.worklist import Task, Worklist, batch_tasks, open_tasks
from engine.store.journal import JournalReader, labels_folder
from engine.store.project import Project, reading
from engine.store.spool import spool_folder, spooled
from engine.store.team import load_batch_file, load_settings, queue_path
from engine.store.workplace import Workplace, in_memory


def displacing(record: str, partner: str) -> str:
    return f"It would displace the strong link of {record} with {partner}."


class Reviewing:
    """A reviewer's ledger, batches and worklist. Use it from one thread at a time."""

    def __init__(self, path: Path, reviewer: str, *, analyst: bool = False) -> None:
        self.reviewer, self.analyst = reviewer_name(reviewer), analyst
        if not path.is_file():
            ensure_published(path)
        self.place = Workplace(path, self.reviewer)
        if not analyst and self.place.cover is None:
            self.reviewer = self.place.settings.name_on_roster(self.reviewer)
        self.making_known = False  # whether an analyst's every verdict is a ruling, to test the clerks with
        self.between: tuple[str, str] | None = None  # the two sources whose pairs the open queue shows
        self.presenter: Presenter
        self._start(self.place.read_all())

    def _start(self, events: list[Event]) -> None:
        """Work out everything afresh, for the records that the docket has."""
        self.ledger = Ledger(self.docket.heading.deduplicating, events, self._follower())
        self.own: list[Label | Note] = []  # what can be undone, oldest first
        self._keep_own(self.ledger.events.values())
        self.skipped: list[IdPair] = []
        self.roster = Roster(self.ledger)
        self._finished: set[str] = set()  # batches, which only an undo can open again
        self._lay_out()

    @property
    def docket(self) -> Docket:
        return self.place.docket

    @property
    def _records(self) -> str:
        return records_key(self.docket.heading.records_a, self.docket.heading.records_b)

    def _follower(self) -> Follower | None:
        """A batch file has only the one version of its records."""
        return (
            None
            if self.place.cover
            else Follower(Project(self.place.path), self._records, self.docket.records)
        )

    def is_mine(self, event: Event) -> bool:
        return same_person(event.reviewer, self.reviewer)

    def label(self, pair: IdPair, verdict: Verdict, via: str, batch: str = "") -> Label:
        """A new label by this reviewer, not yet recorded.

        A correction stays in the batch of the label that it corrects.
        """
        earlier, ruling = self.ledger.verdict_of(self.reviewer, pair), self.would_rule(pair)
        cover = self.place.cover
        return Label(
            **signed(self.reviewer),
            id_a=pair[0],
            id_b=pair[1],
            verdict=verdict,
            supersedes=self.ledger.to_supersede(self.reviewer, pair, ruling),
            ruling=ruling,
            via=via,
            batch=cover.batch if cover else batch or (earlier.batch if earlier else ""),
            fit=self.docket.heading.fit,
        )

    def would_rule(self, pair: IdPair) -> bool:
        """Whether this reviewer's verdict on the pair would be a ruling.

        An analyst sees the verdicts that a pair has, so theirs is a ruling and not one more opinion.
        """
        standing = self.ledger.standing(pair)
        return self.analyst and (
            self.making_known or any(label.ruling or not self.is_mine(label) for label in standing)
        )

    def show_only(self, between: tuple[str, str] | None) -> None:
        self.between = between
        self._lay_out()

    def partners(self, side: Side, row: int) -> dict[int, float]:
        """The rows that the record is linked to, each with the link's probability.

        Of the labels given since the queue was published, a clerk knows only their own.
        """
        own, other = self.presenter.id(side, row), 0 if side else 1

        def said(pair: IdPair) -> str | None:
            is_known = self.analyst or self.ledger.verdict_of(self.reviewer, pair)
            return self.ledger.status(pair) if is_known else None

        def pair_with(partner: int) -> IdPair:
            id = self.docket.records[other].ids[partner].as_py()
            return (id, own) if side else (own, id)

        ends = SIDES if self.ledger.deduplicating else (side,)
        labelled = [pair[1 - end] for end in ends for pair in self.ledger.matches_of(end, own) if said(pair)]
        found = dict.fromkeys(self.docket.records[other].rows_of(labelled).tolist(), 1.0)
        found.pop(NO_ROW, None)
        if not (found and self.docket.heading.links_once(side)):
            found |= {
                one: chance
                for one, chance in self.docket.links_of(side, row)
                if said(pair_with(one)) != "nonmatch"
            }
        return found

    def concern_about(
        self, rows: tuple[int, int], beside: Collection[tuple[Side, int]] = (), *, asked: bool = False
    ) -> str:
        """Why a match of these two must be confirmed, and then ruled on.

        A link to one of those `beside` it stays. Of a pair that was `asked` about, the model is in doubt.
        """
        for side, row in self.docket.displaced_by(rows):
            other: Side = 0 if side else 1
            if (other, row) not in beside and row in self.partners(side, rows[side]):
                return displacing(self.presenter.id(side, rows[side]), self.presenter.id(other, row))
        card = card_for(self.docket, self.presenter, rows)
        if card.nothing_in_common:
            return "These records have nothing in common."
        return (
            "These look like two different people."
            if not asked and are_strangers(self.docket, rows, card)
            else ""
        )

    def held(self, label: Label, concern: str) -> Label:
        """A doubtful verdict, whoever gives it, waits for a ruling, which sees what it would change."""
        return msgspec.structs.replace(label, concern="" if label.ruling else concern)

    def record(self, events: list[Event]) -> None:
        """Write events, returning once they are on a disk."""
        events = given_on(self._records, events)
        self.place.writer.write(events)
        self._take_in(events)

    def undo(self) -> Label | Note | None:
        """Void all that the reviewer's last key press recorded, and give the first of it."""
        if not self.own:
            return None
        start = len(self.own) - 1
        action = getattr(self.own[start], "action", "")
        while action and start and getattr(self.own[start - 1], "action", "") == action:
            start -= 1
        undone = self.own[start:]
        self.record([Undo(**signed(self.reviewer), undoes=tuple(event.id for event in undone))])
        return next((event for event in undone if event.id == action), undone[0])

    def catch_up(self) -> None:
        before, records = (self.docket, self.place.settings), self._records
        events = self.place.catch_up()
        undos = [event for event in events if isinstance(event, Undo)]
        undos += [
            one for undo in undos for id in undo.undoes if isinstance(one := self.ledger.events.get(id), Undo)
        ]
        if records == self._records and not any(undo.withdraws for undo in undos):
            self._take_in(events, republished=before != (self.docket, self.place.settings))
        else:
            self._start(self.ledger.written() + events)

    def line_up_next_batch(self) -> None:
        """Prepare the reviewer's next batch.

        Call while the reviewer reads, so that the end of a batch costs no wait.
        """
        if self.worklist.in_batches and len(self.worklist) == 1 and not self.analyst:
            self.catch_up()  # someone may just have claimed it
            if len(self.worklist) == 1 and self._claim():
                self._lay_out()

    def copy_of_records(self) -> tuple[RecordTable, RecordTable]:
        """The records, copied into memory.

        Slow, and safe to call from another thread; hand the result to `use_copy`.
        """
        a, b = self.docket.records
        copy = in_memory(a)
        return copy, copy if a is b else in_memory(b)

    def use_copy(self, records: tuple[RecordTable, RecordTable]) -> None:
        if [table.fingerprint for table in records] == [table.fingerprint for table in self.docket.records]:
            self.place.docket = replace(self.docket, records=records)
            self.presenter = replace(self.presenter, records=records)

    def _lay_out(self) -> None:
        """The reviewer's own batches, or else a free one, or else the open queue."""
        heading = self.docket.heading
        self.presenter = Presenter(
            self.docket.records, heading.lines, self.place.settings, heading.fields, heading.signs
        )
        tasks = self._held_tasks()
        while not tasks and not self.analyst and self._claim():
            tasks = self._held_tasks()
        self.worklist = Worklist(
            self.docket,
            self.roster,
            self.reviewer,
            tasks or open_tasks(self.docket, self.roster, self.between),
        )
        for pair in self.skipped:
            self.worklist.put_last(pair)

    def _held_tasks(self) -> list[Task]:
        held = [batch for batch in self.roster.held_by(self.reviewer) if batch.id not in self._finished]
        self._finished.update(batch.id for batch in held if not self.roster.waiting(batch))
        tasks = batch_tasks(self.docket, self.roster, held)
        return [task for task in tasks if not self.ledger.is_withdrawn_from(self.reviewer, task.pair)]

    def _claim(self) -> bool:
        if (free := self.roster.free_for(self.reviewer)) is None:
            return False
        claim = self.roster.assignment(free, self.reviewer, self.reviewer)
        self.place.writer.write([claim])
        self.ledger.add([claim])
        self.roster.add([claim])
        return True

    def _keep_own(self, events: Collection[Event]) -> None:
        names = {name for name in {event.reviewer for event in events} if same_person(name, self.reviewer)}
        own = (event for event in events if event.reviewer in names and event.id not in self.ledger.undone)
        said = (
            event
            for event in own
            if isinstance(event, Label | Note) and event.id not in self.ledger.set_aside
        )
        undoable = (event for event in said if getattr(event, "via", "") != "import")
        self.own += sorted(undoable, key=self._pressed_at)  # within a key press, as written

    def _pressed_at(self, event: Label | Note) -> str:
        return self.ledger.events.get(getattr(event, "action", ""), event).time

    def _take_in(self, events: list[Event], republished: bool = False) -> None:
        new = self.ledger.add(events, self._follower())
        self._keep_own(new)
        ids = [id for event in new if isinstance(event, Undo) for id in event.undoes]
        undone = [self.ledger.events[id] for id in ids if id in self.ledger.events]
        if undone:
            self.own = [event for event in self.own if event.id not in self.ledger.undone]
        if self._update_roster(new, undone) or republished:
            self._lay_out()
            return
        labels = [event for event in (*new, *undone) if isinstance(event, Label)]
        pairs = [self.ledger.key(label.id_a, label.id_b) for label in labels]
        self.worklist.avoid(
            {pair for pair, label in zip(pairs, labels, strict=True) if not self.is_mine(label)}
        )
        self.worklist.recheck(pairs)
        if not len(self.worklist) and (self.worklist.in_batches or self.worklist.beyond):
            self._lay_out()

    def _update_roster(self, new: list[Event], undone: list[Event]) -> bool:
        """Says whether the reviewer's share of the work has changed. Others' own claims seldom touch it."""
        if any(isinstance(event, Batch | BandDecision) for event in (*new, *undone)):
            self.roster = Roster(self.ledger)
            return True
        labels = [event for event in undone if isinstance(event, Label)]
        assignments = [event for event in new if isinstance(event, Assignment)]
        if not labels and not assignments:
            return False
        before = self.roster.held_by(self.reviewer)
        self.roster.add(assignments)
        held = self.roster.held_by(self.reviewer)
        pairs = {self.ledger.key(label.id_a, label.id_b) for label in labels}
        unlisted = {pair for pair in pairs if self.worklist.task(pair) is None}
        reopened = {batch.id for batch in held if unlisted and not unlisted.isdisjoint(batch.pairs)}
        self._finished -= reopened | {assignment.batch for assignment in assignments}
        freed = not self.worklist.in_batches and any(not assignment.clerk for assignment in assignments)
        return bool(reopened) or freed or held != before


def known_names(path: Path) -> tuple[list[str], bool]:
    """The names to pick from, and whether they are a roster, to which clerks must keep."""
    if path.is_file():
        return [load_batch_file(path).cover.clerk], False
    if roster := load_settings(path).roster:
        return list(roster), True
    with reading(path):
        events = JournalReader(labels_folder(path)).read_new()
    names = {event.clerk if isinstance(event, Assignment) else event.reviewer for event in events}
    return sorted({name.casefold(): name for name in sorted(names) if name}.values()), False


def waiting_labels(path: Path) -> int:
    """This computer's labels for a project or a batch file that are yet to reach it."""
    return sum(
        isinstance(event, Label) for events in spooled(spool_folder(path)).values() for event in events
    )


def ensure_published(folder: Path) -> None:
    """Publish the queue if it is missing.

    A crash between a fit and its queue leaves no queue, and then the model is needed after all.
    """
    Project(folder).state()
    if not queue_path(folder).exists():
        from engine.pipeline.project.analysis import open_analysis
        from engine.pipeline.project.queue import publish_queue

        publish_queue(open_analysis(folder))
