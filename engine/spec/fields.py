"""What is compared: each field, where it comes from in each file, and how."""

import dataclasses
from typing import Literal

from msgspec.structs import replace

from engine.spec.base import Settings
from engine.spec.files import DateOrder
from engine.spec.kinds import KINDS, KindTraits
from engine.spec.kinds import Kind as Kind

Role = Literal["person", "household"]
Derivation = Literal[
    "join", "concatenate", "split", "remainder", "initial", "year-of-date", "year-minus-age",
    "date-from-parts", "point", "words", "date-minus-age", "duration", "hashed",
]  # fmt: skip
Part = Literal["first", "middle", "last", "suffix", "flat", "number", "street", "town", "postcode"]
TypedCells = tuple[tuple[str, str], ...]  # columns, each with a value as typed


class Recipe(Settings, frozen=True):
    """How one file's columns become a field's value."""

    columns: tuple[str, ...]
    derive: Derivation | None = None
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()  # placeholders that count as blank
    offset: int = 0  # added to a number, as when one file's ages are ten years older; to a date, in days
    part: Part | None = None  # what a split keeps
    surname_first: bool = False  # for a split of names written so without a comma
    century_ends: int | None = None  # every year is moved into the hundred years that end here
    recode: tuple[tuple[str, str], ...] = ()  # a standardised value, and what it becomes
    missing_when: tuple[TypedCells, ...] = ()  # blank in a record with all of one set, as John and Doe
    longitude_first: bool = False  # in coordinates
    separators: tuple[str, ...] = ()  # what parts the values in a cell that lists several
    also: tuple["Recipe", ...] = ()  # further values of the field, such as a maiden name or a second phone
    # Among several sources: the recipes that differ from this one. No columns: it lacks the field
    sources: tuple["Recipe", ...] = ()
    source: str = ""  # whose recipe this is, in that list
    year_months: bool = False  # a date of six digits is a year and a month, as 193808 is
    scale: float | None = None  # multiplies a number, to bring it to the other file's unit
    pooled: bool = False  # takes the values of all a person's rows, and not just the last

    def of_source(self, name: str) -> "Recipe":
        own = next((one for one in self.sources if one.source == name), self)
        return replace(own, sources=(), source="")

    @property
    def has_lists(self) -> bool:
        return any(one.separators for one in (self, *self.sources))

    @property
    def has_several(self) -> bool:
        return any(one.separators or one.also or one.pooled for one in (self, *self.sources))

    @property
    def all_columns(self) -> tuple[str, ...]:
        further = (name for one in (*self.also, *self.sources) for name in one.all_columns)
        return tuple(dict.fromkeys((*self.columns, *further)))


class Field(Settings, frozen=True):
    name: str
    kind: Kind
    comparator: str  # a name in the registry, `engine.compare.comparators`
    a: Recipe
    b: Recipe | None = None  # None: as in the first file
    role: Role = "person"
    cuts: tuple[float, ...] = ()  # where levels part; empty for the comparator's own
    swaps_with: str | None = None  # a field whose value is sometimes typed here instead

    @property
    def traits(self) -> KindTraits:
        """Its kind's. A hash stands for a value of that kind, but is itself a code."""
        traits = KINDS[self.kind]
        return dataclasses.replace(traits, form="code") if self.a.derive == "hashed" else traits

    @property
    def has_several(self) -> bool:
        """Whether a record may have several values."""
        return self.a.has_several or (self.b or self.a).has_several

    @property
    def has_main_value(self) -> bool:
        """Whether the first of them is the record's own, and the rest stand in for it."""
        return self.traits.several != "equal" and not (self.a.has_lists or (self.b or self.a).has_lists)
