"""Records as a reviewer sees them: aligned, with differences marked and masked values withheld."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
from anyascii import anyascii
from msgspec import structs

from engine.records.clean import points
from engine.records.persons import ROW_BREAK
from engine.records.sources import SOURCE_COLUMN
from engine.records.table import RecordTable
from engine.review.events import IdPair
from engine.review.layout import REST, SIDES, SOURCE_LINE, Line, ReviewSettings, Side
from engine.review.marks import Span, differences, folded, list_differences
from engine.review.parts import FROM_AGES, part_of, rest_of
from engine.review.signs import BY_GRADE, Agreement, ModelSigns, Sign, sign_by_model, sign_by_text
from engine.review.tokens import IN_WORDS, short_names
from engine.spec.blocking import length_in_words
from engine.spec.fields import Field

LIST_BREAK = " | "
MASK = "•••••"
PLAUSIBLE = 0.01  # the least chance of a match at which a pair is worth a look
_ENDLESS = re.compile(r"^(-?\d+\.\d{4})\d{5,}$")  # as a program writes a ratio
_BRIEF = 5  # more details of a person than this are too many to take in from a list


@dataclass(frozen=True)
class Value:
    text: str
    marks: tuple[Span, ...] = ()  # what differs from the other record
    count: int = 1  # of a person's records that have it


@dataclass(frozen=True)
class CardLine:
    name: str
    values: tuple[Value, Value]
    agreement: Agreement
    compared: bool
    masked: bool
    in_files: tuple[bool, bool] = (True, True)  # a column that a file lacks is not a blank
    note: str = ""  # what the model saw, where the marks do not say it
    beside: int = 0  # as on its line
    others: tuple[tuple[Value, ...], tuple[Value, ...]] = ((), ())  # in the rest of each person's records


@dataclass(frozen=True)
class PairCard:
    ids: IdPair
    files: tuple[str, str]
    lines: tuple[CardLine, ...]
    sizes: tuple[int, int] = (1, 1)  # each side's records
    nothing_in_common: bool = False  # on any of the things on which strangers seldom agree
    strangers: bool = False  # by their fields alone, whatever rivals they have

    @property
    def masked(self) -> tuple[str, ...]:
        return tuple(line.name for line in self.lines if line.masked)


def marked_alone(value: Value, agreement: Agreement) -> Value:
    """One side's value, for a list. If only the other has extra letters, all of it is marked."""
    is_unmarked = agreement in ("close", "differs") and not value.marks
    return Value(value.text, ((0, len(value.text)),)) if is_unmarked else value


