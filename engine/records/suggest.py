"""Proposing the fields of a linkage from the files alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.anchors import ENOUGH, Anchors, agreement, find_anchors, without_housemates
from engine.records.candidates import Candidate, aligned, column_candidates, from_column
from engine.records.dates import ORDER_WORDS
from engine.records.headings import is_meaningless
from engine.records.pairing import Pair, pair_columns
from engine.records.profile import folded_tally, sample_of
from engine.records.reconcile import reconcile
from engine.records.roles import find_roles
from engine.records.table import RecordTable
from engine.records.weeding import why_unrelated, why_useless, without_repetition
from engine.spec.fields import Comparator, Field, Kind, Role
from engine.spec.files import DateOrder

MOST_FIELDS = 14  # more add little but dependence, and leave the analyst room under the spec's limit
COMPARATORS: dict[Kind, Comparator] = {
    "given-name": "given-name", "surname": "surname", "full-name": "bigram", "initial": "exact",
    "date": "date", "year": "number", "age": "number", "number": "number", "sex": "exact", "category": "exact",
    "house-number": "edit-distance", "street": "jaro-winkler", "place": "jaro-winkler",
    "postcode": "edit-distance", "phone": "edit-distance", "email": "edit-distance",
    "identifier": "edit-distance", "text": "jaro-winkler",
}  # fmt: skip


@dataclass(frozen=True)
class LeftOut:
    side: int  # 0 for the first file, 1 for the second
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

    def settled_fields(self) -> tuple[Field, ...]:
        """The fields, for a caller that cannot ask questions or show an empty proposal."""
        if self.questions:
            raise PairdeskError(
                f"{self.questions[0]} Add --date-order dmy or --date-order mdy, or set date_order in the spec."
            )
        if not self.fields:
            reasons = dict.fromkeys(f'"{one.column}": {one.reason}' for one in self.left_out)
            raise PairdeskError(f"No column can be used for matching. {' '.join(list(reasons)[:6])}")
        return self.fields


def suggest_fields(a: RecordTable, b: RecordTable | None, progress: Progress = silent) -> Proposal:
    tables = [a] if b is None else [a, b]
    reasons: dict[tuple[int, str], str] = {}

    def leave_out(pair: Pair, reason: str) -> None:
        reasons.update({(side, name): reason for side in (0, 1) for name in pair[side].recipe.columns})

    offered = []
    for side, table in enumerate(tables):
        progress(f"Looking at the columns of {table.name}", side / 4)
        usable = []
        for one in column_candidates(sample_of(table)):
            if reason := why_useless(one) or why_useless(one := one.with_placeholders()):
                reasons.update({(side, name): reason for name in one.recipe.columns})
            else:
                usable.append(one)
        offered.append(usable)

    progress("Pairing the columns", 0.5)
    pairs, anchors = _pair_up(a, b, aligned(offered[0], offered[-1]), aligned(offered[-1], offered[0]))
    progress("Weighing the columns", 0.85)
    related = []
    for pair in pairs:
        if reason := why_unrelated(pair, a, b, anchors):
            leave_out(pair, reason)
        else:
            related.append(pair)
    kept, repeated = without_repetition(related)
    kept.sort(key=lambda pair: (pair[0].kind in ("category", "number", "text"), pair[0].weakness))
    for pair, reason in repeated + [(pair, "Enough other columns say more.") for pair in kept[MOST_FIELDS:]]:
        leave_out(pair, reason)
    kept = sorted(kept[:MOST_FIELDS], key=lambda pair: _place_in_list(pair[0]))

    used = {(side, name) for pair in kept for side in (0, 1) for name in pair[side].recipe.columns}
    left_out = [
        LeftOut(side, name, reasons.get((side, name), "The other file has no usable column like it."))
        for side, table in enumerate(tables)
        for name in table.columns.column_names
        if (side, name) not in used
    ]
    fields = _as_fields(kept)
    questions = [
        _question(field, side, pair[side])
        for field, pair in zip(fields, kept, strict=True)
        for side in range(len(tables))
        if len(pair[side].orders) > 1
    ]
    return Proposal(fields, tuple(_reason(pair, anchors) for pair in kept), tuple(left_out), tuple(questions))


def field_from_column(
    a: RecordTable, b: RecordTable | None, side: int, column: str, name: str, taken: Sequence[str]
) -> Field:
    """A field made of a column that the analyst picked, and the other file's likeliest counterpart."""
    tables = (a, b or a)
    picked = from_column(sample_of(tables[side]), column).with_placeholders()
    pair = picked, picked
    if b is not None:
        sample = sample_of(tables[1 - side])
        others = [from_column(sample, other) for other in sample.columns.column_names]
        found = pair_columns([picked], others, good_enough=-1)[0]
        pair = (found[1], found[0]) if side else found
    return replace(_as_fields([pair])[0], name=_unused_name(name, taken))


