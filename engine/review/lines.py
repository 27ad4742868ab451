"""The rows of a pair on the screen: one for each field, and then the columns that are not compared."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.records.clean import dates
from engine.records.persons import ROW_IDS, latest
from engine.records.sources import unstacked
from engine.records.table import RecordTable, name_key
from engine.records.tokens.headings import is_heading
from engine.review.layout import REST, SIDES, SOURCE_LINE, Line, columns_of
from engine.review.tokens import Rarity
from engine.spec.fields import Field, Recipe
from engine.spec.sources import recipes_of

Cell = tuple[str, str]  # a file, as `Line.recipes` names it, and one of its columns
_SAMPLE = 400
_FEWEST_TO_JUDGE = 20  # records, before one value throughout makes a column constant
_MOST = 0.8
_SHARED = 0.5  # of one column's values that the other has too, for them to be of one kind
_DATE = re.compile(r"(1[89]|20)\d\d((0\d|1[0-2])([0-3]\d)?|[-/.]\d\d?[-/.]\d\d?)|\d\d?[-/.]\d\d?[-/.]\d{4}")
_DATE_PARTS = ("y|yr|yy|yyyy|year", "m|mo|mm|mon|month", "d|dy|dd|day")


def lines_for(fields: tuple[Field, ...], a: RecordTable, b: RecordTable) -> tuple[Line, ...]:
    """The compared fields, person before household, and then all other columns."""
    names = [file.name for file in a.stacked]
    files = {name: unstacked(a, name, np.empty(0, np.int64)) for name in names} or {"0": a, "1": b}
    drafts: list[_Draft] = []
    for at, field in enumerate(fields):
        recipes = recipes_of(field, names) if names else {"0": field.a, "1": field.b or field.a}
        draft = _field_draft(at, field, recipes, files)
        if all(is_heading(one.columns[0]) for one in recipes.values() if one.columns):
            cells = [
                (a if names else files[file]).columns[own.columns[0]]
                for file, own in recipes.items()
                if own.columns
            ]
            chunks = [chunk for one in cells[: 1 if a is b else 2] for chunk in one.chunks]
            draft.line = replace(draft.line, rarity=Rarity.of(pa.chunked_array(chunks)))
        if twin := next((one for one in drafts if one.cells == draft.cells and not draft.is_cut), None):
            twin.line = replace(twin.line, fields=(*twin.line.fields, at))
        else:
            drafts.append(draft)
    groups = _sharing_cells(drafts)
    for group in groups:
        if rest := _rest(group):
            drafts.insert(max(map(drafts.index, group)) + 1, rest)
            group.append(rest)
    drafts.sort(key=lambda one: one.line.household)
    tied = {draft: [cell for one in group for cell in one.cells] for group in groups for draft in group}
    others = _others(files, {cell for one in drafts for cell in one.cells}, a if names else None)
    lines = [_placed(one, tied.get(one, ()), names) for one in (*drafts, *others)]
    return (SOURCE_LINE, *lines) if names else tuple(lines)


@dataclass(eq=False)
class _Draft:
    line: Line
    cells: list[Cell]

    @property
    def is_cut(self) -> bool:
        return any(recipe.derive in ("split", "remainder") for _, recipe in self.line.recipes)


def _field_draft(at: int, field: Field, recipes: dict[str, Recipe], files: dict[str, RecordTable]) -> _Draft:
    cells, ways = [], []
    for file, recipe in recipes.items():
        table = files[file]
        # What a remainder leaves out of its cell is typed elsewhere, and would show twice.
        shown = recipe.columns[:1] if recipe.derive == "remainder" else recipe.all_columns
        cells += [(file, name) for name in table.spelling_of(shown)]
        way = Recipe(  # and none of the values that a recipe may list
            table.spelling_of(recipe.columns),
            recipe.derive,
            recipe.date_order or table.source.date_order,
            offset=recipe.offset,
            part=recipe.part,
            surname_first=recipe.surname_first,
            century_ends=recipe.century_ends,
            longitude_first=recipe.longitude_first,
        )
        ways.append((file, way))
    at_home = field.role == "household" and field.traits.topic != "name" and field.kind != "category"
    return _Draft(
        Line(field.name, ((), ()), (at,), field.kind, at_home, field.has_several, recipes=tuple(ways)), cells
    )


def _sharing_cells(drafts: Sequence[_Draft]) -> list[list[_Draft]]:
    """The groups of lines that show parts of the same cells."""
    groups: list[list[_Draft]] = []
    for draft in drafts:
        joined = [group for group in groups if any(set(one.cells) & set(draft.cells) for one in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(one for group in joined for one in group), draft])
    return groups


def _rest(group: Sequence[_Draft]) -> _Draft | None:
    """A line for the words of cut cells that no field takes, such as a title or a town."""
    ways = [(file, recipe) for one in group for file, recipe in one.line.recipes]
    whole = {(file, name) for file, way in ways if way.derive != "split" for name in way.columns}
    cuts = tuple(one for one in ways if one[1].derive == "split" and (one[0], one[1].columns[0]) not in whole)
    if not cuts:
        return None
    at_home = all(one.line.household for one in group)
    name = f"rest of {'address' if at_home else 'name'}"
    cells = list(dict.fromkeys((file, recipe.columns[0]) for file, recipe in cuts))
    return _Draft(Line(name, ((), ()), (), REST, at_home, recipes=cuts), cells)


def _placed(draft: _Draft, tied: Sequence[Cell], sources: Sequence[str]) -> Line:
    def placed(cells: Sequence[Cell]) -> Line:
        def of(file: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(name for own, name in cells if own == file))

        if not sources:
            return replace(draft.line, columns=(of("0"), of("1")))
        every = tuple(dict.fromkeys(name for _, name in cells))
        return replace(draft.line, columns=(every, every), by_source=tuple((one, of(one)) for one in sources))

    line = placed(draft.cells)
    return replace(line, tied=tuple(columns_of(placed(tied)))) if set(tied) - set(draft.cells) else line


@dataclass(eq=False)
class _Other:
    """An uncompared column of one file, or the three that make a date."""

    file: str
    table: RecordTable
    name: str
    columns: tuple[str, ...]

    @cached_property
    def values(self) -> list[str]:
        """Those that are filled, in a sample."""
        starts = dict.fromkeys((0, max(len(self.table) - _SAMPLE, 0) // 2))
        parts = [
            [
                text.strip()
                for start in starts
                for text in latest(self.table.columns[name].slice(start, _SAMPLE)).to_pylist()
            ]
            for name in self.columns
        ]
        return ["-".join(cells) for cells in zip(*parts, strict=True) if any(cells)]

    @cached_property
    def is_date(self) -> bool:
        return sum(bool(_DATE.fullmatch(text)) for text in self.values) > _MOST * len(self.values)

    @cached_property
    def is_constant(self) -> bool:
        if len(self.table) < _FEWEST_TO_JUDGE or len(set(self.values)) > 1:
            return False
        ends = (pc.min_max(self.table.columns[name]) for name in self.columns)
        return all(one["min"] == one["max"] for one in ends)

    @cached_property
    def usual_year(self) -> float:
        return median(dates.parse(text, "ymd")[0] for text in self.values)

    @cached_property
    def words(self) -> set[str]:
        return {text.casefold() for text in self.values if len(text) > 2 and re.search(r"[^\W\d]", text)}


def _others(files: dict[str, RecordTable], used: set[Cell], stacked: RecordTable | None) -> list[_Draft]:
    by_name: dict[tuple[str, int], list[_Other]] = {}
    for file, table in files.items():
        free = [name for name in table.columns.column_names if (file, name) not in used and name != ROW_IDS]
        for name, columns in _with_dates_joined(free):
            own = _Other(file, unstacked(stacked, file) if stacked else table, name, columns)
            alike = any(one.file == file for one in by_name.get((name_key(name), 0), ()))
            by_name.setdefault((name_key(name), len(by_name) if alike else 0), []).append(own)
    alone = [some[0] for some in by_name.values() if len(some) == 1 and not stacked]
    beside = dict(_related(*([one for one in alone if one.file == str(side)] for side in SIDES)))

    def draft(some: list[_Other]) -> _Draft:
        ways = (
            (one.file, Recipe(one.columns, "date-from-parts" if one.columns[1:] else None, "ymd"))
            for one in some
            if one.is_date and all(text[:4].isdigit() for text in one.values)
        )
        line = Line(
            some[0].name,
            ((), ()),
            kind="date" if all(one.is_date for one in some) else "text",
            recipes=tuple(ways),
            constant=all(one.is_constant for one in some),
            beside=beside.get(some[0], 0),
        )
        return _Draft(line, [(one.file, name) for one in some for name in one.columns])

    return list(map(draft, by_name.values()))


def _with_dates_joined(names: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each column under its name, except that DOD_YR, DOD_MO and DOD_DY come together as DOD."""
    parts: dict[str, dict[int, str]] = {}
    for name in names:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
        for place, spellings in enumerate(_DATE_PARTS):
            stem = [word for word in words if not re.fullmatch(spellings, word, re.IGNORECASE)]
            if len(stem) == len(words) - 1:
                parts.setdefault(" ".join(stem) or "date", {})[place] = name
    whole = {stem: (own[0], own[1], own[2]) for stem, own in parts.items() if len(own) == len(_DATE_PARTS)}
    found = {name: (stem, columns) for stem, columns in whole.items() for name in columns}
    return iter(dict.fromkeys(found.get(name, (name, (name,))) for name in names))


def _related(left: Sequence[_Other], right: Sequence[_Other]) -> Iterator[tuple[_Other, int]]:
    """Numbers the couples of columns that are worth reading together: dates, and those that share values."""
    offers = []
    for one in left:
        for other in right:
            if one.is_date and other.is_date:
                offers.append((abs(one.usual_year - other.usual_year), one, other))
            elif (fewest := min(len(one.words), len(other.words))) > 1:
                share = len(one.words & other.words) / fewest
                offers += [(1 - share, one, other)] * (share >= _SHARED)
    taken: set[_Other] = set()
    for _, one, other in sorted(offers, key=lambda offer: offer[0]):
        if one not in taken and other not in taken:
            taken |= {one, other}
            yield from ((one, len(taken)), (other, len(taken)))
