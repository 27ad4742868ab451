"""Recognising a household id by its values, or else the fields that make an address."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Ints
from engine.progress import silent
from engine.records.households import id_keys, membership_of
from engine.records.propose.candidates import Pair, from_column
from engine.records.propose.evidence import ENOUGH, both_filled, equality, shuffled
from engine.records.propose.headings import heading_words
from engine.records.propose.profile import sample_of
from engine.records.propose.seed_matches import SeedMatches
from engine.records.table import RecordTable
from engine.spec.fields import Field
from engine.spec.households import HouseholdSpec
from engine.threads import together

HOUSEHOLD_ID = "It says who lives together in its own file, so it is used for households, and not compared."
_HEADING_WORDS = {"HOUSEHOLD", "HH", "HHID", "HID", "FAMILY", "FAMID", "DWELLING"}
_CODE = r"^\s*[\w./-]*\d[\w./-]*\s*$"
_ROWS_TRIED = 1000  # to see that a column holds many different codes, before all are counted
_DISTINCT = 0.1  # of those rows; a file in the order of its households has fewest
_IN_HOUSEHOLDS = 0.7  # of the records; the rest have no id, or live in institutions
_WITH_HOUSEMATES = 0.2  # of the records; fewer are an identifier's slips and duplicates
_FEWEST_HOUSEMATES, _MOST_HOUSEMATES = 20, 5000  # pairs, for a kappa
_SHARED = 0.6  # kappa among housemates, on a column that belongs to the household
_PERSONAL = 0.3  # ... and on one that belongs to its members
_NUMBERED = 0.5  # of the streets, where they hold the house number too
_OTHER_CONTENTS = ("date", "phone", "postcode", "email", "street", "flat", "year")


def household_ids(a: RecordTable, b: RecordTable) -> HouseholdSpec:
    """House numbers and blocks group records much as ids do.

    If both files have one, `is_shared_key` keeps it as a field. In one file alone, it needs its heading.
    """
    first, second = together(
        "", silent, *(partial(one.remembered, "household id", partial(_id_column, one)) for one in (a, b))
    )
    keys = HouseholdSpec(first, second)
    return HouseholdSpec() if are_guessed(keys) and not (keys.a and keys.b) else keys


def are_guessed(keys: HouseholdSpec) -> bool:
    """Whether there are ids, and only their values say so."""
    return bool(keys.a or keys.b) and not any(map(_is_named, keys.a + keys.b))


def _is_named(column: str) -> bool:
    return bool(_HEADING_WORDS & set(heading_words(column).upper().split()))


def is_shared_key(a: RecordTable, b: RecordTable, keys: HouseholdSpec, seeds: SeedMatches) -> bool:
    """Whether most seed matches have one id in both files. It is then evidence too, as an address is."""
    if not (keys.a and keys.b and len(seeds)):
        return False
    x, y = both_filled(
        *(
            table.columns[table.spelling_of(columns)[-1]].take(table.rows_of(found.ids)).combine_chunks()
            for table, columns, found in ((a, keys.a, seeds.a), (b, keys.b, seeds.b))
        )
    )
    return len(x) >= ENOUGH and equality(x, y).kappa > 0.5


def with_address(keys: HouseholdSpec, fields: Sequence[Field], pairs: Sequence[Pair]) -> HouseholdSpec | None:
    """The ids, and an address for a file that has none. None if that leaves a file without households."""
    if keys.is_complete:
        return keys
    first: dict[str, tuple[Field, Pair]] = {}
    for field, pair in zip(fields, pairs, strict=True):
        if field.role == "household" and (field.kind == "flat" or not any(one.is_sparse for one in pair)):
            first.setdefault(field.kind, (field, pair))
    has_number = "house-number" in first or (
        "street" in first and all(one.tally.matching(r"\d") > _NUMBERED for one in first["street"][1])
    )
    has_people = any(field.role == "person" for field in fields)
    if not (has_number and has_people and ("street" in first or "postcode" in first)):
        return None
    kinds = ("flat", "house-number", "street", "postcode" if "postcode" in first else "place")
    return replace(keys, address=tuple(first[kind][0].name for kind in kinds if kind in first))


def _id_column(table: RecordTable) -> tuple[str, ...]:
    """The column that makes the most households, of those that could be their ids."""
    found = []
    for name in table.columns.column_names:
        some = table.columns[name][:_ROWS_TRIED]
        if (
            pc.count_distinct(some).as_py() < _DISTINCT * len(some)
            or (pc.mean(pc.match_substring_regex(some, _CODE)).as_py() or 0) < _IN_HOUSEHOLDS
        ):
            continue
        named = _is_named(name)
        if not named and _is_something_else(table, name):
            continue
        homes = membership_of(id_keys(table, (name,)))
        if (
            np.mean(homes.size_at > 0) >= _IN_HOUSEHOLDS
            and np.mean(homes.size_at > 1) >= _WITH_HOUSEMATES
            and _are_housemates(table, name, homes.housemates(), named)
        ):
            found.append((named, len(homes.sizes), name))
    return (max(found)[-1],) if found else ()


def _is_something_else(table: RecordTable, name: str) -> bool:
    """Housemates share a postcode or a phone too. Serial numbers can look like those, but leave few gaps."""
    column = from_column(sample_of(table), name)
    if column.is_hashed:
        return True
    if column.named or column.content not in _OTHER_CONTENTS:
        return column.named and column.kind != "identifier"
    digits = pc.replace_substring_regex(pc.unique(table.columns[name]), r"\D", "")
    numbers = np.unique(digits.filter(pc.not_equal(digits, "")).cast(pa.float64()))
    return bool(len(numbers) < 2 or np.median(np.diff(numbers)) > 1 or column.content in ("date", "year"))


def _are_housemates(table: RecordTable, key: str, pairs: tuple[Ints, Ints], named: bool) -> bool:
    """They share something, unlike holders of a random number, and differ, unlike one person's records."""
    if len(pairs[0]) < _FEWEST_HOUSEMATES and not named:
        return False
    some = shuffled(len(pairs[0]))[:_MOST_HOUSEMATES]
    first, second = (table.columns.take(rows[some]) for rows in pairs)
    kappas = [_kappa(first[name], second[name]) for name in first.column_names if name != key]
    known = np.array([kappa for kappa in kappas if kappa is not None])
    differ = np.count_nonzero(known < _PERSONAL)
    return bool(
        differ >= min(2, len(known)) and differ >= len(known) / 5 and (named or (known > _SHARED).any())
    )


def _kappa(first: pa.ChunkedArray, second: pa.ChunkedArray) -> float | None:
    """None for a column that is mostly blank or nearly constant."""
    x, y = both_filled(first.combine_chunks(), second.combine_chunks())
    if len(x) < len(first) / 2:
        return None
    agreement = equality(x, y)
    return agreement.kappa if agreement.chance < 0.9 else None
