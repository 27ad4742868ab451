"""Hazards that make different people look like one."""

from random import Random

from tests.scenarios import vocabulary
from tests.scenarios.hazards.base import Hazard
from tests.scenarios.population import Resident, birth_date, households, relative
from tests.scenarios.vocabulary import Country


class Twins(Hazard):
    """A share of people have a twin at home, who differs in given name and perhaps in sex."""

    shares = (0.01, 0.05)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        for person in self.some(people, rng):
            first = person.details
            twin = relative(
                first, first["sex"] if rng.random() < 0.67 else rng.choice("FM"), first["born"], rng
            )
            while twin["given"] == first["given"]:
                twin["given"] = vocabulary.given_name(twin["sex"], rng)
            if rng.random() < 0.5:  # registered one after the other
                twin["identifier"] = str(int(first["identifier"]) + 1)
            people.append(Resident(twin, person.household, person.place))


class NamesakeFathers(Hazard):
    """A share of men live with a son of the same name. Half of these are known as Sr and Jr."""

    shares = (0.03, 0.2)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        for father in self.some([one for one in people if one.details["sex"] == "M" and one.age >= 38], rng):
            son = relative(father.details, "M", birth_date(father.age - rng.uniform(20, 38), rng), rng)
            son |= {name: father.details[name] for name in ("given", "middle")}
            son["email"] = vocabulary.email(son, rng)
            if rng.random() < 0.5:
                father.details["suffix"], son["suffix"] = rng.choice(
                    [("Sr", "Jr"), ("", "Jr"), ("Jr", "III")]
                )
            people.append(Resident(son, father.household, father.place))


class SharedContacts(Hazard):
    """In a share of households, everybody gives one e-mail address and one phone number."""

    shares = (0.3, 1.0)
    needs = ("email",)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        for head, *others in self.some(households(people), rng):
            for person in others:
                person.details |= {name: head.details[name] for name in ("email", "phone")}


class SplitFamilies(Hazard):
    """A share of families have members in each file who are not in the other, if the overlap allows."""

    shares = (0.3, 1.0)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        for members in self.some([home for home in households(people) if len(home) > 1], rng):
            beyond = rng.random()
            for turn, person in enumerate(rng.sample(members, len(members))):
                person.place = -beyond if turn % 2 else 1 + beyond


class EstimatedBirthDates(Hazard):
    """A share of people come from one country without papers, and were given 1 January of a round age."""

    shares = (0.05, 0.3)
    needs = ("birth_date", "origin")

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        origin, step = rng.choice(["SOM", "AFG", "SSD", "ERI"]), rng.choice([1, 5])
        for members in self.some(households(people), rng):
            for person in members:
                year = int(person.details["born"][:4]) // step * step
                person.details |= {"origin": origin, "born": f"{year}-01-01"}


class Institutions(Hazard):
    """A share of people live in a few care homes or halls: strangers of like age at one address and phone."""

    shares = (0.03, 0.25)
    needs = ("address",)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        homes = [
            (
                region.address(rng) | {"flat": "", "phone": vocabulary.phone(rng)},
                rng.choice([(18, 23), (75, 96)]),
            )
            for _ in range(1 + int(self.share * len(people) / 150))
        ]
        unused = 1 + max(person.household for person in people)
        for household, person in enumerate(self.some(people, rng), unused):
            home, ages = rng.choice(homes)
            person.details |= home | {"born": birth_date(rng.uniform(*ages), rng)}
            person.household = household


class Flats(Hazard):
    """A share of households live in buildings of several flats, where neighbours differ only in the flat."""

    chance = 0.1
    shares = (0.2, 0.8)
    needs = ("address",)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        vacant: list[str] = []
        for members in self.some(households(people), rng):
            if not vacant:
                building, vacant = region.address(rng), list(rng.choice(["ABCD", "123456", "123456789"]))
            home = building | {"flat": vacant.pop()}
            for person in members:
                person.details |= home


class Chains(Hazard):
    """A share of businesses are branches of a few chains, and have the chain's name."""

    chance = 0.0
    shares = (0.2, 0.8)
    needs = ("company",)

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        chains = [vocabulary.company(rng) for _ in range(5)]
        for branch in self.some(people, rng):
            branch.details["company"] = rng.choice(chains)
