"""The label correction: a ridge logistic model of the labels, with the score as its offset.

It models a label given the pair, so it is not biased by choosing pairs on their scores. A coefficient
changes a pair's own odds, and with them those of its rivals; an intercept and two slopes follow.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints

# In log-odds: where the middle of the scale and the upper tail, which have a slope each, begin and end.
_MIDDLE, _TAIL = (-6.0, 2.0), (2.0, 10.0)
_LEAST_SLOPE = -0.9  # below -1 the order of the pairs would turn round
_TAIL_SLOPE_SPREAD = 0.45  # its prior's standard deviation
_CERTAIN = 9.0  # a label against log-odds beyond this is taken for a slip
_SLIPS_PRIOR = 0.1, 100  # so many slips in so many labels
_MOST_SLIPS = 0.05  # more disagreement than this is the model's fault, not the clerks'
_STEPS = 30  # of the optimiser, which mostly needs under ten
_TOLERANCE = 1e-2  # of the gradient, far below what one label moves it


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
    tail_slope: float = 0.0

    def after_rivals(self, log_odds: Floats) -> Floats:
        middle, tail = _stretches(log_odds)
        return log_odds + self.intercept + self.slope * middle + self.tail_slope * tail

    def predict(self, cases: Cases) -> Floats:
        return self.after_rivals(_contest(cases, self.coefficients)[0])


@dataclass(frozen=True, eq=False)
class Prior:
    """Normal priors: the coefficients' means, then standard deviations."""

    centre: Floats
    coefficients: Floats
    intercept: float
    slope: float


def label_loss(log_odds: Floats, is_match: Flags, slips: float) -> Floats:
    """Each label's log loss, where a share `slips` of labels is wrong."""
    return -np.log(slips + (1 - 2 * slips) * expit(np.where(is_match, log_odds, -log_odds)))


def loss_slope(probability: Floats, is_match: Flags, slips: float) -> Floats:
    """The derivative of `label_loss` by the log-odds. It fades for a label that is probably a slip."""
    right = (1 - 2 * slips) * np.where(is_match, probability, 1 - probability)
    return right / (slips + right) * (probability - is_match)


def slip_rate(log_odds: Floats, is_match: Flags) -> float:
    """The share of labels that are wrong, judged where the model is certain."""
    certain = np.abs(log_odds) > _CERTAIN
    slips = np.count_nonzero(certain & (is_match != (log_odds > 0)))
    return min((slips + _SLIPS_PRIOR[0]) / (np.count_nonzero(certain) + _SLIPS_PRIOR[1]), _MOST_SLIPS)


def fit_correction(cases: Cases, prior: Prior, label_weight: float) -> Correction:
    """Maximise λ times the labels' log-likelihood plus the log prior."""
    centre, slips = np.append(prior.centre, np.zeros(3)), slip_rate(cases.log_odds, cases.is_match)
    precision = np.append(prior.coefficients, [prior.intercept, prior.slope, _TAIL_SLOPE_SPREAD]) ** -2.0

    def penalised_loss(values: Floats) -> float:
        loss = label_loss(_correction(values).predict(cases), cases.is_match, slips).sum()
        return float(label_weight * loss + precision @ (values - centre) ** 2 / 2)

    @lru_cache(maxsize=1)  # the optimiser asks for each in turn
    def derivatives(at: bytes) -> tuple[Floats, Floats]:
        values = np.frombuffer(at)
        gradient, curvature = _derivatives(cases, _correction(values), slips)
        return label_weight * gradient + precision * (values - centre), label_weight * curvature + np.diag(
            precision
        )

    values = minimize(
        penalised_loss,
        centre,
        method="trust-exact",
        jac=lambda values: derivatives(values.tobytes())[0],
        hess=lambda values: derivatives(values.tobytes())[1],
        options={"gtol": _TOLERANCE, "maxiter": _STEPS},
    ).x
    # A few hundred labels leave the tail's slope in doubt, and false links grow exponentially as it falls.
    # So that error rates are not understated, it is taken one standard error below the best guess.
    if label_weight:
        values[-1] -= np.sqrt(np.linalg.inv(derivatives(values.tobytes())[1])[-1, -1])
    return _correction(values)


def _correction(values: Floats) -> Correction:
    slope, tail_slope = np.maximum(values[-2:], _LEAST_SLOPE).tolist()
    return Correction(values[:-3], float(values[-3]), slope, tail_slope)


def _stretches(log_odds: Floats) -> tuple[Floats, Floats]:
    return np.clip(log_odds, *_MIDDLE), np.clip(log_odds, *_TAIL) - _TAIL[0]


def _contest(cases: Cases, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """The pairs' log-odds once they and their rivals have moved; each rival's growth, and each record's."""
    growth = np.exp(np.clip(cases.rival_features @ coefficients, -30, 30))
    crowding = np.maximum(1 + cases.rival_shares @ (growth - 1), 1e-13)
    moved = cases.features @ coefficients - np.log(crowding).reshape(2, -1).sum(axis=0)
    return cases.log_odds + moved, growth, crowding


def _derivatives(cases: Cases, correction: Correction, slips: float) -> tuple[Floats, Floats]:
    """The loss's gradient, and the Gauss-Newton approximation to its Hessian."""
    contested, growth, crowding = _contest(cases, correction.coefficients)
    of_rivals = cases.rival_shares @ (growth[:, None] * cases.rival_features) / crowding[:, None]
    own = cases.features - of_rivals[: len(cases)] - of_rivals[len(cases) :]
    slopes = np.array([0, correction.slope, correction.tail_slope, 0])
    own *= 1 + slopes[np.searchsorted([_MIDDLE[0], *_TAIL], contested), None]
    jacobian = np.column_stack([own, np.ones(len(cases)), *_stretches(contested)])
    probability = expit(correction.after_rivals(contested))
    gradient = loss_slope(probability, cases.is_match, slips) @ jacobian
    return gradient, (jacobian.T * (probability * (1 - probability))) @ jacobian
