"""Whether a field describes a person or a household, by what housemates are seen to share."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import PLAIN_EVIDENCE, both_filled, metres_apart, neighbouring_rows
from engine.records.propose.headings import is_about_another
from engine.records.propose.recognition import NAMES
from engine.records.table import BLANK_CODE
from engine.spec.fields import Role
from engine.spec.kinds import kinds_with

SHARED_AT_HOME = kinds_with(at_home=True)
UNDECIDED = ("text", "category", "number", "identifier", "email", "organisation", "birthplace", "middle-name")
ADDRESSES = ("street", "phone", "house-number", "postcode", "place")  # the narrowest first
SHARED_BIRTHS = 0.4  # of the supposed housemates; if more share a birth date, they are duplicates
SHARED = 0.6  # kappa among housemates that makes a household field; race and religion pass it, work does not
SHARED_IF_RARE = 0.15  # an e-mail address that some families share cannot tell their members apart
RARE = 0.002  # the u probability of such a field
SHARED_BY_NAMESAKES = 0.1  # kappa where all that is known of them is a surname, so that most are strangers
RECORDS_AN_AREA = 4  # with fewer, those who share a postcode may be one person under two surnames
ONE_HOME, FEWEST_AT_HOME = 50, 3  # metres between two readings of it, and pairs that are no accident


def find_roles(pairs: Sequence[Pair]) -> list[Role]:
    """Most kinds have one role. The rest are household fields if people who live together share them."""
    sides = [
        [pair[side] for pair in pairs]
        for side in range(1 if not pairs or pairs[0][0].sample is pairs[0][1].sample else 2)
    ]
    housemates = [_housemates(columns) for columns in sides]
    has_address = any(pair[0].content in ADDRESSES for pair in pairs)

    def is_household(pair: Pair) -> bool:
        one = pair[0]
        if one.content == "coordinates":  # alone, and shared by no family, a point is what tells sites apart
            return has_address or any(
                _are_together(side, *rows) for side, rows in zip(pair, housemates, strict=False)
            )
        if (one.stands_for or one.content) in SHARED_AT_HOME or (
            one.content in NAMES and any(is_about_another(side.column) for side in pair)
        ):
            return True
        if one.stands_for:
            return False
        if one.content not in UNDECIDED and not (
            one.content == "age" and not any(side.named for side in pair)
        ):
            return False
        shared = max(
            (side.shared_by(*rows) for side, rows in zip(pair, housemates, strict=False)),
            key=lambda seen: seen.pairs,
        )
        is_rare = one.tally.chance < RARE + 1 / max(one.tally.filled, 1)
        if not is_rare and _is_of_the_area(one, sides[0]):
            return True
        if not has_address:  # duplicates under two given names share everything, so rare values show nothing
            needed = 1 if is_rare else SHARED_BY_NAMESAKES
        else:
            needed = SHARED_IF_RARE if is_rare else SHARED
        return shared.kappa > needed and shared.log_bayes_factor > PLAIN_EVIDENCE

    return ["household" if is_household(pair) else "person" for pair in pairs]


def is_shared_by_namesakes(one: Candidate, columns: Sequence[Candidate]) -> bool:
    """Whether people of one surname share it, as they would a part of their address."""
    others = [
        other
        for other in columns
        if other is not one and (other.recognised or other.content not in ADDRESSES)
    ]
    shared = one.shared_by(*_housemates(others))
    return shared.kappa > SHARED_BY_NAMESAKES and shared.log_bayes_factor > PLAIN_EVIDENCE


def _are_together(points: Candidate, first: Ints, second: Ints) -> bool:
    """Whether people of one surname are found at one point."""
    gaps = metres_apart(*both_filled(points.cells.take(first), points.cells.take(second)))
    return (gaps < ONE_HOME).sum() > max(FEWEST_AT_HOME, SHARED_BY_NAMESAKES * len(gaps))


def _best(columns: Sequence[Candidate], *contents: str) -> Candidate | None:
    some = [one for one in columns if one.content in contents and not is_about_another(one.column)]
    return min(some, key=lambda one: one.weakness, default=None)


def _is_of_the_area(one: Candidate, columns: Sequence[Candidate]) -> bool:
    """Whether neighbours of other surnames share it, as they do a town."""
    area, surname = _best(columns, "postcode") or _best(columns, "street"), _best(columns, "surname")
    if not area or not surname or area.tally.chance * area.tally.filled < RECORDS_AN_AREA:
        return False
    first, second = neighbouring_rows(area.codes)
    apart = surname.codes[first] != surname.codes[second]
    shared = one.shared_by(first[apart], second[apart])
    return shared.kappa > SHARED and shared.log_bayes_factor > PLAIN_EVIDENCE


def _housemates(columns: Sequence[Candidate]) -> tuple[Ints, Ints]:
    """Pairs of sampled rows with one surname and address, but other given names and other births.

    Where the files have only one of those two, it alone tells housemates from duplicates. Without a
    surname, housemates are known by their street and house number.
    """
    given, surname = _best(columns, "given-name"), _best(columns, "surname")
    born = _best(columns, "date", "year") or _best(columns, "age")
    address = next(filter(None, (_best(columns, content) for content in ADDRESSES)), None)
    home = (surname, address) if surname else (_best(columns, "street"), _best(columns, "house-number"))
    if not (surname or all(home)) or not (given or born):
        return np.zeros(0, int), np.zeros(0, int)
    first, second = neighbouring_rows(*(one.codes for one in home if one))
    together = np.ones(len(first), bool)
    if given:
        initials = np.array(given.cells.to_pylist(), "U1")
        together = (initials[first] != initials[second]) & (initials[first] != "") & (initials[second] != "")
    if born:
        known = together & (born.codes[first] != BLANK_CODE) & (born.codes[second] != BLANK_CODE)
        together = known & (born.codes[first] != born.codes[second])
        together &= not given or together.sum() > (1 - SHARED_BIRTHS) * known.sum()
    return first[together], second[together]
