"""The further labels that one verdict gives."""

from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.events import Label
from engine.review.sheets import Sheet, with_record
from engine.review.worklist import Task


def within_clusters(work: Reviewing, sheet: Sheet) -> list[Label]:
    """A match of two clusters holds only if each keeps the records that were shown with it."""
    ends = () if sheet.one_cluster else zip(sheet.card.ids, sheet.mates, strict=True)
    pairs = (work.ledger.key(id, mate.id) for id, mates in ends for mate in mates)
    return [work.label(pair, "match", "cluster") for pair in pairs if work.ledger.status(pair) is None]


def none_of_the_others(work: Reviewing, task: Task) -> list[Label]:
    """Asked which record matches a sampled one, "not a match" answers for every record that is listed."""
    rows = (with_record(task.rows, *other) for other in work.docket.choices(task.rows)[1:])
    pairs = ((work.presenter.id(0, a), work.presenter.id(1, b)) for a, b in rows)
    return [work.label(pair, "nonmatch", "rival") for pair in pairs]


def is_implied(label: Label) -> bool:
    """Whether the label is one of the many that "none of these" gives, or a merge."""
    is_follower = label.action not in ("", label.id)
    return is_follower and (label.via == "cluster" or (label.via == "rival" and label.verdict == "nonmatch"))
