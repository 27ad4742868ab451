"""Proposing what to do about a file that plainly holds a person in several rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Ints
from engine.records.clean.standardise import standard_values, standardise
from engine.records.duplicates import name_and_birth, plain_repeats
from engine.records.persons import is_folded
from engine.records.sources import unstacked
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field, Recipe
from engine.spec.linkage import Spec

# A key becomes an id, which clerks and exports show. So a national number, however good a key, is none.
_PERSON_KEY = re.compile(
    r"(pat|pt|patient|person|individual|client|customer|member|subject|participant|student|employee)"
    r"(id|key|no|nr|num|number)+|mrn|pid"
)
_PLAINLY = 0.9  # of the rows that repeat a key, those that must repeat a name or a birth; and the other way
_MANY_REPEATS = 0.05  # of the rows; with fewer, letting rivals compete gains more than the repeats lose


def with_repeats(spec: Spec, a: RecordTable, b: RecordTable | None) -> Spec:
    """The spec with each file's person key, where it plainly has one, or else as many-to-one where due."""
    fields = name_and_birth(spec.fields)
    if not fields or (b is None and not a.stacked):  # one file's duplicates are what the analyst asks for
        return spec
    if a.stacked:
        sources = []
        for source in spec.sources:
            own = [replace(one, a=one.a.of_source(source.name)) for one in fields]
            is_open = source.read.person_column is None and all(one.a.columns for one in own)
            table = unstacked(a, source.name)
            key = _person_key(table, own) if is_open else None
            sources.append(
                replace(source, read=replace(source.read, **_keyed(table, key))) if key else source
            )
        return replace(spec, sources=tuple(sources))
    assert b is not None
    reads, tables = [spec.a, spec.b], (a, b)
    own_fields = fields, [replace(one, a=one.b or one.a) for one in fields]
    for side, read in enumerate(reads):
        if read.person_column is None and (key := _person_key(tables[side], own_fields[side])):
            reads[side] = replace(read, **_keyed(tables[side], key))
    is_due = spec.cardinality == "one-to-one" and reads[0] == spec.a and _repeats_people(a, fields)
    is_due = is_due and (reads[1] != spec.b or not _repeats_people(b, own_fields[1]))
    return replace(spec, a=reads[0], b=reads[1], cardinality="many-to-one" if is_due else spec.cardinality)


def _repeats_people(table: RecordTable, identity: Sequence[Field]) -> bool:
    """The cells as typed are tried first, which clears most files at a fraction of the cost."""
    names = table.spelling_of([name for one in identity for name in one.a.columns])
    typed = pc.utf8_upper(pc.binary_join_element_wise(*(table.columns[name] for name in names), "|"))
    least = _MANY_REPEATS * len(table)
    if len(table) - pc.count_distinct(typed).as_py() <= least:
        return False
    return plain_repeats(_codes(table, identity), [True] * len(identity)) > least


def _keyed(table: RecordTable, key: str) -> dict[str, str]:
    """Its rows keep the ids that they would have had."""
    return {"person_column": key, "id_column": table.source.id_column or ""}


def _codes(table: RecordTable, fields: Sequence[Field]) -> list[Ints]:
    own = [replace(one, b=None) for one in fields]
    return [one.a for one in standardise(table, None, own, check_dates=False).fields]


def _person_key(table: RecordTable, fields: Sequence[Field]) -> str | None:
    """A column named as a person's id, whose repeats are the file's repeated people and no others."""
    names = [name for name in table.columns.column_names if _PERSON_KEY.fullmatch(name_key(name))]
    if is_folded(table) or not names:
        return None
    identity = _codes(table, fields)
    filled = np.all([code >= 0 for code in identity], axis=0)
    for name in names:
        typed = pc.utf8_trim_whitespace(table.columns[name]).combine_chunks()
        key, usable = typed.dictionary_encode().indices.to_numpy(), np.asarray(pc.not_equal(typed, ""), bool)
        keys, own = key[usable & filled], [code[usable & filled] for code in identity]
        repeats = _repeats(keys)
        # A family that shares a member's number has other given names and births; twins, other given names.
        is_one_person = all(_repeats(keys, code) >= _PLAINLY * repeats for code in (own[0], own[-1]))
        if repeats and is_one_person and _repeats(keys, *own) >= _PLAINLY * _repeats(*own):
            return name
    return None


def _repeats(*codes: Ints) -> int:
    return len(codes[0]) - np.unique(np.array(codes), axis=1).shape[1]


def pooled(fields: Sequence[Field], a: RecordTable, b: RecordTable | None) -> tuple[Field, ...]:
    """The fields, taking every value of a person's rows wherever those differ."""

    def suited(recipe: Recipe, field: Field, table: RecordTable) -> Recipe:
        if not is_folded(table):
            return recipe
        every = replace(
            recipe, pooled=True, sources=tuple(replace(one, pooled=True) for one in recipe.sources)
        )
        last, all_of_them = (
            pc.take(*standard_values(table, one, field.kind, check_dates=False)) for one in (recipe, every)
        )
        return recipe if last.equals(all_of_them) else every

    def with_pooling(field: Field) -> Field:
        first, second = suited(field.a, field, a), b and suited(field.b or field.a, field, b)
        is_same = first == field.a and (not second or second == (field.b or field.a))
        return field if is_same else replace(field, a=first, b=second or None)

    return tuple(map(with_pooling, fields))
