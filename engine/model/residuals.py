"""The residual check: which two fields agree together more, or less, often than the model allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from engine.arrays import Floats, sum_by
from engine.compare.comparisons import Comparisons
from engine.model.anchored.classes import NEIGHBOURS
from engine.model.diagnostics import pattern_matches
from engine.model.fit import Fit, Scores
from engine.model.winkler.cells import AGREE_GRADE, Cells, recode
from engine.model.winkler.interactions import class_terms
from engine.model.winkler.loglinear import margin
from engine.model.winkler.mixture import Estimator, Evidence, fit_mixture
from engine.model.winkler.starts import guessed_start
from engine.progress import Progress, silent

Among = Literal["matches", "nonmatches"]
_STANDARD_ERRORS = 4.0  # beyond chance, although hundreds of pairs of fields may be checked
_ODDS_FACTOR = 2.0  # large enough to matter, however many pairs there are


@dataclass(frozen=True)
class Residual:
    among: Among
    fields: tuple[str, str]
    observed: float  # pairs that agree on both
    expected: float
    odds_factor: float  # the observed odds ratio of the two agreements over the model's
    z: float

    @property
    def dependent(self) -> bool:
        return abs(self.z) > _STANDARD_ERRORS and not 1 / _ODDS_FACTOR < self.odds_factor < _ODDS_FACTOR


def residual_check(
    comparisons: Comparisons, fit: Fit, scores: Scores, progress: Progress = silent
) -> tuple[Residual, ...]:
    """Every two fields, among matches and among nonmatches; the dependent ones first, clearest on top."""
    if len(fit.fields) < 2 or not len(comparisons.counts):
        return ()
    recoding = recode(comparisons, fit.model.states if fit.model.name != "anchored" else 2)
    cells = recoding.cells
    matches = sum_by(recoding.of_pattern, pattern_matches(comparisons, scores), len(cells))
    nonmatches = np.maximum(recoding.count(None, comparisons.dropped) - matches, 0)
    if fit.model.name == "anchored":
        found = list(_anchored(comparisons, fit, cells, matches, nonmatches))
    else:
        # A fit keeps only its margins, so the interactions are fitted again to its expected counts.
        terms = class_terms(comparisons.fields, fit.model)
        start = guessed_start(comparisons, recoding, len(terms)).with_terms(terms)
        evidence = Evidence(cells, np.zeros(len(cells)), matches, nonmatches)
        mixture = fit_mixture(start, evidence, Estimator(200), progress).parameters
        found = []
        for pair, names in _field_pairs(fit):
            tables = np.array([_two_by_two(margin(model, pair)) for model in mixture.classes])
            groups: list[tuple[Among, Floats, Floats]] = [
                ("matches", matches, tables[0]),
                ("nonmatches", nonmatches, np.average(tables[1:], axis=0, weights=mixture.shares[1:])),
            ]
            found += [
                _residual(among, names, _two_by_two(cells.table(pair, counts)), shares * counts.sum())
                for among, counts, shares in groups
            ]
    return tuple(sorted(found, key=lambda residual: (not residual.dependent, -abs(residual.z))))


def _anchored(
    comparisons: Comparisons, fit: Fit, cells: Cells, matches: Floats, nonmatches: Floats
) -> Iterator[Residual]:
    """Its nonmatches are those of the whole product. Blocking hides most, so only an excess can be seen."""
    assert fit.unlabelled is not None
    ends = np.cumsum([len(levels.levels) for levels in comparisons.fields])
    agrees = np.concatenate([levels.grades for levels in comparisons.fields]) == AGREE_GRADE
    # Families, neighbours and unrelated pairs: each one's size, and its chance of agreement on each field.
    housemates = fit.unlabelled.sizes[NEIGHBOURS:]
    sizes = np.array([*housemates, max(comparisons.all_pairs - matches.sum() - sum(housemates), 0)])
    by_level = np.array([*fit.unlabelled.probabilities[NEIGHBOURS:], fit.unlabelled.u])
    agreement = np.add.reduceat(by_level * agrees, [0, *ends[:-1]], axis=1)
    states = np.stack([1 - agreement, agreement], axis=-1)
    for pair, names in _field_pairs(fit):
        observed = cells.table(pair, matches)
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / max(observed.sum(), 1e-300)
        yield _residual("matches", names, observed, expected)

        expected = np.einsum("c,ci,cj->ij", sizes, states[:, pair[0]], states[:, pair[1]])
        expected[1, 1] *= np.exp(fit.unlabelled.ties[pair[1]][pair[0]])
        excess = cells.table(pair, nonmatches)[1, 1] - expected[1, 1]
        if excess > 0:
            observed = np.maximum(expected + excess * np.array([[1, -1], [-1, 1]]), 0)
            observed[1, 1] = expected[1, 1] + excess
            yield _residual("nonmatches", names, observed, expected)


def _field_pairs(fit: Fit) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
    for first, second in combinations(range(len(fit.fields)), 2):
        yield (first, second), (fit.fields[first].name, fit.fields[second].name)


def _two_by_two(table: Floats) -> Floats:
    """Agreement, the last state, against all the others."""
    for axis in (0, 1):
        table = np.add.reduceat(table, [0, table.shape[axis] - 1], axis)
    return table


def _residual(among: Among, names: tuple[str, str], observed: Floats, expected: Floats) -> Residual:
    # Half a pair in each cell keeps empty ones from deciding the matter.
    seen, wanted = observed + 0.5, expected + 0.5
    ratios = seen / wanted
    odds_factor = float(ratios[0, 0] * ratios[1, 1] / (ratios[0, 1] * ratios[1, 0]))
    z = float(np.log(odds_factor) / np.sqrt((2 / (seen + wanted)).sum()))
    return Residual(among, names, float(observed[1, 1]), float(expected[1, 1]), odds_factor, z)
