"""Given names: as surnames, and also an initial or a nickname."""

from collections.abc import Sequence

from engine.compare.comparator import Level
from engine.compare.comparators.surname import SurnameComparator


class GivenNameComparator(SurnameComparator):
    name = "given-name"
    caption = "Spelling, nicknames"
    method = "Jaro-Winkler, nicknames, sound and initial"
    knows_nicknames = True

    def other_levels(self, swapped: Sequence[Level]) -> list[Level]:
        return [
            Level("initial", "initial agrees", 2, compatible=True),
            *swapped,
            Level("sound", "sounds alike", 2),
            Level("variant", "nickname or part of a double name", 3),
        ]
