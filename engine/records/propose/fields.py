"""Pairs of columns as the fields of a spec: their names, comparators, cuts and roles."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from engine.records.clean import text
from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import shuffled
from engine.records.propose.free_text import are_varied, have_words
from engine.records.propose.headings import is_meaningless
from engine.records.propose.pairing import VAGUE
from engine.records.propose.roles import find_roles
from engine.spec.fields import Field
from engine.spec.kinds import KINDS

PHRASE_CUTS = (0.5, 0.7, 0.85)  # lower than a name's: two wordings share fewer letter pairs
LISTED_CUTS = (0.94,)  # among so many values, a looser likeness is found by chance
PHRASE_WORDS, ADDRESS_WORDS = 3, 5  # a street that has so many still holds its town
SHORT_CODES = 0.9  # of the values have three characters or fewer, or only digits
CHANCE_WITHIN_CUTS = (0.01, 0.05, 0.2)  # the shares of unrelated pairs within a quantity's cuts


def as_fields(pairs: list[Pair]) -> tuple[Field, ...]:
    """A field for each pair. The first given name and surname are marked as liable to be swapped."""
    fields: list[Field] = []
    contents = [left.content for left, _ in pairs]
    for (left, right), role in zip(pairs, find_roles(pairs), strict=True):
        comparator, cuts = _comparison(left)
        name = unused_name(_name(left, right, contents.count(left.content) > 1), [one.name for one in fields])
        second = None if right.recipe == left.recipe else right.recipe
        fields.append(Field(name, left.kind, comparator, left.recipe, second, role, cuts))
    if "given-name" in contents and "surname" in contents:
        given, surname = contents.index("given-name"), contents.index("surname")
        fields[given] = replace(fields[given], swaps_with=fields[surname].name)
        fields[surname] = replace(fields[surname], swaps_with=fields[given].name)
    return tuple(fields)


def unused_name(stem: str, taken: Sequence[str]) -> str:
    return next(name for name in (stem, *(f"{stem} {n + 2}" for n in range(len(taken)))) if name not in taken)


def _comparison(one: Candidate) -> tuple[str, tuple[float, ...]]:
    if one.kind in ("place", "text") and one.tally.matching(r"^(.{1,3}|\d+)$") > SHORT_CODES:
        return "exact", ()  # codes, such as those of states, have no near misses
    if one.kind == "full-name" and not have_words(one.tally, 2):
        return "bigram", ()
    if one.kind == "text" and one.recipe.separators:
        return "jaro-winkler", LISTED_CUTS
    if one.kind == "text" and have_words(one.tally, PHRASE_WORDS):  # they are added, left out and reordered
        return ("rare-words", ()) if are_varied(one.tally) else ("bigram", PHRASE_CUTS)
    if one.kind == "street" and have_words(one.tally, ADDRESS_WORDS):
        return "rare-words", ()
    return KINDS[one.kind].comparator, _differences(one) if one.kind == "number" else ()


def _differences(quantity: Candidate) -> tuple[float, ...]:
    """A quantity's cuts: round differences that few unrelated pairs fall within, in any unit."""
    numbers = text.to_numbers(quantity.cells)
    gaps = np.abs(numbers - numbers[shuffled(len(numbers))])
    gaps = gaps[gaps > 0]
    cuts = np.quantile(gaps, CHANCE_WITHIN_CUTS) if len(gaps) else ()
    return tuple(sorted({float(f"{cut:.0e}") for cut in cuts}))


def _name(left: Candidate, right: Candidate, one_of_several: bool) -> str:
    """A field's name: the heading, if both files share it or the kind is vague; otherwise the kind."""
    own = [
        one.column for one in (left, right) if one.recipe.derive is None and not is_meaningless(one.column)
    ]
    one_name = len(own) == 2 and own[0].lower() == own[1].lower()
    if own and (one_name or one_of_several or left.content in (*VAGUE, "date")):
        return own[0]
    return left.content.replace("-", " ")
