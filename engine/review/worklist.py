"""The pairs that wait for one reviewer, in the order in which they will be shown."""

import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from engine.records.sources import source_codes, source_names
from engine.records.table import NO_ROW
from engine.review.docket import Docket, Queue
from engine.review.events import Batch, IdPair
from engine.review.ids import pair_ids, pair_rows
from engine.review.layout import SIDES
from engine.review.ledger import Ledger
from engine.review.roster import Roster

_AT_A_TIME = 5_000
_WITHIN_REACH = 10  # someone who labels one of this many next pairs is working the same stretch


class Task(NamedTuple):
    pair: IdPair
    rows: tuple[int, int]
    batch: Batch | None = None
    sampled: bool = False


def tasks_for(docket: Docket, ledger: Ledger, pairs: list[IdPair]) -> list[Task]:
    """A task for each pair whose records are still in the files."""
    rows_a, rows_b = pair_rows(*docket.records, pairs, deduplicating=False)
    rows = zip(rows_a.tolist(), rows_b.tolist(), strict=True)
    return [Task(ledger.key(*pair), at) for pair, at in zip(pairs, rows, strict=True) if NO_ROW not in at]


def batch_tasks(docket: Docket, roster: Roster, batches: list[Batch]) -> list[Task]:
    """What is left of these batches."""
    batch_of: dict[IdPair, Batch] = {}
    for batch in batches:
        for pair in roster.waiting(batch):
            batch_of.setdefault(pair, batch)
    tasks = tasks_for(docket, roster.ledger, list(batch_of))
    return [task._replace(batch=batch_of[task.pair]) for task in tasks]


def open_tasks(docket: Docket, roster: Roster, between: tuple[str, str] | None = None) -> Iterator[Task]:
    """The pairs of the queue that are in no batch; or only those `between` two sources."""
    queue, table = docket.queue, docket.records[0]
    if between is not None and set(between) <= set(source_names(table)):
        ends = np.sort([source_codes(table, queue.a), source_codes(table, queue.b)], axis=0)
        own = np.equal(ends.T, sorted(map(source_names(table).index, between))).all(axis=1)
        queue = Queue(queue.a[own], queue.b[own], queue.sampled[own])
    for start in range(0, len(queue.a), _AT_A_TIME):
        part = slice(start, start + _AT_A_TIME)
        a, b, sampled = queue.a[part], queue.b[part], queue.sampled[part]
        pairs, rows = pair_ids(*docket.records, a, b), zip(a.tolist(), b.tolist(), strict=True)
        if roster.ledger.deduplicating:
            pairs = [roster.ledger.key(*ids) for ids in pairs]
        tasks = map(Task._make, zip(pairs, rows, repeat(None), sampled.tolist()))
        yield from [task for task in tasks if task.pair not in roster.batched]


