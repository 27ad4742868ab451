"""Finding the records of an earlier version of a file in the present one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.resemblance import is_recognisable
from engine.records.table import NO_ROW, RecordTable, name_key
from engine.spec.fields import Field, Kind

_TRIED = 100  # records of each file that show whether the two files have changed places


@dataclass(frozen=True, eq=False)
class Version:
    """A file as it once was, with the kinds of field that each compared column fed."""

    records: RecordTable
    kinds: dict[str, set[Kind]]

    @classmethod
    def of(cls, records: RecordTable, fields: Sequence[Field], side: int) -> "Version":
        """Where no fields were compared, every column counts."""
        kinds: dict[str, set[Kind]] = {}
        for field in fields:
            for name in records.spelling_of(((side and field.b) or field.a).all_columns):
                kinds.setdefault(name, set()).add(field.kind)
        return cls(records, kinds or {name: {"text"} for name in records.columns.column_names})


def trace(then: Version, rows: Ints, now: RecordTable) -> Ints:
    """Where these rows of the earlier version are now; NO_ROW for a record that is not to be recognised.

    A record is the one with its id and its values; failing that the only one with its values, whatever its
    id; failing that the one with its id, if the values are recognisably the same.
    """
    rows, back = np.unique(rows, return_inverse=True)
    spelt = {name_key(name): name for name in now.columns.column_names}
    shared = {name: spelt[name_key(name)] for name in then.kinds if name_key(name) in spelt}
    by_id = now.rows_of(then.records.ids.take(rows).to_pylist())
    found = np.full(len(rows), NO_ROW)
    if len(shared) == len(then.kinds):
        old, new = then.records.columns.select(list(shared)), now.columns.select(list(shared.values()))
        same = np.flatnonzero(by_id != NO_ROW)
        for before, after in zip(old.columns, new.columns, strict=True):
            same = same[np.array(pc.equal(before.take(rows[same]), after.take(by_id[same])), bool)]
        found[same] = by_id[same]
        if len(rest := np.flatnonzero(found == NO_ROW)):
            found[rest] = _only_copies(old, rows[rest], new)
    changed = np.flatnonzero((found == NO_ROW) & (by_id != NO_ROW))
    known = set(map(name_key, then.records.columns.column_names))
    added = [name for key, name in spelt.items() if key not in known]
    versions = (
        then.records.columns.take(rows[changed]).to_pylist(),
        now.columns.take(by_id[changed]).to_pylist(),
    )
    for at, before, after in zip(changed, *versions, strict=True):
        cells = {name: after[own] for name, own in shared.items()}
        if is_recognisable(before, cells, then.kinds, [after[name] for name in added]):
            found[at] = by_id[at]
    return found[back]


def _only_copies(old: pa.Table, rows: Ints, new: pa.Table) -> list[int]:
    """For each of the rows, the new row with the same cells, if no other row of either table has them."""
    wanted = old.take(rows)

    def like_wanted(table: pa.Table) -> list[tuple[tuple[str, ...], int]]:
        alike = np.arange(len(table))
        for column, values in zip(table.columns, wanted.columns, strict=True):
            alike = alike[np.array(pc.is_in(column.take(alike), values.combine_chunks()), bool)]
        return list(zip(_cells(table.take(alike)), alike.tolist(), strict=True))

    copies = like_wanted(new)
    row_of, count = dict(copies), Counter(cells for cells, _ in (*like_wanted(old), *copies))
    return [
        row_of.get(cells, NO_ROW) if count[cells] == 2 and any(cells) else NO_ROW for cells in _cells(wanted)
    ]


def _cells(table: pa.Table) -> list[tuple[str, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def have_changed_places(then: tuple[Version, Version], now: tuple[RecordTable, RecordTable]) -> bool:
    """Whether more of each file's records are now found in the other file than in its own."""

    def found(old: Version, new: RecordTable) -> int:
        rows = np.linspace(0, len(old.records) - 1, min(_TRIED, len(old.records))).astype(np.int64)
        return int(np.count_nonzero(trace(old, rows, new) != NO_ROW))

    return sum(map(found, then, now[::-1])) > sum(map(found, then, now))
