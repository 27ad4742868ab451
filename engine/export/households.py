"""The links between households that a linkage's links between people amount to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, sum_by
from engine.decide.linkage import DecidedPairs
from engine.records.households import NO_HOUSEHOLD, Households, Membership
from engine.records.persons import latest
from engine.records.table import RecordTable, name_key
from engine.spec.linkage import Spec


def household_table(
    links: DecidedPairs, households: Households, tables: tuple[RecordTable, RecordTable], spec: Spec
) -> pa.Table:
    """A row for each two households that share a linked person, in the order of the first file."""
    assert spec.households is not None
    first, second = households.first, households.second
    housed = (first.household[links.a] != NO_HOUSEHOLD) & (second.household[links.b] != NO_HOUSEHOLD)
    rows = links.a[housed], links.b[housed]
    key = first.household[rows[0]].astype(np.int64) * len(second.sizes) + second.household[rows[1]]
    _, example, group, shared = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    a, b = rows[0][example], rows[1][example]
    probability = np.where(links.by_label, 1.0, links.probability)[housed]
    split, merged = (np.bincount(homes)[homes] > 1 for homes in (first.household[a], second.household[b]))
    whole = (shared == first.size_at[a]) & (shared == second.size_at[b])
    return pa.table(
        {
            "household_a": _names(tables[0], _id_columns(spec, spec.households.a), first, a),
            "household_b": _names(tables[1], _id_columns(spec, spec.households.b), second, b),
            "members_a": first.size_at[a].astype(np.int64),
            "members_b": second.size_at[b].astype(np.int64),
            "members_linked": shared,
            "expected_correct": sum_by(group, probability, len(shared)).round(4),
            "change": pa.array(
                np.select(
                    [whole, split & merged, split, merged],
                    ["none", "split and merged", "split", "merged"],
                    "members",
                ),
                pa.string(),
            ),
            "id_a": tables[0].ids.take(a),
            "id_b": tables[1].ids.take(b),
        }
    )


def _id_columns(spec: Spec, columns: tuple[str, ...]) -> tuple[str, ...]:
    """None if any is also compared: a street or a phone that marks households is a value, and stays here."""
    recipes = (recipe for field in spec.fields for recipe in (field.a, field.b or field.a))
    compared = {name_key(name) for recipe in recipes for name in recipe.all_columns}
    return columns if compared.isdisjoint(map(name_key, columns)) else ()


def _names(
    table: RecordTable, columns: tuple[str, ...], membership: Membership, rows: Ints
) -> pa.ChunkedArray:
    """A household goes by its id or, if it comes from an address, by the id of its first record."""
    first = membership.members[membership.starts[membership.household[rows]]]
    parts = [latest(table.columns[name]) for name in table.spelling_of(columns)] or [table.ids]
    return pc.binary_join_element_wise(*(part.take(first).cast(pa.string()) for part in parts), " / ")
