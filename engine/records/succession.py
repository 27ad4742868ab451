"""Which record of an earlier version of the files each present record continues.

`tracing` follows a few labelled records. This takes whole files, by the same test of resemblance, and
gives each earlier record at most one successor.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.progress import Progress, silent
from engine.records.sources import source_codes, source_names, unstacked
from engine.records.table import NO_ROW, RecordTable, name_key
from engine.records.tracing import Version, trace
from engine.spec.fields import Field, Kind, Recipe

_TRACED_AT_ONCE = 5_000


@dataclass(frozen=True, eq=False)
class SourceRecords:
    """One source of a project, as its own file had it."""

    name: str
    records: RecordTable
    places: Ints  # of its records among all the project's: the first table's, then the second's
    recipes: tuple[tuple[Field, Recipe], ...]  # of the fields that it has

    @property
    def version(self) -> Version:
        kinds: dict[str, set[Kind]] = {}
        for field, recipe in self.recipes:
            for name in self.records.spelling_of(recipe.all_columns):
                kinds.setdefault(name, set()).add(field.kind)
        return Version(self.records, kinds) if kinds else Version.of(self.records, (), 0)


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


class Succession:
    """Hands the present records, each once, to the earlier versions that ask, newest first."""

    def __init__(self, now: Sequence[SourceRecords], progress: Progress = silent) -> None:
        self._now, self._progress = now, progress
        self._unclaimed = np.ones(sum(len(one.places) for one in now), bool)
        self._untried = self._unclaimed.copy()  # only the last holder of an id can have been corrected

    def successors(self, then: Sequence[SourceRecords], places: Ints) -> Ints:
        """Where the records at these earlier `places` are now, or NO_ROW.

        A record is the one with its id and its values; failing that one with its values, whatever its id or
        source; failing that the one with its id, if the values are recognisably the same.
        """
        found = np.full(sum(len(one.places) for one in then), NO_ROW)
        sought = np.zeros(len(found), bool)
        sought[places] = True
        for way, (old, new) in product((_unchanged, _moved, _copied, self._corrected), self._pairs(then)):
            self._progress("Recognising the records", None)
            rows = np.flatnonzero(sought[old.places]), np.flatnonzero(self._unclaimed[new.places])
            if all(map(len, rows)):
                before, after = way(old, new, *rows)
                found[old.places[before]] = new.places[after]
                sought[old.places[before]] = self._unclaimed[new.places[after]] = False
        return found[places]

    def _pairs(self, then: Sequence[SourceRecords]) -> Iterator[tuple[SourceRecords, SourceRecords]]:
        """Sources of one name first, and then those in one place, since a new file may have a new name."""
        pairs = product(enumerate(then), enumerate(self._now))
        ranked = sorted(pairs, key=lambda two: (two[0][1].name != two[1][1].name, two[0][0] != two[1][0]))
        return ((old, new) for (_, old), (_, new) in ranked)

    def _corrected(self, old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> tuple[Ints, Ints]:
        rows, free = _by_id(old, new, rows, free[self._untried[new.places[free]]])
        self._untried[new.places[free]] = False
        same, version = np.zeros(len(rows), bool), old.version
        for start in range(0, len(rows), _TRACED_AT_ONCE):
            self._progress("Recognising the records", start / len(rows))
            some = slice(start, start + _TRACED_AT_ONCE)
            then = Version(_part(old.records, rows[some]), version.kinds)
            own = np.arange(len(then.records))
            same[some] = trace(then, own, _part(new.records, free[some])) == own
        return rows[same], free[same]


def _part(records: RecordTable, rows: Ints) -> RecordTable:
    return RecordTable(records.name, records.ids.take(rows), records.columns.take(rows), records.source, "")


def _by_id(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> tuple[Ints, Ints]:
    ids = new.records.ids.take(free).combine_chunks()
    at = pc.index_in(old.records.ids.take(rows), ids).fill_null(NO_ROW).to_numpy()
    return rows[at != NO_ROW], free[at[at != NO_ROW]]


def _alike(old: SourceRecords, new: SourceRecords, every: bool = False) -> tuple[list[str], list[str]]:
    """The compared columns, or `every` shared one, in each version. None if a compared column has gone."""
    spelt = {name_key(name): name for name in new.records.columns.column_names}
    compared = list(old.version.kinds)
    if any(name_key(name) not in spelt for name in compared):
        return [], []
    names = (
        [name for name in old.records.columns.column_names if name_key(name) in spelt] if every else compared
    )
    return names, [spelt[name_key(name)] for name in names]


def _unchanged(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> tuple[Ints, Ints]:
    names = _alike(old, new)
    if not names[0]:
        return rows[:0], free[:0]
    rows, free = _by_id(old, new, rows, free)
    for before, after in zip(*names, strict=True):
        same: Flags = pc.equal(
            old.records.columns[before].take(rows), new.records.columns[after].take(free)
        ).to_numpy()
        rows, free = rows[same], free[same]
    return rows, free


def _moved(old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints) -> tuple[Ints, Ints]:
    return _copied(old, new, rows, free, every=True)


def _copied(
    old: SourceRecords, new: SourceRecords, rows: Ints, free: Ints, every: bool = False
) -> tuple[Ints, Ints]:
    """Among several exact copies, the first continues the first, and so on. A blank record is no one's."""
    names = _alike(old, new, every)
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
