"""Who lives with whom in each file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints, first_of_equals, stable_order
from engine.records.persons import latest
from engine.records.sources import source_codes, unstacked
from engine.records.table import BLANK_CODE, EncodedRecords, RecordTable, field_named
from engine.spec.households import HouseholdSpec

NO_HOUSEHOLD = -1
MOST_MEMBERS = 10  # more are an institution, or share an address too vague to mean a home
_HOUSEMATES_COMPARED = 200_000  # pairs of a file, which show even how often they are twins


@dataclass(frozen=True, eq=False)
class Membership:
    """One table's households, numbered from 0."""

    household: Ints  # (records,) int32; NO_HOUSEHOLD where it is unknown or an institution

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.household[self.household != NO_HOUSEHOLD])

    @cached_property
    def size_at(self) -> Ints:
        """(records,) the size of each record's household; 0 where it has none."""
        return np.append(self.sizes, 0).astype(np.uint8)[self.household]

    @cached_property
    def members(self) -> Ints:
        """The rows that have a household, in the households' order."""
        return stable_order(self.household)[len(self.household) - self.sizes.sum() :]

    @cached_property
    def starts(self) -> Ints:
        """Where each household starts in `members`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def place(self) -> Ints:
        """(records,) each record's place among its household's members."""
        place = np.zeros(len(self.household), np.uint8)
        place[self.members] = np.arange(len(self.members)) - np.repeat(self.starts, self.sizes)
        return place

    def housemates(self) -> tuple[Ints, Ints]:
        """Every two rows of one household."""
        later = self.place[self.members].astype(np.int64)
        at = np.repeat(np.arange(len(later)), later)
        back = np.arange(len(at)) - np.repeat(np.cumsum(later) - later, later) + 1
        return self.members[at - back], self.members[at]

    def of_rows(self, rows: Ints, housed: Flags | bool = True) -> "Membership":
        """These records' households, numbered anew. Those that are not `housed` have none."""
        household = np.where(housed, self.household[rows], NO_HOUSEHOLD)
        housed = household != NO_HOUSEHOLD
        household[housed] = first_of_equals(household[housed])[1]
        return Membership(household)


@dataclass(frozen=True, eq=False)
class Households:
    """Where one table stacks several sources, both sides are its households, each within one source."""

    first: Membership
    second: Membership
    alike: Floats  # (F,) for each field, how far beyond chance housemates agree exactly: Cohen's kappa


def files_with_ids(
    a: RecordTable, b: RecordTable | None, spec: HouseholdSpec
) -> list[tuple[RecordTable, tuple[str, ...]]]:
    """Each file or source, and the columns of its households' ids."""
    names = [file.name for file in a.stacked]
    tables = [unstacked(a, name) for name in names] or [a, b or a]
    return list(zip(tables, spec.ids(names), strict=True))


def memberships(
    a: RecordTable, b: RecordTable | None, records: EncodedRecords, spec: HouseholdSpec
) -> list[Membership]:
    """Each file's or source's households. A source that may hold a person twice has none."""
    found, codes = [], source_codes(a) if a.stacked else None
    for at, (table, columns) in enumerate(files_with_ids(a, b, spec)):
        if (a.stacked and a.stacked[at].duplicates) or not (columns or spec.address):
            key = np.full(len(table), NO_HOUSEHOLD)
        elif columns:
            key = id_keys(table, columns)
        else:
            key = _address_keys(records, spec.address, at, slice(None) if codes is None else codes == at)
        found.append(membership_of(key))
    return found


def find_households(
    a: RecordTable, records: EncodedRecords, each: Sequence[Membership], alike: Sequence[float] | None = None
) -> Households:
    """From the `memberships`. A saved model knows already how `alike` housemates are."""
    first, second = (_stacked(source_codes(a), each),) * 2 if a.stacked else each
    if alike is None:
        housemates = [first.housemates(), second.housemates()]
        alike = [_agreement_among_housemates((one.a, one.b), housemates) for one in records.fields]
    return Households(first, second, np.array(alike))


def _stacked(source: Ints, each: Sequence[Membership]) -> Membership:
    household, before = np.empty(len(source), np.int32), 0
    for at, own in enumerate(each):
        household[source == at] = np.where(own.size_at, own.household + before, NO_HOUSEHOLD)
        before += len(own.sizes)
    return Membership(household)


def without_household_ids(
    a: RecordTable, b: RecordTable | None, spec: HouseholdSpec | None
) -> tuple[RecordTable, RecordTable | None]:
    """The files with only the columns that could be fields."""
    if spec is None or b is None:
        return a, b
    first, second = (
        replace(table, columns=table.columns.drop_columns(list(set(table.spelling_of(columns)))))
        if columns or a is b
        else table
        for table, columns in ((a, spec.a), (b, spec.b))
    )
    return first, second


def id_keys(table: RecordTable, columns: Sequence[str]) -> Ints:
    """Equal where the ids are, as typed but for the spaces around them; negative where a part is blank."""
    parts = []
    for name in table.spelling_of(columns):
        cells = pc.utf8_trim_whitespace(latest(table.columns[name])).combine_chunks()
        parts.append(np.where(np.asarray(pc.equal(cells, "")), BLANK_CODE, cells.dictionary_encode().indices))
    return _joined(parts, parts)


def _address_keys(records: EncodedRecords, names: Sequence[str], side: int, rows: Flags | slice) -> Ints:
    """Most homes have no flat, and a blank town still leaves an address, so those may be blank."""
    fields = [field_named(records, name) for name in names]
    parts = [(one.b if side else one.a)[rows] for one in fields]
    needed = [
        part for part, one in zip(parts, fields, strict=True) if one.field.kind not in ("flat", "place")
    ]
    return _joined(parts, needed or parts)


def _joined(parts: list[Ints], needed: list[Ints]) -> Ints:
    key = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        if (
            int(key.max(initial=0)) * int(part.max(initial=0)) * len(key) >= 2**60
        ):  # to leave room for sorting
            key = first_of_equals(key)[1].astype(np.int64)
        key = key * (int(part.max(initial=0)) + 2) + part + 1
    return np.where(np.any([part == BLANK_CODE for part in needed], axis=0), NO_HOUSEHOLD, key)


def membership_of(key: Ints) -> Membership:
    """Records with one key live together; a negative key is unknown."""
    first, rank = first_of_equals(key)
    begins_a_home = np.zeros(len(key), bool)
    begins_a_home[first] = (np.bincount(rank) <= MOST_MEMBERS) & (key[first] >= 0)
    number = np.where(begins_a_home, np.cumsum(begins_a_home, dtype=np.int32) - 1, NO_HOUSEHOLD)
    return Membership(number[first][rank])


def _agreement_among_housemates(codes: tuple[Ints, Ints], housemates: list[tuple[Ints, Ints]]) -> float:
    """Cohen's kappa for one field's codes in both files, and never below 0."""
    agree = pairs = chance = 0.0
    for own, (one, other) in zip(codes, housemates, strict=True):
        step = 1 + len(one) // _HOUSEMATES_COMPARED
        x, y = own[one[::step]], own[other[::step]]
        filled = (x >= 0) & (y >= 0)
        shares = np.bincount(own[own >= 0]) / max(int(np.count_nonzero(own >= 0)), 1)
        agree, pairs = agree + np.count_nonzero((x == y) & filled), pairs + np.count_nonzero(filled)
        chance += np.count_nonzero(filled) * float(shares @ shares)
    return max(agree - chance, 0.0) / max(pairs - chance, 1.0)
