"""The result of comparing candidate pairs: all that a model sees of the files."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.pair_list import PairList
from engine.records.households import Households
from engine.records.source_pairs import Sources
from engine.spec.fields import Kind, Role

BLANK = 0
DISAGREE = 1


class FieldLevels(msgspec.Struct, frozen=True):
    """A field's levels: BLANK, DISAGREE, then ever closer agreement. The last is exact agreement."""

    name: str
    role: Role
    levels: tuple[str, ...]  # in plain words
    grades: tuple[int, ...]  # each level's state in Winkler's base 5: 0 blank, 1 disagree, ... 4 agree
    u: tuple[float, ...]  # each level's share of all pairs, candidates or not; positive, summing to 1
    goes_with: tuple[int, ...] = ()  # the places of commoner fields whose values depend on its own
    kind: Kind = "text"
    ordered: tuple[int, ...] = ()  # levels, from disagreement up to exact, whose weights must not fall

    @property
    def exact(self) -> int:
        return len(self.levels) - 1


@dataclass(frozen=True, eq=False)
class Comparisons(PairList):
    """Every candidate is counted in the pattern table; those that could be matches are also retained.

    Shapes: F fields, P patterns, N retained pairs. Patterns are sorted as rows, pairs by (a, b); when
    deduplicating, a < b.
    """

    size_a: int
    size_b: int
    deduplicating: bool
    fields: tuple[FieldLevels, ...]
    patterns: Ints  # (P, F) uint8 levels
    counts: Ints  # (P,) candidates with each pattern
    a: Ints  # (N,) int32 row in the first file
    b: Ints  # (N,) int32 row in the second file
    pattern: Ints  # (N,) int32 row in `patterns`
    found_by: Ints  # (N,) uint32; bit k is set where blocking pass k finds the pair
    # (F + 2 C, size_a) float32: how common the record's value is among both files' values, or 0 where blank;
    # then `count_holders` for each of the C `combined_fields`
    share_a: Floats
    share_b: Floats  # (F + 2 C, size_b) the same
    pruned: bool = False  # whether a fit has shown that the pairs not retained are all hopeless
    households: Households | None = None
    sources: Sources | None = None

    @cached_property
    def dropped(self) -> Ints:
        """(P,) candidates that were counted but not retained."""
        dropped = self.counts.copy()
        np.subtract.at(dropped, self.pattern, 1)  # bincount would copy the pairs' patterns
        return dropped
