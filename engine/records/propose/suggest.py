"""Proposing the fields of a linkage from the files alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.clean.dates import ORDER_WORDS
from engine.records.households import without_household_ids
from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import ENOUGH, metres_apart
from engine.records.propose.fields import as_fields, field_kind, unused_name
from engine.records.propose.headings import is_a_name, is_about_another
from engine.records.propose.households import (
    HOUSEHOLD_ID,
    are_guessed,
    household_ids,
    is_shared_key,
    with_address,
)
from engine.records.propose.pairing import likeness
from engine.records.propose.placeholders import each_column
from engine.records.propose.profile import typed_tally
from engine.records.propose.readings import readings
from engine.records.propose.seed_matches import SeedMatches
from engine.records.propose.selection import FieldSelection
from engine.records.propose.usefulness import EMPTY
from engine.records.table import RecordTable
from engine.spec.blocking import length_in_words
from engine.spec.fields import Field, Kind
from engine.spec.files import DateOrder
from engine.spec.households import HouseholdSpec
from engine.spec.kinds import KINDS, kinds_with

OF_PEOPLE = (*kinds_with(topic="name"), *kinds_with(topic="time"), "sex")
EXAMPLES_TRIED = 20  # for a date whose day and month differ
COLUMNS_NAMED = 4  # in a message, for each reason


@dataclass(frozen=True)
class LeftOut:
    side: int  # 0 for the first file, 1 for the second
    file: str
    column: str
    reason: str


@dataclass(frozen=True)
class DateQuestion:
    """Dates that read equally well in several orders. Until it is answered, the field takes the first."""

    field: str
    side: int
    file: str
    column: str
    example: str
    orders: tuple[DateOrder, ...]

    def __str__(self) -> str:
        ways = " or ".join(ORDER_WORDS[order] for order in self.orders)
        return f'The dates in "{self.column}" of {self.file}, such as {self.example}, could be {ways}.'


@dataclass(frozen=True)
class Proposal:
    fields: tuple[Field, ...]
    reasons: tuple[str, ...]  # one a field
    left_out: tuple[LeftOut, ...]
    questions: tuple[DateQuestion, ...]
    households: HouseholdSpec | None = None

    def settled_fields(self) -> tuple[Field, ...]:
        """The fields, for a caller that cannot ask questions or show an empty proposal."""
        if self.questions:
            raise PairdeskError(
                f"{self.questions[0]} Add --date-order dmy or mdy, or set date_order in the spec."
            )
        if not self.fields:
            raise PairdeskError(self.why_no_fields())
        return self.fields

    def why_no_fields(self) -> str:
        for file in dict.fromkeys(one.file for one in self.left_out):
            if all(one.reason == EMPTY for one in self.left_out if one.file == file):
                return f"Every record of {file} is blank."
        columns: dict[str, dict[str, None]] = {}
        for one in self.left_out:
            columns.setdefault(one.reason, {})[f'"{one.column}"'] = None
        reasons = (f"{', '.join(list(names)[:COLUMNS_NAMED])}: {reason}" for reason, names in columns.items())
        return f"No column can be used for matching. {' '.join(reasons)}"


def suggest_fields(
    a: RecordTable,
    b: RecordTable | None,
    progress: Progress = silent,
    households: HouseholdSpec | None = None,
) -> Proposal:
    """`households` are the analyst's own, if any; they are kept, and their ids are not compared."""
    tables = [a] if b is None else [a, b]
    given = households if households and (households.a or households.b) else None
    keys = HouseholdSpec() if b is None else given or household_ids(a, b)
    selection = FieldSelection(*without_household_ids(a, b, keys), progress)
    if (
        not given
        and are_guessed(keys)
        and not any(field_kind(one) in OF_PEOPLE for one, _ in selection.pairs)
    ):
        keys, selection = HouseholdSpec(), FieldSelection(a, b, progress)  # things live in no households
    elif b is not None and is_shared_key(a, b, keys, selection.seeds):
        selection = FieldSelection(a, b, progress)
    reasons, seeds = selection.reasons, selection.seeds
    for side, (table, columns) in enumerate(zip(tables, (keys.a, keys.b), strict=False)):
        reasons.update({(side, name): HOUSEHOLD_ID for name in table.spelling_of(columns)})
    kept = sorted(selection.pairs, key=lambda pair: _place_in_list(pair[0]))

    used = {(side, name) for pair in kept for side in (0, 1) for name in pair[side].recipe.all_columns}
    left_out = [
        LeftOut(
            side, table.name, name, reasons.get((side, name), "The other file has no usable column like it.")
        )
        for side, table in enumerate(tables)
        for name in table.columns.column_names
        if (side, name) not in used
    ]
    fields = as_fields(kept, seeds)
    questions = [
        _question(field, side, pair[side])
        for field, pair in zip(fields, kept, strict=True)
        for side in range(len(tables))
        if len(pair[side].orders) > 1
    ]
    if b is not None and households is None:
        households = with_address(keys, fields, kept)
    explained = tuple(_reason(pair, seeds) for pair in kept)
    return Proposal(fields, explained, tuple(left_out), tuple(questions), households)


