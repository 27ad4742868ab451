"""Whether records look like those that a saved model was fitted on. No warning quotes a field's value."""

import math
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.comparisons import BLANK, Comparisons
from engine.records.frequencies import fitted_counts
from engine.records.table import EncodedField, EncodedRecords

# A difference must be both large and beyond chance, so that neither a small nor a large file cries wolf.
_ERRORS = 4.0  # standard errors
_MORE_BLANK, _LESS_AGREEMENT, _MORE_UNSEEN = 0.1, 0.15, 0.2  # shares
_GROWTH = 3  # times the share of distinct values: room for new families, streets and slips
_FLOOD = 20, 0.01, 10  # a value in so many records, and such a share of them, and so many times its due


class Profile(msgspec.Struct, frozen=True):
    """Some records of one source, and their likely matches. A tuple has an entry for each field."""

    records: int
    filled: tuple[int, ...]
    distinct: tuple[int, ...]
    matched: float  # records that the model expects to have a match
    compared: tuple[float, ...]  # expected matches that have the field on both sides
    agreeing: tuple[float, ...]  # ... and agree exactly


def profile(
    records: EncodedRecords, pairs: Comparisons, probability: Floats, side: int, rows: Ints
) -> Profile:
    codes = [(one.a, one.b)[side][rows] for one in records.fields]
    inside: Flags = np.zeros((pairs.size_a, pairs.size_b)[side], bool)
    inside[rows] = True
    likely = np.flatnonzero(probability > 0.01)
    ends = (pairs.a, pairs.b) if pairs.deduplicating else ((pairs.a, pairs.b)[side],)
    partners = sum(sum_by(end[likely], probability[likely], len(inside)) for end in ends)
    likely = likely[np.any([inside[end[likely]] for end in ends], axis=0)]
    matches = sum_by(pairs.pattern[likely], probability[likely], len(pairs.patterns))
    patterns, matches = pairs.patterns[matches > 0], matches[matches > 0]
    return Profile(
        records=len(rows),
        filled=tuple(int(np.count_nonzero(one >= 0)) for one in codes),
        distinct=tuple(int(np.count_nonzero(np.bincount(one + 1)[1:])) for one in codes),
        matched=float(np.minimum(partners, 1)[rows].sum()),
        compared=tuple((matches @ (patterns != BLANK)).tolist()),
        agreeing=tuple((matches @ (patterns == [field.exact for field in pairs.fields])).tolist()),
    )


def drift(
    fields: Sequence[EncodedField], side: int, rows: Ints, now: Profile, then: Profile
) -> Iterator[str]:
    """A sentence on each way in which these rows differ from their source as the model saw it."""
    for at, encoded in enumerate(fields):
        name = encoded.field.name
        filled = (now.filled[at], now.records), (then.filled[at], then.records)
        agreeing = (now.agreeing[at], now.compared[at]), (then.agreeing[at], then.compared[at])
        if shares := _fallen(*filled, _MORE_BLANK):
            yield f"{name} is blank in {1 - shares[0]:.0%} of its records, against {1 - shares[1]:.0%}."
        if not then.filled[at]:
            if now.filled[at]:
                yield f"{name} has values, where the model saw none and so learned nothing of them."
            continue
        yield from _of_values(
            encoded, (encoded.a, encoded.b)[side][rows], then.distinct[at] / then.filled[at]
        )
        if shares := _fallen(*agreeing, _LESS_AGREEMENT):
            yield f"{name} agrees in {shares[0]:.0%} of its likely matches, against {shares[1]:.0%}."
    usual = then.matched / max(then.records, 1)
    if shares := _fallen((now.matched, now.records), (then.matched, then.records), usual / 2):
        yield (
            f"{shares[0]:.0%} of its records have a likely match, against {shares[1]:.0%}, "
            "which is right only if the rest are new people."
        )


def _of_values(encoded: EncodedField, codes: Ints, distinct: float) -> Iterator[str]:
    """`distinct` is the share of the fitted records that were the first to hold their value."""
    assert encoded.fitted is not None
    name, total = encoded.field.name, encoded.fitted.records
    used, counts = np.unique(codes[codes >= 0], return_counts=True)
    if not len(used):
        return
    before, filled = fitted_counts(encoded, used), int(counts.sum())
    known = max(1 - _GROWTH * distinct, 0)
    if shares := _fallen((counts[before > 0].sum(), filled), (known * total, total), _MORE_UNSEEN):
        yield f"{name} has values that the model never saw in {1 - shares[0]:.0%} of its records."
        return
    fewest, share, times = _FLOOD
    flood = counts[counts >= np.maximum(max(fewest, share * filled), times * filled * (before + 1) / total)]
    if len(flood):
        yield (
            f"{name} has one value in {flood.max():,} records, which the model takes to be rare. "
            "If it is a placeholder, blank it."
        )


def _fallen(now: tuple[float, float], then: tuple[float, float], least: float) -> tuple[float, float] | None:
    """The two shares, each given as a part and a whole, if the first is plainly the lower."""
    if not (now[1] and then[1]):
        return None
    shares, pooled = (now[0] / now[1], then[0] / then[1]), (now[0] + then[0]) / (now[1] + then[1])
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / now[1] + 1 / then[1]))
    return shares if shares[1] - shares[0] > max(least, _ERRORS * error) else None
