"""Which pairs are compared."""

from collections.abc import Sequence
from typing import Literal

from engine.errors import PairdeskError
from engine.spec.base import Settings

KeyPart = Literal["whole", "prefix", "suffix", "soundex", "year", "month-day", "nearest"]
MOST_NEIGHBOURS = 99


class Key(Settings, frozen=True):
    field: str
    part: KeyPart = "whole"
    length: int = 0  # of a prefix or suffix; for "nearest", how many neighbours

    def __str__(self) -> str:
        return {
            "whole": self.field,
            "prefix": f"first {self.length} of {self.field}",
            "suffix": f"last {self.length} of {self.field}",
            "soundex": f"Soundex of {self.field}",
            "year": f"year of {self.field}",
            "nearest": f"{self.length} nearest by {self.field}",
            "month-day": f"month and day of {self.field}",
        }[self.part]


class Pass(Settings, frozen=True):
    """The pairs that agree on every key. A blank agrees with nothing; with no keys, all pairs."""

    keys: tuple[Key, ...]

    def __str__(self) -> str:
        return " + ".join(map(str, self.keys)) or "every pair"

    @property
    def is_listed(self) -> bool:
        """Whether it finds each record's neighbours, where other passes sort the records into blocks."""
        return any(key.part == "nearest" for key in self.keys)


def check_pass(one: Pass) -> None:
    if one.is_listed and len(one.keys) > 1:
        raise PairdeskError(
            f'The blocking pass "{one}" seeks the nearest texts, so it can have no other key.'
        )
    if one.is_listed and not 1 <= one.keys[0].length <= MOST_NEIGHBOURS:
        raise PairdeskError(
            f'The pass by the nearest texts of "{one.keys[0].field}" needs a length: the number of '
            f"neighbours, from 1 to {MOST_NEIGHBOURS}."
        )


def leaves_pairs_out(passes: Sequence[Pass]) -> bool:
    return all(one.keys for one in passes)
