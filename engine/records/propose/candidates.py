"""What each file could offer as a field: a column, or something cut from one or made of several."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from engine.arrays import Ints
from engine.progress import Progress
from engine.records.clean import dates, text
from engine.records.clean.standardise import standard_values
from engine.records.propose.headings import Hint, hint_of
from engine.records.propose.kinds import could_be_day_numbers, detect_kind
from engine.records.propose.profile import ValueCounts, folded_tally, placeholder_values, placeholder_words
from engine.records.table import RecordTable
from engine.spec.fields import Kind, Recipe
from engine.spec.files import DateOrder

KIND_OF_HINT: dict[Hint, Kind] = {
    "name": "text", "middle-name": "given-name", "birthplace": "place", "month": "category",
    "day": "category",
}  # fmt: skip
MOST_SEX_CODES = 3  # two, and one for not known
MARKS_TRIED = 10  # commonest values, among which a dash or a dot may stand for a blank
# Codes that mean something else alone: Spanish, French, Czech, and transliterated Chinese.
SEX_CODES: dict[tuple[str, ...], tuple[tuple[str, str], ...]] = {
    ("H", "M"): (("H", "M"), ("M", "F")),
    ("F", "H"): (("H", "M"),),
    ("M", "Z"): (("Z", "F"),),
    ("NAN", "NU"): (("NAN", "M"), ("NU", "F")),
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible field of one file, with its recipe and a sample of the records."""

    sample: RecordTable
    recipe: Recipe
    content: Hint
    named: bool = False  # the column's name says what it holds
    orders: tuple[DateOrder, ...] = ()  # more than one where the dates alone cannot settle it
    note: str = ""  # how it was derived or adjusted

    @property
    def kind(self) -> Kind:
        return KIND_OF_HINT.get(self.content, self.content)  # type: ignore[arg-type]

    @property
    def column(self) -> str:
        return self.recipe.columns[0]

    @cached_property
    def _standard(self) -> tuple[pa.Array, Ints]:
        return standard_values(self.sample, self.recipe, self.kind, np.arange(len(self.sample)))

    @cached_property
    def cells(self) -> pa.Array:
        """Each sampled record's standardised value."""
        return self._standard[0].take(self._standard[1])

    @cached_property
    def tally(self) -> ValueCounts:
        return ValueCounts.of(self._standard[0], np.bincount(self._standard[1]))

    @property
    def weakness(self) -> tuple[float, float]:
        """A sort key: sparse columns last and, among the rest, those with the highest u probability."""
        return -round(self.tally.filled / self.tally.records * 2), self.tally.chance

    def changed(self, content: Hint | None = None, note: str = "", **recipe: object) -> "Candidate":
        notes = " ".join(filter(None, (self.note, note)))
        return Candidate(
            self.sample,
            replace(self.recipe, **recipe),
            content or self.content,
            self.named,
            self.orders,
            notes,
        )

    def with_placeholders(self) -> "Candidate":
        found = placeholder_values(self.tally, self.kind)
        return self.changed(missing=(*self.recipe.missing, *found)) if found else self


def column_candidates(sample: RecordTable, progress: Progress) -> list[Candidate]:
    """A candidate for each column, except that year, month and day make one date.

    They are sorted by content, so that nothing later depends on the order or the names of the columns.
    """
    found: list[Candidate] = []
    for name in sample.columns.column_names:
        progress(f"Looking at the columns of {sample.name}", len(found) / sample.columns.num_columns)
        found.append(from_column(sample, name))
    found.sort(key=lambda one: (-one.tally.filled, one.tally.chance, one.tally.top(3)))
    years, months, days = ([one for one in found if one.content == part] for part in ("year", "month", "day"))
    for month in months:
        # With several dates in a file, each month belongs with the year and day of the closest name.
        parts = [
            min(some, key=lambda one: _unlikeness(one, month)) for some in (years, [month], days) if some
        ]
        if years and len(parts[0].tally.values) > 1:
            missing = tuple(sorted({word for one in parts for word in one.recipe.missing}))
            recipe = Recipe(tuple(one.column for one in parts), "date-from-parts", missing=missing)
            date = Candidate(sample, recipe, "date", month.named, note="Its columns make one date.")
            found = [date if one is parts[0] else one for one in found if one not in parts[1:]]
            years, days = ([one for one in some if one not in parts] for some in (years, days))
    return found


def from_column(sample: RecordTable, name: str) -> Candidate:
    folded, hint = folded_tally(sample.columns[name]), hint_of(name)
    if (
        codes := SEX_CODES.get(tuple(sorted(value for value, _ in folded.top(2))))
        if folded.usual() <= MOST_SEX_CODES
        else None
    ):
        return Candidate(sample, Recipe((name,), recode=codes), "sex", hint == "sex")
    known = folded.without(placeholder_words(folded, could_be_names=False))
    known = known.without(
        tuple(value for value, _ in known.top(MARKS_TRIED) if not any(map(str.isalnum, value)))
    )
    content = detect_kind(known, hint) if known.filled else "text"
    missing = placeholder_words(folded, could_be_names=content in (*text.NAME_KINDS, "middle-name"))
    recipe, orders = Recipe((name,), missing=missing), list[DateOrder]()
    if content == "date":
        orders = (
            ["excel"]
            if could_be_day_numbers(known)
            else dates.plausible_orders(known.values, known.counts)[0]
        )
        if sample.source.date_order in orders:
            orders = [sample.source.date_order]
        recipe = replace(recipe, date_order=orders[0])
    named = content == hint or (content, hint) == ("initial", "middle-name")
    return Candidate(sample, recipe, content, named, tuple(orders))


def _unlikeness(one: Candidate, other: Candidate) -> int:
    return Indel.distance(one.column.lower(), other.column.lower())
