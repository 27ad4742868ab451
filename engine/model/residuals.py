"""The residual check: which two fields agree together more, or less, often than the model allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.model.fit import Fit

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


def field_pairs(fit: Fit) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
    for first, second in combinations(range(len(fit.fields)), 2):
        yield (first, second), (fit.fields[first].name, fit.fields[second].name)


def residual(among: Among, names: tuple[str, str], observed: Floats, expected: Floats) -> Residual:
    # Half a pair in each cell keeps empty ones from deciding the matter.
    seen, wanted = observed + 0.5, expected + 0.5
    ratios = seen / wanted
    odds_factor = float(ratios[0, 0] * ratios[1, 1] / (ratios[0, 1] * ratios[1, 0]))
    z = float(np.log(odds_factor) / np.sqrt((2 / (seen + wanted)).sum()))
    return Residual(among, names, float(observed[1, 1]), float(expected[1, 1]), odds_factor, z)
