"""Which pairs are compared."""

from collections.abc import Sequence
from typing import Literal

from engine.spec.base import Settings

KeyPart = Literal["whole", "prefix", "suffix", "soundex", "year", "month-day"]


class Key(Settings, frozen=True):
    field: str
    part: KeyPart = "whole"
    length: int = 0  # of a prefix or suffix

    def __str__(self) -> str:
        return {
            "whole": self.field,
            "prefix": f"first {self.length} of {self.field}",
            "suffix": f"last {self.length} of {self.field}",
            "soundex": f"Soundex of {self.field}",
            "year": f"year of {self.field}",
            "month-day": f"month and day of {self.field}",
        }[self.part]


class Pass(Settings, frozen=True):
    """The pairs that agree on every key. A blank agrees with nothing; with no keys, all pairs."""

    keys: tuple[Key, ...]

    def __str__(self) -> str:
        return " + ".join(map(str, self.keys)) or "every pair"


def leaves_pairs_out(passes: Sequence[Pass]) -> bool:
    return all(one.keys for one in passes)
