"""The docket: the queue, records and candidates that a reviewer needs, without the model."""

from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.records.table import RecordTable
from engine.review.layout import SIDES, Line, Side
from engine.review.signs import ModelSigns
from engine.spec.fields import Field
from engine.spec.linkage import Cardinality, single_sides

_STRONG_LINK = 0.99
MAX_QUEUE = 100_000  # months of work; the rest moves up each time the queue is published

# The columns in each of two files, or by a source's name; none where the address says
HouseholdIds = tuple[tuple[str, ...], tuple[str, ...]] | dict[str, tuple[str, ...]]


class Heading(msgspec.Struct, frozen=True):
    revision: int  # of the project's state
    fit: str
    records_a: str
    records_b: str | None
    cardinality: Cardinality
    lines: tuple[Line, ...]
    fields: tuple[Field, ...] = ()  # none where scores were imported, and in a batch file
    household_ids: HouseholdIds = ((), ())
    signs: ModelSigns | None = None  # none where scores were imported

    @property
    def deduplicating(self) -> bool:
        return self.records_b is None

    def links_once(self, side: Side) -> bool:
        """Whether a record on this side can have only one match."""
        return side in single_sides(self.cardinality, self.deduplicating)


@dataclass(frozen=True, eq=False)
class Queue:
    a: Ints
    b: Ints
    sampled: Flags  # drawn at random, and so to be read even after a rival has been matched


@dataclass(frozen=True, eq=False)
class Candidates:
    """The retained pairs that a reviewer may meet, with their weights and grades of agreement."""

    a: Ints
    b: Ints
    weight: Floats
    probability: Floats
    grades: Ints  # (pairs, fields) levels; or grades from 0 to 4, in a docket whose heading has no signs

    def find(self, row_a: int, row_b: int) -> int | None:
        found = np.flatnonzero((self.a == row_a) & (self.b == row_b))
        return int(found[0]) if len(found) else None

    def where(self, keep: Flags | Ints) -> "Candidates":
        return Candidates(
            self.a[keep], self.b[keep], self.weight[keep], self.probability[keep], self.grades[keep]
        )


@dataclass(frozen=True, eq=False)
class Questions:
    """Sampled unlinked records, as a pair for each of their nearest records. The queue has each's first."""

    a: Ints
    b: Ints
    side: Ints  # of the nearest records

    def asked_by(self, rows: tuple[int, int]) -> Ints:
        """The pairs of the question that starts with these rows; none if no question does."""
        for at in np.flatnonzero((self.a == rows[0]) & (self.b == rows[1])):
            record = self.a if self.side[at] else self.b
            if (pairs := np.flatnonzero(record == record[at]))[0] == at:
                return pairs
        return _NO_ROWS


_NO_ROWS = np.empty(0, np.int64)
NO_QUESTIONS = Questions(_NO_ROWS, _NO_ROWS, _NO_ROWS)


@dataclass(frozen=True, eq=False)
class Docket:
    heading: Heading
    records: tuple[RecordTable, RecordTable]
    queue: Queue
    candidates: Candidates  # the pairs under review, and their records' likeliest others
    links: (
        Candidates  # in order and without grades: the pairs that the model or a rule links, labelled or not
    )
    questions: Questions = NO_QUESTIONS
    cluster: Ints = field(default_factory=lambda: _NO_ROWS)  # each record's, when deduplicating

    def cluster_of(self, row: int) -> list[int]:
        """The record, and then the others of its cluster."""
        mates = np.flatnonzero(self.cluster == self.cluster[row]).tolist() if len(self.cluster) else []
        return [row, *(mate for mate in mates if mate != row)]

    def links_of(self, side: Side, row: int) -> list[tuple[int, float]]:
        """The rows that the model links the record to, with each link's probability."""
        found: list[tuple[int, float]] = []
        for end in SIDES if self.heading.deduplicating else (side,):
            order, ordered = self._link_orders[end]
            at = order[slice(*np.searchsorted(ordered, np.array([row, row + 1], ordered.dtype)))]
            found += zip(
                (self.links.b, self.links.a)[end][at].tolist(),
                self.links.probability[at].tolist(),
                strict=True,
            )
        return found

    def displaced_by(self, rows: tuple[int, int]) -> list[tuple[Side, int]]:
        """The strong links that a match of two rows would undo: the side of one, and its partner's row."""
        return [
            (side, row)
            for side in SIDES
            if self.heading.links_once(side)
            for row, probability in self.links_of(side, rows[side])
            if row != rows[1 - side] and probability >= _STRONG_LINK
        ]

    @cached_property
    def _link_orders(self) -> list[tuple[Ints, Ints]]:
        return [(order := np.argsort(end), end[order]) for end in (self.links.a, self.links.b)]

    def choices(self, rows: tuple[int, int]) -> list[tuple[Side, int]]:
        """If the pair asks about an unlinked record, all its nearest records, the pair's own first."""
        asked = self.questions
        return [
            (1, int(asked.b[at])) if asked.side[at] else (0, int(asked.a[at])) for at in asked.asked_by(rows)
        ]

    def candidate(self, rows: tuple[int, int]) -> int | None:
        return self.candidates.find(*(sorted(rows) if self.heading.deduplicating else rows))

    def rivals(self, rows: tuple[int, int], limit: int) -> list[tuple[Side, int]]:
        """The likeliest other candidates of a pair's records, each as the side it would take and a row."""
        if choices := self.choices(rows):
            return choices[1:]
        pairs = self.candidates
        ends = [(pairs.a, pairs.b), (pairs.b, pairs.a)]
        found: list[tuple[float, Side, int]] = []
        for side in SIDES:
            kept = 1 - side
            for here, there in ends if self.heading.deduplicating else [ends[kept]]:
                at = np.flatnonzero((here == rows[kept]) & (there != rows[side]))
                at = at[np.argsort(-pairs.weight[at], kind="stable")[:limit]]
                found += [(-float(pairs.weight[one]), side, int(there[one])) for one in at]
        best: dict[object, tuple[Side, int]] = {}
        for _, taken, row in sorted(found):
            best.setdefault(row if self.heading.deduplicating else (taken, row), (taken, row))
        return list(best.values())[:limit]


def best_few(records: Ints, weight: Floats, count: int) -> Flags:
    """Which pairs are among their record's `count` heaviest. A few passes cost far less than a sort."""
    best, left = np.zeros(len(records), bool), weight.copy()
    for _ in range(count if len(records) else 0):
        heaviest = np.full(records.max() + 1, -np.inf, weight.dtype)
        np.maximum.at(heaviest, records, left)
        best |= left == heaviest[records]
        left[best] = -np.inf
    return best


def mix(drawn: Ints, doubtful: Ints) -> Ints:
    """Interleave the sampled pairs with the doubtful ones.

    Take from each in turn, so that a clerk cannot tell which is which. A pair is one number here.
    """
    drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    doubtful = doubtful[~np.isin(doubtful, drawn)]
    turn = np.concatenate([np.arange(len(doubtful)), np.arange(len(drawn))])
    return np.concatenate([doubtful, drawn])[np.argsort(turn, kind="stable")[:MAX_QUEUE]]