class Worklist:
    """Which of some tasks still wait. Of a long queue it holds only the next stretch, to open quickly."""

    def __init__(self, docket: Docket, roster: Roster, reviewer: str, tasks: Iterable[Task]) -> None:
        heading, self._cluster = docket.heading, docket.cluster
        self._answers: dict[IdPair, tuple[int, int, bool]] = {}  # two clusters, and whether they are one
        self._merged: dict[int, int] = {}  # for each cluster that answers have joined to others, one of them
        self._apart: set[frozenset[int]] = set()
        self._roster, self._ledger, self._reviewer = roster, roster.ledger, reviewer
        self._single_sides = [side for side in SIDES if heading.links_once(side)]
        self._tasks: dict[IdPair, Task] = {}
        self._with_record: dict[str, tuple[IdPair, ...]] = {}
        self._waiting: OrderedDict[IdPair, Task] = OrderedDict()
        rest = iter(tasks)
        for task in rest:
            self._tasks[task.pair] = task
            for record in task.pair:
                self._with_record[record] = (*self._with_record.get(record, ()), task.pair)
            if self._is_waiting(task):
                self._waiting[task.pair] = task
            if len(self._waiting) == _AT_A_TIME:
                break
        self._follow_answers(task.pair for task in self._tasks.values() if task.pair not in self._waiting)
        self.in_batches = any(task.batch for task in self.upcoming(1))
        self.beyond = self._ledger.count_unseen(task.pair for task in rest)

    def __len__(self) -> int:
        return len(self._waiting)

    def upcoming(self, count: int) -> list[Task]:
        return list(islice(self._waiting.values(), count))

    def has(self, pair: IdPair) -> bool:
        return pair in self._waiting

    def task(self, pair: IdPair) -> Task | None:
        return self._tasks.get(pair)

    def put_last(self, pair: IdPair) -> None:
        if pair in self._waiting:
            self._waiting.move_to_end(pair)

    def recheck(self, pairs: Iterable[IdPair]) -> None:
        """Update the list after these pairs' labels changed. A pair that waits again comes first."""
        pairs = list(pairs)
        self._follow_answers(pairs)
        for changed in pairs:
            related = [pair for record in changed for pair in self._with_record.get(record, ())]
            for pair in sorted(related, key=lambda pair: pair == changed):
                if not self._is_waiting(self._tasks[pair]):
                    self._waiting.pop(pair, None)
                elif pair not in self._waiting:
                    self._waiting[pair] = self._tasks[pair]
                    self._waiting.move_to_end(pair, last=False)

    def avoid(self, labelled_by_others: set[IdPair]) -> None:
        """Move away from pairs that another reviewer is reading.

        Without batches everyone starts at the top, so move on to a stretch that depends on the name.
        """
        if not self.in_batches and any(
            task.pair in labelled_by_others for task in self.upcoming(_WITHIN_REACH)
        ):
            steps = zlib.crc32(self._reviewer.encode()) % min(len(self), 500)
            for task in self.upcoming(steps):
                self.put_last(task.pair)

    def _follow_answers(self, pairs: Iterable[IdPair]) -> None:
        """Drop the questions about clusters that these answers settle; an undo brings them back."""
        before = self._answers.copy(), self._merged
        for task in filter(None, map(self._tasks.get, pairs if len(self._cluster) else ())):
            self._answers.pop(task.pair, None)
            if (status := self._ledger.status(task.pair)) in ("match", "nonmatch"):
                self._answers[task.pair] = *self._clusters_of(task), status == "match"
        if self._answers == before[0]:
            return
        groups: dict[int, set[int]] = {}
        for one, other, are_one in self._answers.values():
            if are_one:
                joined = groups.get(one, {one}) | groups.get(other, {other})
                groups |= dict.fromkeys(joined, joined)
        self._merged = {cluster: min(group) for cluster, group in groups.items()}
        self._apart = {
            self._groups(one, other) for one, other, are_one in self._answers.values() if not are_one
        }
        for task in self._tasks.values():
            if any(one in self._merged or one in before[1] for one in self._clusters_of(task)):
                if not self._is_waiting(task):
                    self._waiting.pop(task.pair, None)
                else:
                    self._waiting.setdefault(task.pair, task)

    def _clusters_of(self, task: Task) -> tuple[int, int]:
        return self._cluster.item(task.rows[0]), self._cluster.item(task.rows[1])

    def _groups(self, *clusters: int) -> frozenset[int]:
        return frozenset(self._merged.get(one, one) for one in clusters)

    def _is_settled_by_others(self, task: Task) -> bool:
        if not self._answers or len(set(clusters := self._clusters_of(task))) == 1:
            return False
        return len(groups := self._groups(*clusters)) == 1 or groups in self._apart

    def _is_waiting(self, task: Task) -> bool:
        if self._ledger.is_withdrawn_from(self._reviewer, task.pair):
            return False
        if task.batch is not None:
            return self._roster.is_waiting(task.batch, task.pair)
        if self._ledger.labels(task.pair):
            return False
        if not task.sampled and self._is_settled_by_others(task):
            return False
        return task.sampled or not any(
            self._ledger.matches_of(side, task.pair[side]) for side in self._single_sides
        )
