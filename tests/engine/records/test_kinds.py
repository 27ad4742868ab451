"""A column's values decide its kind, whatever its heading says."""

from random import Random

import pytest

from engine.records.propose.placeholders import each_column
from tests.engine.records.examples import records
from tests.scenarios import vocabulary

VALUES = {
    "surnames": vocabulary.surname,
    "given names": lambda rng: vocabulary.given_name(rng.choice("FM"), rng),
    "initials": lambda rng: vocabulary.given_name(rng.choice("FM"), rng)[0],
    "letter codes": lambda rng: rng.choice("ABCDEFGHIJ"),
    "grades": lambda rng: rng.choices("HML", [4, 4, 2])[0],
    "languages": lambda rng: rng.choice(["English", "Spanish", "Urdu"]),
    "clerks": lambda rng: rng.randint(1, 9),
    "metres": lambda rng: round(rng.gauss(1.7, 0.1), 2),
    "districts": lambda rng: rng.randint(101, 180),
    "years": lambda rng: rng.randint(1930, 2020),
    "days": lambda rng: rng.randint(1, 31),
    "phones": vocabulary.phone,
    "flats": lambda rng: f"{rng.choice(['Flat', 'Apt'])} {rng.randint(1, 30)}",
    "suffixes": lambda rng: rng.choice(["Jr", "Sr.", "III", "", ""]),
    "minutes": lambda rng: f"{rng.randint(70, 170)} min",
    "hours and minutes": lambda rng: f"{rng.randint(1, 3)} hr. {rng.randint(1, 59)} min.",
    "per cent": lambda rng: f"{rng.randint(40, 90) / 10} %",
    "tons": lambda rng: f"{rng.randint(40, 2500)} tons",
    "pages": lambda rng: f"{(first := rng.randint(1, 900))}-{first + rng.randint(3, 30)}",
    "two people": lambda rng: ", ".join(
        f"{vocabulary.given_name(s, rng)} {vocabulary.surname(rng)}" for s in "FM"
    ),
    "stages": lambda rng: rng.choice(["II", "III", "IV"]),
}


@pytest.mark.parametrize(
    ("heading", "values", "content"),
    [
        ("fname", "surnames", "surname"),
        ("fname", "given names", "given-name"),
        ("surname", "given names", "given-name"),
        ("state", "given names", "given-name"),
        ("first_language", "languages", "category"),
        ("age", "letter codes", "category"),
        ("v1", "letter codes", "category"),
        ("v1", "initials", "initial"),
        ("v1", "minutes", "number"),
        ("v1", "hours and minutes", "number"),
        ("v1", "per cent", "number"),
        ("v1", "tons", "number"),
        ("v1", "pages", "text"),
        ("v1", "two people", "title"),
        ("risk", "grades", "category"),
        ("entered_by", "clerks", "category"),
        ("study_year", "clerks", "category"),
        ("phone_type", "clerks", "category"),
        ("height_m", "metres", "number"),
        ("district", "districts", "place"),
        ("v1", "districts", "category"),
        ("age", "years", "year"),
        ("birthday", "days", "day"),
        ("v1", "phones", "phone"),
        ("address_2", "flats", "flat"),
        ("v1", "suffixes", "name-suffix"),
        ("v1", "stages", "category"),
    ],
)
def test_kind(heading, values, content):
    rng = Random(0)
    table = records(**{heading: [str(VALUES[values](rng)) for _ in range(400)]})
    assert each_column(table)[heading].content == content
