"""Pairs of columns as the fields of a spec: their names, comparators, cuts and roles."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from engine.records.propose.candidates import KIND_OF_HINT, VAGUE, Candidate, Pair
from engine.records.propose.evidence import MOSTLY, equality, gaps_between
from engine.records.propose.free_text import are_varied, have_words
from engine.records.propose.headings import is_about_birth, is_meaningless
from engine.records.propose.roles import find_roles
from engine.records.propose.seed_matches import SeedMatches, unrelated
from engine.records.propose.settling import is_ones_own
from engine.spec.fields import Field, Role
from engine.spec.kinds import KINDS, Kind

PHRASE_CUTS = (0.5, 0.7, 0.85)  # lower than a name's: two wordings share fewer letter pairs
LISTED_CUTS = (0.94,)  # among so many values, a looser likeness is found by chance
PHRASE_WORDS, ADDRESS_WORDS = 3, 5  # a street that has so many still holds its town
SHORT_NUMBER = 6  # digits; in a shorter identifier, four digits are the whole
CHANCE_WITHIN_DAYS = (0.002, 0.005, 0.015, 0.05, 0.2)
SHORT_CODES = 0.9  # of the values have three characters or fewer, or only digits
CHANCE_WITHIN_CUTS = (0.01, 0.05, 0.2)  # the shares of unrelated pairs within a quantity's cuts


def as_fields(pairs: list[Pair], seeds: SeedMatches | None = None) -> tuple[Field, ...]:
    """A field for each pair. Names are marked as liable to be swapped."""
    fields: list[Field] = []
    contents = [left.content for left, _ in pairs]
    for (left, right), role in zip(pairs, find_roles(pairs), strict=True):
        comparator, cuts = _comparison((left, right), role, seeds)
        name = unused_name(
            _name(left, right, contents.count(left.content) > 1 or left.is_hashed),
            [one.name for one in fields],
        )
        second = None if right.recipe == left.recipe else right.recipe
        fields.append(Field(name, field_kind(left), comparator, left.recipe, second, role, cuts))
    if "given-name" in contents and "surname" in contents:
        given, surname = contents.index("given-name"), contents.index("surname")
        fields[given] = replace(fields[given], swaps_with=fields[surname].name)
        fields[surname] = replace(fields[surname], swaps_with=fields[given].name)
    if "given-name" in contents and "middle-name" in contents:  # many go by their middle name
        middle = contents.index("middle-name")
        fields[middle] = replace(fields[middle], swaps_with=fields[contents.index("given-name")].name)
    return tuple(fields)


def unused_name(stem: str, taken: Sequence[str]) -> str:
    return next(name for name in (stem, *(f"{stem} {n + 2}" for n in range(len(taken)))) if name not in taken)


def field_kind(one: Candidate) -> Kind:
    """A hash is of the kind that its heading gives; with none, it is an identifier only if few share it."""
    if not one.is_hashed:
        return one.kind
    said = one.stands_for
    if said in ("date", "year") and not is_about_birth(one.column):
        return "category"
    if said:
        return "full-name" if said == "name" else KIND_OF_HINT.get(said, said)  # type: ignore[arg-type]
    return "identifier" if is_ones_own(one) else "category"


def _comparison(pair: Pair, role: Role, seeds: SeedMatches | None) -> tuple[str, tuple[float, ...]]:
    one = pair[0]
    if one.is_hashed:
        return "exact", ()
    if (
        one.kind == "identifier"
        and role == "person"
        and max(side.tally.mean_length for side in pair) > SHORT_NUMBER
    ):
        return "identifier", ()
    if one.kind == "event-date" and seeds and equality(*seeds.cells(*pair)).kappa < MOSTLY:
        return "days-apart", _differences(pair, CHANCE_WITHIN_DAYS)
    if one.kind == "number" and one.tally.matching(r"^(1[5-9]|20)\d\d$") > SHORT_CODES:
        return "number", ()  # years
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
    return KINDS[one.kind].comparator, _differences(pair, CHANCE_WITHIN_CUTS) if one.kind == "number" else ()


def _differences(pair: Pair, shares: tuple[float, ...]) -> tuple[float, ...]:
    """A quantity's cuts: round differences that these shares of unrelated pairs fall within, in any unit."""
    gaps = gaps_between(*unrelated(pair), pair[0].kind)
    gaps = gaps[gaps > 0]
    cuts = np.quantile(gaps, shares) if len(gaps) else ()
    return tuple(sorted({float(f"{cut:.0e}") for cut in cuts}))


def _name(left: Candidate, right: Candidate, one_of_several: bool) -> str:
    """A field's name: the heading, if both files share it or the kind is vague; otherwise the kind."""
    own = [
        one.column
        for one in (left, right)
        if one.recipe.derive in (None, "hashed", "duration") and not is_meaningless(one.column)
    ]
    one_name = len(own) == 2 and own[0].lower() == own[1].lower()
    if not own and left.content in VAGUE:
        return left.column
    if own and (one_name or one_of_several or left.content in (*VAGUE, "date", "event-date")):
        return own[0]
    return left.content.replace("-", " ")
