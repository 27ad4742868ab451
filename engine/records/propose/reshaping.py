"""Cutting and converting one file's columns so that they can meet the other's."""

from collections.abc import Sequence

import pyarrow.compute as pc

from engine.records.propose.candidates import Candidate, own_column
from engine.records.propose.headings import Hint, is_about_another
from engine.records.propose.names import given_name_share, joined_share
from engine.records.propose.profile import overlap, typed_tally
from engine.records.propose.repetition import contains
from engine.spec.fields import Part
from engine.spec.kinds import NAME_KINDS

# Shares of a column's values.
SPACED = 0.5  # of full names, for them to be cut into parts
RUN_TOGETHER = 0.2  # are two of the other file's names; a small file lacks many of the parts
TWO_GIVEN_NAMES = 0.2  # more than double names such as Mary Ann explain
TWO_SURNAMES = 0.6  # the custom of the country, not the odd double name
POSTCODE_AND_TOWN = 0.7
SURNAME_FIRST_MARGIN = 0.15  # more known given names when the order is turned
LEAST_MIDDLE_NAMES = 0.05  # fewer are mostly stray words
INITIALS = 0.85  # single letters
HAS_PART = 0.6  # of address lines, for them to be cut
SOME_HAVE_PART = 0.1  # for any other part to be kept then; fewer are stray words

TOWN_AND_REGION = r"^[^,\d]+, ?[^,\d]+$"
REGION_U = 0.015  # the least at which two records share a state or a country


def in_parts(own: Sequence[Candidate], other: Sequence[Candidate] = ()) -> list[Candidate]:
    """Names and addresses in the smallest parts that the file lacks. `other` shows which names come first."""
    has_middle = any(one.content in ("middle-name", "initial") for one in own)
    has_parts = own_column(own, "given-name") and own_column(own, "surname")  # then it may be a street
    full_names = [
        one
        for one in own
        if one.content == "full-name" and (one.named or not has_parts or is_about_another(one.column))
    ]
    if not other or any(one.content == "full-name" for one in other):
        full_names = sorted(full_names, key=_ownness)[-1:]  # a relative's or a second name is compared whole
    result = []
    for one in own:
        if one in full_names and one.tally.matching(" ") > SPACED:
            result += _name_parts(one, own, other)
        elif one.content == "street":
            result += _address_parts(one, own)
        elif one.content == "given-name" and not has_middle and one.tally.matching(" ") > TWO_GIVEN_NAMES:
            result += [_split(one, "given-name", "first"), *_middle_name(one, "last")]
        elif one.content == "surname" and one.tally.matching(r"^\S{3,} \S{3,}$") > TWO_SURNAMES:
            result += [_split(one, "surname", "first"), _split(one, "surname", "last")]
        elif one.content in ("place", "text") and one.tally.matching(r"^\d{4,5} \D+$") > POSTCODE_AND_TOWN:
            result += [_split(one, "postcode", "number"), _split(one, "place", "street")]
        elif one.content in ("place", "text") and _is_town_and_region(one):
            result += [_split(one, "place", "street"), _split(one, "place", "town")]
        else:
            result.append(one)
    return result + _suffix(own)


def with_names_joined(own: Sequence[Candidate], other: Sequence[Candidate]) -> list[Candidate]:
    """Where one file writes a name without spaces and the other has its parts, the parts are joined."""
    if found := _name_and_parts(other, own):
        _, first, second = found
        joined = first.changed(
            "full-name",
            "The other file writes the name without spaces, so its parts are joined.",
            columns=(first.column, second.column),
            derive="concatenate",
            missing=tuple(sorted({*first.recipe.missing, *second.recipe.missing})),
        )
        return [joined, *(one for one in own if one not in (first, second))]
    if found := _name_and_parts(own, other):
        whole = found[0].changed("full-name", derive="concatenate").in_family(0)
        return [whole if one is found[0] else one for one in own]
    return list(own)


def _is_town_and_region(one: Candidate) -> bool:
    """As "Austin, TX" is. After the comma of "Lee, Ann" come far more different values."""
    if (
        one.recipe.separators
        or typed_tally(one.sample, one.column).matching(TOWN_AND_REGION) <= POSTCODE_AND_TOWN
    ):
        return False
    regions = _split(one, "place", "town").tally
    return regions.chance > REGION_U and given_name_share(regions) < SPACED


