"""How the review is going: each clerk's pace, agreement with others, and accuracy on known pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from engine.review.events import IdPair, Label, Undo
from engine.review.ledger import UNRESOLVED, Ledger
from engine.review.roster import Roster
from engine.spec.linkage import Cardinality

LONGEST_LOOK = 120.0  # seconds; a pair that stayed on the screen for longer was left there during a break
_FEWEST_TIMED = 5

Reading = tuple[str, str]  # two people's verdicts on one pair


def kappa(readings: Sequence[Reading]) -> float | None:
    """Cohen's kappa. None where chance alone would give full agreement, or there is nothing to compare."""
    total = len(readings)
    first, second = Counter(one for one, _ in readings), Counter(other for _, other in readings)
    by_chance = sum(first[verdict] * second[verdict] for verdict in first)
    if by_chance == total**2:
        return None
    return (total * sum(one == other for one, other in readings) - by_chance) / (total**2 - by_chance)


def seconds_per_pair(labels: Iterable[Label]) -> float | None:
    """The pace of these labels, once there are enough timed ones to tell it."""
    timed = [min(label.seconds, LONGEST_LOOK) for label in labels if label.seconds]
    return sum(timed) / len(timed) if len(timed) >= _FEWEST_TIMED else None


def answered_pairs(labels: Iterable[Label]) -> set[IdPair]:
    """The questions that these labels answer: one for each key press, however many labels that gave."""
    return {(label.id_a, label.id_b) for label in labels if label.action in ("", label.id)}


@dataclass(frozen=True)
class ClerkReport:
    name: str
    answers: int
    match_share: float | None
    seconds_per_pair: float | None
    waiting: int  # in the batches that they hold
    readings: int  # of their verdicts, set against another person's on the same pair
    agreed: int
    kappa: float | None
    known: int
    known_right: int
    last_seen: str


@dataclass(frozen=True)
class Effort:
    """Totals of the review's work. It holds no names, so that it can go in a report."""

    reviewers: int
    verdicts: dict[str, int]
    seconds: float
    double_read: int
    kappa: float | None
    unresolved: int
    rulings: int


def _verdict_class(label: Label) -> str:
    return "unsure" if label.verdict == "refer" else label.verdict


def _read_twice(ledger: Ledger) -> list[list[Label]]:
    """For each pair that several people have read, one verdict each. Rulings are not blind, so not those."""
    found = []
    for pair in ledger.pairs():
        if len(ledger.history(pair)) > 1:
            standing = sorted(ledger.standing(pair), key=lambda label: label.id)
            by_person = {label.reviewer.casefold(): label for label in standing if not label.ruling}
            if len(by_person) > 1:
                found.append(list(by_person.values()))
    return found


def clerk_reports(roster: Roster) -> list[ClerkReport]:
    ledger = roster.ledger
    labels: dict[str, list[Label]] = defaultdict(list)
    for pair in ledger.pairs():
        for label in ledger.standing(pair):
            labels[label.reviewer.casefold()].append(label)
    names = {key: min(label.reviewer for label in own) for key, own in labels.items()}
    names = {
        undo.withdraws.casefold(): undo.withdraws for undo in ledger.live(Undo) if undo.withdraws
    } | names
    waiting: Counter[str] = Counter()
    for batch in roster.batches:
        if holder := roster.holder(batch):
            names.setdefault(holder.casefold(), holder)
            waiting[holder.casefold()] += len(roster.waiting(batch))
    readings: dict[str, list[Reading]] = defaultdict(list)
    for verdicts in _read_twice(ledger):
        for one, other in combinations(verdicts, 2):
            readings[one.reviewer.casefold()].append((_verdict_class(one), _verdict_class(other)))
            readings[other.reviewer.casefold()].append((_verdict_class(other), _verdict_class(one)))
    given: dict[str, list[Label]] = defaultdict(list)
    for label in ledger.live(Label):
        given[label.reviewer.casefold()].append(label)
    known = {(batch.id, pair) for batch in roster.batches for pair in batch.known}

    def report(key: str) -> ClerkReport:
        own = labels[key]
        tested = [label for label in own if label.batch and (label.batch, (label.id_a, label.id_b)) in known]
        return ClerkReport(
            name=names[key],
            answers=len(answered_pairs(given[key])),
            match_share=sum(label.verdict == "match" for label in own) / len(own) if own else None,
            seconds_per_pair=seconds_per_pair(given[key]),
            waiting=waiting[key],
            readings=len(readings[key]),
            agreed=sum(one == other for one, other in readings[key]),
            kappa=kappa(readings[key]),
            known=len(tested),
            known_right=sum(label.verdict == ledger.status((label.id_a, label.id_b)) for label in tested),
            last_seen=max((label.time for label in own), default=""),
        )

    return [report(key) for key in sorted(names)]


def review_effort(ledger: Ledger, cardinality: Cardinality) -> Effort:
    standing = [label for pair in ledger.pairs() for label in ledger.standing(pair)]
    twice = _read_twice(ledger)
    readings = [
        (_verdict_class(one), _verdict_class(other)) for read in twice for one, other in combinations(read, 2)
    ]
    return Effort(
        reviewers=len({label.reviewer.casefold() for label in standing}),
        verdicts=dict(sorted(Counter(label.verdict for label in standing if not label.ruling).items())),
        seconds=sum(min(label.seconds, LONGEST_LOOK) for label in ledger.every(Label)),
        double_read=len(twice),
        # Neither reader is the first, so each reading counts both ways round.
        kappa=kappa(readings + [(other, one) for one, other in readings]),
        unresolved=sum(status in UNRESOLVED for status in ledger.statuses(cardinality).values()),
        rulings=sum(label.ruling for label in standing),
    )