@dataclass(frozen=True, eq=False)
class Presenter:
    """Makes the cards that reviewers see. Nothing else shows them records, so a mask holds everywhere."""

    records: tuple[RecordTable, RecordTable]
    all_lines: tuple[Line, ...]
    settings: ReviewSettings
    fields: tuple[Field, ...] = ()  # the model's, to compare pairs that come without levels
    signs: ModelSigns | None = None

    @cached_property
    def lines(self) -> list[Line]:
        visibility = self.settings.visibility
        return [line for line in self.all_lines if visibility(line) != "hidden" and not line.constant]

    @cached_property
    def open_lines(self) -> list[Line]:
        return [line for line in self.lines if self.settings.visibility(line) == "shown"]

    @cached_property
    def brief_lines(self) -> list[Line]:
        """The lines that describe a record in a list."""
        lines = [line for line in self.open_lines if line.fields or line == SOURCE_LINE] or self.open_lines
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
        """What the line shows of a record. Of one that is several rows of its file, each value once."""
        source, table = self.source(side, row), self.records[side].columns
        columns, recipes = line.columns_in(side, source), line.recipes_in(side, source)
        cells = {
            name: table[name][row].as_py().split(ROW_BREAK)
            if table.schema.get_field_index(name) >= 0
            else [""]
            for name in (*columns, *(name for recipe in recipes for name in recipe.columns))
        }  # a batch file lacks hidden columns

        def of_row(at: int) -> list[str]:
            def cell(name: str) -> str:
                return cells[name][min(at, len(cells[name]) - 1)].strip()

            if line.rarity:
                texts = [short_names(cell(name)) for name in columns]
            elif line.kind == REST:
                texts = [
                    rest_of(cell(name), [one for one in recipes if name in one.columns]) for name in columns
                ]
            elif recipes and (part := part_of(recipes[0], cell, line.traits.form == "date")) is not None:
                texts = [part, *(cell(name) for name in columns if name not in recipes[0].columns)]
            else:
                texts = list(map(cell, columns))
            if not line.several:
                return [" ".join(filter(None, texts))]
            own = len(recipes[0].columns) if recipes and len(texts) == len(columns) else 1
            return [" ".join(filter(None, texts[:own])), *texts[own:]]

        rows = map(of_row, range(max(map(len, cells.values()), default=0)))
        return LIST_BREAK.join(dict.fromkeys(text for texts in rows for text in texts if text))

    def brief(self, side: Side, row: int, *, address: bool = True) -> str:
        """A record on one line. A cell that fields are cut from stands there once, and whole."""
        source, parts, seen = self.source(side, row), [], set()
        for line in self.brief_lines:
            if (columns := line.columns_in(side, source)) not in seen and (address or not line.household):
                seen.add(columns)
                is_split = any(one.derive == "split" for one in line.recipes_in(side, source))
                parts.append(self.text(uncut(line) if is_split else line, side, row))
        return " · ".join(filter(None, parts))

    def name(self, side: Side, row: int) -> str:
        """The record's name or, if it has none, the start of its description."""
        lines = [line for line in self.brief_lines if line.traits.topic in ("name", "thing")]
        if any(line.kind == "surname" for line in lines):  # a further one is at birth, or a parent's
            own = next(line for line in lines if line.kind == "surname")
            lines = [line for line in lines if line.kind != "surname" or line is own or not own.several]
        named = " ".join(filter(None, (self.text(line, side, row).split(LIST_BREAK)[0] for line in lines)))
        return named or (self.id(side, row) if lines else self.brief(side, row) or self.id(side, row))

    def card(self, rows: tuple[int, int], levels: Sequence[int] = (), *, revealed: bool = False) -> PairCard:
        """`levels` are the pair's, one for each field; without them, the two records are compared now."""
        signs = self._signs(rows, levels)
        sources = self.source(0, rows[0]), self.source(1, rows[1])
        lines: list[CardLine] = []
        telling: dict[str, bool] = {}  # for each thing on which strangers seldom agree, whether these do
        for line in self.lines:
            shown = self._card_line(line, rows, sources, signs, not revealed and line not in self.open_lines)
            if line.fields and line.traits.identifying:
                thing = "address" if line.household else line.name
                telling[thing] = telling.get(thing) or shown.agreement in ("same", "compatible", "close")
            if (
                line != SOURCE_LINE
                and any(shown.in_files)
                and (line.kind != REST or any(one.text for one in shown.values))
            ):
                lines.append(shown)
        unlike = bool(telling) and not any(telling.values())
        if signs and self.signs:
            strangers = unlike or self.signs.are_against(signs, PLAUSIBLE)
        else:
            strangers = sum(telling.values()) < min(2, len(telling))  # they often share one thing
        ids = self.id(0, rows[0]), self.id(1, rows[1])
        return PairCard(ids, sources, tuple(lines), nothing_in_common=unlike, strangers=strangers)

    def with_people(self, card: PairCard, people: tuple[Sequence[int], Sequence[int]]) -> PairCard:
        """The card of two records of one table, with the values of the rest of each one's person."""
        named = {line.name: line for line in self.open_lines}

        def whole(shown: CardLine) -> CardLine:
            if (line := named.get(shown.name)) is None:
                return shown
            tallies = [Counter(self.text(line, side, row) for row in people[side]) for side in SIDES]
            texts = [[text for text, _ in tally.most_common() if text] for tally in tallies]
            known = [set(map(folded, some)) for some in texts]

            def values(side: Side) -> list[Value]:
                usual = texts[1 - side][:1]
                return [
                    Value(
                        text,
                        differences(text, usual[0])[0]
                        if usual and line.fields and folded(text) not in known[1 - side]
                        else (),
                        tallies[side][text],
                    )
                    for text in texts[side]
                ] or [Value("")]

            (left, *more_left), (right, *more_right) = values(0), values(1)
            sign = Sign(shown.agreement)
            if known[0] & known[1] and shown.agreement != "ignored":
                sign = Sign("same")
            elif shown.agreement == "blank" and line.fields:
                sign = Sign(sign_by_text(line, left.text, right.text))
            return replace(
                shown,
                values=(left, right),
                agreement=sign.agreement,
                note=sign.note,
                others=(tuple(more_left), tuple(more_right)),
            )

        return replace(card, lines=tuple(map(whole, card.lines)), sizes=(len(people[0]), len(people[1])))

    def _signs(self, rows: tuple[int, int], levels: Sequence[int]) -> list[Sign]:
        if self.fields and not levels:
            from engine.review.grading import grade_pair  # it loads the comparators

            levels = [
                level if self.signs else grade for level, grade in grade_pair(self.records, self.fields, rows)
            ]
        if self.signs is None:
            return [BY_GRADE[grade] for grade in levels]
        return [scale[level] for scale, level in zip(self.signs.fields, levels, strict=False)]

    def _card_line(
        self, line: Line, rows: tuple[int, int], sources: tuple[str, str], signs: Sequence[Sign], masked: bool
    ) -> CardLine:
        one, other = (self.text(uncut(line) if masked else line, side, rows[side]) for side in SIDES)
        in_files = bool(line.columns_in(0, sources[0])), bool(line.columns_in(1, sources[1]))
        if not line.fields:
            one, other = (_ENDLESS.sub(r"\1…", text) for text in (one, other))
        if own := [signs[at] for at in line.fields if at < len(signs)]:
            sign = sign_by_model(line, one, other, own, masked)
        else:
            sign = Sign(sign_by_text(line, one, other, masked))
            if not line.fields and sign.agreement != "same" and any(one.fields for one in self.all_lines):
                sign = Sign("blank")  # the model did not look, and such columns often differ for good reason
        if masked:
            values = Value(MASK if one else ""), Value(MASK if other else "")
        elif line.rarity:
            values = Value(line.rarity.described(one)), Value(line.rarity.described(other))
            words = IN_WORDS.get(sign.agreement, "")
            sign = Sign(
                sign.agreement, f"{words}: {sign.note}" if sign.agreement == "close" and sign.note else words
            )
        elif line.traits.form == "point" and line.recipes:  # which say whether longitude comes first
            values = Value(one), Value(other + _how_far(line, sources, one, other))
        elif sign.agreement in ("close", "differs") and not any(
            way.derive in FROM_AGES for _, way in line.recipes
        ):
            marks = (
                list_differences(one, other)
                if line.several or LIST_BREAK in one + other
                else differences(one, other)
            )
            values = Value(one, marks[0]), Value(other, marks[1])
        else:
            values = Value(one), Value(other)
        if line.fields or line.kind == REST:
            in_files = True, True
        note = "" if masked else sign.note
        return CardLine(
            line.name, values, sign.agreement, bool(line.fields), masked, in_files, note, line.beside
        )


def uncut(line: Line) -> Line:
    """The line with its cells as typed."""
    return structs.replace(line, recipes=(), kind="text" if line.kind == REST else line.kind)


def _how_far(line: Line, sources: tuple[str, str], one: str, other: str) -> str:
    """Nobody can judge a distance from the digits of two points."""
    turned = (any(way.longitude_first for way in line.recipes_in(side, sources[side])) for side in SIDES)
    typed = zip((one, other), turned, strict=True)
    ends = (
        points.positions(points.standard_points(pa.array([anyascii(text).upper()]), turned))
        for text, turned in typed
    )
    metres = float(points.metres_between(*ends)[0])
    if not metres > 0:
        return ""
    words = f"({length_in_words(round(float(f'{metres:.2g}')))} away)"
    return " " + words.replace(" ", "\N{NO-BREAK SPACE}")
