"""The part of a docket that one batch needs, with nothing in it that its clerk may not see."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.records.sources import SOURCE_COLUMN
from engine.records.table import RecordTable
from engine.review.cards import Presenter
from engine.review.docket import Candidates, Docket, Questions, Queue
from engine.review.households import home_of
from engine.review.layout import SIDES, ReviewSettings, Side, columns_of
from engine.review.marks import folded
from engine.review.sheets import MAX_MATES, MAX_RIVALS, with_record


def excerpt(docket: Docket, settings: ReviewSettings, pairs: list[tuple[int, int]]) -> Docket:
    """A docket whose queue is these pairs of rows, with their rivals and everyone's households."""
    presenter = Presenter(docket.records, docket.heading.lines, settings)
    shown = [
        *pairs,
        *(with_record(rows, *rival) for rows in pairs for rival in docket.rivals(rows, MAX_RIVALS)),
    ]
    needed: list[set[int]] = [set(), set()]
    for side in SIDES:
        for row in {rows[side] for rows in shown}:
            needed[side] |= {row, *home_of(presenter, docket.heading.household_ids, side, row).others}
        needed[side] |= {mate for rows in pairs for mate in docket.cluster_of(rows[side])[: MAX_MATES + 1]}
    if docket.heading.deduplicating:
        needed = [needed[0] | needed[1]] * 2
    kept = [np.array(sorted(rows), np.int64) for rows in needed]
    found = {at for rows in shown if (at := docket.candidate(rows)) is not None}
    candidates = _renumbered(
        docket.candidates.where(np.array(sorted(found), np.int64)), kept, settings.show_score
    )
    queue_a, queue_b = (np.searchsorted(kept[side], [rows[side] for rows in pairs]) for side in SIDES)
    codes: dict[tuple[object, str], str] = defaultdict(lambda: secrets.token_hex(6))
    a, b = (_records(presenter, side, kept[side], codes) for side in SIDES)
    asked = np.array([at for rows in pairs for at in docket.questions.asked_by(rows)], np.int64)
    ends = docket.questions.a[asked], docket.questions.b[asked]
    asked_a, asked_b = (np.searchsorted(kept[side], ends[side]) for side in SIDES)
    return Docket(
        msgspec.structs.replace(docket.heading, lines=tuple(presenter.lines), fields=()),
        (a, b),
        Queue(queue_a, queue_b, np.ones(len(pairs), bool)),
        candidates,
        _links_among(docket.links, kept),
        Questions(asked_a, asked_b, docket.questions.side[asked]),
        docket.cluster[kept[0]] if len(docket.cluster) else docket.cluster,
    )


def _links_among(links: Candidates, kept: Sequence[Ints]) -> Candidates:
    own = _renumbered(links.where(np.isin(links.a, kept[0]) & np.isin(links.b, kept[1])), kept, True)
    return replace(own, weight=np.zeros_like(own.weight), probability=own.probability.round(2))


def _renumbered(candidates: Candidates, kept: Sequence[Ints], with_scores: bool) -> Candidates:
    candidates = replace(
        candidates, a=np.searchsorted(kept[0], candidates.a), b=np.searchsorted(kept[1], candidates.b)
    )
    if with_scores:
        return candidates
    rank = np.unique(candidates.weight, return_inverse=True)[1]  # keeps the rivals in order
    return replace(candidates, weight=rank.astype(np.float32), probability=np.zeros(len(rank), np.float32))


def _records(
    presenter: Presenter, side: Side, rows: Ints, codes: dict[tuple[object, str], str]
) -> RecordTable:
    """The records that go into a batch file.

    Hidden columns are left out. Those that may not be revealed become codes, equal for equal text.
    """
    records = presenter.records[side]
    readable = presenter.lines if presenter.settings.allow_reveal else presenter.open_lines
    as_typed = {column for line in readable for column in columns_of(line)}
    columns = {}
    for line in presenter.lines:
        for name in line.columns[side]:
            column = records.columns[name].take(rows)
            if (side, name) not in as_typed:
                texts = map(folded, column.to_pylist())
                column = pa.array(
                    [codes[line.tied or line.name, text] if text else "" for text in texts], pa.string()
                )
            columns[name] = column
    if records.stacked:  # it says which columns to show, so it is never withheld
        columns[SOURCE_COLUMN] = records.columns[SOURCE_COLUMN].take(rows)
    return replace(records, ids=records.ids.take(rows), columns=pa.table(columns))
