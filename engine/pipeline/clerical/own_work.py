"""What one reviewer has done, and has still to do, as the Review screen tells it."""

from datetime import UTC, datetime

from engine.pipeline.clerical.implied_labels import is_implied
from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.agreement import answered_pairs, seconds_per_pair
from engine.review.events import Batch, IdPair, Label, Verdict
from engine.review.ids import present_statuses
from engine.review.layout import SIDES, Side
from engine.review.ledger import UNRESOLVED
from engine.review.view import OwnVerdict, Standing
from engine.review.worklist import Task, tasks_for

HISTORY_LENGTH = 300


def labelled_today(work: Reviewing) -> set[IdPair]:
    midnight = datetime.now().replace(hour=0, minute=0, second=0).astimezone(UTC)
    since = f"{midnight:%Y-%m-%dT%H:%M:%S}"
    return answered_pairs(event for event in work.own if isinstance(event, Label) and event.time >= since)


def labelled_pairs(work: Reviewing) -> list[IdPair]:
    """The latest, newest first."""
    latest = reversed(work.own[-HISTORY_LENGTH:])
    labels = (event for event in latest if isinstance(event, Label) and not is_implied(event))
    return list(dict.fromkeys((label.id_a, label.id_b) for label in labels))


def latest_verdicts(work: Reviewing) -> list[OwnVerdict]:
    return [
        own_verdict(work, task, label.verdict, label.time)
        for task in tasks_for(work.docket, work.ledger, labelled_pairs(work))
        if (label := work.ledger.verdict_of(work.reviewer, task.pair))
    ]


def own_verdict(work: Reviewing, task: Task, verdict: Verdict, when: str = "") -> OwnVerdict:
    a, b = (work.presenter.name(side, task.rows[side]) for side in SIDES)
    return OwnVerdict(task.pair, verdict, when, (a, b))


def verdict_on_rival(work: Reviewing, task: Task, side: Side, record: str) -> Verdict | None:
    kept = work.presenter.id(0 if side else 1, task.rows[0 if side else 1])
    label = work.ledger.verdict_of(work.reviewer, (kept, record) if side else (record, kept))
    return label.verdict if label else None


def outcome_of(work: Reviewing, labels: list[Label]) -> str:
    """What to say of an action whose labels do not simply count, where the reviewer may know of it."""
    if any(label.concern for label in labels):
        return (
            "It counts once you have ruled on it, under Team › Adjudication."
            if work.analyst
            else "It has gone to the supervisor, and counts once they agree."
        )
    for pair in ((one.id_a, one.id_b) for one in labels if one.verdict == "match" and not one.duplicate):
        for other in work.ledger.rival_matches(pair, work.docket.heading.cardinality):
            if work.analyst or work.ledger.verdict_of(work.reviewer, other):
                side = 0 if other[0] == pair[0] else 1
                return (
                    f"{pair[side]} is matched with {other[1 - side]} too, and can have only one match. "
                    "Undo, or both pairs go to adjudication."
                )
    return ""


def awaiting_ruling(work: Reviewing) -> int:
    statuses = present_statuses(work.ledger, *work.docket.records, work.docket.heading.cardinality)[0]
    return sum(status in UNRESOLVED for status in statuses.values())


def lost_batches(batches: list[Batch]) -> str:
    return " ".join(f"Batch {batch.number} is no longer yours." for batch in batches)


def standing(work: Reviewing, task: Task | None, done: int) -> Standing:
    batch, left = task.batch if task else None, len(work.worklist) + work.worklist.beyond
    if work.place.cover is not None:
        size = len(work.docket.queue.a)
    elif batch is not None:
        size, left = len(batch.pairs), len(work.roster.waiting(batch))
    else:
        size = done + left
    numbered = work.place.cover or batch
    return Standing(
        done=done,
        left=left,
        size=size,
        batch=numbered.number if numbered else None,
        batches_wait=task is None and any(map(work.roster.waiting, reversed(work.roster.batches))),
        seconds_per_pair=seconds_per_pair(event for event in work.own if isinstance(event, Label)),
    )
