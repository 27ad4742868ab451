"""What labels teach: a ridge logistic regression of the answers, with the model's log-odds as its offset.

Every coefficient has a normal prior about 0, and the answers themselves say how wide: narrow while they bear
the model out, so that a slip moves little, and wide once they contradict it, so that a few move a class.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from engine.arrays import Floats, Ints
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.calibration.evidence import Evidence
from engine.model.calibration.features import Features
from engine.model.fit import HeldOutLoss
from engine.progress import Progress

EVEN_LABEL_WEIGHT = 0.5  # the λ at which labels count as Bayes' rule counts them
_LEAST_UNLABELLED_WEIGHT = 0.2  # labels alone cannot fix more coefficients than there are labels
_SPREADS = np.array(
    [0.15, 0.5, 1.5, 4.5]
)  # from a model that is nearly right to one gone astray, which is rarer
_ORDINARY_VARIANCE = 1.0  # of a pair's log-odds; any model's own are taken to allow for so much
_STEPS, _TOLERANCE = 30, 1e-3  # of Newton's method


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: Floats  # (D,)
    confidence: float = 1.0  # the share of its log-odds that a pair above even odds keeps

    def term(self, features: Features) -> Floats:
        """(N,) what it adds to each pair's log-odds."""
        moved = features.times(self.coefficients)
        return moved - np.float32(1 - self.confidence) * np.maximum(features.log_odds + moved, 0)


def regress(
    evidence: Evidence, of_links: Floats, chosen: float | None, tried: tuple[float, ...], progress: Progress
) -> tuple[Regression, float, tuple[HeldOutLoss, ...]]:
    """The regression, its λ, and how well each λ predicts labels that it was not shown.

    `of_links` are the features of some likely matches.
    """
    spread = likely_spread(evidence)

    def predict(shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
        for label_weight in label_weights:
            coefficients = fit_coefficients(evidence.where(shown), spread, label_weight)
            yield evidence.log_odds[hidden] + evidence.features[hidden] @ coefficients

    held_out = held_out_losses(evidence.if_match > evidence.if_nonmatch, predict, chosen, progress, tried)
    label_weight = label_weight_to_use(held_out, chosen, EVEN_LABEL_WEIGHT)
    confidence = _confidence(evidence, spread, of_links) if label_weight and len(of_links) else 1.0
    return Regression(fit_coefficients(evidence, spread, label_weight), confidence), label_weight, held_out


def _confidence(evidence: Evidence, spread: float, of_links: Floats) -> float:
    """Labels that show a model to be wrong seldom show just how, and that doubt evens the odds of its links.

    This is the probit approximation to the posterior mean of their probability.
    """
    curvature = _best_mode(evidence, spread)[2]
    variance = np.median(np.einsum("ij,ji->i", of_links, np.linalg.solve(curvature, of_links.T)))
    return float(1 / np.sqrt(1 + np.pi * max(variance - _ORDINARY_VARIANCE, 0) / 8))


def likely_spread(evidence: Evidence) -> float:
    """The prior's standard deviation: the geometric mean of `_SPREADS`, weighted by the labels."""
    marginal = []
    for spread in _SPREADS:
        _, objective, curvature = _best_mode(evidence, spread)
        marginal.append(objective - np.linalg.slogdet(curvature * spread**2)[1] / 2)  # Laplace's method
    return float(np.exp(softmax(marginal - np.log(_SPREADS)) @ np.log(_SPREADS)))


def fit_coefficients(evidence: Evidence, spread: float, label_weight: float) -> Floats:
    """Winkler's equation 9: the most of λ times the labels' log-likelihood plus 1 - λ times the rest.

    What the unlabelled pairs say is already in the offset, so their part is the log prior about it.
    """
    if not label_weight:
        return np.zeros(evidence.features.shape[1])
    ratio = label_weight / max(1 - label_weight, _LEAST_UNLABELLED_WEIGHT)
    return _best_mode(evidence, spread * np.sqrt(ratio))[0]


def _best_mode(evidence: Evidence, spread: float) -> tuple[Floats, float, Floats]:
    """Answers against near certainty are either slips or news, so the search starts from both readings."""
    says_match = evidence.if_match > evidence.if_nonmatch
    believed = replace(evidence, if_match=says_match + 1e-12, if_nonmatch=~says_match + 1e-12)
    unmoved = np.zeros(evidence.features.shape[1])
    starts = unmoved, _mode(believed, spread, unmoved)[0]
    return max((_mode(evidence, spread, start) for start in starts), key=lambda mode: mode[1])


def _mode(evidence: Evidence, spread: float, coefficients: Floats) -> tuple[Floats, float, Floats]:
    """The nearest maximum of the log posterior, its value, and the curvature there."""

    def objective(at: Floats) -> float:
        return float(evidence.weigh(evidence.features @ at)[0].sum() - at @ at / (2 * spread**2))

    features, reached = evidence.features, objective(coefficients)
    for _ in range(_STEPS):
        _, before, after = evidence.weigh(features @ coefficients)
        information = np.maximum(before * (1 - before) - after * (1 - after), 0)
        curvature = (features.T * information) @ features + np.eye(len(coefficients)) / spread**2
        gradient = (after - before) @ features - coefficients / spread**2
        step = np.linalg.solve(curvature, gradient)
        while gradient @ step > _TOLERANCE and objective(coefficients + step) <= reached:
            step /= 2
        if gradient @ step <= _TOLERANCE:
            break
        coefficients = coefficients + step
        reached = objective(coefficients)
    return coefficients, reached, curvature
