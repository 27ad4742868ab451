"""How many matches two files can hold."""

from engine.compare.pair_list import PairList
from engine.spec.linkage import Cardinality, single_sides

_SLACK = 1.05  # a model without rivals may expect a few too many and still be sound


def overfull(pairs: PairList, matches: float, cardinality: Cardinality) -> int | None:
    """The most matches that the files have room for, if `matches` is plainly more."""
    sizes = pairs.size_a, pairs.size_b
    room = [sizes[side] for side in single_sides(cardinality, pairs.deduplicating)]
    return min(room) if room and matches > _SLACK * min(room) + 1 else None
