"""All the fields' levels laid end to end, so that a class's probabilities are one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import BLANK, Comparisons

DIFFERS, CLOSE, AGREES = 1, 3, 4  # of Winkler's grades


@dataclass(frozen=True, eq=False)
class Levels:
    """Shapes: L levels of all fields, F fields, P patterns."""

    field: Ints  # (L,)
    level: Ints  # (L,) within its field
    grade: Ints  # (L,) Winkler's: 0 blank, 1 disagree, ... 4 agree
    exact: Flags  # (L,)
    product_u: Floats  # (L,) the level's share of all pairs
    of_pattern: Ints  # (P, F) int32: each field's level, numbered among all

    @cached_property
    def in_pattern(self) -> csr_array:
        """(P, L) ones."""
        patterns, fields = self.of_pattern.shape
        starts = np.arange(patterns + 1) * fields
        return csr_array(
            (np.ones(patterns * fields), self.of_pattern.ravel(), starts), (patterns, len(self.level))
        )

    @cached_property
    def starts(self) -> Ints:
        """(F,) each field's first level, which is its blank."""
        return np.flatnonzero(self.level == BLANK)

    @cached_property
    def filled(self) -> Flags:
        return self.level != BLANK

    @cached_property
    def disagrees(self) -> Flags:
        return self.grade == DIFFERS

    @cached_property
    def closeness(self) -> Floats:
        """How far up its field's levels each is; 1 for exact agreement."""
        return self.level / self.level[self.exact][self.field]

    @cached_property
    def is_graded(self) -> Flags:
        """Marks the levels of the fields that can agree in part, as hashed values and categories cannot."""
        return self.field_total(self.filled) > 2

    def field_total(self, values: Floats | Flags | Ints) -> Floats:
        """Along the last axis, each level gets the total of its field."""
        return np.add.reduceat(values, self.starts, -1, float)[..., self.field]

    def normalised(self, values: Floats) -> Floats:
        return values / self.field_total(values)

    def among_filled(self, values: Floats) -> Floats:
        """Each level's share of the pairs that have its field in both records; 0 for a blank."""
        return values * self.filled / np.maximum(self.field_total(values * self.filled), 1e-300)

    def with_blanks(self, values: Floats, u: Floats) -> Floats:
        """As probabilities in which a blank is as likely as in `u`."""
        blank = u[self.starts][self.field]
        return np.where(self.filled, self.among_filled(values) * np.maximum(1 - blank, 1e-300), blank)

    def by_field(self, values: Floats) -> Sequence[tuple[float, ...]]:
        return [tuple(part.tolist()) for part in np.split(values, self.starts[1:])]


def levels_of(comparisons: Comparisons) -> Levels:
    fields = comparisons.fields
    sizes = np.array([len(one.levels) for one in fields])
    starts = np.cumsum(sizes) - sizes
    field = np.repeat(np.arange(len(fields)), sizes)
    level = np.arange(len(field)) - starts[field]
    return Levels(
        field=field,
        level=level,
        grade=np.concatenate([one.grades for one in fields]),
        exact=level == sizes[field] - 1,
        product_u=np.concatenate([one.u for one in fields]),
        of_pattern=comparisons.patterns + starts.astype(np.int32),
    )
