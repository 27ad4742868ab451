"""What each file could offer as a field: a column, or something cut from one or made of several."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from engine.arrays import Ints
from engine.progress import Progress
from engine.records.clean import dates, text
from engine.records.clean.several import cut_apart
from engine.records.clean.standardise import share_codes
from engine.records.clean.words import word_lines
from engine.records.propose.evidence import NO_AGREEMENT, ColumnAgreement
from engine.records.propose.free_text import WORDED_KINDS
from engine.records.propose.headings import (
    Hint,
    has_subject,
    hints_of,
    is_about_another,
    is_about_birth,
    is_an_alternative,
)
from engine.records.propose.kinds import are_hashes, could_be_day_numbers, detect_kind
from engine.records.propose.profile import (
    ValueCounts,
    blank_hashes,
    folded_tally,
    placeholder_words,
    standard_form,
    typed_tally,
)
from engine.records.propose.separators import find_separators, listed_values
from engine.records.table import BLANK_CODE, VALUE_BREAK, RecordTable
from engine.remembering import Made
from engine.spec.fields import Kind, Recipe
from engine.spec.files import DateOrder
from engine.spec.kinds import KINDS, NAME_KINDS
from engine.threads import in_threads

KIND_OF_HINT: dict[Hint, Kind] = {
    "name": "text", "middle-name": "given-name", "birthplace": "place", "month": "category",
    "day": "category",
}  # fmt: skip
# Unless a heading says otherwise, a list of names is of other people, and one of codes says what was done.
KIND_OF_LIST: dict[Hint, Hint] = {
    **dict.fromkeys(
        ("given-name", "middle-name", "surname", "full-name", "organisation", "description"), "text"
    ),
    **dict.fromkeys(("identifier", "postcode", "house-number", "age", "month", "day", "initial"), "category"),
}
VAGUE = ("text", "category", "number", "identifier", *WORDED_KINDS)
FROM_AGE = ("year-minus-age", "date-minus-age")
NEARLY_ALL = 0.9  # of a column's values; H and M are sexes, but with many an L they are grades
WELL_FILLED = 0.4  # of the records; a sparser name is a contact's, or a second one
NEIGHBOURS = 2  # columns from a month to its year and day
FEW_CODED = 8  # columns of codes, among which one that runs from 1 to 12 is no accident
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
    family: int = 0  # for a guess, how many columns of its file are guesses of its kind
    stands_for: Hint | None = None  # what the heading of a hashed column says that it was

    @property
    def recognised(self) -> bool:
        return not self.family

    @property
    def origin(self) -> tuple[str, str | None]:
        """What stays the same while its recipe is adjusted."""
        return self.column, self.recipe.part

    @property
    def kind(self) -> Kind:
        return KIND_OF_HINT.get(self.content, self.content)  # type: ignore[arg-type]

    @property
    def column(self) -> str:
        """Its own, before any that it borrows."""
        return self.recipe.columns[-1 if self.recipe.derive in FROM_AGE else 0]

    @property
    def is_hashed(self) -> bool:
        return self.recipe.derive == "hashed"

    @property
    def is_worded(self) -> bool:
        """Whether a value is a set of words, of which another wording keeps only some."""
        worded = self.kind in ("full-name", "text") or KINDS[self.kind].topic == "thing"
        return worded and not self.recipe.separators

    @cached_property
    def own_recipe(self) -> Recipe:
        """Without any further columns."""
        return replace(self.recipe, also=())

    def _shared(self, name: str, make: Callable[[], Made]) -> Made:
        """What depends on the recipe and the kind alone is kept with the sample, for every such candidate."""
        return self.sample.remembered((name, self.own_recipe, self.kind), make)

    @property
    def _standard(self) -> tuple[pa.Array, Ints]:
        return self._shared("values", lambda: standard_form(self.sample, self.own_recipe, self.kind))

    @property
    def cells(self) -> pa.Array:
        """Each sampled record's standardised value."""
        return self._shared("cells", lambda: self._standard[0].take(self._standard[1]))

    @property
    def codes(self) -> Ints:
        """Equal where the cells are; BLANK_CODE where blank."""
        return self._shared("codes", lambda: share_codes([self._standard])[1][0])

    @property
    def tally(self) -> ValueCounts:
        """Of lists, their values are counted."""

        def count() -> ValueCounts:
            values, index = self._standard
            cells = ValueCounts.of(values, np.bincount(index, minlength=len(values)))
            return listed_values(cells, (VALUE_BREAK,)) if self.recipe.separators else cells

        return self._shared("tally", count)

    @property
    def is_sparse(self) -> bool:
        return self.tally.filled < WELL_FILLED * self.tally.records

    @property
    def weakness(self) -> tuple[float, float]:
        """A sort key: sparse columns last and, among the rest, those with the highest u probability."""
        return -round(self.tally.filled / self.tally.records * 2), self.tally.chance

    def holders(self, value: str) -> Ints:
        """The sampled rows that have a value, alone or in a list."""
        if not self.recipe.separators:
            return np.flatnonzero(pc.equal(self.cells, value))
        values, rows = cut_apart(self.cells, (VALUE_BREAK,))
        return rows[np.flatnonzero(pc.equal(values, value))]

    def shared_by(self, first: Ints, second: Ints) -> ColumnAgreement:
        """Its agreement between pairs of sampled rows."""
        x, y = self.codes[first], self.codes[second]
        filled = (x != BLANK_CODE) & (y != BLANK_CODE)
        if not filled.any() or self.tally.chance == 1:
            return NO_AGREEMENT
        return ColumnAgreement(float((x == y)[filled].mean()), self.tally.chance, int(filled.sum()))

    def changed(self, content: Hint | None = None, note: str = "", **recipe: object) -> "Candidate":
        if content in (None, self.content) and not note and not recipe:
            return self
        notes = " ".join(filter(None, (self.note, note)))
        return dataclasses.replace(
            self, recipe=replace(self.recipe, **recipe), content=content or self.content, note=notes
        )

    def with_missing(self, values: Iterable[str]) -> "Candidate":
        """With those of these values that it holds counted as blank."""
        held = sorted(value for value in set(values) if self.tally.values.index(value).as_py() >= 0)
        return self.changed(missing=(*self.recipe.missing, *held)) if held else self

    def in_family(self, size: int) -> "Candidate":
        return dataclasses.replace(self, family=size)


