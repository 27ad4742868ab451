"""Pruning: candidates that could not be matches are counted by pattern, but not listed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import BLANK, DISAGREE, FieldLevels
from engine.compare.patterns import PatternTally, pattern_codes, pattern_levels
from engine.kernels import kernel
from engine.kernels.layouts import (
    Bools,
    Float32s,
    Float64s,
    Int32s,
    Table,
)

ALWAYS_RETAINED = 300_000  # candidates: so few cost no time worth saving
THINNED_ABOVE = 200_000  # records in the larger file, from where namesakes far outnumber matches
# Pruning comes before any fit, so it judges a pair by m probabilities and a prior that flatter it.
_HOPELESS = 1e-2  # odds of a match, so judged, under which no fit would send the pair even to review
_MOST_DUPLICATES = 10  # that a record is expected to have, on average
_GENEROUS_DISAGREEMENT = 0.25  # the share of matches that may disagree outright on a person's field
_GENEROUS_PARTIAL = 0.3  # ... and that may be at any one level of partial agreement
_GENEROUS_MOVERS = 0.5  # ... and that may disagree on every household field at once


def generous_weights(fields: Sequence[FieldLevels], patterns: Ints) -> Floats:
    """Each pattern's weight on generous assumptions, which a fitted model is unlikely to exceed by much."""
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
class Pruner:
    """Decides which candidates are retained."""

    fields: tuple[FieldLevels, ...]
    even_weight: float  # at which a pair is as likely a match as not, at best; -inf retains every pair
    thins: bool

    @classmethod
    def of(
        cls, fields: tuple[FieldLevels, ...], shape: tuple[int, int, bool], candidates: int, keep_all: bool
    ) -> "Pruner":
        """Its prior gives every record of the smaller file a match, or every record several duplicates."""
        if keep_all or candidates <= ALWAYS_RETAINED:
            return cls(fields, -math.inf, False)
        size_a, size_b, deduplicating = shape
        odds_against = max(size_a, size_b) / (_MOST_DUPLICATES if deduplicating else 1)
        return cls(fields, math.log(odds_against), max(size_a, size_b) > THINNED_ABOVE)

    def tally(
        self, a: Ints, b: Ints, found_by: Ints, levels: Sequence[Ints], share_a: Floats | None = None
    ) -> PatternTally:
        """Given how common the first file's values are, large files lose the pairs that stay under even odds.

        There these are mostly namesakes, which grow as the square of the size.
        """
        code = pattern_codes(levels, self._sizes)
        codes, index, patterns, log_odds = self._weighed(code)
        kept = np.flatnonzero((log_odds >= math.log(_HOPELESS)).take(index))
        if self.thins and share_a is not None:
            agrees = patterns == [field.exact for field in self.fields]
            typical = np.array([field.u[-1] / (1 - field.u[BLANK]) for field in self.fields])
            odds = np.exp(np.minimum(log_odds, 0))
            kept = kept[_reach_even(a.take(kept), index.take(kept), odds, agrees, typical, share_a)]
        counts = np.bincount(index, minlength=len(codes))
        return PatternTally(
            codes, counts, a[kept].astype(np.int32), b[kept].astype(np.int32), code[kept], found_by[kept]
        )

    @property
    def _sizes(self) -> list[int]:
        return [len(field.levels) for field in self.fields]

    def _weighed(self, code: Ints) -> tuple[Ints, Ints, Ints, Floats]:
        """The distinct codes, each pair's place among them, their patterns and their generous log odds."""
        coded = pa.array(code).dictionary_encode()
        codes = coded.dictionary.to_numpy()
        patterns = pattern_levels(codes, self._sizes)
        log_odds = generous_weights(self.fields, patterns) - self.even_weight
        # One thing may have a tenth of the records, and then its name only seems common.
        for column, field in enumerate(self.fields):
            if field.kind in ("organisation", "title") and field.ordered:
                alike = np.array(field.grades)[patterns[:, column]] > 1
                log_odds[alike] = np.maximum(log_odds[alike], math.log(_HOPELESS))
        return codes, coded.indices.to_numpy(), patterns, log_odds


@kernel
def _reach_even(
    a: Int32s,
    pattern: Int32s,
    odds: Float64s,
    agrees: Table[Bools],
    typical: Float64s,
    share_a: Table[Float32s],
) -> Flags:
    kept = np.ones(len(a), np.bool_)
    for pair in range(len(a)):
        adjusted = odds[pattern[pair]]
        if adjusted < 1:
            for field in range(len(typical)):
                if agrees[pattern[pair], field]:
                    adjusted *= typical[field] / share_a[field, a[pair]]
            kept[pair] = adjusted >= 1
    return kept
