"""The pairs that wait for one reviewer, in the order in which they will be shown."""

import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import NamedTuple

from engine.records.table import NO_ROW
from engine.review.docket import Docket, Heading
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


def open_tasks(docket: Docket, roster: Roster) -> Iterator[Task]:
    """The pairs of the queue that are in no batch."""
    queue = docket.queue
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

    def __init__(self, heading: Heading, roster: Roster, reviewer: str, tasks: Iterable[Task]) -> None:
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

    def _is_waiting(self, task: Task) -> bool:
        if task.batch is not None:
            return self._roster.is_waiting(task.batch, task.pair)
        if self._ledger.labels(task.pair):
            return False
        return task.sampled or not any(
            self._ledger.matches_of(side, task.pair[side]) for side in self._single_sides
        )
