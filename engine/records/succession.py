"""Which record of an earlier version of the files each present record continues, where values show it.

Each earlier record gets at most one successor. Those that have changed are left for a model to judge.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.records.persons import person_keys
from engine.records.sources import source_codes, source_names, unstacked
from engine.records.table import NO_ROW, RecordTable, name_key
from engine.spec.fields import Field, Recipe

Rows = tuple[Ints, Ints]  # of an earlier source, and of a present one


@dataclass(frozen=True, eq=False)
class SourceRecords:
    """One source of a project, as its own file had it."""

    name: str
    records: RecordTable
    places: Ints  # of its records among all the project's: the first table's, then the second's
    recipes: tuple[tuple[Field, Recipe], ...]  # of the fields that it has

    @property
    def compared(self) -> list[str]:
        """The columns that its fields read; all of them, where no fields were compared."""
        read = (name for _, recipe in self.recipes for name in self.records.spelling_of(recipe.all_columns))
        return list(dict.fromkeys(read)) or self.records.columns.column_names


def sources_in(a: RecordTable, b: RecordTable, fields: Sequence[Field]) -> list[SourceRecords]:
    """`b` is `a` again where the project has one table."""

    def source(name: str, records: RecordTable, places: Ints, recipes: list[Recipe]) -> SourceRecords:
        own = tuple(one for one in zip(fields, recipes, strict=True) if one[1].columns)
        return SourceRecords(name, records, places, own)

    names = source_names(a, b)
    if a.stacked:
        codes = source_codes(a)
        rows = {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}
        return [
            source(name, unstacked(a, name, own), own, [field.a.of_source(name) for field in fields])
            for name, own in rows.items()
        ]
    first = source(names[0], a, np.arange(len(a)), [field.a for field in fields])
    if b is a:
        return [first]
    return [first, source(names[1], b, len(a) + np.arange(len(b)), [one.b or one.a for one in fields])]


def some_rows(records: RecordTable, rows: Ints) -> RecordTable:
    return replace(records, ids=records.ids.take(rows), columns=records.columns.take(rows))


class Succession:
    """The successors of one earlier version's records, as they are found."""

    def __init__(
        self, then: Sequence[SourceRecords], sought: Flags, now: Sequence[SourceRecords], unclaimed: Flags
    ) -> None:
        """`unclaimed` marks the present records that continue none yet. Other versions may share it."""
        self._then, self._sought, self._now, self._unclaimed = then, sought.copy(), now, unclaimed
        self.found = np.full(len(sought), NO_ROW)  # each earlier record's present place
        self._same_id: Counter[tuple[SourceRecords, SourceRecords]] = Counter()
        self._other_id: Counter[tuple[SourceRecords, SourceRecords]] = Counter()

    def left(self, old: SourceRecords, new: SourceRecords) -> Rows:
        return np.flatnonzero(self._sought[old.places]), np.flatnonzero(self._unclaimed[new.places])

    def claim(self, old: SourceRecords, new: SourceRecords, rows: Rows) -> int:
        before, after = old.places[rows[0]], new.places[rows[1]]
        free = self._sought[before] & self._unclaimed[after]
        self.found[before[free]] = after[free]
        self._sought[before[free]] = self._unclaimed[after[free]] = False
        return int(free.sum())

    def find_copies(self) -> None:
        """A record is the one with its id and its values, or else one with its values in any source."""
        ways = (unchanged, self._same_id), (refolded, self._same_id), (copies, self._other_id)
        for way, counts in (*ways, (partial(copies, compared_only=True), self._other_id)):
            found = []
            for old, new in self._pairs():
                if all(map(len, rows := self.left(old, new))):
                    found.append((old, new, way(old, new, *rows)))
            # The sources with most in common go first, since one record may be in several.
            for old, new, rows in sorted(found, key=lambda one: -len(one[2][0])):
                counts[old, new] += self.claim(old, new, rows)

    def counterparts(self) -> Iterator[tuple[SourceRecords, SourceRecords]]:
        """Each earlier source with the present one that holds most of its records, or else of its columns."""

        def in_common(two: tuple[SourceRecords, SourceRecords]) -> tuple[int, int]:
            old, new = (set(map(name_key, one.records.columns.column_names)) for one in two)
            return self._same_id[two] + self._other_id[two], len(old & new)

        taken: set[SourceRecords] = set()
        for two in sorted(self._pairs(), key=in_common, reverse=True):
            if taken.isdisjoint(two):
                taken.update(two)
                yield two

    def ids_last(self, old: SourceRecords, new: SourceRecords) -> bool:
        """Whether an id says anything of who a record is: not if it is a row number, or most have moved."""
        are_own = all(one.records.source.id_column for one in (old, new))
        return are_own and self._same_id[old, new] >= self._other_id[old, new]

    def _pairs(self) -> list[tuple[SourceRecords, SourceRecords]]:
        """Sources of one name first, and then those in one place, since a new file may have a new name."""
        pairs = product(enumerate(self._then), enumerate(self._now))
        ranked = sorted(pairs, key=lambda two: (two[0][1].name != two[1][1].name, two[0][0] != two[1][0]))
        return [(old, new) for (_, old), (_, new) in ranked]