Pair = tuple[Candidate, Candidate]  # one from each file, or the same one twice


def own_column(columns: Iterable[Candidate], content: Hint) -> Candidate | None:
    """The recognised column of a kind that is about the record's own person, and not a relative."""
    pair = own_pair([(one, one) for one in columns], content)
    return pair[0] if pair else None


def own_pair(pairs: Iterable[Pair], content: Hint) -> Pair | None:
    own = [
        pair
        for pair in pairs
        if pair[0].content == content
        and all(one.recognised and not is_about_another(one.column) for one in pair)
        and (content == "name-suffix" or not pair[0].is_sparse)
    ]
    return min(own, key=lambda pair: pair[0].weakness, default=None)


def column_candidates(sample: RecordTable, progress: Progress) -> list[Candidate]:
    """A candidate for each column, except that year, month and day make one date.

    They are sorted by content, so that nothing later depends on the order or the names of the columns.
    """

    def counted(name: str) -> Candidate:
        _ = (one := from_column(sample, name)).tally
        return one

    stage = f"Looking at the columns of {sample.name}"
    found = list(in_threads(counted, sample.columns.column_names, stage, progress))
    found.sort(key=lambda one: (-one.tally.filled, one.tally.chance, one.tally.top(3)))
    years, months, days = ([one for one in found if one.content == part] for part in ("year", "month", "day"))
    for month in months:
        # With several dates in a file, each month belongs with the year and day of the closest name.
        near = [[one for one in some if _of_one_date(one, month, found)] for some in (years, [month], days)]
        parts = [min(some, key=lambda one: _unlikeness(one, month)) for some in near if some]
        if near[0] and len(parts[0].tally.values) > 1 and 2 * month.tally.filled > parts[0].tally.filled:
            missing = tuple(sorted({word for one in parts for word in one.recipe.missing}))
            recipe = Recipe(tuple(one.column for one in parts), "date-from-parts", missing=missing)
            date = Candidate(sample, recipe, "date", month.named, note="Its columns make one date.")
            found = [date if one is parts[0] else one for one in found if one not in parts[1:]]
            years, days = ([one for one in some if one not in parts] for some in (years, days))
    return found


