"""Comparisons with more pairs, or with fewer."""

from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Ints, distinct
from engine.compare.comparisons import Comparisons
from engine.compare.patterns import PatternTally, pattern_codes, pattern_levels


def with_tally(old: Comparisons, tally: PatternTally) -> Comparisons:
    """The tally's pairs are sorted, and none of them is retained already."""
    if not len(tally.codes):
        return old
    sizes = [len(field.levels) for field in old.fields]
    old_codes = pattern_codes(list(old.patterns.T), sizes)
    codes = distinct(old_codes, tally.codes)
    moved, counted, pattern = (
        np.searchsorted(codes, one).astype(np.int32) for one in (old_codes, tally.codes, tally.code)
    )
    counts = np.zeros(len(codes), np.int64)
    counts[moved] = old.counts
    counts[counted] += tally.counts
    retained = np.bincount(pattern, minlength=len(codes))
    retained[moved] += old.counts - old.dropped
    at = old.places(tally.a, tally.b)
    pattern = np.insert(moved[old.pattern], at, pattern)
    return replace(
        old,
        patterns=pattern_levels(codes, sizes),
        counts=np.maximum(counts, retained),
        a=np.insert(old.a, at, tally.a),
        b=np.insert(old.b, at, tally.b),
        pattern=pattern,
        found_by=np.insert(old.found_by, at, tally.found_by),
    )


def retaining(comparisons: Comparisons, kept: Flags | Ints | slice) -> Comparisons:
    """With only these pairs retained. The rest are still counted in the pattern table."""
    return replace(
        comparisons,
        a=comparisons.a[kept],
        b=comparisons.b[kept],
        pattern=comparisons.pattern[kept],
        found_by=comparisons.found_by[kept],
    )


def without(comparisons: Comparisons, gone: Flags, share: float) -> Comparisons:
    """Without the retained pairs that are `gone`, and that `share` of the pairs that were only counted."""
    fewer = retaining(comparisons, ~gone)
    # Rounded as a running total, since most patterns have a count or two.
    dropped = np.diff(np.rint(np.cumsum(comparisons.dropped) * (1 - share)), prepend=0).astype(np.int64)
    return replace(fewer, counts=dropped + np.bincount(fewer.pattern, minlength=len(dropped)))
