"""All the fields' levels laid end to end, so that a class's probabilities are one vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import BLANK, Comparisons
from engine.model.anchored.priors import Aspect, aspects_of


@dataclass(frozen=True, eq=False)
class Levels:
    """Shapes: L levels of all fields, P patterns."""

    field: Ints  # (L,)
    level: Ints  # (L,) within its field
    grade: Ints  # (L,) Winkler's: 0 blank, 1 disagree, ... 4 agree
    exact: Flags  # (L,)
    aspect: Ints  # (L,) the `Aspect` of its field
    of_household: Flags  # (L,)
    product_u: Floats  # (L,) the level's share of all pairs
    in_pattern: csr_array  # (P, L) ones

    @property
    def filled(self) -> Flags:
        return self.level != BLANK

    @property
    def disagrees(self) -> Flags:
        return self.grade == 1

    @property
    def closeness(self) -> Floats:
        """How far up its field's levels each is; 1 for exact agreement."""
        return self.level / self.level[self.exact][self.field]

    def of(self, *aspects: Aspect) -> Flags:
        return np.array([aspect in aspects for aspect in range(max(Aspect) + 1)])[self.aspect]

    def field_total(self, values: Floats | Flags | Ints) -> Floats:
        """Along the last axis, each level gets the total of its field."""
        return np.add.reduceat(values, np.flatnonzero(self.level == 0), -1, float)[..., self.field]

    def normalised(self, values: Floats) -> Floats:
        return values / self.field_total(values)

    def by_field(self, values: Floats) -> Sequence[tuple[float, ...]]:
        return [tuple(part.tolist()) for part in np.split(values, np.flatnonzero(self.level == 0)[1:])]


def levels_of(comparisons: Comparisons) -> Levels:
    fields = comparisons.fields
    sizes = np.array([len(one.levels) for one in fields])
    starts = np.cumsum(sizes) - sizes
    field = np.repeat(np.arange(len(fields)), sizes)
    level = np.arange(len(field)) - starts[field]
    aspect = np.array(aspects_of(fields))[field]
    columns = comparisons.patterns + starts
    in_pattern = csr_array(
        (np.ones(columns.size), columns.ravel(), np.arange(len(columns) + 1) * len(fields)),
        shape=(len(columns), len(field)),
    )
    return Levels(
        field=field,
        level=level,
        grade=np.concatenate([one.grades for one in fields]),
        exact=level == sizes[field] - 1,
        aspect=aspect,
        of_household=np.array([one.role == "household" for one in fields])[field]
        & (aspect != Aspect.OWN_NAME),
        product_u=np.concatenate([one.u for one in fields]),
        in_pattern=in_pattern,
    )
