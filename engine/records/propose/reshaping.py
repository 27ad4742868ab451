"""Cutting and converting one file's columns so that they can meet the other's."""

from collections.abc import Sequence

import pyarrow.compute as pc

from engine.records.propose.candidates import Candidate
from engine.records.propose.headings import Hint
from engine.records.propose.kinds import could_be_day_numbers, given_name_share
from engine.records.propose.pairing import overlap
from engine.records.propose.repetition import contains
from engine.spec.fields import Part

TIMES = ("date", "year", "age")

# Shares of a column's values.
TWO_GIVEN_NAMES = 0.2  # more than double names such as Mary Ann explain
TWO_SURNAMES = 0.6  # the custom of the country, not the odd double name
POSTCODE_AND_TOWN = 0.7
SHARED_WITH_PLACES = 0.2  # more than people and places share by accident
SURNAME_FIRST_MARGIN = 0.15  # more known given names when the order is turned
LEAST_MIDDLE_NAMES = 0.05  # fewer are mostly stray words
INITIALS = 0.85  # single letters
HAS_PART = 0.6  # of address lines, for the part to be a field
RARE_DAY = 0.002  # u of a full date; postcodes, which also have five digits, agree more often
ALL_DISTINCT = 1.2  # u times the records, where a small file repeats hardly a value


def in_parts(own: Sequence[Candidate], other: Sequence[Candidate] = ()) -> list[Candidate]:
    """Names and addresses in the smallest parts that the file lacks. `other` shows which names come first."""
    has_middle = any(one.content in ("middle-name", "initial") for one in own)
    result = []
    for one in own:
        if one.content == "full-name" and not one.named and _is_like_a_place(one, other):
            result.append(one.changed("text"))
        elif one.content == "full-name":
            result += _name_parts(one, own, other)
        elif one.content == "street":
            result += _address_parts(one, own)
        elif one.content == "given-name" and not has_middle and one.tally.matching(" ") > TWO_GIVEN_NAMES:
            result += [_split(one, "given-name", "first"), *_middle_name(one, "last")]
        elif one.content == "surname" and one.tally.matching(r"^\S{3,} \S{3,}$") > TWO_SURNAMES:
            result += [_split(one, "surname", "first"), _split(one, "surname", "last")]
        elif one.content in ("place", "text") and one.tally.matching(r"^\d{4,5} \D+$") > POSTCODE_AND_TOWN:
            result += [_split(one, "postcode", "number"), _split(one, "place", "street")]
        else:
            result.append(one)
    return result


def with_times_aligned(own: Sequence[Candidate], other: Sequence[Candidate]) -> list[Candidate]:
    """A date or an age becomes a year where the other file has nothing closer to it."""
    has, wanted = ({one.content for one in some} for some in (own, other))
    lacking = wanted - has

    def aligned(one: Candidate) -> Candidate:
        if "date" in lacking and _is_day_numbers(one):
            return one.changed("date", date_order="excel")
        if one.content == "date" and "date" not in wanted and lacking & {"year", "age"}:
            return one if any(map(_is_day_numbers, other)) else as_year(one)
        if one.content == "age" and "age" not in wanted and not has & {"year", "date"}:
            return as_year(one) if wanted & {"year", "date"} else one
        return one

    return list(map(aligned, own))


def as_year(time: Candidate) -> Candidate:
    note = "The other file has no full date like it, so only the year is used."
    if time.content == "age":
        return time.changed("year", derive="year-minus-age")
    if time.content == "year":
        return time
    if time.recipe.derive == "date-from-parts":
        return time.changed("year", note)
    return time.with_placeholders().changed("year", note, derive="year-of-date")


def _is_like_a_place(names: Candidate, other: Sequence[Candidate]) -> bool:
    """Whether what looks like people's names are the other file's streets or towns."""
    return any(
        one.kind in ("street", "place") and overlap(names.tally, one.tally) > SHARED_WITH_PLACES
        for one in other
    )


def _is_day_numbers(one: Candidate) -> bool:
    plain = not one.named and one.content != "date" and one.recipe.derive is None
    return (
        plain
        and could_be_day_numbers(one.tally)
        and one.tally.chance < max(RARE_DAY, ALL_DISTINCT / one.tally.filled)
    )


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
    wanted: dict[Part, Hint] = {"number": "house-number", "town": "place", "postcode": "postcode"}
    parts = [_split(line, content, part) for part, content in wanted.items()]
    parts = [part for part in parts if part.tally.filled > HAS_PART * line.tally.filled]
    if not parts:
        return [line]
    new = [
        part for part in parts if not any(one.content == part.content and contains(part, one) for one in own)
    ]
    return [_split(line, "street", "street"), *new]
