"""Columns that hold further values of another: a maiden name, a nickname, a mobile beside a home phone.

A heading may say so, if the values fit. Otherwise seed matches show it: where two records of one person
differ in a column, one's further column holds the other's value.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow.compute as pc

from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import PLAIN_EVIDENCE, ColumnAgreement
from engine.records.propose.headings import (
    FAMILY_NAMES,
    PET_NAMES,
    heading_words,
    is_about_another,
    is_an_alternative,
)
from engine.records.propose.profile import overlap
from engine.records.propose.reshaping import in_parts
from engine.records.propose.seed_matches import SOME_OVERLAP, SeedMatches, cells_of

NO_MAIN_COLUMN = "It holds other names or addresses for a column that is not compared."
NAMES = ("given-name", "middle-name", "surname", "full-name", "text", "organisation", "title")
ADDRESSES = ("street", "house-number", "flat", "postcode", "place")
CONTACTS = ("phone", "email")
CODES = ("identifier", "text")  # which may fill several columns in no order, as co-authors do
FEWEST_SHOWN = 3  # seed matches in which the further column has the other record's value
EXPLAINS = 0.2  # of the seed matches that differ and have it; slips and swaps explain fewer


def set_aside(
    columns: Sequence[Candidate], other: Sequence[Candidate]
) -> tuple[list[Candidate], list[Candidate]]:
    """One file's whole columns, and apart from them those headed as alternatives to one that it has.

    One stays if the `other` file has more columns of its kind than this would, since it may meet one of them.
    """
    headed = [one for one in columns if is_an_alternative(one.column) and not one.recipe.derive]
    main = {one.content for one in columns if one not in headed and not is_about_another(one.column)}
    names = main & {"given-name", "surname", "full-name", "organisation"} or main & {"text"}
    aside = [
        one
        for one in headed
        if (
            one.content in main
            if one.content in ADDRESSES
            else one.content in NAMES and names and _may_be_names(one)
        )
        and (one.is_sparse or _main_columns(other, one) <= max(_main_columns(columns, one), 1))
    ]
    return [one for one in columns if one not in aside], aside


def with_alternatives(
    pairs: Sequence[Pair],
    offered: Sequence[Sequence[Candidate]],
    aside: Sequence[Sequence[Candidate]],
    seeds_without: Callable[[Pair], SeedMatches],
) -> list[Pair]:
    """The pairs, each with its further columns. A pair that becomes part of another is no longer its own."""
    further: dict[Pair, list[list[Candidate]]] = {pair: [[] for _ in offered] for pair in pairs}
    for side, columns in enumerate(aside):
        for part in (part for one in columns for part in in_parts([one])):
            if pair := _main_pair(part, pairs, side):
                further[pair][side].append(part)
    for pair in sorted(pairs, key=lambda pair: pair[0].weakness):
        if pair not in further or not _takes_alternatives(pair, pairs):
            continue
        for side, columns in enumerate(offered):
            taken = {one.origin for sides in further.values() for one in sides[side]} | {pair[side].origin}
            for one in columns:
                own = next((other for other in further if other[side].origin == one.origin), None)
                if one.origin in taken or not _could_join(one, pair, side, is_a_field=own is not None):
                    continue
                if _is_a_contact(one, pair[side]) or _fills_in(one, pair, side, pairs, seeds_without):
                    for at, its_own in enumerate(further.pop(own) if own else ()):
                        further[pair][at] += [own[at], *its_own] if own else []
                    further[pair][side] += [] if own else [one]
    return [_joined(pair, sides) for pair, sides in further.items()]


def _main_columns(columns: Sequence[Candidate], like: Candidate) -> int:
    headings = [one.column for one in columns if one.content == like.content != "text" and not one.is_sparse]
    return sum(not is_an_alternative(name) and not is_about_another(name) for name in headings)


def _may_be_names(one: Candidate) -> bool:
    """Words such as "previous" also head employers and diagnoses, which are text too."""
    words = heading_words(one.column)
    return one.content != "text" or bool(re.search(f"{FAMILY_NAMES}|{PET_NAMES}|name|alias|aka|dba", words))


def _main_pair(one: Candidate, pairs: Sequence[Pair], side: int) -> Pair | None:
    """The field that a column headed as an alternative stands in for."""
    if one.recipe.derive or one.content in ADDRESSES:
        return (
            None if one.content in ("middle-name", "initial", "name-suffix") else own_pair(pairs, one.content)
        )
    words = heading_words(one.column)
    for said, content in ((FAMILY_NAMES, "surname"), (PET_NAMES, "given-name")):
        if re.search(said, words) and (pair := own_pair(pairs, content)):  # type: ignore[arg-type]
            return pair
    names = [
        own_pair(pairs, content)
        for content in ("given-name", "surname", "full-name", "organisation", "title")
    ]
    return max(
        (
            pair
            for pair in names
            if pair and (one.content == "organisation") <= (pair[0].content in NAMES[-2:])
        ),
        key=lambda pair: (pair[0].content == one.content, overlap(one.tally, pair[side].tally)),
        default=None,
    )


def _takes_alternatives(pair: Pair, pairs: Sequence[Pair]) -> bool:
    content = pair[0].content
    if content in (*CONTACTS, *CODES):
        return not any(map(_is_anothers, pair))
    return content in ("given-name", "surname", *ADDRESSES) and pair is own_pair(pairs, content)


def _is_anothers(one: Candidate) -> bool:
    return is_about_another(one.column) or "fax" in heading_words(one.column)


def _could_join(one: Candidate, pair: Pair, side: int, is_a_field: bool) -> bool:
    """A well-filled name or address that is a field is a thing of its own, though sometimes misplaced."""
    main = pair[side]
    if _is_anothers(one) or one.column == main.column or one.recipe.derive not in (None, main.recipe.derive):
        return False
    if main.content in CONTACTS:
        return one.content == main.content or (one.content == "identifier" and main.content == "phone")
    if is_a_field and not one.is_sparse and (main.content not in CODES or _stem(one) != _stem(main)):
        return False
    if main.content in ("given-name", "surname"):
        return one.content in ("given-name", "surname", "text")
    return one.content == main.content


def _stem(one: Candidate) -> str:
    return heading_words(one.column)


def _is_a_contact(one: Candidate, main: Candidate) -> bool:
    return one.content == main.content in CONTACTS and one.recognised and main.recognised


def _fills_in(
    one: Candidate, pair: Pair, side: int, pairs: Sequence[Pair], seeds_without: Callable[[Pair], SeedMatches]
) -> bool:
    """Whether it has the other record's value in the seed matches whose main values differ."""
    main, theirs = pair[side], pair[1 - side]
    one = one.changed(main.content)
    if one.tally.share(pc.is_in(one.tally.values, theirs.tally.values)) <= SOME_OVERLAP:
        return False
    seeds = seeds_without(pair)
    if main.content == "given-name":  # else a spouse's name would pass: the two share all but a birth date
        if not (born := own_pair(pairs, "date")):
            return False
        first, second = cells_of(seeds.a, born[0]), cells_of(seeds.b, born[1])
        seeds = seeds.where(np.asarray(pc.and_(pc.equal(first, second), pc.not_equal(first, "")), bool))
    tables = [seeds.a, seeds.b]
    ways = [tables, tables[::-1]] if main.sample is theirs.sample else [tables[:: -1 if side else 1]]
    shown = compared = 0
    for own, other in ways if seeds else ():
        cells = (
            cells_of(table, column).to_pylist()
            for table, column in ((own, main), (own, one), (other, theirs))
        )
        found = [
            further == their
            for value, further, their in zip(*cells, strict=True)
            if further and value != their != ""
        ]
        shown, compared = shown + sum(found), compared + len(found)
    seen = ColumnAgreement(shown / max(compared, 1), theirs.tally.chance, compared)
    return shown >= FEWEST_SHOWN and seen.observed > EXPLAINS and seen.log_bayes_factor > PLAIN_EVIDENCE


def _joined(pair: Pair, further: list[list[Candidate]]) -> Pair:
    def joined(main: Candidate, others: list[Candidate]) -> Candidate:
        names = " and ".join(f'"{one.column}"' for one in others)
        note = f'A value in {names} counts as one in "{main.column}".'
        return main.changed(note=note, also=tuple(one.recipe for one in others)) if others else main

    sides = [joined(main, others) for main, others in zip(pair, further, strict=False)]
    return (sides[0], sides[-1]) if any(further) else pair
