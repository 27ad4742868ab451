"""Records as a reviewer sees them: as typed, aligned, with differences marked and masked values withheld."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa
from anyascii import anyascii
from rapidfuzz.distance import Hamming, Levenshtein

from engine.records.clean import dates, points
from engine.records.clean.text import NUMBER_KINDS
from engine.records.clean.words import spellings
from engine.records.sources import SOURCE_COLUMN
from engine.records.table import RecordTable
from engine.review.events import IdPair
from engine.review.layout import REPEATING, SIDES, SOURCE_LINE, Line, ReviewSettings, Side
from engine.spec.blocking import length_in_words
from engine.spec.fields import Field
from engine.spec.files import DateOrder

Agreement = Literal["same", "close", "differs", "blank", "ignored"]  # ignored: typed, but counted as blank
Span = tuple[int, int]

MASK = "•••••"
_BY_GRADE: tuple[Agreement, ...] = ("blank", "differs", "close", "close", "same")
_RESPELLED_KINDS = ("date", "year", "age", "number", "sex", "category", "phone", "postcode", "identifier")
_DAY_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_WORD = re.compile(r"[^\s,;/^.-]+")
_LISTED = re.compile(r"[^\s;,|*](?:[^;,|*\n]*[^\s;,|*])?")
_FAINT = 2  # the grade that LAURA and SARAH earn by chance, which no reader would call close
_WRITTEN_KINDS = ("given-name", "surname", "full-name", "street", "place")
_BRIEF = 5  # more details of a person than this are too many to take in from a list
_OFTEN_SHARED = ("sex", "category", "initial", "name-suffix", "age", "year")
_CLOSE = 0.7
_WORTH_ALIGNING = 0.5  # below this, letters in common are chance, and marking around them only distracts


@dataclass(frozen=True)
class Value:
    text: str
    marks: tuple[Span, ...] = ()  # what differs from the other record


@dataclass(frozen=True)
class CardLine:
    name: str
    values: tuple[Value, Value]
    agreement: Agreement
    compared: bool
    masked: bool
    in_files: tuple[bool, bool] = (True, True)  # a column that a file lacks is not a blank
    kind: str = "text"
    household: bool = False


@dataclass(frozen=True)
class PairCard:
    ids: IdPair
    files: tuple[str, str]
    lines: tuple[CardLine, ...]

    @property
    def masked(self) -> tuple[str, ...]:
        return tuple(line.name for line in self.lines if line.masked)

    @property
    def telling(self) -> list[bool]:
        """For each thing on which strangers seldom agree, whether these two do. An address is one thing."""
        lines = [
            line for line in self.lines if line.compared and line.kind not in (*_OFTEN_SHARED, REPEATING)
        ]
        alike = [(line.household, line.agreement in ("same", "close")) for line in lines]
        address = [agrees for household, agrees in alike if household]
        return [agrees for household, agrees in alike if not household] + [any(address)] * bool(address)


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _reordered(one: str, other: str) -> bool:
    words = _words(one), _words(other)
    return words[0] != words[1] and sorted(words[0]) == sorted(words[1]) and not one[:1].isdigit()


def _own_words(text: str, other: str) -> tuple[Span, ...]:
    shared = set(_words(other))
    return tuple(word.span() for word in _WORD.finditer(text) if word.group().casefold() not in shared)


def differences(one: str, other: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """Where each text departs from the other in their shortest edit alignment, letter case aside."""
    left, right = ([letter.casefold() for letter in text] for text in (one, other))
    if Levenshtein.normalized_similarity(left, right) < _WORTH_ALIGNING or _reordered(one, other):
        return _own_words(one, other), _own_words(other, one)
    # Of equally short alignments, the one that shifts nothing keeps the parts of a date in place.
    in_place = len(left) == len(right) and Hamming.distance(left, right) == Levenshtein.distance(left, right)
    edits = [
        edit for edit in (Hamming if in_place else Levenshtein).opcodes(left, right) if edit.tag != "equal"
    ]
    return (
        tuple((edit.src_start, edit.src_end) for edit in edits if edit.src_end > edit.src_start),
        tuple((edit.dest_start, edit.dest_end) for edit in edits if edit.dest_end > edit.dest_start),
    )


def _list_differences(one: str, other: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The values that the other lacks, if the two share any. Lists cannot be aligned letter by letter."""
    values = [
        {folded(found.group()): found.span() for found in _LISTED.finditer(text)} for text in (one, other)
    ]
    if shared := values[0].keys() & values[1].keys():
        first, second = (tuple(span for value, span in own.items() if value not in shared) for own in values)
        return first, second
    return (
        differences(one, other)
        if max(map(len, values)) < 2
        else (_own_words(one, other), _own_words(other, one))
    )


def _how_far(line: Line, one: str, other: str) -> str:
    """Nobody can judge a distance from the digits of two points."""
    typed = zip((one, other), line.longitude_first, strict=True)
    ends = (
        points.positions(points.standard_points(pa.array([anyascii(text).upper()]), turned))
        for text, turned in typed
    )
    metres = float(points.metres_between(*ends)[0])
    if not metres > 0:
        return ""
    words = f"({length_in_words(round(float(f'{metres:.2g}')))} away)"
    return " " + words.replace(" ", "\N{NO-BREAK SPACE}")


def _unrelated(one: str, other: str) -> bool:
    return one[0] != other[0] and Levenshtein.normalized_similarity(one, other) < _WORTH_ALIGNING


