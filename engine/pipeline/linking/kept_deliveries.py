"""What linking again keeps of the deliveries, which the files that are given may lack in whole or in part."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from engine.arrays import Ints
from engine.pipeline.project.lineage import Lineages, Tables, key_for, key_of, places_of
from engine.plural import counted
from engine.records.deliveries import deliver, laid_out_as
from engine.records.succession import Rows, SourceRecords, copies, same_ids, some_rows, sources_in, unchanged
from engine.records.table import RecordTable, name_key
from engine.store.project import Project, State


@dataclass(frozen=True, eq=False)
class KeptDeliveries:
    a: RecordTable
    b: RecordTable | None
    kept: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()


def keep_deliveries(project: Project, state: State, a: RecordTable, b: RecordTable | None) -> KeptDeliveries:
    """A file that deliveries were added to stands for its records as they are now.

    In any other file, a record that is still as it was before a delivery corrected it gets that correction.
    """
    lineages = Lineages(project)
    steps = [
        (before, after)
        for before, after in pairwise(lineages.history)
        if before.revision in [one.revision_before for one in after.deliveries[-1:]]
        and all(map(lineages.has, map(key_of, (before, after))))
    ]
    if not steps or key_for(a, b) == key_of(state) or not lineages.has(key_of(state)):
        return KeptDeliveries(a, b)

    def tables(one: State, mapped: bool = True) -> Tables:
        return project.load_files(one.records_a, one.records_b, mapped)

    present = tables(state, mapped=False)
    parents = {
        new.fingerprint: old
        for step in steps
        for old, new in zip(*map(tables, step), strict=True)
        if old.fingerprint != new.fingerprint
    }
    given, added, corrected = [a] if b is None else [a, b], 0, 0
    for (side, table), now in product(enumerate(given), dict.fromkeys(present)):
        if (first := _before_deliveries(now, parents)) is not now and _is_same_file(table, first):
            given[side], added = now, added + 1
    for before, after in steps:
        if after.deliveries[-1].corrected:
            for old, new in zip(_sources(tables(before)), _sources(tables(after)), strict=True):
                rows = np.setdiff1d(_every(old), unchanged(old, new, _every(old), _every(new))[0])
                places = lineages.follow(key_of(after), key_of(state), new.places[rows])
                for side, now in product(range(len(given)), _sources(present) if len(rows) else ()):
                    at = places_of(places, now.places)
                    given[side], count = _corrected(given[side], old, now, (rows[at >= 0], at[at >= 0]))
                    corrected += count
    missing = sum(_delivered_and_missing(present, parents, _sources((given[0], given[-1]))))
    kept = [f"Kept the delivered records of {counted(added, 'file')}."] * bool(added)
    kept += [f"Kept {counted(corrected, 'delivered correction')} that the files lack."] * bool(corrected)
    lost = (
        f"These files replace the project's records, and lack {counted(missing, 'delivered record')}, or "
        "hold other values. Add those again, or go back to the earlier fit in the Model screen's history."
    )
    return KeptDeliveries(given[0], None if b is None else given[1], tuple(kept), (lost,) * bool(missing))


def _sources(tables: Tables) -> list[SourceRecords]:
    return sources_in(*tables, ())


def _before_deliveries(table: RecordTable, parents: dict[str, RecordTable]) -> RecordTable:
    while table.fingerprint in parents:
        table = parents[table.fingerprint]
    return table


def _is_same_file(one: RecordTable, other: RecordTable) -> bool:
    if one.stacked:
        return one.stacked == other.stacked
    return (one.fingerprint, one.source) == (other.fingerprint, other.source)


def _corrected(
    table: RecordTable, old: SourceRecords, now: SourceRecords, rows: Rows
) -> tuple[RecordTable, int]:
    """The table, with the values of `now` in those of these records that it has as they were in `old`."""
    count = 0
    for given in _sources((table, table)) if len(rows[0]) else ():
        if set(map(name_key, given.compared)) <= set(map(name_key, now.compared)):
            stale = unchanged(old, given, rows[0], _every(given))[1]
            if len(own := same_ids(given, now, stale, rows[1])[1]):
                file = some_rows(now.records, own)
                content = hashlib.sha256(repr(file.columns.to_pydict()).encode()).hexdigest()
                delivered = deliver(table, laid_out_as(table, replace(file, fingerprint=content), given.name))
                if len(delivered.corrected):
                    table, count = delivered.records, count + len(delivered.corrected)
    return table, count


def _delivered_and_missing(
    present: Tables, parents: dict[str, RecordTable], given: list[SourceRecords]
) -> Iterator[int]:
    """For each source, how many delivered or corrected records no given file has as they are."""
    for table in dict.fromkeys(present):
        if (first := _before_deliveries(table, parents)) is table:
            continue
        for old, now in zip(_sources((first, first)), _sources((table, table)), strict=True):
            rows = np.setdiff1d(_every(now), unchanged(old, now, _every(old), _every(now))[1])
            find = unchanged if now.records.source.id_column else copies
            if len(rows):
                yield len(rows) - max(len(find(now, one, rows, _every(one))[0]) for one in given)


def _every(source: SourceRecords) -> Ints:
    return np.arange(len(source.places))
