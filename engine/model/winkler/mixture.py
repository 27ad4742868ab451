"""The latent-class model of section 3.1, and its EM steps. Class 0 is the matches.

Shapes: C classes, K cells, Q fields with frequency categories.
"""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Flags, Floats
from engine.em import EMRun, EMSteps, run_em
from engine.model.winkler.cells import CATEGORIES, Cells
from engine.model.winkler.loglinear import LogLinear, Margin, independent, margin
from engine.progress import Progress, silent

TOLERANCE = 1e-6  # pairs that change class in a step, for each match
LEAST_PSEUDO_COUNT = 1e-6  # keeps every weight finite where α = 1
UNSUPERVISED_LABEL_WEIGHT = 0.001  # the paper's λ for "no labels", at which δ still smooths
_BOUND_CYCLES = 100


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats  # (C,)
    classes: tuple[LogLinear, ...]
    categories: Floats  # (C, Q, 5) a frequency category's probability, given exact agreement

    @property
    def prior_log_odds(self) -> float:
        return float(np.log(self.shares[0] / self.shares[1:].sum()))

    def margins(self, within: int) -> list[Floats]:
        """Each field's probabilities in one class."""
        model = self.classes[within]
        return [margin(model, (field,)) for field in range(sum(len(block.fields) for block in model))]

    def with_terms(self, terms: list[list[Margin]]) -> "Mixture":
        """The same margins with the fields independent, ready to fit each class's `terms`."""
        classes = tuple(independent(self.margins(within), own) for within, own in enumerate(terms))
        return replace(self, classes=classes)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The counts of equation 13, (K,) each, already multiplied by 1 - λ or λ."""

    cells: Cells
    unlabelled: Floats
    matches: Floats
    nonmatches: Floats
    smoothing: float = 0.0  # λδ, added to every observed cell of every class

    def where(self, keep: Flags) -> "Evidence":
        counts = (self.unlabelled[keep], self.matches[keep], self.nonmatches[keep])
        return Evidence(self.cells.where(keep), *counts, self.smoothing)


@dataclass(frozen=True)
class Limit:
    """Bounds on the probability that a field agrees within a class."""

    within: int
    field: int
    low: float
    high: float


@dataclass(frozen=True)
class Estimator:
    iterations: int
    alpha: float = 1.0
    limits: tuple[Limit, ...] = ()

    @property
    def pseudo_count(self) -> float:
        return max(self.alpha - 1, LEAST_PSEUDO_COUNT)


def even_categories(classes: int, cells: Cells) -> Floats:
    return np.full((classes, cells.categories.shape[1], CATEGORIES), 1 / CATEGORIES)


def log_joint(mixture: Mixture, cells: Cells) -> Floats:
    """(C, K) log P(pattern | class) P(class): the summands of equation 4."""
    joint = np.repeat(np.log(mixture.shares)[:, None], len(cells), axis=1)
    for row, model in zip(joint, mixture.classes, strict=True):
        for block in model:
            for term, table in zip(block.terms, block.tables, strict=True):
                row += np.log(table).ravel()[cells.index(term)]
    for at, category in enumerate(cells.categories.T):
        joint += np.pad(np.log(mixture.categories[:, at]), ((0, 0), (1, 0)))[:, category]
    return joint


def log_odds(mixture: Mixture, cells: Cells) -> Floats:
    """(K,) the log odds of a match."""
    joint = log_joint(mixture, cells)
    return joint[0] - np.logaddexp.reduce(joint[1:])


def e_step(mixture: Mixture, evidence: Evidence) -> tuple[Floats, float]:
    """(C, K) the expected counts of equation 16, and the log likelihood that EM raises.

    A nonmatch label leaves the pair's class open among the classes of nonmatches.
    """
    joint = log_joint(mixture, evidence.cells)
    nonmatch = np.logaddexp.reduce(joint[1:])
    either = np.logaddexp(joint[0], nonmatch)
    expected = evidence.unlabelled * np.exp(joint - either) + evidence.smoothing
    expected[0] += evidence.matches
    expected[1:] += evidence.nonmatches * np.exp(joint[1:] - nonmatch)
    parts = evidence.unlabelled * either + evidence.matches * joint[0] + evidence.nonmatches * nonmatch
    return expected, float(parts.sum() + evidence.smoothing * joint.sum())


def m_step(mixture: Mixture, cells: Cells, expected: Floats, estimator: Estimator) -> Mixture:
    """Equations 11, 12, 14 and 15; with interactions, one cycle of proportional fitting."""
    extra = estimator.pseudo_count
    classes = tuple(
        tuple(block.fitted(partial(cells.table, counts=counts), extra) for block in model)
        for model, counts in zip(mixture.classes, expected, strict=True)
    )
    categories = np.empty_like(mixture.categories)
    for within, at in np.ndindex(categories.shape[:2]):
        counts = np.bincount(cells.categories[:, at], expected[within], CATEGORIES + 1)[1:] + extra
        categories[within, at] = counts / counts.sum()
    sizes = expected.sum(axis=1) + extra
    return within_limits(Mixture(sizes / sizes.sum(), classes, categories), estimator.limits)


def within_limits(mixture: Mixture, limits: tuple[Limit, ...]) -> Mixture:
    """Scale agreement against the other states until every bound holds."""
    classes = [list(model) for model in mixture.classes]
    for _ in range(_BOUND_CYCLES):
        moved = False
        for limit in limits:
            model = classes[limit.within]
            at = next(index for index, block in enumerate(model) if limit.field in block.fields)
            states = model[at].margin((limit.field,))
            wanted = float(np.clip(np.clip(states[-1], limit.low, limit.high), 1e-12, 1 - 1e-12))
            if abs(wanted - states[-1]) > 1e-10:
                factors = np.full(len(states), (1 - wanted) / states[:-1].sum())
                factors[-1] = wanted / states[-1]
                model[at], moved = model[at].rescaled(limit.field, factors), True
        if not moved:
            break
    return replace(mixture, classes=tuple(map(tuple, classes)))


def log_prior(mixture: Mixture, estimator: Estimator) -> float:
    """Equation 6."""
    extra = estimator.pseudo_count
    tables = sum(block.log_prior(extra) for model in mixture.classes for block in model)
    return float(tables + extra * (np.log(mixture.shares).sum() + np.log(mixture.categories).sum()))


class _MixtureSteps(EMSteps[Mixture, tuple[Floats, float]]):
    tolerance = TOLERANCE

    def __init__(self, evidence: Evidence, estimator: Estimator) -> None:
        self._cells, self._estimator = evidence.cells, estimator
        # A step is measured by the E-steps on either side of it, and the second also starts the next.
        self._e_step = lru_cache(maxsize=2)(partial(e_step, evidence=evidence))

    def e_step(self, parameters: Mixture) -> tuple[Floats, float]:
        return self._e_step(parameters)

    def m_step(self, expected: tuple[Floats, float], earlier: Mixture) -> Mixture:
        return m_step(earlier, self._cells, expected[0], self._estimator)

    def change(self, before: Mixture, after: Mixture) -> float:
        old, new = self.e_step(before)[0], self.e_step(after)[0]
        return float(np.abs(new - old).sum() / max(old[0].sum(), 1))

    def objective(self, parameters: Mixture, expected: tuple[Floats, float]) -> float:
        return expected[1] + log_prior(parameters, self._estimator)


def fit_mixture(
    start: Mixture, evidence: Evidence, estimator: Estimator, progress: Progress = silent
) -> EMRun[Mixture]:
    start = within_limits(start, estimator.limits)
    return run_em(_MixtureSteps(evidence, estimator), start, estimator.iterations, progress)
