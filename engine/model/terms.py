"""Weight terms: the named parts of a pair's weight, besides its fields' log(m / u)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from engine.arrays import Floats
from engine.model.fit import Scores

Scoring = TypeVar("Scoring", contravariant=True)  # whatever a family's terms are computed from

Reach = Literal["pair", "rivals", "neighbours"]
"""Which other pairs a term depends on.

pair: none. rivals: those that compete for its records; it is greatest where there are none. neighbours: those
of its records' partners and housemates; it is 0 where there are none.
"""


@dataclass(frozen=True)
class WeightTerm(Generic[Scoring]):
    name: str  # as it is saved, and shown in the waterfall
    meaning: str  # one sentence, for an analyst
    # (N,) from the family's inputs and the weight before this term; None where the term does not apply
    compute: Callable[[Scoring, Floats], Floats | None]
    reach: Reach = "pair"


def reaching(terms: Sequence[WeightTerm[Any]], scores: Scores, reach: Reach) -> list[Floats]:
    """The values of those of a family's `terms` that have this reach, and that apply to these scores."""
    return [scores.terms[term.name] for term in terms if term.reach == reach and term.name in scores.terms]


def unopposed_log_odds(terms: Sequence[WeightTerm[Any]], scores: Scores) -> Floats:
    """(N,) each pair's log-odds with every rival gone."""
    log_odds = scores.weight + np.float32(scores.prior_log_odds)
    for rivals in reaching(terms, scores, "rivals") if len(log_odds) else ():
        log_odds += rivals.max() - rivals
    return log_odds


def add_terms(
    weight: Floats, terms: Sequence[WeightTerm[Scoring]], scoring: Scoring
) -> tuple[Floats, dict[str, Floats]]:
    """The fields' weight (N,) with each term added in turn, and the terms that apply, all as float32."""
    values = {}
    for term in terms:
        if (value := term.compute(scoring, weight)) is not None:
            values[term.name] = value.astype(np.float32, copy=False)
            weight = (weight + value).astype(np.float32, copy=False)
    return weight.astype(np.float32, copy=False), values
