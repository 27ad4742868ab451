"""What a hazard is: one way in which real files mislead a linkage."""

from dataclasses import dataclass
from random import Random
from typing import ClassVar, Self, TypeVar

from tests.scenarios.population import Resident, Sighting
from tests.scenarios.vocabulary import Country

Chosen = TypeVar("Chosen")


@dataclass(frozen=True)
class Hazard:
    """A hazard acts at one or more of the stages below, which run in this order and change their lists."""

    share: float  # how many it touches; each hazard says of what

    chance: ClassVar[float] = 0.18  # that a drawn scenario has it
    shares: ClassVar[tuple[float, float]]  # from which a drawn scenario picks
    needs: ClassVar[tuple[str, ...]] = ()  # fields that a drawn scenario gains, so that the hazard shows

    @classmethod
    def draw(cls, rng: Random) -> Self:
        return cls(round(rng.uniform(*cls.shares), 3))

    def populate(self, people: list[Resident], region: Country, rng: Random) -> None:
        """Change who exists, and what is true of them."""

    def enrol(self, records: list[Sighting], region: Country, rng: Random) -> None:
        """Change who is recorded, and what they tell the clerk."""

    def enter(self, records: list[Sighting], rng: Random) -> None:
        """Change what is on file, after the clerk's slips."""

    def extra_columns(self, file: int, rows: int, rng: Random) -> dict[str, list[str]]:
        """Columns to add to a file, by their plain headings."""
        return {}

    def some(self, among: list[Chosen], rng: Random) -> list[Chosen]:
        """The hazard's share of these, and at least one."""
        return rng.sample(among, min(len(among), max(1, round(self.share * len(among)))))