def from_column(sample: RecordTable, name: str) -> Candidate:
    return sample.remembered(("candidate", name), lambda: _judged(sample, name))


def _judged(sample: RecordTable, name: str) -> Candidate:
    folded, hints = typed_tally(sample, name), hints_of(name)
    if are_hashes(folded):
        said = next(iter(hints), None)
        return Candidate(
            sample,
            Recipe((name,), "hashed", missing=blank_hashes(folded)),
            "identifier",
            bool(said),
            stands_for=said,
        )
    codes = SEX_CODES.get(tuple(sorted(value for value, _ in folded.top(2))))
    if codes and folded.counts[:2].sum() > NEARLY_ALL * folded.filled:
        return Candidate(sample, Recipe((name,), recode=codes), "sex", "sex" in hints)
    if separators := find_separators(folded):
        folded = listed_values(folded, separators)
    known = folded.without(placeholder_words(folded, could_be_names=False))
    known = known.without(
        tuple(value for value, _ in known.top(MARKS_TRIED) if not any(map(str.isalnum, value)))
    )
    content = detect_kind(known, hints) if known.filled else "text"
    if separators and not is_an_alternative(name) and (content not in hints or content == "full-name"):
        content = KIND_OF_LIST.get(content, content)
    missing = placeholder_words(folded, could_be_names=content in (*NAME_KINDS, "middle-name"))
    if missing and not pc.all(in_latin := pc.string_is_ascii(sample.columns[name])).as_py():
        typed = folded_tally(sample.columns[name].filter(in_latin)).values  # a Chinese name may become NA
        missing = tuple(
            word
            for word in missing
            if word not in word_lines("placeholders")[0] or typed.index(word).as_py() >= 0
        )
    if content == "phone":  # noughts alone would otherwise be reported as unreadable
        missing += tuple(folded.like("[^1-9A-Z]*0[^1-9A-Z]*"))
    recipe, orders = Recipe((name,), missing=missing, separators=separators), list[DateOrder]()
    if content == "date":
        if dates.are_year_months(known.values):
            recipe, known = (
                replace(recipe, year_months=True),
                ValueCounts.of(dates.with_months_padded(known.values), known.counts),
            )
        orders = (
            ["excel"]
            if could_be_day_numbers(known)
            else dates.plausible_orders(known.values, known.counts)[0]
        )
        if sample.source.date_order in orders:
            orders = [sample.source.date_order]
        recipe = replace(recipe, date_order=orders[0])
    elif (
        content in (*VAGUE, "street")
        and known.matching("[:HM]") > NEARLY_ALL
        and known.share(pc.not_equal(text.seconds(known.values), "")) > NEARLY_ALL
    ):
        content, recipe = "number", replace(recipe, derive="duration")
    named = content in hints or (content == "initial" and "middle-name" in hints)
    return Candidate(sample, recipe, content, named, tuple(orders))


def _of_one_date(part: Candidate, month: Candidate, columns: list[Candidate]) -> bool:
    """Whether a year or a day belongs with a month: a month of visit must not spoil a year of birth."""
    if part.named and month.named:
        has_subjects = has_subject(part.column) and has_subject(month.column)
        return not has_subjects or is_about_birth(part.column) == is_about_birth(month.column)
    names = month.sample.columns.column_names
    is_beside = abs(names.index(part.column) - names.index(month.column)) <= NEIGHBOURS
    return is_beside or sum(one.kind == "category" for one in columns) <= FEW_CODED


def _unlikeness(one: Candidate, other: Candidate) -> int:
    return Indel.distance(one.column.lower(), other.column.lower())
