"""What fitting any model gives: its parameters, and a weight for each pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.em import StopReason
from engine.spec.model import ModelSpec

NO_PARAMETERS = msgspec.Raw(b"null")


class FieldFit(msgspec.Struct, frozen=True):
    """One entry for each of the field's levels."""

    name: str
    m: tuple[float, ...]
    u: tuple[float, ...]
    weights: tuple[float, ...]  # the field's term in a pair's weight
    household: tuple[float, ...] = ()  # the levels' probabilities in the third class, if there is one


class HeldOutLoss(msgspec.Struct, frozen=True):
    label_weight: float
    loss: float  # mean log loss on labels that the fit did not see
    standard_error: float  # of the difference from λ = 0
    error_from_best: float = 0.0  # the standard error of the difference from the best λ


class Fit(msgspec.Struct, frozen=True):
    """A fitted model: what is reported of it, and all that its family needs to score pairs."""

    model: ModelSpec
    fields: tuple[FieldFit, ...]
    class_sizes: dict[str, float]  # expected pairs in each class
    prior_log_odds: float
    stop_reason: StopReason
    iterations: int
    objective: tuple[float, ...] = ()  # after each iteration
    # Where rivals compete, their term for a pair that has none: a match lies among the records still free.
    unopposed_gain: float | None = None
    label_weight: float = 0.0  # the λ used
    label_count: int = 0
    held_out: tuple[HeldOutLoss, ...] = ()
    warnings: tuple[str, ...] = ()
    trees: str = ""  # those grown on the labels, as LightGBM's text
    correction: msgspec.Raw = NO_PARAMETERS  # JSON, of `calibration/`
    parameters: msgspec.Raw = NO_PARAMETERS  # JSON that only the fit's own family reads

    @property
    def can_score(self) -> bool:
        """Whether it has its parameters, which a fit saved by an earlier model may lack."""
        return self.parameters != NO_PARAMETERS


@dataclass(frozen=True, eq=False)
class Scores:
    """A pair's weight, in natural logs, is the sum of its fields' terms and of `terms`."""

    weight: Floats  # (N,) float32, finite
    prior_log_odds: float
    terms: Mapping[str, Floats]  # (N,) each: by the name of a `WeightTerm` of the fit's family
    pattern_weight: Floats  # (P,) the weight of the candidates that were not retained

    @cached_property
    def probability(self) -> Floats:
        return expit(self.weight.astype(np.float64) + self.prior_log_odds)


def field_weight_sum(fields: tuple[FieldFit, ...], patterns: Ints) -> Floats:
    """(P,) the sum of the fields' terms for each pattern."""
    total = np.zeros(len(patterns))
    for column, field in enumerate(fields):
        total += np.asarray(field.weights)[patterns[:, column]]
    return total


@dataclass(frozen=True)
class WaterfallStep:
    name: str
    detail: str  # a field's level; empty for other terms
    weight: float
    meaning: str = ""

    @property
    def title(self) -> str:
        """What users read. A field has a level, and may have any name."""
        return self.name if self.detail else term_title(self.name)


_TERM_TITLES = {  # saved fits and the API's columns keep the terms' own names
    "household": "could be relatives",
    "look-alikes": "could be look-alikes",
    "interaction": "fields that go together",
    "carelessness": "several slips at once",
    "frequency": "rare or common values",
    "combination": "values that go together",
    "identifier": "a rare identifier agrees",
    "cluster": "shared partners",
    "variants": "could be a variant",
    "housemates": "who they live with",
    "labels": "corrected by labels",
    "learned": "learned from labels",
}


def term_title(name: str) -> str:
    return _TERM_TITLES.get(name, name)
