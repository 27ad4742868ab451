"""Looking into one clerk's work: sending it for a second reading, and withdrawing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.errors import PairdeskError
from engine.export.audit import standing_of
from engine.pipeline.clerical.team import undo_events
from engine.pipeline.project.analysis import Analysis, ledger_of, with_latest_labels
from engine.pipeline.project.labels import record_events
from engine.pipeline.project.queue import presenter_of, publish_queue
from engine.records.table import NO_ROW
from engine.review.batches import checking_batches
from engine.review.cards import Presenter
from engine.review.events import Batch, IdPair, Label, Undo, reviewer_name, same_person, signed
from engine.review.ids import pair_ids, pair_rows
from engine.review.ledger import in_time_order
from engine.review.roster import Roster

QUICKEST_READING = 1.0  # seconds; nobody compares two records in less
_KNOWN_AT_A_TIME = 20


@dataclass(frozen=True)
class GivenVerdict:
    label: Label
    rows: tuple[int, int] | None  # None if a record has left the files
    batch: int | None
    standing: str
    missed_known: bool
    disagrees_with: str  # names

    @property
    def is_quick(self) -> bool:
        return 0 < self.label.seconds < QUICKEST_READING


@dataclass(frozen=True)
class ClerkWork:
    verdicts: list[GivenVerdict]  # the newest first
    withdrawals: list[Undo]  # those in force
    presenter: Presenter | None = field(default=None, compare=False)  # to name the records that are in view


def clerk_work(analysis: Analysis, clerk: str) -> ClerkWork:
    ledger = ledger_of(analysis)
    withdrawals = [undo for undo in ledger.live(Undo) if same_person(undo.withdraws, clerk)]
    withdrawn = {id for undo in withdrawals for id in undo.undoes}
    own = (label for label in ledger.every(Label) if same_person(label.reviewer, clerk))
    labels = in_time_order(label for label in own if label.id not in ledger.undone or label.id in withdrawn)[
        ::-1
    ]
    batches = {batch.id: batch for batch in ledger.every(Batch)}
    ends = pair_rows(analysis.a, analysis.b, [(one.id_a, one.id_b) for one in labels], deduplicating=False)

    def given(label: Label, row_a: int, row_b: int) -> GivenVerdict:
        pair, batch = (label.id_a, label.id_b), batches.get(label.batch)
        others = [
            one for one in ledger.standing(pair) if {one.verdict, label.verdict} == {"match", "nonmatch"}
        ]
        is_known = batch is not None and pair in batch.known
        return GivenVerdict(
            label,
            None if NO_ROW in (row_a, row_b) or label.id in ledger.set_aside else (row_a, row_b),
            batch.number if batch else None,
            "withdrawn" if label.id in withdrawn else standing_of(ledger, label),
            is_known and label.verdict != ledger.status(pair),
            ""
            if is_known
            else ", ".join(one.reviewer for one in others if not same_person(one.reviewer, clerk)),
        )

    return ClerkWork(
        list(map(given, labels, ends[0].tolist(), ends[1].tolist())),
        in_time_order(withdrawals),
        presenter_of(analysis),
    )


def send_for_second_reading(
    analysis: Analysis, analyst: str, verdicts: Sequence[GivenVerdict]
) -> list[Batch]:
    """Those of one clerk's pairs that no one else has read, and that are not out for a second reading."""
    ledger = ledger_of(analysis)
    out = {pair for batch in ledger.live(Batch) if batch.repeats or batch.checks for pair in batch.pairs}
    pairs = dict.fromkeys(
        ledger.key(one.label.id_a, one.label.id_b) for one in verdicts if one.standing == "standing"
    )
    alone = [
        pair
        for pair in pairs
        if pair not in out and len({one.reviewer.casefold() for one in ledger.labels(pair)}) == 1
    ]
    if not alone:
        raise PairdeskError("Each of those has had a second reading, is out for one, or no longer counts.")
    batches = checking_batches(ledger, alone, verdicts[0].label.reviewer, reviewer_name(analyst))
    publish_queue(analysis)
    record_events(analysis.project.folder, batches)
    return batches


def withdraw(analysis: Analysis, analyst: str, verdicts: Sequence[GivenVerdict]) -> int:
    """One clerk's verdicts stop counting, with all else that the same key presses gave, until put back.

    The clerk loses the batches that they were in, so that someone else reads those pairs.
    """
    ledger = ledger_of(analysis)
    ids = {one.label.id for one in verdicts} | {one.label.action for one in verdicts if one.label.action}
    labels = [label for label in ledger.live(Label) if label.id in ids or label.action in ids]
    if not labels:
        raise PairdeskError("Those verdicts are withdrawn already.")
    undo = Undo(
        **signed(reviewer_name(analyst)), undoes=tuple(one.id for one in labels), withdraws=labels[0].reviewer
    )
    roster, answered = Roster(ledger), {label.batch for label in labels}
    held = [] if same_person(undo.withdraws, undo.reviewer) else roster.held_by(undo.withdraws)
    freed = [roster.assignment(batch, "", undo.reviewer) for batch in held if batch.id in answered]
    record_events(analysis.project.folder, [undo, *freed])
    publish_queue(with_latest_labels(analysis))
    return len(labels)


def put_back(analysis: Analysis, analyst: str, withdrawal: Undo) -> int:
    undo_events(analysis, analyst, [withdrawal.id])
    publish_queue(with_latest_labels(analysis))
    return len(withdrawal.undoes)


def pairs_to_make_known(analysis: Analysis) -> list[IdPair]:
    """Unread pairs from just outside both cutoffs: like the queue's, but clear enough to have an answer."""
    ranking, cutoffs, half = analysis.ranking, analysis.cutoffs, _KNOWN_AT_A_TIME // 2
    below = ranking.others.pairs[ranking.others.at_or_above(cutoffs.lower) :]
    rng = np.random.default_rng([analysis.spec.seed, len(analysis.labels)])
    near = ranking.linked(cutoffs)[-5 * half :], below[: 5 * half]
    chosen = rng.permutation(np.concatenate([rng.permutation(some)[:half] for some in near]))
    return pair_ids(analysis.a, analysis.b, analysis.pairs.a[chosen], analysis.pairs.b[chosen])
