"""Common fields for several sources, from the fields that are proposed for two of them at a time.

Two proposals are about one field where they give a source's records the same values.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import combinations

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from engine.records.clean.standardise import COLUMNS_TAKEN, standard_values
from engine.records.propose.evidence import both_filled, equality
from engine.records.propose.profile import some_rows
from engine.records.propose.repetition import REPEATS
from engine.records.table import RecordTable
from engine.spec.fields import Field, Kind, Recipe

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
        self.fields, self._known = list(known), set(known)
        samples = {name: some_rows(table, ROWS_COMPARED) for name, table in tables.items()}
        self._cells = cache(partial(_cells, samples))

    def add(self, new: CommonField) -> None:
        """Join it to the fields that it overlaps. Where it contradicts one of them, the earlier stands."""
        touched = [one for one in self.fields if any(self._alike(one, new))]
        if (texts := [one for one in self.fields if _is_one_text(one, new)]) and not self._known & set(texts):
            joined = reduce(_with_words, [*texts, new])
            self.fields = [joined if one is texts[0] else one for one in self.fields if one not in texts[1:]]
            return
        if not all(all(self._alike(*two)) for two in combinations([*touched, new], 2)):
            return
        if not touched and any(_is_reread(one, new) for one in self.fields):
            return
        if not touched:
            self.fields.append(new)
            return
        joined = touched[0]
        for other in (new, *touched[1:]):
            joined = _joined(joined, other, self._cells)
        self.fields = [joined if one is touched[0] else one for one in self.fields if one not in touched[1:]]

    def _alike(self, one: CommonField, other: CommonField) -> Iterable[bool]:
        """For each source that has both, whether they are the same thing there."""
        for name in one.recipes.keys() & other.recipes.keys():
            ours, theirs = ((_bare(some.recipes[name]), some.field.kind) for some in (one, other))
            cells = self._cells(name, *ours), self._cells(name, *theirs)
            yield ours == theirs or equality(*both_filled(*cells)).kappa > REPEATS


def _is_reread(one: CommonField, other: CommonField) -> bool:
    """Whether they take the same column in two ways, as a date and as its year."""
    recipes = [(one.recipes[name], other.recipes[name]) for name in one.recipes.keys() & other.recipes.keys()]
    return any((ours.columns, ours.part) == (theirs.columns, theirs.part) for ours, theirs in recipes)


def _is_one_text(one: CommonField, other: CommonField) -> bool:
    """Whether they share a column whose words one of them pools with those of other columns."""
    recipes = [(one.recipes[name], other.recipes[name]) for name in one.recipes.keys() & other.recipes.keys()]
    is_pooled = any(recipe.derive == "words" for some in (one, other) for recipe in some.recipes.values())
    are_texts = all(
        some.field.traits.topic in ("thing", "other") and some.field.traits.form == "words"
        for some in (one, other)
    )
    return (
        is_pooled and are_texts and any(set(ours.columns) & set(theirs.columns) for ours, theirs in recipes)
    )


def _with_words(one: CommonField, other: CommonField) -> CommonField:
    def pooled(name: str) -> Recipe:
        own = [some.recipes[name] for some in (one, other) if name in some.recipes]
        columns, missing = (
            dict.fromkeys(item for recipe in own for item in getattr(recipe, part))
            for part in ("columns", "missing")
        )
        return Recipe(tuple(columns)[: COLUMNS_TAKEN["words"][1]], "words", missing=tuple(sorted(missing)))

    field = min(one.field, other.field, key=lambda field: field.traits.topic != "thing")
    return CommonField(field, {name: pooled(name) for name in one.recipes | other.recipes}, one.reason)


def _bare(recipe: Recipe) -> Recipe:
    """Without what was set to suit the other file of a pair."""
    return replace(
        recipe, offset=0, scale=None, recode=(), century_ends=None, missing=(), missing_when=(), also=()
    )


def _cells(samples: dict[str, RecordTable], source: str, recipe: Recipe, kind: Kind) -> pa.Array:
    values, index = standard_values(samples[source], recipe, kind, np.arange(len(samples[source])))
    return values.take(index)


def _joined(
    one: CommonField, other: CommonField, cells: Callable[[str, Recipe, Kind], pa.Array]
) -> CommonField:
    """`one` with the other's further sources, whose offsets and codes are moved to suit it."""
    shared = min(one.recipes.keys() & other.recipes.keys())
    ours, theirs = one.recipes[shared], other.recipes[shared]
    typed = (
        cells(shared, recipe, some.field.kind).to_pylist() for recipe, some in ((theirs, other), (ours, one))
    )
    together = Counter(zip(*typed, strict=True)) if ours.recode or theirs.recode else Counter()
    codes = {old: new for (old, new), _ in together.most_common()[::-1] if old}  # the commonest stands

    is_converted = any(recipe.scale or recipe.offset for recipe in other.recipes.values())
    field = other.field if is_converted and one.field.traits.form == "code" else one.field
    is_number = field.traits.form == "number"

    def moved(recipe: Recipe) -> Recipe:
        recode = codes | {old: codes.get(new, new) for old, new in recipe.recode}
        scale = float(f"{(recipe.scale or 1) * (ours.scale or 1) / (theirs.scale or 1):.3g}")
        return replace(
            recipe,
            offset=recipe.offset + ours.offset - theirs.offset
            if is_number or field.traits.form == "date"
            else 0,
            scale=scale if is_number and scale != 1 else None,
            recode=tuple((old, new) for old, new in recode.items() if old != new),
        )

    further = {name: moved(recipe) for name, recipe in other.recipes.items() if name not in one.recipes}
    recipes = one.recipes | further
    if ends := max(recipe.century_ends or 0 for recipe in recipes.values()):
        recipes = {name: replace(recipe, century_ends=ends) for name, recipe in recipes.items()}
    return CommonField(field, recipes, one.reason)
