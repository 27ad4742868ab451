"""Which of a file's columns are known to describe a person, before any records are compared.

A recognised column is used unless seed matches speak against it. Any other is a guess, and the more columns
there are like it, the more evidence it needs: payload comes in families, such as fourteen dates of visits.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from engine.records.clean import text
from engine.records.propose.candidates import Candidate, own_column
from engine.records.propose.evidence import MOSTLY, neighbouring_rows
from engine.records.propose.free_text import WORDED_KINDS, are_varied, have_words
from engine.records.propose.headings import (
    has_subject,
    is_a_name,
    is_about_another,
    is_about_birth,
    is_national_number,
)
from engine.records.propose.profile import ValueCounts
from engine.spec.kinds import NAME_KINDS, kinds_with

NAMES = ("given-name", "middle-name", "surname", "full-name", "initial")
TIMES = kinds_with(topic="time")
TOLD_BY_VALUES = (*NAMES, "name-suffix", "sex", "street", "flat", "email", "organisation", "coordinates")
TOLD_BY_HEADING = ("house-number", "postcode", "place", "birthplace", "phone", "age")
MOST_OF_A_KIND = 4  # columns; more that only their values tell are payload, such as coded answers
NAME_U, FULL_NAME_U = 0.06, 0.02  # the most at which names agree by chance, in all but a few countries
LIKE_NAMES = 0.9  # of the values are up to three words without digits
FEWEST_NAMESAKES, FOLLOWS_THE_NAME = 20, 0.6  # pairs, and their kappa; some names are given to both sexes
LONGER_THAN_A_NAME = 4  # words
YEARS_OF_BIRTHS = 15  # that the usual dates of birth span; visits and registrations seldom do


def recognise(columns: Sequence[Candidate]) -> list[Candidate]:
    """One file's candidates, each with the size of its family of guesses: 0 if it is recognised."""
    columns = [one.in_family(0) if one.family else one for one in columns]
    if given := own_column(columns, "given-name"):
        columns = [replace(one, content="sex") if _is_coded_sex(one, given) else one for one in columns]
    personal = [one for one in columns if _describes_a_person(one)]
    of_things = not personal or _are_makers(personal, columns)
    if of_things:
        columns = [replace(one, content="title") if is_a_title(one) else one for one in columns]
    elif name := _unlisted_full_name(columns):
        columns = [replace(one, content="full-name") if one is name else one for one in columns]
    has_own_name = of_things and any(one.content in WORDED_KINDS and not one.is_sparse for one in columns)
    unnamed = Counter(one.content for one in columns if not one.named)
    births, names = _births(columns, of_things), _unlisted_names(columns)

    def is_recognised(one: Candidate) -> bool:
        if has_own_name and one.content in NAMES:
            return False  # a contact's, who may serve many
        if one.content in ("date", "year", "text"):
            return one in births or one in names
        if one.content == "identifier":
            return bool(one.stands_for) or is_national_number(one.column)
        if one.content in TOLD_BY_VALUES or (of_things and one.content in WORDED_KINDS):
            return one.named or unnamed[one.content] <= MOST_OF_A_KIND
        return one.content in TOLD_BY_HEADING and (one.named or one.recipe.derive == "split")

    guesses = [one for one in columns if not is_recognised(one)]
    families: Counter[str] = Counter(one.content for one in guesses)
    families.update({part: sum(families[other] for other in NAMES if other != part) for part in NAMES})
    return [one.in_family(families[one.content]) if one in guesses else one for one in columns]


def spans_a_lifetime(time: Candidate) -> bool:
    return _years(time).usual() >= YEARS_OF_BIRTHS


def _births(columns: Sequence[Candidate], of_things: bool) -> list[Candidate]:
    """Those whose headings say so; or else the earliest, since birth comes before every other event."""
    times = [one for one in columns if one.content in ("date", "year") and not is_about_another(one.column)]
    if named := [one for one in times if is_about_birth(one.column)]:
        return named
    possible = [one for one in times if not (one.named and has_subject(one.column))]
    if of_things or len(times) > 1:
        possible = [
            one for one in possible if spans_a_lifetime(one) and not (of_things and one.content == "year")
        ]
    return sorted(possible, key=_median_year)[:1]


def _describes_a_person(one: Candidate) -> bool:
    """Without such a column the records are of things, and their text is what tells them apart."""
    if one.content in TIMES:
        return is_about_birth(one.column) or (one.named and one.content == "age")
    return one.content in ("given-name", "surname", "full-name", "sex") and not one.is_sparse


def _are_makers(personal: Sequence[Candidate], columns: Sequence[Candidate]) -> bool:
    """Whether the only sign of people is unheaded surnames beside a title, as Dell and Philips are."""
    return all(one.content == "surname" and not one.named for one in personal) and any(
        one.content in ("text", "title")
        and is_a_name(one.column)
        and have_words(one.tally, LONGER_THAN_A_NAME)
        for one in columns
    )


def is_a_title(one: Candidate) -> bool:
    is_one_text = (
        one.content == "text" and not one.recipe.separators and one.tally.matching("[A-Z]{3}") > MOSTLY
    )
    return is_one_text and not one.is_sparse and have_words(one.tally, 2) and are_varied(one.tally)


def _unlisted_full_name(columns: Sequence[Candidate]) -> Candidate | None:
    """Where people have no names, the most varied column of a few words: names that no list has."""
    if any(own_column(columns, content) for content in NAME_KINDS):
        return None
    texts = [
        one for one in columns if is_a_title(one) and one.tally.matching(r"^(\D+ ){5}|\d") < 1 - LIKE_NAMES
    ]
    return min(
        (one for one in texts if one.tally.chance < FULL_NAME_U), key=lambda one: one.weakness, default=None
    )


def _unlisted_names(columns: Sequence[Candidate]) -> list[Candidate]:
    """Where names are not found, the columns of varied words: they may be names that no list has."""
    if own_column(columns, "full-name") or (
        own_column(columns, "given-name") and own_column(columns, "surname")
    ):
        return []
    texts = [
        one for one in columns if one.content == "text" and not one.is_sparse and one.tally.chance < NAME_U
    ]
    words = [one for one in texts if one.tally.matching("^[A-Z]+( [A-Z]+){0,2}$") > LIKE_NAMES]
    return sorted(words, key=lambda one: one.weakness)[:MOST_OF_A_KIND]


def _is_coded_sex(one: Candidate, given: Candidate) -> bool:
    """Whether a column of 1 and 2 follows from the given name."""
    if (
        one.content != "category"
        or {value for value, _ in one.tally.top(2)} != {"1", "2"}
        or one.tally.usual() > 2
    ):
        return False
    namesakes = one.shared_by(*neighbouring_rows(given.codes))
    return namesakes.pairs >= FEWEST_NAMESAKES and namesakes.kappa > FOLLOWS_THE_NAME


def _years(time: Candidate) -> ValueCounts:
    return ValueCounts.of(pc.utf8_slice_codeunits(time.tally.values, 0, 4), time.tally.counts)


def _median_year(time: Candidate) -> tuple[float, bool]:
    years = _years(time)
    return float(np.median(np.repeat(text.to_numbers(years.values), years.counts))), time.content != "date"
