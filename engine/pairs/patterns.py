"""Patterns: a pair's levels on every field as one integer, and the tally of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.errors import PairdeskError
from engine.pairs.comparisons import BLANK, DISAGREE, FieldLevels

# A pair is hopeless if it is less likely than this to be a match even on generous assumptions.
_HOPELESS = 1e-2
_MOST_DUPLICATES = 10  # that a record is expected to have, on average
_GENEROUS_DISAGREEMENT = 0.25  # the share of matches that may disagree outright on a person's field
_GENEROUS_PARTIAL = 0.3  # ... and that may be at any one level of partial agreement
_GENEROUS_MOVERS = 0.5  # ... and that may disagree on every household field at once


@dataclass(frozen=True, eq=False)
class Tally:
    """Some candidates: all of them counted by pattern code, and those retained listed."""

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
    codes = np.zeros(len(levels[0]), np.uint32 if narrow else np.uint64)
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


def generous_weights(fields: Sequence[FieldLevels], patterns: Ints) -> Floats:
    """(P,) a weight that a fitted model is unlikely to exceed by much."""
    person, household = np.zeros(len(patterns)), np.zeros(len(patterns))
    for column, field in enumerate(fields):
        m = np.full(len(field.u), _GENEROUS_PARTIAL)
        m[DISAGREE], m[-1] = _GENEROUS_DISAGREEMENT, 1.0
        weights = np.log(m / field.u)
        weights[DISAGREE] = min(weights[DISAGREE], 0.0)
        weights[BLANK] = 0.0
        # A level too rare to measure is not thereby better evidence than exact agreement.
        weights = np.minimum(weights, weights[-1])
        total = household if field.role == "household" else person
        total += weights[patterns[:, column]]
    return person + np.maximum(household, math.log(_GENEROUS_MOVERS))


@dataclass(frozen=True)
class Sieve:
    """Which candidates are retained."""

    fields: tuple[FieldLevels, ...]
    least_weight: float  # -inf to retain them all

    @classmethod
    def for_hopeful(
        cls, fields: tuple[FieldLevels, ...], size_a: int, size_b: int, deduplicating: bool
    ) -> "Sieve":
        """At best, every record of the smaller file has a match, or every record several duplicates."""
        odds_against = max(size_a, size_b) / (_MOST_DUPLICATES if deduplicating else 1)
        return cls(fields, math.log(_HOPELESS * odds_against))

    @property
    def sizes(self) -> list[int]:
        return [len(field.levels) for field in self.fields]

    def tally(self, a: Ints, b: Ints, found_by: Ints, levels: Sequence[Ints]) -> Tally:
        code = pattern_codes(levels, self.sizes)
        coded = pa.array(code).dictionary_encode()
        codes, index = coded.dictionary.to_numpy(), coded.indices.to_numpy()
        hopeful = generous_weights(self.fields, pattern_levels(codes, self.sizes)) >= self.least_weight
        kept = np.flatnonzero(hopeful.take(index))
        counts = np.bincount(index, minlength=len(codes))
        return Tally(
            codes, counts, a[kept].astype(np.int32), b[kept].astype(np.int32), code[kept], found_by[kept]
        )


def add_tallies(tallies: Iterable[Tally]) -> Tally:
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
    return Tally(*_add_counts(codes, counts), *map(_drain, pairs))


def _add_counts(codes: list[Ints], counts: list[Ints]) -> tuple[Ints, Ints]:
    distinct, index = np.unique(np.concatenate(codes), return_inverse=True)
    return distinct, np.bincount(index, np.concatenate(counts), len(distinct)).astype(np.int64)


def _drain(parts: list[Ints]) -> Ints:
    whole = np.concatenate(parts)
    parts.clear()
    return whole
