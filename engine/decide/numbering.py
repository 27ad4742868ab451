"""Lasting person numbers: handing the numbers of one export on to the people of the next.

A number is given once, and belongs to the records that were first given it: its owners. It goes wherever they
go. A person who owns several shows the oldest, which is the lowest, and the others wait for a split. When
owners part, some keep the number and the rest cease to own it, so it can never wander back and forth.
"""

from dataclasses import dataclass, fields

import numpy as np

from engine.arrays import Flags, Ints, stable_order

NO_NUMBER = 0
CHANGE_NAMES = ("merge", "split", "left")
MERGE, SPLIT, LEFT = range(3)
_NONE = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Holdings:
    """For each record, the number that it shows and the one that it owns. Either may be NO_NUMBER."""

    number: Ints
    owned: Ints
    since: Ints  # the export from which it has been an owner


@dataclass(frozen=True, eq=False)
class NumberChanges:
    """Each number that some records no longer have, in the order in which to apply them."""

    kind: Ints  # MERGE retires `old`; after SPLIT other records keep it; LEFT: all its records are gone
    old: Ints
    new: Ints  # NO_NUMBER for LEFT
    records: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def count(self, kind: int) -> int:
        return int(np.count_nonzero(self.kind == kind))

    def then(self, later: "NumberChanges") -> "NumberChanges":
        return NumberChanges(
            *(np.append(getattr(self, one.name), getattr(later, one.name)) for one in fields(self))
        )


def renumber(
    person: Ints, before: Holdings, returned: Flags, given: int, serial: int
) -> tuple[Holdings, NumberChanges]:
    """The records' numbers in the export `serial`, and the merges and splits.

    `given` is the highest number ever given, and `returned` marks the records that the last export lacked.
    New numbers go in order of first record.
    """
    person, size = person.astype(np.int32, copy=False), int(person.max(initial=-1)) + 1
    heir = _heirs(person, before, returned, given, serial)
    claimed = np.flatnonzero(heir != _NONE)
    number = _least(heir[claimed], claimed, size)
    first = _least(person, np.arange(len(person), dtype=np.int32), size)
    fresh = np.flatnonzero((number == _NONE) & (first != _NONE))
    number[fresh[stable_order(first[fresh])]] = given + 1 + np.arange(len(fresh))

    shown = number[person]
    owned = np.where(heir[before.owned] == person, before.owned, NO_NUMBER)
    begins = (owned == NO_NUMBER) & ~np.isin(shown, owned, kind="table")
    after = Holdings(shown, np.where(begins, shown, owned), np.where(begins, serial, before.since))

    moved = (before.number != NO_NUMBER) & (before.number != shown)
    parts, records = np.unique(before.number[moved] * np.int64(size) + person[moved], return_counts=True)
    old, whose = np.divmod(parts, max(size, 1))
    return after, NumberChanges(np.where(heir[old] == whose, MERGE, SPLIT), old, number[whose], records)


def _heirs(person: Ints, before: Holdings, returned: Flags, given: int, serial: int) -> Ints:
    """The person to whom each number now belongs, or _NONE.

    That is the one with its longest-standing owners, then with the most of them, then with no older number,
    then with the first record. If all its owners have left the files, the records that show it stand in.
    """
    owners = np.flatnonzero(before.owned != NO_NUMBER)
    others = np.flatnonzero(
        (before.number != NO_NUMBER) & ~np.isin(before.number, before.owned, kind="table")
    )
    rows, numbers = np.append(owners, others), np.append(before.owned[owners], before.number[others])
    standing = 2 * np.append(before.since[owners], np.full(len(others), serial)) + returned[rows]
    size = max(len(person), 1)
    parts, part, count = np.unique(numbers * np.int64(size) + person[rows], False, True, True)
    number, whose = np.divmod(parts, size)
    has_older = _least(whose, number, size)[whose] < number
    order = np.lexsort(
        (_least(part, rows, len(parts)), has_older, -count, _least(part, standing, len(parts)), number)
    )
    best = order[np.diff(number[order], prepend=NO_NUMBER) > 0]
    heir = np.full(given + 1, _NONE, np.int32)
    heir[number[best]] = whose[best]
    return heir


def with_departures(
    changes: NumberChanges, before: Ints, held: Ints, joined: Ints | None = None
) -> NumberChanges:
    """Adds the numbers among `before`, those of the last export's records, that no record has `held`.

    `joined` is the number of the record that each of those was folded into, if any, which makes it a merge.
    """
    records = np.bincount(before, minlength=held.max(initial=0) + 1)
    records[held] = 0
    left = np.flatnonzero(records)
    into = np.full(len(records), NO_NUMBER)
    np.maximum.at(into, before, NO_NUMBER if joined is None else joined)
    both = changes.then(
        NumberChanges(np.where(into[left] == NO_NUMBER, LEFT, MERGE), left, into[left], records[left])
    )
    order = np.lexsort((both.new, both.old))
    return NumberChanges(both.kind[order], both.old[order], both.new[order], both.records[order])


def _least(group: Ints, values: Ints, groups: int) -> Ints:
    least = np.full(groups, _NONE, np.int32)
    np.minimum.at(least, group, values.astype(np.int32, copy=False))
    return least
