"""The kinds of value that a field may hold, and all that follows from each.

Other code asks a kind what it is like, and does not list kinds by name.
"""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "given-name", "surname", "full-name", "initial", "name-suffix", "date", "year", "age", "event-date",
    "number", "sex", "category", "flat", "house-number", "street", "place", "postcode", "coordinates",
    "phone", "email", "identifier", "organisation", "title", "description", "text",
]  # fmt: skip
Topic = Literal["name", "time", "sex", "address", "contact", "identifier", "thing", "other"]
Form = Literal["words", "code", "number", "date", "point"]
Cleaning = Literal[
    "plain", "name", "surname", "initial", "suffix", "date", "number", "sex", "numeral", "flat",
    "house-number", "street", "postcode", "point", "phone", "email", "identifier", "organisation", "text",
]  # fmt: skip


@dataclass(frozen=True)
class KindTraits:
    """What a kind of value is like."""

    caption: str
    topic: Topic  # what it says of a record; a "time" is of birth, and a "thing" is no person
    form: Form  # of a standardised value; words are spelt, and codes are not
    cleaning: Cleaning  # see `records.clean.text.CLEANINGS`
    comparator: str  # the usual one
    identifying: bool = True  # whether few people share a value, so that a table by it would disclose them
    # Where a record has several values: the first is its own, they rank alike, or none is expected
    several: Literal["main", "equal", "none"] = "main"
    at_home: bool = False  # whether people who live together usually share it


KINDS: dict[Kind, KindTraits] = {
    "given-name": KindTraits("Given name", "name", "words", "name", "given-name-fine"),
    "surname": KindTraits("Surname", "name", "words", "surname", "surname-fine", at_home=True),
    "full-name": KindTraits("Full name", "name", "words", "name", "name-words"),
    "initial": KindTraits("Initial", "name", "code", "initial", "exact", False, "none"),
    "name-suffix": KindTraits("Suffix (Jr, Sr)", "name", "code", "suffix", "exact", False, "none"),
    "date": KindTraits("Birth date", "time", "date", "date", "date-partial", several="none"),
    "year": KindTraits("Birth year", "time", "number", "number", "number", False, "none"),
    "age": KindTraits("Age", "time", "number", "number", "number", False, "none"),
    "event-date": KindTraits("Other date", "other", "date", "date", "date-partial", several="none"),
    "number": KindTraits("Number", "other", "number", "number", "number", False, "none"),
    "sex": KindTraits("Sex", "sex", "code", "sex", "exact", False, "none"),
    "category": KindTraits("Category", "other", "code", "numeral", "exact", False, "equal"),
    "flat": KindTraits("Flat or unit", "address", "code", "flat", "exact", at_home=True),
    "house-number": KindTraits(
        "House number", "address", "code", "house-number", "edit-distance", at_home=True
    ),
    "street": KindTraits("Street", "address", "words", "street", "jaro-winkler", at_home=True),
    "place": KindTraits("Place", "address", "words", "plain", "jaro-winkler", False, at_home=True),
    "postcode": KindTraits("Postcode or area", "address", "code", "postcode", "edit-distance", at_home=True),
    "coordinates": KindTraits("Coordinates", "address", "point", "point", "distance", several="none"),
    "phone": KindTraits("Phone", "contact", "code", "phone", "edit-distance", several="equal", at_home=True),
    "email": KindTraits("Email", "contact", "code", "email", "edit-distance", several="equal"),
    "identifier": KindTraits(
        "Identifier", "identifier", "code", "identifier", "edit-distance", several="equal"
    ),
    "organisation": KindTraits("Organisation", "thing", "words", "organisation", "numbered-words"),
    "title": KindTraits("Title or product", "thing", "words", "text", "rare-words"),
    "description": KindTraits("Long text", "thing", "words", "text", "rare-words"),
    "text": KindTraits("Other text", "other", "words", "text", "jaro-winkler", False, "equal"),
}


def kinds_with(**traits: object) -> tuple[Kind, ...]:
    """The kinds that have all these traits, as in `kinds_with(topic="time")`."""
    return tuple(kind for kind, one in KINDS.items() if traits.items() <= vars(one).items())


NAME_KINDS = kinds_with(topic="name", form="words")
NUMBER_KINDS = kinds_with(form="number")
