"""A queue of unlinked records, for a reviewer to search for."""

import zlib
from collections import deque

import numpy as np

from engine.pipeline.clerical.reviewing import Reviewing
from engine.records.table import NO_ROW
from engine.review.layout import SIDES, Side
from engine.review.search import nearest
from engine.review.sheets import with_record
from engine.review.worklist import Task

_NEAREST = 6


class UnlinkedQueue:
    """The records of the smaller file that have no link and no label. Each reviewer starts at another."""

    def __init__(self, work: Reviewing) -> None:
        self._work, docket = work, work.docket
        self.side: Side = 1 if len(docket.records[1]) < len(docket.records[0]) else 0
        table, free = docket.records[self.side], np.ones(len(docket.records[self.side]), bool)
        labelled = [pair for pair in work.ledger.pairs() if work.ledger.labels(pair)]
        looked_for = [
            pair
            for pair in labelled
            if work.ledger.status(pair) == "match"
            or any(one.via == "unlinked" for one in work.ledger.labels(pair))
        ]
        for end in SIDES if docket.heading.deduplicating else (self.side,):
            free[(docket.links.a, docket.links.b)[end]] = free[(docket.queue.a, docket.queue.b)[end]] = False
            rows = table.rows_of([pair[end] for pair in looked_for])
            free[rows[rows != NO_ROW]] = False
        rows = np.flatnonzero(free)
        self._rows = deque(np.roll(rows, zlib.crc32(work.reviewer.encode()) % max(len(rows), 1)).tolist())
        self.others: tuple[tuple[Side, int], ...] = ()  # the last task's further nearest records

    def __len__(self) -> int:
        return len(self._rows)

    def next_task(self) -> Task | None:
        """The next record beside the one most like it. One that shares no word with any is passed over."""
        work, other = self._work, SIDES[1 - self.side]
        while self._rows:
            row = self._rows.popleft()
            near = [
                one
                for one in nearest(work.presenter, other, row, _NEAREST)
                if not (work.ledger.deduplicating and one == row)
            ]
            if near and not work.partners(self.side, row):
                rows, self.others = (
                    with_record((row, row), other, near[0]),
                    tuple((other, one) for one in near[1:]),
                )
                return Task(work.ledger.key(*(work.presenter.id(side, rows[side]) for side in SIDES)), rows)
        return None
