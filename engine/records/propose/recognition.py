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
from engine.records.propose.candidates import Candidate
from engine.records.propose.headings import hints_of, is_about_another, is_about_birth, is_national_number
from engine.records.propose.profile import ValueCounts

NAMES = ("given-name", "middle-name", "surname", "full-name", "initial")
TIMES = ("date", "year", "age")
TOLD_BY_VALUES = (*NAMES, "name-suffix", "sex", "street", "flat", "email", "organisation")
TOLD_BY_HEADING = ("house-number", "postcode", "place", "birthplace", "phone", "age")
MOST_OF_A_KIND = 4  # columns; more that only their values tell are payload, such as coded answers
YEARS_OF_BIRTHS = 15  # that the usual dates of birth span; visits and registrations seldom do


def recognise(columns: Sequence[Candidate]) -> list[Candidate]:
    """One file's candidates, each with the size of its family of guesses: 0 if it is recognised."""
    has_street = any(one.content in ("street", "text") and not one.recipe.derive for one in columns)
    columns = [one if has_street else _not_a_house_number(one) for one in columns]
    unnamed = Counter(one.content for one in columns if not one.named)
    births = _births(columns)

    def is_recognised(one: Candidate) -> bool:
        if one.content in ("date", "year"):
            return one in births
        if one.content == "identifier":
            return is_national_number(one.column)
        if one.content in TOLD_BY_VALUES:
            return one.named or unnamed[one.content] <= MOST_OF_A_KIND
        return one.content in TOLD_BY_HEADING and (one.named or one.recipe.derive == "split")

    guesses = [one for one in columns if not is_recognised(one)]
    families = Counter(one.content for one in guesses)
    return [one.in_family(families[one.content]) if one in guesses else one for one in columns]


def spans_a_lifetime(time: Candidate) -> bool:
    return _years(time).usual() >= YEARS_OF_BIRTHS


def _births(columns: Sequence[Candidate]) -> list[Candidate]:
    """Those whose headings say so; or else the earliest, since birth comes before every other event."""
    times = [one for one in columns if one.content in ("date", "year") and not is_about_another(one.column)]
    if named := [one for one in times if is_about_birth(one.column)]:
        return named
    unnamed = [one for one in times if one.content == "year" or "date" not in hints_of(one.column)]
    return sorted(filter(spans_a_lifetime, unnamed), key=_median_year)[:1]


def _years(time: Candidate) -> ValueCounts:
    return ValueCounts.of(pc.utf8_slice_codeunits(time.tally.values, 0, 4), time.tally.counts)


def _median_year(time: Candidate) -> tuple[float, bool]:
    years = _years(time)
    return float(np.median(np.repeat(text.to_numbers(years.values), years.counts))), time.content != "date"


def _not_a_house_number(one: Candidate) -> Candidate:
    """Without a street beside them, numbers that could be of houses are codes or amounts."""
    if one.content != "house-number" or one.named or one.recipe.derive:
        return one
    return replace(one, content="category" if one.tally.usual() < one.tally.filled / 2 else "number")