def _respelled(kind: str, one: str, other: str) -> Agreement | None:
    """The agreement of two ways to write one value, if that is what these are.

    Two files may write one sex or one date differently. Close, if it depends on which part is the day.
    """
    texts = one.upper(), other.upper()
    if kind == "sex":
        return "same" if len({spellings("sexes").get(text, text) for text in texts}) == 1 else None
    if kind != "date":
        return None
    readings = [{dates.parse(text, order) for text in texts} for order in _DAY_ORDERS]
    possible = [read for read in readings if all(1 <= month <= 12 for _, month, _ in read)]
    alike = [len(read) == 1 for read in possible]
    return None if not any(alike) else "same" if all(alike) else "close"


def marked_alone(line: CardLine, side: Side) -> Value:
    """One side's value, for a list. If only the other has extra letters, all of it is marked."""
    value = line.values[side]
    is_unmarked = line.agreement in ("close", "differs") and not value.marks and not line.masked
    return Value(value.text, ((0, len(value.text)),)) if is_unmarked else value


def _agreement(line: Line, one: str, other: str, grades: list[int], masked: bool) -> Agreement:
    """How closely two values agree.

    The comparison's own grade where there is one, since it knows date formats and nicknames.
    """
    if not one or not other:
        return "blank"
    if grades and not any(grades):
        return "ignored"
    grades = [grade for grade in grades if grade]
    if folded(one) == folded(other) and (not grades or line.kind not in NUMBER_KINDS):
        return "same"  # though equal ages differ, if they were taken years apart
    if grades:
        if grades == [_FAINT] and line.kind in _WRITTEN_KINDS and _unrelated(folded(one), folded(other)):
            return "differs"
        found = {_BY_GRADE[grade] for grade in grades}
        graded = found.pop() if len(found) == 1 else "close" if found & {"same", "close"} else "differs"
        # The model's top grade forgives a slip in a long word, and a reader should still see it.
        return "close" if graded == "same" and line.kind not in _RESPELLED_KINDS else graded
    if not masked and (respelled := _respelled(line.kind, one, other)):
        return respelled
    is_close = (
        not masked
        and not one.isdecimal()
        and Levenshtein.normalized_similarity(folded(one), folded(other)) >= _CLOSE
    )
    return "close" if is_close else "differs"


@dataclass(frozen=True, eq=False)
class Presenter:
    """Makes the cards that reviewers see. Nothing else shows them records, so a mask holds everywhere."""

    records: tuple[RecordTable, RecordTable]
    all_lines: tuple[Line, ...]
    settings: ReviewSettings
    fields: tuple[Field, ...] = ()  # the model's, to grade pairs that come without grades

    @cached_property
    def lines(self) -> list[Line]:
        return [line for line in self.all_lines if self.settings.visibility(line) != "hidden"]

    @cached_property
    def open_lines(self) -> list[Line]:
        return [line for line in self.lines if self.settings.visibility(line) == "shown"]

    @cached_property
    def brief_lines(self) -> list[Line]:
        """The lines that describe a record in a list."""
        lines = [line for line in self.open_lines if line.fields or line == SOURCE_LINE] or self.open_lines
        lines = [line for line in lines if line.kind != REPEATING] or lines
        if sum(not line.household for line in lines) > _BRIEF:
            return [line for line in lines if line.kind != "category"] or lines
        return lines

    def id(self, side: Side, row: int) -> str:
        return self.records[side].ids[row].as_py()

    def source(self, side: Side, row: int) -> str:
        """The record's file or, among several, its source."""
        records = self.records[side]
        is_stacked = SOURCE_COLUMN in records.columns.column_names  # a batch file has only the column
        return records.columns[SOURCE_COLUMN][row].as_py() if is_stacked else records.name

    def text(self, line: Line, side: Side, row: int) -> str:
        columns = line.columns_in(side, self.source(side, row))
        cells = (self.records[side].columns[name][row].as_py().strip() for name in columns)
        return (" | " if line.several else " ").join(filter(None, cells))

    def brief(self, side: Side, row: int, *, address: bool = True) -> str:
        lines = (line for line in self.brief_lines if address or not line.household)
        return " · ".join(filter(None, (self.text(line, side, row) for line in lines)))

    def card(self, rows: tuple[int, int], grades: Sequence[int] = (), *, revealed: bool = False) -> PairCard:
        if self.fields and not grades:
            from engine.review.grading import grade_pair  # it loads the comparators

            grades = grade_pair(self.records, self.fields, rows)
        lines, sources = [], (self.source(0, rows[0]), self.source(1, rows[1]))
        for line in self.lines:
            in_files = bool(line.columns_in(0, sources[0])), bool(line.columns_in(1, sources[1]))
            if line == SOURCE_LINE or not any(in_files):
                continue
            one, other = (self.text(line, side, rows[side]) for side in SIDES)
            masked = not revealed and line not in self.open_lines
            agreement = _agreement(
                line, one, other, [grades[at] for at in line.fields if at < len(grades)], masked
            )
            if masked:
                values = Value(MASK if one else ""), Value(MASK if other else "")
            elif line.kind == "coordinates":
                values = Value(one), Value(other + _how_far(line, one, other))
            elif agreement in ("close", "differs"):
                marks = _list_differences(one, other) if line.several else differences(one, other)
                values = Value(one, marks[0]), Value(other, marks[1])
            else:
                values = Value(one), Value(other)
            lines.append(
                CardLine(
                    line.name,
                    values,
                    agreement,
                    bool(line.fields),
                    masked,
                    in_files,
                    line.kind,
                    line.household,
                )
            )
        ids = self.id(0, rows[0]), self.id(1, rows[1])
        return PairCard(ids, sources, tuple(lines))
