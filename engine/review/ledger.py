"""The ledger: each pair's standing verdicts and status, whatever the order of the events."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar

from engine.review.events import BaseEvent, Event, IdPair, Label, Note, Undo, same_person
from engine.review.following import Follow, Loss
from engine.spec.linkage import Cardinality, single_sides

Status = Literal[
    "match", "nonmatch", "duplicate", "undecidable", "disagreement", "referred", "unsure", "conflict"
]
UNRESOLVED: tuple[Status, ...] = ("conflict", "disagreement", "referred", "unsure")

EventType = TypeVar("EventType", bound=BaseEvent)


def in_time_order(events: Iterable[EventType]) -> list[EventType]:
    """Events sorted by their clocks.

    For showing to people. Clocks differ, so no outcome may rest on this order.
    """
    return sorted(events, key=lambda event: (event.time, event.id))


class Ledger:
    """Events indexed by pair. It only grows, so a reader can keep it current by adding what is new.

    With `follow`, events name their records by the ids that those have now. One whose records are not to be
    recognised is set aside: it stays among the events, but belongs to no pair.
    """

    def __init__(
        self, deduplicating: bool, events: Iterable[Event] = (), follow: Follow | None = None
    ) -> None:
        self.deduplicating = deduplicating
        self.events: dict[str, Event] = {}
        self.undone: set[str] = set()
        self._withdrawn: frozenset[str] = frozenset()  # those undone by someone other than their author
        self.set_aside: dict[str, Loss] = {}
        self.as_written: dict[str, Event] = {}  # the events that now name other ids
        self._by_type: dict[type, list] = defaultdict(list)
        # Tuples of untracked values cost the garbage collector nothing; 100,000 lists would.
        self._labels: dict[IdPair, tuple[Label, ...]] = {}
        self._matches: dict[str, tuple[IdPair, ...]] = {}  # by record id, the pairs ever called a match
        self._notes: dict[IdPair, tuple[Note, ...]] = {}
        self.add(events, follow)

    def add(self, events: Iterable[Event], follow: Follow | None = None) -> list[Event]:
        """Take in events, and return those that were new."""
        new, labels, matches = [], self._labels, self._matches
        events = [event for event in events if event.id not in self.events]
        changes = follow(events) if follow else {}
        for event in events:
            if event.id in self.events:
                continue
            if isinstance(change := changes.get(event.id), str):
                self.set_aside[event.id] = change
            elif change is not None:
                self.as_written[event.id], event = event, change
            self.events[event.id] = event
            self._by_type[type(event)].append(event)
            if event.id in self.set_aside:
                continue
            new.append(event)
            if isinstance(event, Label):
                pair = self.key(event.id_a, event.id_b)
                labels[pair] = (*labels[pair], event) if pair in labels else (event,)
                for record in pair if event.verdict == "match" else ():
                    matches[record] = (*matches[record], pair) if record in matches else (pair,)
            elif isinstance(event, Note):
                pair = self.key(event.id_a, event.id_b)
                self._notes[pair] = (*self._notes.get(pair, ()), event)
            elif isinstance(event, Undo):
                self.undone.update(event.undoes)
        if any(isinstance(event, Undo) for event in new) and any(undo.withdraws for undo in self.every(Undo)):
            self._settle_withdrawals()
        return new

    def _settle_withdrawals(self) -> None:
        undos = self.every(Undo)
        plain = {id for undo in undos if not undo.withdraws for id in undo.undoes}
        self.undone = plain | {id for undo in undos if undo.id not in plain for id in undo.undoes}
        in_force = (undo for undo in undos if undo.withdraws and undo.id not in plain)
        self._withdrawn = frozenset(
            id for undo in in_force if not same_person(undo.withdraws, undo.reviewer) for id in undo.undoes
        )

    def extended(self, events: Iterable[Event], follow: Follow | None = None) -> "Ledger":
        """A copy with more events, for when another thread may be reading this one."""
        other = Ledger(self.deduplicating)
        other.events, other.undone = self.events.copy(), self.undone.copy()
        other._withdrawn = self._withdrawn
        other.set_aside, other.as_written = self.set_aside.copy(), self.as_written.copy()
        other._labels, other._matches, other._notes = (
            self._labels.copy(),
            self._matches.copy(),
            self._notes.copy(),
        )
        other._by_type.update((kind, list(some)) for kind, some in self._by_type.items())
        other.add(events, follow)
        return other

    def written(self) -> list[Event]:
        """Every event as its journal has it."""
        return list((self.events | self.as_written).values())

    def key(self, id_a: str, id_b: str) -> IdPair:
        """The one spelling of a pair: within one file, its ids may come in either order."""
        return (id_b, id_a) if self.deduplicating and id_b < id_a else (id_a, id_b)

    def every(self, kind: type[EventType]) -> list[EventType]:
        """All events of a kind, including those that were undone."""
        return self._by_type.get(kind, [])

    def live(self, kind: type[EventType]) -> list[EventType]:
        return [event for event in self.every(kind) if event.id not in self.undone]

    def pairs(self) -> Iterator[IdPair]:
        """Every pair that was ever labelled."""
        return iter(self._labels)

    def count_unseen(self, keys: Iterable[IdPair]) -> int:
        """How many of these pairs were never labelled."""
        return len([key for key in keys if key not in self._labels])

    def history(self, pair: IdPair) -> tuple[Label, ...]:
        return self._labels.get(self.key(*pair), ())

    def labels(self, pair: IdPair) -> list[Label]:
        """The pair's labels that were not undone."""
        return [label for label in self.history(pair) if label.id not in self.undone]

    def standing(self, pair: IdPair) -> list[Label]:
        """The pair's labels that were neither undone nor superseded."""
        labels = self.labels(pair)
        if len(labels) < 2:
            return labels
        superseded = {earlier for label in labels for earlier in label.supersedes}
        return [label for label in labels if label.id not in superseded]

    def deciding(self, pair: IdPair) -> list[Label]:
        """The standing rulings or, where there is none, the standing verdicts."""
        standing = self.standing(pair)
        return [label for label in standing if label.ruling] or standing

    def verdict_of(self, reviewer: str, pair: IdPair) -> Label | None:
        own = [label for label in self.standing(pair) if same_person(label.reviewer, reviewer)]
        return max(own, key=lambda label: (label.ruling, label.time, label.id), default=None)

    def is_withdrawn_from(self, reviewer: str, pair: IdPair) -> bool:
        """Whether a supervisor has taken out this reviewer's verdict, so that another must read the pair."""
        return any(
            label.id in self._withdrawn and same_person(label.reviewer, reviewer)
            for label in self.history(pair)
        )

    def to_supersede(self, reviewer: str, pair: IdPair, ruling: bool = False) -> tuple[str, ...]:
        """What a new label replaces: its author's earlier verdicts, or for a ruling the earlier rulings."""
        return tuple(
            label.id
            for label in self.labels(pair)
            if label.ruling == ruling and (ruling or same_person(label.reviewer, reviewer))
        )

    def matches_of(self, side: int, record: str) -> set[IdPair]:
        """The pairs that hold this record on this side, and that their readers agree are matches."""
        called = self._matches.get(record, ())
        return {pair for pair in called if pair[side] == record and self.status(pair) == "match"}

    def rival_matches(self, pair: IdPair, cardinality: Cardinality) -> list[IdPair]:
        """The other matches that cannot stand beside this one."""
        sides = single_sides(cardinality, self.deduplicating)
        return sorted({other for side in sides for other in self.matches_of(side, pair[side])} - {pair})

    def notes(self, pair: IdPair) -> list[Note]:
        notes = self._notes.get(self.key(*pair), ())
        return in_time_order(note for note in notes if note.id not in self.undone)

    def status(self, pair: IdPair) -> Status | None:
        """The status of one pair by its own labels; `statuses` also finds conflicts between pairs."""
        history = self.history(pair)
        if len(history) == 1 and (only := history[0]).id not in self.undone:  # nearly every pair
            is_plain = not (only.concern or only.duplicate)
            if is_plain and (only.verdict == "match" or only.verdict == "nonmatch"):
                return only.verdict
        deciding = self.deciding(pair)
        if not deciding:
            return None
        verdicts = {label.verdict for label in deciding}
        if len(verdicts) == 1 and any(label.concern for label in deciding):
            return "referred"
        if verdicts == {"match"}:
            return "duplicate" if all(label.duplicate for label in deciding) else "match"
        if verdicts == {"nonmatch"}:
            return "nonmatch"
        if verdicts >= {"match", "nonmatch"}:
            return "disagreement"
        if "refer" in verdicts:
            return "referred"
        return "undecidable" if deciding[0].ruling and len(verdicts) == 1 else "unsure"

    def statuses(
        self, cardinality: Cardinality, among: Iterable[IdPair] | None = None
    ) -> dict[IdPair, Status]:
        """The status of every pair with a standing label. Matches that claim one record twice conflict."""
        found = {
            pair: status
            for pair in (self._labels if among is None else among)
            if (status := self.status(pair))
        }
        matches = [pair for pair, status in found.items() if status == "match"]
        for side in single_sides(cardinality, self.deduplicating):
            claims = Counter(pair[side] for pair in matches)
            found.update((pair, "conflict") for pair in matches if claims[pair[side]] > 1)
        return found
