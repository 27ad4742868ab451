"""Patterns: a pair's levels on every field as one integer, and the tally of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.errors import PairdeskError


@dataclass(frozen=True, eq=False)
class PatternTally:
    """The count of each pattern among some candidates, and the list of those that are retained."""

    codes: Ints  # distinct, uint64
    counts: Ints
    a: Ints
    b: Ints
    code: Ints  # of each retained pair
    found_by: Ints


def check_pattern_room(sizes: Sequence[int]) -> None:
    if math.prod(sizes) > 2**64:
        raise PairdeskError("The fields have too many levels between them. Remove a field or some cuts.")


def pattern_codes(levels: Sequence[Ints], sizes: Sequence[int]) -> Ints:
    """Codes that sort as the patterns do, given each field's levels and its number of them."""
    narrow = math.prod(sizes) < 2**32
    codes: Ints = np.zeros(len(levels[0]), np.uint32 if narrow else np.uint64)
    for column, size in zip(levels, sizes, strict=True):
        codes *= size
        codes += column
    return codes


def pattern_levels(codes: Ints, sizes: Sequence[int]) -> Ints:
    """(P, F) uint8: the inverse of `pattern_codes`."""
    patterns = np.empty((len(codes), len(sizes)), np.uint8)
    for column in reversed(range(len(sizes))):
        codes, patterns[:, column] = np.divmod(codes, sizes[column])
    return patterns


def add_tallies(tallies: Iterable[PatternTally]) -> PatternTally:
    """One or more tallies as one, with sorted codes and the pairs in the order given."""
    codes: list[Ints] = []
    counts: list[Ints] = []
    pairs: tuple[list[Ints], ...] = ([], [], [], [])
    for tally in tallies:
        codes.append(tally.codes)
        counts.append(tally.counts)
        for parts, part in zip(pairs, (tally.a, tally.b, tally.code, tally.found_by), strict=True):
            parts.append(part)
        if len(codes) > 64:  # or memory would follow the candidates
            codes, counts = ([part] for part in _add_counts(codes, counts))
    return PatternTally(*_add_counts(codes, counts), *map(_drain, pairs))


def _add_counts(codes: list[Ints], counts: list[Ints]) -> tuple[Ints, Ints]:
    distinct, index = np.unique(np.concatenate(codes), return_inverse=True)
    return distinct, np.bincount(index, np.concatenate(counts), len(distinct)).astype(np.int64)


def _drain(parts: list[Ints]) -> Ints:
    whole = np.concatenate(parts)
    parts.clear()
    return whole
