"""Common fields for several sources, from the fields that are proposed for two of them at a time.

Two proposals are about one field where they give a source's records the same values.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from engine.records.clean.standardise import standard_values
from engine.records.propose.evidence import both_filled, equality
from engine.records.propose.profile import some_rows
from engine.records.propose.repetition import REPEATS
from engine.records.table import RecordTable
from engine.spec.fields import Field, Kind, Recipe
from engine.spec.kinds import NUMBER_KINDS

ROWS_COMPARED = 2000


@dataclass(frozen=True, eq=False)
class CommonField:
    field: Field  # for all but its recipes
    recipes: dict[str, Recipe]  # by source, under which one person's values agree
    reason: str = ""

    @property
    def pairs_of_sources(self) -> int:
        return len(list(combinations(self.recipes, 2)))


class Alignment:
    def __init__(self, tables: dict[str, RecordTable], known: Sequence[CommonField] = ()) -> None:
        self.fields = list(known)
        samples = {name: some_rows(table, ROWS_COMPARED) for name, table in tables.items()}
        self._cells = cache(partial(_cells, samples))

    def add(self, new: CommonField) -> None:
        """Join it to the fields that it overlaps. Where it contradicts one of them, the earlier stands."""
        touched = [one for one in self.fields if any(self._alike(one, new))]
        if not all(all(self._alike(*two)) for two in combinations([*touched, new], 2)):
            return
        if not touched:
            self.fields.append(new)
            return
        joined = touched[0]
        for other in (new, *touched[1:]):
            joined = _joined(joined, other)
        self.fields = [joined if one is touched[0] else one for one in self.fields if one not in touched[1:]]

    def _alike(self, one: CommonField, other: CommonField) -> Iterable[bool]:
        """For each source that has both, whether they are the same thing there."""
        for name in one.recipes.keys() & other.recipes.keys():
            ours, theirs = ((_bare(some.recipes[name]), some.field.kind) for some in (one, other))
            cells = self._cells(name, *ours), self._cells(name, *theirs)
            yield ours == theirs or equality(*both_filled(*cells)).kappa > REPEATS


def _bare(recipe: Recipe) -> Recipe:
    """Without what was set to suit the other file of a pair."""
    return replace(recipe, offset=0, recode=(), century_ends=None, missing=(), missing_when=(), also=())


def _cells(samples: dict[str, RecordTable], source: str, recipe: Recipe, kind: Kind) -> pa.Array:
    values, index = standard_values(samples[source], recipe, kind, np.arange(len(samples[source])))
    return values.take(index)


def _joined(one: CommonField, other: CommonField) -> CommonField:
    """`one` with the other's further sources, whose offsets and codes are moved to suit it."""
    shared = min(one.recipes.keys() & other.recipes.keys())
    ours, theirs = one.recipes[shared], other.recipes[shared]
    to_ours, to_theirs = dict(ours.recode), dict(theirs.recode)
    codes = {to_theirs.get(old, old): to_ours.get(old, old) for old in to_theirs | to_ours}

    def moved(recipe: Recipe) -> Recipe:
        recode = codes | {old: codes.get(new, new) for old, new in recipe.recode}
        return replace(
            recipe,
            offset=recipe.offset + ours.offset - theirs.offset if one.field.kind in NUMBER_KINDS else 0,
            recode=tuple((old, new) for old, new in recode.items() if old != new),
        )

    further = {name: moved(recipe) for name, recipe in other.recipes.items() if name not in one.recipes}
    recipes = one.recipes | further
    if ends := max(recipe.century_ends or 0 for recipe in recipes.values()):
        recipes = {name: replace(recipe, century_ends=ends) for name, recipe in recipes.items()}
    return CommonField(one.field, recipes, one.reason)