def _ownness(name: Candidate) -> tuple[object, ...]:
    return not is_about_another(name.column), not name.is_sparse, name.named, -name.tally.chance


def _name_and_parts(
    whole: Sequence[Candidate], parts: Sequence[Candidate]
) -> tuple[Candidate, Candidate, Candidate] | None:
    """A column of one file whose values are those of two name columns of the other, run together."""
    given, surname = own_column(parts, "given-name"), own_column(parts, "surname")
    if (
        not given
        or not surname
        or given.recipe.derive
        or surname.recipe.derive
        or own_column(whole, "given-name")
    ):
        return None
    names = [
        one for one in whole if one.content in ("full-name", "surname", "text") and not one.recipe.derive
    ]
    options = [(name, *order) for name in names for order in ((surname, given), (given, surname))]

    def share(option: tuple[Candidate, Candidate, Candidate]) -> float:
        starts, ends = (pc.replace_substring(one.tally.values, " ", "") for one in option[1:])
        return joined_share(option[0].tally, starts, ends) - overlap(option[0].tally, surname.tally)

    best = max(options, key=share, default=None)
    return best if best and share(best) > (0 if best[0].content == "full-name" else RUN_TOGETHER) else None


def _suffix(columns: Sequence[Candidate]) -> list[Candidate]:
    """Jr and Sr, from whichever name has most of them, unless they have a column of their own."""
    if any(one.content == "name-suffix" for one in columns):
        return []
    names = [one for one in columns if one.kind in NAME_KINDS and not is_about_another(one.column)]
    suffixes = [_split(one, "name-suffix", "suffix") for one in names]
    return sorted((one for one in suffixes if one.tally.filled), key=lambda one: -one.tally.filled)[:1]


def _split(whole: Candidate, content: Hint, part: Part) -> Candidate:
    return whole.changed(content, f'It is cut from "{whole.column}".', derive="split", part=part)


def _name_parts(whole: Candidate, own: Sequence[Candidate], other: Sequence[Candidate]) -> list[Candidate]:
    """The parts of a full name that no other column holds, going by values: a surname may be a doctor's."""
    has = {one.content for one in own if one.content in ("given-name", "surname") and contains(whole, one)}
    if len(has) == 2:
        return [whole]
    theirs = [one.tally for one in other if one.content == "given-name"]

    def givenness(name: Candidate) -> float:
        first = _split(name, "given-name", "first").tally
        return given_name_share(first) + max((overlap(first, tally) for tally in theirs), default=0)

    turned = whole.changed(surname_first=True)
    whole = turned if givenness(turned) > givenness(whole) + SURNAME_FIRST_MARGIN else whole
    parts = [_split(whole, "given-name", "first"), _split(whole, "surname", "last")]
    return [part for part in parts if part.content not in has] + _middle_name(whole, "middle")


def _middle_name(whole: Candidate, part: Part) -> list[Candidate]:
    middle = _split(whole, "middle-name", part)
    if middle.tally.filled <= LEAST_MIDDLE_NAMES * whole.tally.filled:
        return []
    initials = middle.tally.share(pc.equal(pc.binary_length(middle.tally.values), 1))
    return [middle.changed("initial") if initials > INITIALS else middle]


def _address_parts(line: Candidate, own: Sequence[Candidate]) -> list[Candidate]:
    if line.tally.matching(r"[\d,]") <= HAS_PART:  # names of streets alone, which need no trial cuts
        return [line]
    wanted: dict[Part, Hint] = {"number": "house-number", "town": "place", "postcode": "postcode"}
    parts = [_split(line, content, part) for part, content in wanted.items()]
    if all(part.tally.filled <= HAS_PART * line.tally.filled for part in parts):
        return [line]
    parts = [part for part in parts if part.tally.filled > SOME_HAVE_PART * line.tally.filled]
    parts += [flat for flat in [_split(line, "flat", "flat")] if flat.tally.filled]
    new = [
        part for part in parts if not any(one.content == part.content and contains(part, one) for one in own)
    ]
    return [_split(line, "street", "street"), *new]
