"""All the fields' levels laid end to end, so that a class's probabilities are one vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.comparisons import BLANK, Comparisons, FieldLevels

OWN_NAMES = ("given-name", "full-name")
_IDENTIFYING_KINDS = (*OWN_NAMES, "date", "identifier", "email")
_RARE = 0.002  # agreement by chance that makes a field of any other kind identifying


@dataclass(frozen=True, eq=False)
class Levels:
    """Shapes: L levels of all fields, P patterns."""

    field: Ints  # (L,)
    level: Ints  # (L,) within its field
    exact: Flags  # (L,)
    of_household: Flags  # (L,)
    identifying: Flags  # (L,) of a field that tells the people of one household apart
    product_u: Floats  # (L,) the level's share of all pairs
    in_pattern: csr_array  # (P, L) ones

    def field_total(self, values: Floats | Flags) -> Floats:
        return sum_by(self.field, values)[self.field]

    def normalised(self, values: Floats) -> Floats:
        return values / self.field_total(values)

    def by_field(self, values: Floats) -> Sequence[tuple[float, ...]]:
        return [tuple(part.tolist()) for part in np.split(values, np.flatnonzero(self.level == 0)[1:])]


def _identifies(field: FieldLevels) -> bool:
    rare = field.u[-1] < _RARE * (1 - field.u[BLANK])
    return field.role == "person" and (rare or field.kind in _IDENTIFYING_KINDS)


def levels_of(comparisons: Comparisons) -> Levels:
    fields = comparisons.fields
    sizes = np.array([len(one.levels) for one in fields])
    starts = np.cumsum(sizes) - sizes
    field = np.repeat(np.arange(len(fields)), sizes)
    level = np.arange(len(field)) - starts[field]
    columns = comparisons.patterns + starts
    in_pattern = csr_array(
        (np.ones(columns.size), columns.ravel(), np.arange(len(columns) + 1) * len(fields)),
        shape=(len(columns), len(field)),
    )
    of_household = np.array([one.role == "household" for one in fields])[field]
    identifying = np.array([_identifies(one) for one in fields])[field]
    product_u = np.concatenate([one.u for one in fields])
    return Levels(field, level, level == sizes[field] - 1, of_household, identifying, product_u, in_pattern)
