"""What a reviewer can do at the Review screen. Each action is on a disk before its method returns."""

import dataclasses
import time
from collections import deque
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import TypeVar

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.pipeline.clerical.implied_labels import none_of_the_others, within_clusters
from engine.pipeline.clerical.own_work import (
    awaiting_ruling,
    labelled_pairs,
    labelled_today,
    latest_verdicts,
    lost_batches,
    outcome_of,
    own_verdict,
    standing,
    verdict_on_rival,
)
from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.clerical.unlinked import UnlinkedQueue
from engine.pipeline.clerical.whole_households import TwoHouseholds, household_labels, two_households
from engine.records.table import RecordTable
from engine.review.events import Batch, IdPair, Label, Note, Reveal, Verdict, as_one_action, signed
from engine.review.layout import SIDES, Side
from engine.review.search import Found as Found
from engine.review.search import prepare_search as prepare_search
from engine.review.search import search
from engine.review.sheets import Sheet, sheet_for, with_record
from engine.review.view import VERDICT_WORDS, DeskView, Occasion, OwnVerdict, Safety
from engine.review.worklist import Task, tasks_for
from engine.store.team import answers_path

MAX_NOTE_LENGTH = 2_000

Said = TypeVar("Said", Label, Note)


def _source_pairs(table: RecordTable) -> tuple[tuple[str, str], ...]:
    both = combinations_with_replacement(table.stacked, 2)
    return tuple((one.name, other.name) for one, other in both if one is not other or one.duplicates)