def field_from_column(
    a: RecordTable, b: RecordTable | None, side: int, column: str, name: str, taken: Sequence[str]
) -> Field:
    """A field made of a column that the analyst picked, and the other file's likeliest counterpart."""
    tables = (a, b or a)
    picked = each_column(tables[side])[column]
    pair = picked, picked
    if b is not None:
        others = list(each_column(tables[1 - side]).values())
        other = max(others, key=lambda one: (bool(readings(picked, one)), likeness(picked, one)))
        found = next(iter(readings(picked, other)), (picked, other.changed(picked.content)))
        pair = (found[1], found[0]) if side else found
    return replace(as_fields([pair])[0], name=unused_name(name, taken))


def _place_in_list(one: Candidate) -> tuple[object, ...]:
    order = get_args(Kind).index(field_kind(one))
    return (
        order,
        is_about_another(one.column),
        one.content == "middle-name",
        one.is_worded and not is_a_name(one.column),
        one.weakness,
    )


def _reason(pair: Pair, seeds: SeedMatches) -> str:
    left, right = pair
    judged = "its name and values" if left.named or right.named else "its values"
    sentences = [left.note, right.note] if left.note or right.note else [f"Its kind is judged by {judged}."]
    if len(seeds.cells(left, right)[0]) >= ENOUGH:
        sentences.append(_in_seed_matches(pair, seeds))
    if missing := sorted({*left.recipe.missing, *right.recipe.missing}):
        sentences.append(f"Counted as blank: {', '.join(missing)}.")
    if sets := sorted(
        {" ".join(value for _, value in cells) for one in pair for cells in one.recipe.missing_when}
    ):
        sentences.append(f"It is blank in the records named {', '.join(sets)}.")
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _in_seed_matches(pair: Pair, seeds: SeedMatches) -> str:
    x, y = seeds.cells(*pair)
    if KINDS[pair[0].kind].form == "point":
        metres = round(float(f"{np.median(metres_apart(x, y)):.2g}"))
        return f"Half of the obvious matches are within {length_in_words(metres)}."
    close, exact = seeds.agreement(pair).observed, pc.mean(pc.equal(x, y)).as_py()
    if any(one.recipe.separators for one in pair):
        return f"A value is shared in {close:.0%} of the obvious matches."
    subject = "The main column" if any(one.recipe.also for one in pair) else "It"
    how = f"exactly in {exact:.0%}" if exact > close / 2 else f"closely in {close:.0%}"
    return f"{subject} agrees {how} of the obvious matches."


def _question(field: Field, side: int, one: Candidate) -> DateQuestion:
    typed = [value for value, _ in typed_tally(one.sample, one.column).top(EXAMPLES_TRIED)]
    example = next((value for value in typed if value[:2] != value[3:5] and value[0].isdigit()), typed[0])
    return DateQuestion(field.name, side, one.sample.name, one.column, example, one.orders)
