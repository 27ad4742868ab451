"""A pilot linkage that needs neither blocking nor truth.

A quick model says which of the pairs that a search finds are matches, and those show what blocking must keep.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.blocking.overlap import Codes
from engine.compare.chance import measure_fields
from engine.compare.comparer import comparer_for
from engine.compare.comparisons import BLANK, DISAGREE, FieldLevels
from engine.compare.search import SAMPLED_RECORDS, search
from engine.em import EMSteps, run_em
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


def run_pilot(
    records: EncodedRecords, keys: Mapping[Key, Callable[[], Codes]], seed: int, progress: Progress
) -> Pilot:
    found = search(records, keys, SAMPLED_RECORDS, _PARTNERS, np.random.default_rng(seed), progress)
    a, b, others = found.a, found.b, max(records.size_a, records.size_b)
    fields = measure_fields(records, seed, progress, combined=False)
    levels = list(
        in_threads(
            lambda one: comparer_for(records, one).levels(a, b).astype(np.intp),
            records.fields,
            "Trying a sample",
            progress,
        )
    )
    model = _QuickModel(fields, levels, found.asker, len(found.rows), max(others, 1), records.deduplicating)
    probability = model.e_step(run_em(model, (model.starts, 0.5), _ITERATIONS - 1).parameters)
    likely = probability > _NEGLIGIBLE
    return Pilot(a[likely], b[likely], probability[likely] * found.design_weight)


_QuickParameters = tuple[list[Floats], float]  # each field's m, and the share of records that have a match


@dataclass(frozen=True, eq=False)
class _QuickModel(EMSteps[_QuickParameters, Floats]):
    """Two classes with u fixed; one match a record unless `several`."""

    fields: tuple[FieldLevels, ...]
    levels: Sequence[Ints]
    asker: Ints
    askers: int
    others: int
    several: bool

    @property
    def starts(self) -> list[Floats]:
        return [_first_guess(field) for field in self.fields]

    def e_step(self, parameters: _QuickParameters) -> Floats:
        (m, matched), weight = parameters, np.zeros(len(self.asker))
        for field, level, shares in zip(self.fields, self.levels, m, strict=True):
            weights = np.log(shares * (1 - field.u[BLANK] + 1e-12) / field.u)
            weights[BLANK] = 0
            weight += weights[level]
        if self.several:
            return expit(weight + np.log(matched / self.others))
        odds = np.exp(np.minimum(weight, 500)) * matched / (1 - matched) / self.others
        return odds / (1 + np.bincount(self.asker, odds, self.askers))[self.asker]

    def m_step(self, expected: Floats, earlier: _QuickParameters) -> _QuickParameters:
        m = [
            _filled_shares(np.bincount(level, expected, len(start)) + _PRIOR_MATCHES * start)
            for level, start in zip(self.levels, self.starts, strict=True)
        ]
        return m, (expected.sum() + 1) / (self.askers + 2)


def _first_guess(field: FieldLevels) -> Floats:
    disagree, partial, exact = _FIRST_M
    m = np.full(len(field.u), partial / len(field.u))
    m[DISAGREE], m[-1] = disagree, exact
    return _filled_shares(m)


def _filled_shares(counts: Floats) -> Floats:
    """Shares among the levels that are not blank."""
    return np.maximum(counts, 1e-12) / counts[DISAGREE:].sum()
