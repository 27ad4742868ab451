"""A pilot linkage that needs neither blocking nor truth.

A quick model says which of the pairs that a search finds are matches, and those show what blocking must keep.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.blocking.keys import KeyCodes
from engine.compare.candidates import prepare_fields
from engine.compare.comparisons import BLANK, DISAGREE, FieldLevels
from engine.compare.search import SAMPLED_RECORDS, search
from engine.progress import Progress
from engine.records.table import EncodedRecords
from engine.spec.blocking import Key
from engine.threads import in_threads

_PARTNERS = 40  # kept for each record: room for its household, its namesakes and its duplicates
# The quick model only has to tell plain matches from the rest.
_ITERATIONS = 12  # of EM, which starts near the answer
_FIRST_M = (0.05, 0.15, 0.8)  # disagreement, partial agreement and exact agreement in a typical match
_PRIOR_MATCHES = 20  # the weight of that guess, which holds m in place where few records match
_NEGLIGIBLE = 1e-3  # a probability under which a pair is left out of the result


@dataclass(frozen=True, eq=False)
class Pilot:
    """Pairs of rows that are likely to be matches."""

    a: Ints
    b: Ints
    matches: Floats  # each pair's probability times its design weight


def run_pilot(records: EncodedRecords, keys: dict[Key, KeyCodes], seed: int, progress: Progress) -> Pilot:
    found = search(records, keys, SAMPLED_RECORDS, _PARTNERS, np.random.default_rng(seed), progress)
    a, b, others = found.a, found.b, max(records.size_a, records.size_b)
    comparers, fields, _ = prepare_fields(records, seed, progress)
    levels = list(in_threads(lambda one: one.levels(a, b), comparers, "Trying a sample", progress))
    probability = _quick_model(
        fields, levels, found.asker, len(found.rows), max(others, 1), records.deduplicating
    )
    likely = probability > _NEGLIGIBLE
    return Pilot(a[likely], b[likely], probability[likely] * found.design_weight)


def _quick_model(
    fields: tuple[FieldLevels, ...], levels: list[Ints], asker: Ints, askers: int, others: int, several: bool
) -> Floats:
    """Each pair's probability by two-class EM with u fixed; one match a record unless `several`."""
    starts = [_first_guess(field) for field in fields]
    m, matched = starts, 0.5
    for _ in range(_ITERATIONS):
        weight = np.zeros(len(asker))
        for field, level, shares in zip(fields, levels, m, strict=True):
            weights = np.log(shares * (1 - field.u[BLANK] + 1e-12) / field.u)
            weights[BLANK] = 0
            weight += weights[level]
        if several:
            probability = expit(weight + np.log(matched / others))
        else:
            odds = np.exp(np.minimum(weight, 500)) * matched / (1 - matched) / others
            probability = odds / (1 + np.bincount(asker, odds, askers))[asker]
        matched = (probability.sum() + 1) / (askers + 2)
        counts = [
            np.bincount(level, probability, len(start)) for level, start in zip(levels, starts, strict=True)
        ]
        m = [
            _filled_shares(count + _PRIOR_MATCHES * start)
            for count, start in zip(counts, starts, strict=True)
        ]
    return probability


def _first_guess(field: FieldLevels) -> Floats:
    disagree, partial, exact = _FIRST_M
    m = np.full(len(field.u), partial / len(field.u))
    m[DISAGREE], m[-1] = disagree, exact
    return _filled_shares(m)


def _filled_shares(counts: Floats) -> Floats:
    """Shares among the levels that are not blank."""
    return np.maximum(counts, 1e-12) / counts[DISAGREE:].sum()
