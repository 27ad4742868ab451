"""Hazards in evidence that is not one cell against one cell: places, second phones and other names."""

from random import Random
from typing import ClassVar

from tests.scenarios import vocabulary
from tests.scenarios.hazards.base import Hazard
from tests.scenarios.population import Sighting
from tests.scenarios.vocabulary import Country

_TOLD = 0.8  # of those who have another name give it


class PointsInOneCell(Hazard):
    """Homes have coordinates. A share of records could not be placed, and have 0, 0."""

    chance = 0.06
    shares = (0.01, 0.2)
    needs: ClassVar[tuple[str, ...]] = ("coordinates",)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for record in self.some(records, rng):
            record.details |= {"latitude": "0.0", "longitude": "0.0"}


class PointsInTwoColumns(PointsInOneCell):
    """The same, with latitude and longitude apart."""

    needs = ("latitude", "longitude")


class SecondPhones(Hazard):
    """A share of records give a second number, and either may be in either column."""

    chance = 0.1
    shares = (0.2, 0.8)
    needs = ("phone", "mobile")

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for record in self.some(records, rng):
            own = vocabulary.phone(Random(record.person.details["identifier"]))
            record.details["phone"], record.details["mobile"] = rng.sample([record.details["phone"], own], 2)


class MaidenNames(Hazard):
    """A share of women have married, before their first record or since. Most give the earlier name."""

    chance = 0.1
    shares = (0.3, 0.8)
    needs = ("maiden",)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        women = [
            record.person for record in records if record.details["sex"] == "F" and record.person.age > 19
        ]
        married = {
            woman: (vocabulary.surname(rng), rng.random() < 0.5)
            for woman in self.some(list(dict.fromkeys(women)), rng)
        }
        for record in records:
            other, is_recent = married.get(record.person, ("", False))
            if is_recent:
                record.details["surname"] = other if record.later else record.person.details["surname"]
                other = record.person.details["surname"] if record.later else ""
            record.details["maiden"] = other if rng.random() < _TOLD else ""


class Nicknames(Hazard):
    """A share of people go by a name unlike their given one, and it is sometimes written in its place."""

    chance = 0.08
    shares = (0.05, 0.25)
    needs = ("nickname",)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        people = self.some(list(dict.fromkeys(record.person for record in records)), rng)
        called = {person: vocabulary.given_name(person.details["sex"], rng) for person in people}
        for record in records:
            if record.person in called and rng.random() < 0.3:
                record.details["given"] = called[record.person]
            elif record.person in called and rng.random() < _TOLD:
                record.details["nickname"] = called[record.person]
