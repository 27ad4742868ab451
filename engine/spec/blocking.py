"""Which pairs are compared."""

from collections.abc import Sequence
from typing import Literal

from engine.errors import PairdeskError
from engine.spec.base import Settings
from engine.spec.kinds import NUMBER_KINDS, Kind, kinds_with

KeyPart = Literal[
    "whole", "prefix", "suffix", "soundex", "nysiis", "metaphone", "year", "month-day", "window",
    "year-window", "grid", "nearest", "token",
]  # fmt: skip
WINDOWS: tuple[KeyPart, ...] = ("window", "year-window", "grid")  # on which values agree by being near
# The parts that only some kinds of field have, and those kinds in words
KEY_NEEDS: dict[KeyPart, tuple[tuple[Kind, ...], str]] = {
    "year": (kinds_with(form="date"), "a date"),
    "month-day": (kinds_with(form="date"), "a date"),
    "year-window": (kinds_with(form="date"), "a date"),
    "window": ((*NUMBER_KINDS, "house-number"), "a number"),
    "grid": (kinds_with(form="point"), "coordinates"),
}
MOST_NEIGHBOURS = 99


def length_in_words(metres: float) -> str:
    return f"{metres:g} m" if metres < 1000 else f"{metres / 1000:g} km"


class Key(Settings, frozen=True):
    field: str
    part: KeyPart = "whole"
    length: int = 0  # of a prefix or suffix; for "nearest", how many neighbours; for a window, its reach;
    # for a "token", its place in the cell

    def __str__(self) -> str:
        return {
            "whole": self.field,
            "prefix": f"first {self.length} of {self.field}",
            "suffix": f"last {self.length} of {self.field}",
            "soundex": f"Soundex of {self.field}",
            "nysiis": f"NYSIIS of {self.field}",
            "metaphone": f"Metaphone of {self.field}",
            "window": f"{self.field} within {self.length}",
            "year-window": f"year of {self.field} within {self.length}",
            "grid": f"{self.field} within {length_in_words(self.length)}",
            "year": f"year of {self.field}",
            "nearest": f"{self.length} nearest by {self.field}",
            "token": f"token {self.length} of {self.field}",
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
    for key in one.keys:
        if key.part in WINDOWS and key.length < 1:
            raise PairdeskError(
                f'A blocking key takes a {key.part} of "{key.field}", so it needs a length of 1 or more: '
                "how far apart two values may be."
            )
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
