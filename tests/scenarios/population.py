"""A scenario's people, in their households, and the records that are made of them."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from engine.simulation.people import HOUSEHOLD_SIZES
from tests.scenarios import vocabulary
from tests.scenarios.vocabulary import COUNTRIES, Country, Details

THIS_YEAR = 2024


@dataclass(eq=False)
class Resident:
    """One real person, with every detail correct."""

    details: Details
    household: int
    # From 0 to 1. Two files are the two ends of one queue, so those in the middle are in both.
    place: float

    @property
    def age(self) -> int:
        return THIS_YEAR - int(self.details["born"][:4])


@dataclass(eq=False)
class Sighting:
    """One record of a person: what a clerk was told, and then what the clerk wrote."""

    person: Resident
    file: int
    later: bool  # made after the person's first record, or for the second file, so life may have moved on
    details: Details
    haste: float = 1.0  # multiplies the rate of every slip

    def again(self) -> "Sighting":
        return Sighting(self.person, self.file, True, dict(self.details), self.haste)


def invent_residents(count: int, families: float, region: Country, rng: Random) -> list[Resident]:
    """`families` is the share of households that are recorded whole; the others give one member each."""
    people: list[Resident] = []
    while len(people) < count:
        members, household, place = _household(region, rng), len(people), rng.random()
        for details in members if rng.random() < families else [rng.choice(members)]:
            people.append(Resident(details, household, place if rng.random() < 0.9 else rng.random()))
    return people[:count]


def relative(of: Details, sex: str, born: str, rng: Random) -> Details:
    """Another person with the same surname, home and origin."""
    details = of | {
        "given": vocabulary.given_name(sex, rng),
        "middle": vocabulary.given_name(sex, rng) if rng.random() < 0.75 else "",
        "suffix": "",
        "sex": sex,
        "born": born,
        "phone": of["landline"] or vocabulary.phone(rng),
        "identifier": f"{rng.randrange(10**8, 10**9)}",
        "company": vocabulary.company(rng),
    }
    return details | {"email": vocabulary.email(details, rng)}


def birth_date(age: float, rng: Random) -> str:
    """A day in the year in which someone of this age was born."""
    return (date(THIS_YEAR - int(age), 1, 1) + timedelta(rng.randrange(365))).isoformat()


def households(people: list[Resident]) -> list[list[Resident]]:
    members: dict[int, list[Resident]] = {}
    for person in people:
        members.setdefault(person.household, []).append(person)
    return list(members.values())


def _household(region: Country, rng: Random) -> list[Details]:
    size = 1 + rng.choices(range(len(HOUSEHOLD_SIZES)), HOUSEHOLD_SIZES)[0]
    home = region.address(rng) | {
        "surname": vocabulary.surname(rng),
        "origin": COUNTRIES[0 if rng.random() < 0.6 else vocabulary.skewed(len(COUNTRIES), rng)],
        "landline": vocabulary.phone(rng) if rng.random() < 0.3 else "",
    }
    age, sex = rng.triangular(24, 66, 40) if size > 2 else rng.triangular(18, 96, 50), rng.choice("FM")
    members = [relative(home, sex, birth_date(age, rng), rng)]
    if size > 1 and rng.random() < 0.75:
        own = {"surname": vocabulary.surname(rng)} if rng.random() < 0.25 else {}
        born = birth_date(max(18, rng.gauss(age, 3.5)), rng)
        members.append(relative(home | own, "M" if sex == "F" else "F", born, rng))
    while len(members) < size:
        born = birth_date(max(0, age - rng.uniform(18, min(age, 42))), rng)
        members.append(relative(home, rng.choice("FM"), born, rng))
    return members
