"""Hazards in what the columns hold."""

from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np

from tests.scenarios.hazards.base import Hazard
from tests.scenarios.population import Resident, Sighting
from tests.scenarios.vocabulary import Country

PAYLOAD_VALUES = {
    "visit_date": lambda rng, rows: np.datetime64("2015-01-01") + rng.integers(0, 3000, rows),
    "cost": lambda rng, rows: rng.lognormal(rng.uniform(4, 10), 1, rows).astype(int),
    "result": lambda rng, rows: rng.normal(rng.uniform(2, 150), 1.5, rows).round(2),
    "answer": lambda rng, rows: rng.integers(1, rng.integers(3, 11), rows),
    "flag": lambda rng, rows: np.where(rng.random(rows) < rng.uniform(0.05, 0.5), "Y", "N"),
    "diagnosis": lambda rng, rows: np.char.add(
        rng.choice(list("CEIJKM"), rows), rng.integers(10, 100, rows).astype(str)
    ),
}


@dataclass(frozen=True)
class Payload(Hazard):
    """Columns that say nothing of who a person is. A share of their cells are filled."""

    columns: int = 20
    kinds: tuple[str, ...] = tuple(PAYLOAD_VALUES)
    files: tuple[int, ...] = (0, 1)

    chance = 0.3

    @classmethod
    def draw(cls, rng: Random) -> Self:
        kinds = rng.sample(list(PAYLOAD_VALUES), rng.choice([1, 2, len(PAYLOAD_VALUES)]))
        columns = round(3 * 50 ** rng.random())
        return cls(rng.choice([1.0, 0.9, 0.5]), columns, tuple(kinds), rng.choice([(0,), (0, 1)]))

    def extra_columns(self, file: int, rows: int, rng: Random) -> dict[str, list[str]]:
        numbers, columns = np.random.default_rng(rng.getrandbits(64)), {}
        for number in range(self.columns if file in self.files else 0):
            kind = self.kinds[number % len(self.kinds)]
            values = PAYLOAD_VALUES[kind](numbers, rows).astype(str)
            columns[f"{kind}_{number + 1}"] = np.where(numbers.random(rows) < self.share, values, "").tolist()
        return columns


class ChineseNames(Hazard):
    """A share of people have Chinese names: few surnames, short given names, and no space between them."""

    chance = 0.04
    shares = (1.0, 1.0)

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        from faker.providers.person.zh_CN import Provider as Chinese

        surnames, weights = zip(*Chinese.last_names.items(), strict=True)
        given = {"F": Chinese.first_names_female, "M": Chinese.first_names_male}
        homes = self.some(sorted({record.person.household for record in records}), rng)
        family = dict(zip(homes, rng.choices(surnames, weights, k=len(homes)), strict=True))
        called: dict[Resident, str] = {}
        for record in records:
            if (person := record.person).household in family:
                name = called.setdefault(person, rng.choice(given[person.details["sex"]]))
                record.details |= {
                    "given": name,
                    "surname": family[person.household],
                    "middle": "",
                    "suffix": "",
                }
