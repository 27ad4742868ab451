"""Weight terms: the named parts of a pair's weight, besides its fields' log(m / u)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from engine.arrays import Floats

Scoring = TypeVar("Scoring", contravariant=True)  # whatever a family's terms are computed from


@dataclass(frozen=True)
class WeightTerm(Generic[Scoring]):
    name: str  # as it is saved, and shown in the waterfall
    meaning: str  # one sentence, for an analyst
    # (N,) from the family's inputs and the weight before this term; None where the term does not apply
    compute: Callable[[Scoring, Floats], Floats | None]
    in_sampler: bool  # whether the Gibbs sampler adds it to its own fields' weights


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