class Desk:
    def __init__(self, work: Reviewing) -> None:
        self.work = work
        self._second_looks: deque[Task] = deque()
        self._task: Task | None = None
        self._instead: tuple[Task, Side, Occasion] | None = None  # shown in the task's place
        self._revealed: IdPair | None = None
        self._shown_at = 0.0
        self._last: OwnVerdict | None = None
        self._remark = ""
        self._news = lost_batches(
            work.roster.taken_from(work.reviewer, work.own[-1].time if work.own else "")
        )
        self._unlinked: UnlinkedQueue | None = None
        self._nearest: tuple[tuple[Side, int], ...] = ()  # the task's rivals, if it is an unlinked record's
        self._batch: Batch | None = None  # of the last task that had one, until its end has been told
        self._done = labelled_today(work)
        self._records = work.docket.heading.records_a, work.docket.heading.records_b
        self._sheets = lru_cache(maxsize=4)(sheet_for)
        self._advance()

    def is_showing(self, ids: IdPair) -> bool:
        return self._shown is not None and self._shown.pair == self.work.ledger.key(*ids)

    def decide(self, verdict: Verdict) -> None:
        task, shown, work = self._task, self._shown, self.work
        if task is None or shown is None:
            return
        _, side, occasion = self._instead or (None, None, "review")
        via = "unlinked" if self._nearest else occasion
        concern = self._concern() if verdict == "match" else ""
        label = work.label(shown.pair, verdict, via, shown.batch.id if shown.batch else "")
        labels = [replace(label, seconds=round(time.monotonic() - self._shown_at, 2))]
        answers_task = side is None
        if side is not None and verdict == "match" and work.docket.heading.links_once(0 if side else 1):
            # The record that stays can have one match, so choosing another also answers the first pair.
            labels.insert(0, work.label(task.pair, "nonmatch", via, task.batch.id if task.batch else ""))
            answers_task = True
        elif verdict == "match" and not work.held(label, concern).concern:
            labels += within_clusters(work, self._sheet(shown))
        elif side is None and verdict == "nonmatch":
            labels += none_of_the_others(work, task)
        self._record(
            [work.held(one, concern) for one in labels], shown, verdict, answers_task or bool(self._nearest)
        )

    def _concern(self) -> str:
        if self._task is None or (shown := self._shown) is None:
            return ""
        choices = (with_record(self._task.rows, *one) for one in self.work.docket.choices(self._task.rows))
        return self.work.concern_about(shown.rows, asked=not self._instead or shown.rows in choices)

    def decide_both(self) -> None:
        """The rival that is in place, and the record that it replaced, are both this person."""
        if self._task is None or self._instead is None:
            self._remark = "Put the other record in place first, with its number or a search."
            return
        work, task, (other, side, via) = self.work, self._task, self._instead
        first = work.label(task.pair, "match", via, task.batch.id if task.batch else "")
        second = work.label(other.pair, "match", via, other.batch.id if other.batch else "")
        if work.docket.heading.links_once(kept := SIDES[1 - side]):
            if other.rows[side] in work.partners(kept, task.rows[kept]):  # the link that there is stays
                first = replace(first, duplicate=True)
            else:
                second = replace(second, duplicate=True)
        concern = self._concern_about_both()
        self._record([work.held(one, concern) for one in (first, second)], other, "match", True)

    def _concern_about_both(self) -> str:
        if self._task is None or self._instead is None:
            return ""
        tasks, side = (self._task, self._instead[0]), self._instead[1]
        beside = [(side, task.rows[side]) for task in tasks]
        return next(
            filter(
                None, (self.work.concern_about(task.rows, beside, asked=task is self._task) for task in tasks)
            ),
            "",
        )

    def households(self) -> TwoHouseholds | None:
        return two_households(self.work, self._task.rows) if self._task else None

    def decide_households(self, homes: TwoHouseholds, verdicts: dict[tuple[int, int], Verdict]) -> None:
        """`verdicts` are on pairs of rows, and the pair under review has one."""
        if (task := self._task) is not None and task.rows == homes.rows:
            labels = household_labels(self.work, homes, verdicts, task.batch.id if task.batch else "")
            self._record(labels, task, labels[0].verdict, True)

    def _record(self, labels: list[Label], shown: Task, verdict: Verdict, answers_task: bool) -> None:
        assert self._task is not None
        self.work.record([*as_one_action(labels)])
        self._done.add((labels[0].id_a, labels[0].id_b))
        last = own_verdict(self.work, shown, verdict)
        self._last, self._news = dataclasses.replace(last, remark=outcome_of(self.work, labels)), ""
        if answers_task:
            self._advance()
        else:
            self._show(self._task, self._nearest)

    def seek_unlinked(self, wanted: bool) -> None:
        """Leave the queue of pairs for that of the unlinked records, or go back."""
        self._unlinked = UnlinkedQueue(self.work) if wanted else None
        self._second_looks.clear()
        self._advance()

    def show_only(self, between: tuple[str, str] | None) -> None:
        self.work.show_only(between)
        self._advance()

    def undo(self) -> bool:
        """Take back the reviewer's last action, and say whether there was one."""
        undone = self.work.undo()
        if undone is None:
            return False
        pair = undone.id_a, undone.id_b
        if getattr(undone, "via", "") != "cluster" and not self.is_showing(pair):
            self.look_at([pair])
        if isinstance(undone, Label):
            self._last = None
            self._done = labelled_today(self.work)
            self._remark = f"Your verdict, {VERDICT_WORDS[undone.verdict]}, is undone."
        else:
            self._remark = "Your note is removed."
        return True

    def skip(self) -> None:
        if self._nearest:
            self._advance()
        elif (task := self._task) is not None:
            self.work.skipped.append(task.pair)
            self.work.worklist.put_last(task.pair)
            self._advance()
            self._remark = "This is the only pair left." if self._task == task else ""

    def note(self, text: str) -> None:
        if len(text) > MAX_NOTE_LENGTH:
            raise PairdeskError(f"A note can have up to {MAX_NOTE_LENGTH:,} characters.")
        if (shown := self._shown) and text.strip():
            self.work.record(
                [
                    Note(
                        **signed(self.work.reviewer),
                        id_a=shown.pair[0],
                        id_b=shown.pair[1],
                        text=text.strip(),
                    )
                ]
            )

    def reveal(self) -> None:
        """Show the pair's masked values, once that has been logged."""
        if (shown := self._shown) is None or not (masked := self._sheet(shown).card.masked):
            return
        if not (self.work.place.settings.allow_reveal or self.work.analyst):
            raise PairdeskError("The analyst has not allowed masked values to be revealed.")
        self.work.record(
            [Reveal(**signed(self.work.reviewer), id_a=shown.pair[0], id_b=shown.pair[1], fields=masked)]
        )
        self._revealed = shown.pair

    def try_record(self, side: Side, row: int, occasion: Occasion) -> None:
        """Show another record in place of one of the pair's."""
        if self._task is None:
            return
        rows = with_record(self._task.rows, side, row)
        pair = self.work.ledger.key(*(self.work.presenter.id(at, rows[at]) for at in SIDES))
        if self.work.ledger.deduplicating and rows[0] == rows[1]:
            raise PairdeskError("That is the same record as the one beside it.")
        other = (self.work.worklist.task(pair) or Task(pair, rows))._replace(rows=rows)
        self._instead, self._remark = None if pair == self._task.pair else (other, side, occasion), ""

    def go_back(self) -> None:
        """Return from a rival to its pair, or from second looks to the queue."""
        if self._instead is not None:
            self._instead = None
        elif self._second_looks or (
            self._task and not self._nearest and not self.work.worklist.has(self._task.pair)
        ):
            self._second_looks.clear()
            self._advance()

    def look_at(self, pairs: list[IdPair]) -> None:
        """Show these next, labelled or not."""
        keys = [self.work.ledger.key(*pair) for pair in pairs]
        known = [self.work.worklist.task(key) for key in keys]
        tasks = (
            list(filter(None, known)) if all(known) else tasks_for(self.work.docket, self.work.ledger, keys)
        )
        self._second_looks = deque(dict.fromkeys([*tasks, *self._second_looks]))
        self._advance()

    def look_back(self, steps: int) -> None:
        """Show the pair that is so far down the reviewer's history, or else its last."""
        if given := self.history():
            self.look_at([given[min(steps, len(given) - 1)].pair])

    def step_back(self) -> None:
        """Go to the pair that the reviewer labelled before the one on the screen."""
        pairs = labelled_pairs(self.work)
        at = pairs.index(self._task.pair) + 1 if self._task and self._task.pair in pairs else 0
        if at < len(pairs):
            self.look_at([pairs[at]])

    def catch_up(self) -> None:
        """Take in what others have written. The pair on the screen stays there."""
        self.work.catch_up()
        self._done = labelled_today(self.work)
        self._follow_changes()

    def _follow_changes(self) -> None:
        heading = self.work.docket.heading
        if self._records != (records := (heading.records_a, heading.records_b)):
            self._records, self._task = records, None  # its rows belong to the old files
            self._second_looks.clear()
            self._unlinked = None
        self._tell_of_batch()
        if self._task is None:
            self._advance()
        elif listed := self.work.worklist.task(self._task.pair):  # it may be in a batch by now
            self._task = listed._replace(rows=self._task.rows)

    def _tell_of_batch(self) -> None:
        work, batch = self.work, self._batch
        if batch is None:
            return
        if all(batch.id != one.id for one in work.roster.held_by(work.reviewer)):
            self._news, self._batch = lost_batches([batch]), None
        elif not any(work.roster.is_waiting(batch, pair) for pair in reversed(batch.pairs)):
            self._news, self._batch = f"That was the last pair of batch {batch.number}.", None

    def prepare_next(self) -> None:
        self.work.line_up_next_batch()
        self._follow_changes()
        for task in [*self._second_looks][:1] or self.work.worklist.upcoming(2):
            self._sheet(task)

    def search(self, side: Side, query: str, field: str = "") -> Found:
        kept: Side = 0 if side else 1
        like = self.work.presenter.brief(kept, self._task.rows[kept]) if self._task else ""
        found = search(self.work.presenter, side, query, like, field)
        return dataclasses.replace(
            found,
            hits=[dataclasses.replace(hit, linked_to=self._linked_to(side, hit.row)) for hit in found.hits],
        )

    def _linked_to(self, side: Side, row: int) -> str:
        partners = [self.work.presenter.id(0 if side else 1, one) for one in self.work.partners(side, row)]
        return ", ".join(partners[:2]) + (f" and {len(partners) - 2:,} more" if partners[2:] else "")

    def history(self) -> list[OwnVerdict]:
        """The reviewer's latest verdicts, newest first."""
        return latest_verdicts(self.work)

    def view(self) -> DeskView:
        work, task, shown = self.work, self._task, self._shown
        asked, sheet = task and self._sheet(task), shown and self._sheet(shown)
        rivals = (
            [(rival, verdict_on_rival(work, task, rival.side, rival.id)) for rival in asked.rivals]
            if task and asked
            else []
        )
        chosen = (
            at
            for at, (rival, _) in enumerate(rivals)
            if task and shown and with_record(task.rows, rival.side, rival.row) == shown.rows
        )
        verdicts = self._visible(work.ledger.standing(shown.pair)) if shown else []
        notes = self._visible(work.ledger.notes(shown.pair)) if shown else []
        writer = work.place.writer
        return DeskView(
            card=sheet.card if sheet else None,
            occasion=self._instead[2] if self._instead else "second look" if verdicts else "review",
            score=sheet.score if sheet else None,
            headings=sheet.headings if sheet else (),
            rivals=rivals,
            chosen_rival=next(chosen, None),
            linked_to=[self._linked_to(rival.side, rival.row) for rival, _ in rivals],
            mates=sheet.mates if sheet else ([], []),
            one_cluster=bool(sheet and sheet.one_cluster),
            concern=self._concern(),
            concern_about_both=self._concern_about_both(),
            unlinked=None
            if self._unlinked is None
            else (self._unlinked.side, len(self._unlinked) + bool(task)),
            news=self._news,
            fields=tuple(line.name for line in work.presenter.open_lines),
            source_pairs=_source_pairs(work.docket.records[0]),
            asks_about=asked.asks_about if asked else None,
            households=sheet.households if sheet else None,
            verdicts=verdicts,
            notes=notes,
            is_ruling=shown is not None and work.would_rule(shown.pair),
            last=self._last,
            can_undo=bool(work.own),
            remark=self._remark,
            standing=standing(work, task, len(self._done)),
            awaiting_ruling=awaiting_ruling(work) if work.analyst and task is None else 0,
            safety=Safety(writer.waiting_labels, writer.trouble, tuple(map(str, work.place.reader.damage))),
            settings=work.place.settings,
            files=(work.docket.records[0].name, work.docket.records[1].name),
            deduplicating=work.ledger.deduplicating,
            answers_file=answers_path(work.place.path) if work.place.cover else None,
        )

    @property
    def _shown(self) -> Task | None:
        return self._instead[0] if self._instead else self._task

    def _visible(self, events: list[Said]) -> list[Said]:
        return [event for event in events if self.work.analyst or self.work.is_mine(event)]

    def _sheet(self, task: Task) -> Sheet:
        return self._sheets(
            self.work.docket,
            self.work.presenter,
            task.rows,
            task.pair == self._revealed,
            self._nearest if task is self._task else (),
        )

    def _advance(self) -> None:
        self._tell_of_batch()
        if self._unlinked is not None and not self._second_looks:
            task = self._unlinked.next_task()
            # With no other near record the task's own stands in, which marks it as an unlinked record's.
            own = SIDES[1 - self._unlinked.side]
            self._show(task, (self._unlinked.others or ((own, task.rows[own]),)) if task else ())
            return
        upcoming = [self._second_looks.popleft()] if self._second_looks else self.work.worklist.upcoming(1)
        self._show(upcoming[0] if upcoming else None)

    def _show(self, task: Task | None, nearest: tuple[tuple[Side, int], ...] = ()) -> None:
        self._task, self._instead, self._revealed, self._remark = task, None, None, ""
        self._nearest, self._batch = nearest, (task and task.batch) or self._batch
        self._shown_at = time.monotonic()
