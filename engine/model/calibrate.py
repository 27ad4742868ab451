"""The label correction: a ridge logistic model of the labels, with the score as its offset.

It models a label given the pair, so it is not biased by choosing pairs on their scores. A coefficient
changes a pair's own odds, and with them those of its rivals; an intercept and a slope then act on the result.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints

SLIP = 0.01  # the share of labels taken to be wrong, so that no single slip can pull the fit far
_SLOPE_REACH = 6.0  # in log-odds; labels say little about how certain the near-certain pairs are
_STEPS = 30
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Cases:
    """Labelled pairs. Shapes: K pairs, D features, R rivals of those pairs."""

    log_odds: Floats  # (K,) without labels
    is_match: Flags
    features: Floats  # (K, D)
    rival_features: Floats  # (R, D)
    rival_shares: csr_array  # (2K, R): how much of each pair's first, then second, record the rival holds

    def __len__(self) -> int:
        return len(self.log_odds)

    def where(self, keep: Ints) -> "Cases":
        shares = self.rival_shares[np.concatenate([keep, keep + len(self)])]
        used = np.unique(shares.indices)
        return Cases(
            self.log_odds[keep],
            self.is_match[keep],
            self.features[keep],
            self.rival_features[used],
            shares[:, used],
        )


def without_rivals(log_odds: Floats, is_match: Flags, features: Floats) -> Cases:
    return Cases(log_odds, is_match, features, features[:0], csr_array((2 * len(log_odds), 0)))


@dataclass(frozen=True, eq=False)
class Correction:
    coefficients: Floats  # (D,)
    intercept: float = 0.0
    slope: float = 0.0

    def after_rivals(self, log_odds: Floats) -> Floats:
        return log_odds + self.intercept + self.slope * np.clip(log_odds, -_SLOPE_REACH, _SLOPE_REACH)

    def predict(self, cases: Cases) -> Floats:
        return self.after_rivals(_contest(cases, self.coefficients)[0])


@dataclass(frozen=True, eq=False)
class Prior:
    """Normal priors: the coefficients' means, then standard deviations."""

    centre: Floats
    coefficients: Floats
    intercept: float
    slope: float


def label_loss(log_odds: Floats, is_match: Flags) -> Floats:
    """Each label's log loss, allowing for slips."""
    return -np.log(SLIP + (1 - 2 * SLIP) * expit(np.where(is_match, log_odds, -log_odds)))


def fit_correction(cases: Cases, prior: Prior, label_weight: float) -> Correction:
    """Maximise λ times the labels' log-likelihood plus the log prior, by Gauss-Newton steps."""
    centre = np.append(prior.centre, [0.0, 0.0])
    precision = np.append(prior.coefficients, [prior.intercept, prior.slope]) ** -2.0

    def correction(values: Floats) -> Correction:
        # A slope below -1 would turn the order of the pairs round.
        return Correction(values[:-2], float(values[-2]), max(float(values[-1]), -0.95))

    def penalised_loss(values: Floats) -> float:
        loss = label_loss(correction(values).predict(cases), cases.is_match).sum()
        return float(label_weight * loss + precision @ (values - centre) ** 2 / 2)

    values, loss = centre, penalised_loss(centre)
    for _ in range(_STEPS):
        gradient, curvature = _derivatives(cases, correction(values))
        step = np.linalg.solve(
            label_weight * curvature + np.diag(precision),
            label_weight * gradient + precision * (values - centre),
        )
        while (next_loss := penalised_loss(values - step)) > loss and np.abs(step).max() > _TOLERANCE:
            step /= 2
        values, loss = values - step, next_loss
        if np.abs(step).max() <= _TOLERANCE:
            break
    return correction(values)


def _contest(cases: Cases, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """The pairs' log-odds once they and their rivals have moved; each rival's growth, and each record's."""
    growth = np.exp(np.clip(cases.rival_features @ coefficients, -30, 30))
    crowding = np.maximum(1 + cases.rival_shares @ (growth - 1), 1e-13)
    moved = cases.features @ coefficients - np.log(crowding).reshape(2, -1).sum(axis=0)
    return cases.log_odds + moved, growth, crowding


def _derivatives(cases: Cases, correction: Correction) -> tuple[Floats, Floats]:
    """The loss's gradient, and the usual positive stand-in for its Hessian."""
    contested, growth, crowding = _contest(cases, correction.coefficients)
    of_rivals = cases.rival_shares @ (growth[:, None] * cases.rival_features) / crowding[:, None]
    own = cases.features - of_rivals[: len(cases)] - of_rivals[len(cases) :]
    own *= 1 + correction.slope * (np.abs(contested) < _SLOPE_REACH)[:, None]
    jacobian = np.column_stack([own, np.ones(len(cases)), np.clip(contested, -_SLOPE_REACH, _SLOPE_REACH)])
    probability = expit(correction.after_rivals(contested))
    right = np.where(cases.is_match, probability, 1 - probability)
    trusted = (1 - 2 * SLIP) * right / (SLIP + (1 - 2 * SLIP) * right)
    gradient = (trusted * (probability - cases.is_match)) @ jacobian
    return gradient, (jacobian.T * (probability * (1 - probability))) @ jacobian
