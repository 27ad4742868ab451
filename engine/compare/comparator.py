"""What a comparator is: the levels at which two values can agree, and a kernel that says which applies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from engine.arrays import Flags, Ints
from engine.blocking.keys import keys_for_kind
from engine.records.table import EncodedField
from engine.spec.blocking import Key
from engine.spec.fields import Field, Kind

Kernel = Callable[[Ints, Ints], Ints]
"""From two arrays of value codes to each pair's uint8 place in the scale; 0 where no level applies."""


@dataclass(frozen=True)
class Level:
    """One degree of agreement on a field."""

    test: str  # by which a kernel finds the level in the scale
    label: str  # in plain words
    grade: int  # its state in Winkler's base 5: 0 blank, 1 disagree, 2 and 3 close, 4 agree
    cut: float = 0.0
    edits: float = math.inf  # the greatest edit distance, where that counts as well as the cut
    ordered: bool = False  # whether it must weigh at least as much as the ordered levels before it
    compatible: bool = False  # whether it means that the values agree as far as they are known


LevelScale = tuple[Level, ...]


class Comparator(ABC):
    """One way to grade a field. A subclass in `comparators/` that has a `name` is found by the registry."""

    name: ClassVar[str]  # in specs; what a released name does must never change
    caption: ClassVar[str]  # on the Files screen
    method: ClassVar[str]  # in the report
    kinds: ClassVar[tuple[Kind, ...]] = ()  # the fields that it is offered for; empty for all
    is_offered: ClassVar[bool] = True  # False for one that suits only fields which are made for it
    cut_rule: ClassVar[str] = ""  # completes "The cuts must be ..."
    # Whether a pair's level depends on other records, as by the rarity of words. A cluster's workers see
    # only their own blocks, so a cluster refuses such a comparator.
    needs_all_records: ClassVar[bool] = False
    seeks_neighbours: ClassVar[bool] = False  # whether its matches are sought among the nearest texts

    def default_cuts(self, field: Field) -> tuple[float, ...]:
        """Where the levels part unless the field says otherwise; empty if it takes no cuts."""
        return ()

    def allows_cut(self, cut: float) -> bool:
        return False

    @abstractmethod
    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        """The levels between "different" and "exact", weakest first, given ascending cuts.

        `swapped` holds one level if the field may be swapped with another, and must be placed among them.
        """

    @abstractmethod
    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel | None:
        """What grades pairs of unequal values that are not blank; None if all are simply different.

        Called once a field, with its distinct values and every record's code: the place to parse a cell
        into a list or a point, or to count words. The kernel is then called from several threads at once.
        """

    def partly_known(self, values: pa.StringArray) -> Flags | None:
        """The values that stand for many, as 1938 does for its days. The kernel grades them even if equal."""
        return None

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        """The blocking keys worth trying on the field."""
        return keys_for_kind(encoded)

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        """Ways to code these values so that close ones often share a code; -1 is shared with none.

        u is sampled among the pairs that share one, besides those that begin or end alike.
        """
        return []


def place_of(scale: LevelScale, test: str) -> int:
    """The first level with this test, or 0 if there is none."""
    return next((at for at, level in enumerate(scale) if level.test == test), 0)


def level_where(passed: Flags, place: int) -> Ints:
    """A kernel's answer: `place` for the pairs that passed, and 0 for the rest."""
    return passed.view(np.uint8) * np.uint8(place)