def _pair_up(
    a: RecordTable, b: RecordTable | None, left: list[Candidate], right: list[Candidate]
) -> tuple[list[Pair], Anchors | None]:
    """Pair by names and values, find records that are plainly one person, and pair again in their light."""
    if b is None:
        return [(one, one) for one in left], None
    pairs = pair_columns(left, right)
    anchors = find_anchors(a, b, pairs)
    if len(anchors) >= ENOUGH:
        pairs = pair_columns(left, right, anchors)
    anchors = without_housemates(anchors, pairs)
    return [reconcile(*pair, anchors) for pair in pairs], anchors


def _place_in_list(one: Candidate) -> tuple[object, ...]:
    return get_args(Kind).index(one.kind), one.content == "middle-name", one.weakness


def _as_fields(pairs: list[Pair]) -> tuple[Field, ...]:
    fields: list[Field] = []
    roles: list[Role] = find_roles([left for left, _ in pairs])
    for (left, right), role in zip(pairs, roles, strict=True):
        comparator = COMPARATORS[left.kind]
        if left.kind in ("place", "text") and left.tally.matching("^.{1,3}$") > 0.9:
            comparator = "exact"  # codes, such as those of states, have no near misses
        name = _name((left, right), taken=[field.name for field in fields])
        second = None if right.recipe == left.recipe else right.recipe
        fields.append(Field(name, left.kind, comparator, left.recipe, second, role))
    contents = [left.content for left, _ in pairs]
    if "given-name" in contents and "surname" in contents:
        given, surname = contents.index("given-name"), contents.index("surname")
        fields[given] = replace(fields[given], swaps_with=fields[surname].name)
        fields[surname] = replace(fields[surname], swaps_with=fields[given].name)
    return tuple(fields)


def _name(pair: Pair, taken: list[str]) -> str:
    """The columns' own name if they have just one between them, or else what they hold."""
    own = [one.column for one in pair if one.recipe.derive is None and not is_meaningless(one.column)]
    vague = pair[0].content in ("text", "category", "number", "identifier")
    stem = (
        own[0] if own and (vague or own[0].lower() == own[-1].lower()) else pair[0].content.replace("-", " ")
    )
    return _unused_name(stem, taken)


def _unused_name(stem: str, taken: Sequence[str]) -> str:
    return next(name for name in (stem, *(f"{stem} {n}" for n in range(2, 99))) if name not in taken)


def _reason(pair: Pair, anchors: Anchors | None) -> str:
    left, right = pair
    judged = "its name and values" if left.named or right.named else "its values"
    sentences = [left.note, right.note] if left.note or right.note else [f"Its kind is judged by {judged}."]
    if anchors and agreement(*(cells := anchors.cells(left, right))) is not None:
        agreeing = sum(x == y for x, y in zip(cells[0].to_pylist(), cells[1].to_pylist(), strict=True))
        sentences.append(f"It agrees exactly in {agreeing / len(cells[0]):.0%} of the plainest matches.")
    if missing := sorted({*left.recipe.missing, *right.recipe.missing}):
        sentences.append(f"Counted as blank: {', '.join(missing)}.")
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _question(field: Field, side: int, one: Candidate) -> DateQuestion:
    typed = [value for value, _ in folded_tally(one.sample.columns[one.column]).top(20)]
    example = next((value for value in typed if value[:2] != value[3:5] and value[0].isdigit()), typed[0])
    return DateQuestion(field.name, side, one.sample.name, one.column, example, one.orders)
