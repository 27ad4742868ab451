"""The links between households that a linkage's links between people amount to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, first_of_equals, sum_by
from engine.decide.linkage import DecidedPairs
from engine.records.households import NO_HOUSEHOLD, Households, Membership, files_with_ids
from engine.records.persons import latest
from engine.records.sources import SOURCE_COLUMN, source_codes, sources_of
from engine.records.table import RecordTable, name_key
from engine.spec.linkage import Spec


def household_table(
    links: DecidedPairs, households: Households, tables: tuple[RecordTable, RecordTable], spec: Spec
) -> pa.Table:
    """A row for each two households that share a linked person, in the order of the first file."""
    first, second, sources = households.first, households.second, sources_of(tables[0])
    ends = sources.in_order(links.a, links.b) if sources else (links.a, links.b)
    housed = (first.household[ends[0]] != NO_HOUSEHOLD) & (second.household[ends[1]] != NO_HOUSEHOLD)
    rows = ends[0][housed], ends[1][housed]
    key = first.household[rows[0]].astype(np.int64) * len(second.sizes) + second.household[rows[1]]
    example, group = first_of_equals(key)
    shared = np.bincount(group)
    a, b = rows[0][example], rows[1][example]
    probability = np.where(links.by_label, 1.0, links.probability)[housed]
    homes, origins = (first.household[a], second.household[b]), {}
    if sources:  # a household splits or merges within the other source
        homes = homes[0] * len(sources) + sources.code[b], homes[1] * len(sources) + sources.code[a]
        origins = {"source_a": tables[0].columns[SOURCE_COLUMN].take(a)}
        origins["source_b"] = tables[0].columns[SOURCE_COLUMN].take(b)
    split, merged = (np.bincount(own)[own] > 1 for own in homes)
    whole = (shared == first.size_at[a]) & (shared == second.size_at[b])
    return pa.table(
        {
            "household_a": _names(tables[0], spec, 0, first, a),
            "household_b": _names(tables[1], spec, 1, second, b),
            "members_a": first.size_at[a].astype(np.int64),
            "members_b": second.size_at[b].astype(np.int64),
            "members_linked": shared,
            "expected_correct": sum_by(group, probability, len(shared)).round(4),
            "change": pa.array(["none", "split and merged", "split", "merged", "members"]).take(
                np.select([whole, split & merged, split, merged], range(4), 4)
            ),
            "id_a": tables[0].ids.take(a),
            "id_b": tables[1].ids.take(b),
            **origins,
        }
    )


def _names(table: RecordTable, spec: Spec, side: int, membership: Membership, rows: Ints) -> pa.ChunkedArray:
    """A household goes by its id or, if it comes from an address, by the id of its first record.

    So it does if its id is also compared: a street or a phone that marks households is a value.
    """
    assert spec.households is not None
    recipes = (one for field in spec.fields for one in (field.a, field.b or field.a, *field.a.sources))
    compared = {name_key(name) for recipe in recipes for name in recipe.all_columns}
    first = membership.members[membership.starts[membership.household[rows]]]
    names, source = table.ids.take(first).cast(pa.string()), source_codes(table, first)
    files = files_with_ids(table, None, spec.households)
    for at, (own, columns) in enumerate(files if table.stacked else files[side : side + 1]):
        if columns and compared.isdisjoint(map(name_key, columns)):
            parts = (latest(table.columns[name]).take(first) for name in own.spelling_of(columns))
            ids = pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), " / ")
            names = pc.if_else(source == at, ids, names)
    return names