def _cells(column: pa.ChunkedArray, rows: Ints) -> pa.ChunkedArray:
    """After a delivery these are the first rows, which need not be copied."""
    return column[: len(rows)] if np.array_equal(rows, np.arange(len(rows))) else column.take(rows)


def same_ids(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> Rows:
    then, ids = _cells(old.records.ids, rows), _cells(new.records.ids, free)
    if then.equals(ids[: len(then)]):  # as after a delivery; this is quick
        return rows, free[: len(rows)]
    at = pc.index_in(then, ids).fill_null(NO_ROW).to_numpy()
    return rows[at != NO_ROW], free[at[at != NO_ROW]]


def _alike(old: SourceRecords, new: SourceRecords, compared_only: bool) -> tuple[list[str], list[str]]:
    """The shared columns as each version spells them. None, if a compared column has gone."""
    spelt = {name_key(name): name for name in new.records.columns.column_names}
    if any(name_key(name) not in spelt for name in old.compared if old.recipes):
        return [], []
    own = old.compared if compared_only else old.records.columns.column_names
    names = [name for name in own if name_key(name) in spelt]
    return names, [spelt[name_key(name)] for name in names]


def unchanged(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> Rows:
    names = _alike(old, new, compared_only=True)
    if not names[0]:
        return rows[:0], free[:0]
    rows, free = same_ids(old, new, rows, free)
    same = np.ones(len(rows), bool)
    for before, after in zip(*names, strict=True):
        then, now = _cells(old.records.columns[before], rows), _cells(new.records.columns[after], free)
        same &= then.equals(now) or pc.equal(then, now).to_numpy()
    return rows[same], free[same]


def people_by_key(old: SourceRecords, new: SourceRecords) -> Ints:
    """For a source whose rows have since been folded, each row's person by its key; otherwise NO_ROW."""
    column, ids = new.records.source.person_column, new.records.ids
    if not column or old.records.source.person_column or column not in old.records.columns.column_names:
        return np.full(len(old.places), NO_ROW)
    keys = ids if column == new.records.source.id_column else person_keys(ids)
    cells = pc.utf8_trim_whitespace(old.records.columns[column])
    return pc.if_else(pc.equal(cells, ""), None, pc.index_in(cells, keys)).fill_null(NO_ROW).to_numpy()


def refolded(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> Rows:
    """Where the very same file is now read by a person's key, each person continues their first row."""
    if old.records.fingerprint != new.records.fingerprint:
        return rows[:0], free[:0]
    people, first = np.unique(people_by_key(old, new)[rows], return_index=True)
    return rows[first[people != NO_ROW]], people[people != NO_ROW]


def copies(
    old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints, compared_only: bool = False
) -> Rows:
    """The rows with the same cells. Of several, the first continues the first; a blank one is no one's."""
    names = _alike(old, new, compared_only)
    if not names[0]:
        return rows[:0], free[:0]
    cells = [
        pc.binary_join_element_wise(*source.records.columns.select(own).take(some).columns, "\x1f")
        for source, own, some in zip((old, new), names, (rows, free), strict=True)
    ]
    coded = pa.chunked_array(cells[0].chunks + cells[1].chunks).combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy().astype(np.int64)
    then, now = (own * len(codes) + _occurrence(own) for own in np.split(codes, [len(rows)]))
    _, before, after = np.intersect1d(then, now, assume_unique=True, return_indices=True)
    filled = codes[before] != pc.index(coded.dictionary, "\x1f" * (len(names[0]) - 1)).as_py()
    return rows[before[filled]], free[after[filled]]


def _occurrence(codes: Ints) -> Ints:
    """How many equal codes come before each."""
    order = np.argsort(codes, kind="stable")
    before = np.empty(len(codes), np.int64)
    before[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return before
