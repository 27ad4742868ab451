"""Lasting entity numbers: handing the numbers of one export on to the entities of the next.

A number is given once. It goes to the entity that has most of its records; an entity that gets several keeps
the oldest, which is the lowest, and the others are retired.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints

NO_NUMBER = 0
CHANGE_NAMES = ("merge", "split", "left")
MERGE, SPLIT, LEFT = range(3)


@dataclass(frozen=True, eq=False)
class NumberChanges:
    """Each number that some records no longer have, sorted by it."""

    kind: Ints  # MERGE retires `old`; after SPLIT other records keep it; LEFT: all its records are gone
    old: Ints
    new: Ints  # NO_NUMBER for LEFT
    records: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def count(self, kind: int) -> int:
        return int(np.count_nonzero(self.kind == kind))

    def forwarded(self, numbers: Ints) -> Ints:
        """The numbers, with each retired one replaced by the one that it was merged into."""
        merged = self.kind == MERGE
        now = np.arange(max(numbers.max(initial=0), self.old.max(initial=0)) + 1)
        now[self.old[merged]] = self.new[merged]
        return now[numbers]


def renumber(entity: Ints, held: Ints, since: Ints, given: int) -> tuple[Ints, NumberChanges]:
    """Each record's number, and the merges and splits.

    `held` is each record's number so far, or NO_NUMBER, and `given` the highest ever given. Between equal
    parts of a split, the number stays with the record that has had it longest, by `since`, and then with
    the first. New numbers go in order of first record.
    """
    entity, size = entity.astype(np.int64), int(entity.max(initial=-1)) + 1
    rows = np.flatnonzero(held != NO_NUMBER)
    parts, part, records = np.unique(held[rows] * np.int64(size) + entity[rows], False, True, True)
    old, owner = np.divmod(parts, max(size, 1))
    seniority = _least(part, since[rows] * np.int64(len(entity)) + rows, len(parts))
    largest = np.zeros(given + 1, np.int64)
    np.maximum.at(largest, old, records)
    seniority[records < largest[old]] = _NONE
    heir = seniority == _least(old, seniority, given + 1)[old]

    number = _least(owner[heir], old[heir], size)
    first = _least(entity, np.arange(len(entity)), size)
    fresh = np.flatnonzero((number == _NONE) & (first != _NONE))
    number[fresh[np.argsort(first[fresh])]] = given + 1 + np.arange(len(fresh))
    moved = number[owner] != old
    changes = NumberChanges(
        np.where(heir, MERGE, SPLIT)[moved], old[moved], number[owner][moved], records[moved]
    )
    return number[entity], changes


def with_departures(changes: NumberChanges, before: Ints, held: Ints) -> NumberChanges:
    """Adds the numbers among `before`, those of the last export's records, that no record has `held`."""
    records = np.bincount(before, minlength=held.max(initial=0) + 1)
    records[held] = 0
    left = np.flatnonzero(records)
    more = np.full(len(left), LEFT), left, np.full(len(left), NO_NUMBER), records[left]
    kind, old, new, counts = map(np.append, (changes.kind, changes.old, changes.new, changes.records), more)
    order = np.lexsort((new, old))
    return NumberChanges(kind[order], old[order], new[order], counts[order])


_NONE = np.iinfo(np.int64).max


def _least(group: Ints, values: Ints, groups: int) -> Ints:
    least = np.full(groups, _NONE)
    np.minimum.at(least, group, values.astype(np.int64, copy=False))
    return least
