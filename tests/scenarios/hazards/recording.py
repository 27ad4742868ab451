"""Hazards in who is recorded, how often, and how well."""

from random import Random

from tests.scenarios import vocabulary
from tests.scenarios.hazards.base import Hazard
from tests.scenarios.population import Resident, Sighting
from tests.scenarios.vocabulary import Country, Details

STAND_INS = {
    "born": ("1900-01-01", "1901-01-01", "1970-01-01", "1999-09-09"),
    "phone": ("0000000000", "9999999999", "2125550100"),
    "email": ("none@example.com", "noreply@example.org"),
    "identifier": ("999999999", "000000000", "123456789"),
    "postcode": ("99999", "00000"),
}


class Movers(Hazard):
    """A share of households have a new address in their later records, and a new landline if they had one."""

    shares = (0.1, 0.6)
    needs = ("address",)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        moving = self.some(sorted({record.person.household for record in records}), rng)
        moves = {household: (region.address(rng), vocabulary.phone(rng)) for household in moving}
        for record in records:
            if record.later and record.person.household in moves:
                address, phone = moves[record.person.household]
                record.details |= address | ({"phone": phone} if record.details["landline"] else {})


class FrequentVisitors(Hazard):
    """A few people come back dozens of times, adding a share to the last file, or 200 records at most."""

    chance = 0.12
    shares = (0.03, 0.25)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        last = _last_file(records)
        visitors = rng.sample(last, min(len(last), rng.randint(2, 5)))
        records += [rng.choice(visitors).again() for _ in range(min(round(self.share * len(last)), 200))]


class ExactCopies(Hazard):
    """A share of the last file's rows were loaded twice, and one of them about twenty times."""

    chance = 0.12
    shares = (0.01, 0.15)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        copied = self.some(_last_file(records), rng)
        records += [record.again() for record in copied + copied[:1] * rng.randint(15, 25)]


class CarelessRecords(Hazard):
    """A share of records were taken down so badly that most of their fields may be wrong."""

    shares = (0.02, 0.12)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        for record in self.some(records, rng):
            record.haste *= 12


class HeapedBirthDates(Hazard):
    """In a share of records the birth date is a guess: the first of the month or year, or a round year."""

    shares = (0.05, 0.35)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for record in self.some([record for record in records if record.details["born"]], rng):
            year, month, _ = record.details["born"].split("-")
            guesses = [f"{year}-{month}-01", f"{year}-01-01", f"{year}-07-01", f"{int(year) // 5 * 5}-01-01"]
            record.details["born"] = rng.choice(guesses)


class StandIns(Hazard):
    """Placeholders: a share of records have a made-up date or number, because the form allowed no blank."""

    shares = (0.03, 0.25)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for name, choices in STAND_INS.items():
            by_file = rng.choices(choices, k=2)
            for record in self.some(records, rng):
                record.details[name] = by_file[record.file]


class Unidentified(Hazard):
    """A share of records are of strangers who could not say who they were: John and Jane Doe."""

    chance = 0.08
    shares = (0.01, 0.08)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        men, women, family = rng.choice([("John", "Jane", "Doe"), ("Male", "Female", "Unidentified")])
        for record in self.some(records, rng):
            truth = record.person.details
            # No one could match such a record, so it counts as a person who is seen nowhere else.
            record.person = Resident(truth, record.person.household, record.person.place)
            record.details = dict.fromkeys(truth, "") | {
                "given": women if truth["sex"] == "F" else men,
                "surname": family,
                "sex": truth["sex"],
                "born": f"{int(truth['born'][:4]) // 10 * 10}-01-01",
            }


class Newborns(Hazard):
    """A share of people were first recorded before they had a given name."""

    chance = 0.08
    shares = (0.05, 0.4)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for record in self.some([record for record in records if not record.later], rng):
            girl = record.person.details["sex"] == "F"
            names = ["Baby Girl", "BG"] if girl else ["Baby Boy", "BB"]
            record.details |= {"given": rng.choice([*names, "Newborn", "Infant"]), "middle": ""}


class SeveralEmails(Hazard):
    """A share of records list one or two more e-mail addresses in the same cell."""

    chance = 0.08
    shares = (0.2, 0.7)
    needs = ("email",)

    def enter(self, records: list[Sighting], rng: Random) -> None:
        for record in self.some([record for record in records if record.details["email"]], rng):
            listed = [
                record.details["email"],
                *rng.sample(_other_emails(record.person.details), rng.randint(1, 2)),
            ]
            record.details["email"] = "; ".join(rng.sample(listed, len(listed)))


def _other_emails(truth: Details) -> list[str]:
    own = Random(truth["identifier"])  # the same for every record of the person
    return [vocabulary.email(truth, own) for _ in range(2)]


def _last_file(records: list[Sighting]) -> list[Sighting]:
    last = max(record.file for record in records)
    return [record for record in records if record.file == last]
