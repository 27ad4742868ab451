"""Which columns a reviewer sees, and how those of the two files line up."""

from collections.abc import Collection, Iterable
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.sources import SOURCE_COLUMN, unstacked
from engine.records.table import RecordTable, name_key
from engine.review.events import same_person
from engine.spec.fields import Field, Recipe
from engine.spec.sources import recipes_of

Side = Literal[0, 1]
Visibility = Literal["shown", "masked", "hidden"]
SIDES: tuple[Side, Side] = (0, 1)
_CUTS = ("split", "remainder")
REPEATING = "repeating"  # the kind of a line that holds what other lines show too


class Line(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a pair on the screen."""

    name: str
    columns: tuple[tuple[str, ...], tuple[str, ...]]  # in each file; empty where a file has none
    fields: tuple[int, ...] = ()  # the model's fields that compare them
    kind: str = "text"
    household: bool = False
    several: bool = False  # whether its cells are separate values, of which any may agree
    longitude_first: tuple[bool, bool] = (False, False)  # of coordinates, in each file
    # Where several sources are stacked: the columns of each. `columns` then has them all.
    by_source: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def columns_in(self, side: Side, source: str) -> tuple[str, ...]:
        return dict(self.by_source).get(source, ()) if self.by_source else self.columns[side]


SOURCE_LINE = Line("source", ((SOURCE_COLUMN,), (SOURCE_COLUMN,)), kind="source")


class ReviewSettings(msgspec.Struct, frozen=True):
    """What the analyst lets clerks see.

    A mask names a column, in whichever file and however spelt, so that it outlives a change of fields.
    """

    show_score: bool = False
    allow_reveal: bool = True
    masked: tuple[tuple[Side, str], ...] = ()
    hidden: tuple[tuple[Side, str], ...] = ()
    preset_notes: tuple[str, ...] = (
        "Twins or siblings",
        "Parent and child",
        "Change of name",
        "Moved house",
        "Too little to go on",
    )
    roster: tuple[str, ...] = ()  # if it has any names, clerks must take one of them
    instructions: str = ""
    shown: tuple[str, ...] = ()  # columns that were withheld, and that the analyst has since let clerks see
    unconfirmed: tuple[str, ...] = ()  # hidden without being asked for, as they may be withheld ones renamed

    def name_on_roster(self, name: str) -> str:
        """As the roster spells it."""
        for listed in self.roster or (name,):
            if same_person(listed, name):
                return listed
        raise PairdeskError(f"{name} is not on the roster, which has {', '.join(self.roster)}.")

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self.unconfirmed:
            return ()
        return (
            "A column that clerks may not see has left the files, and may have a new heading. So these are "
            f"hidden from them too, until you choose under Team: {', '.join(self.unconfirmed)}.",
        )

    def visibility(self, line: Line) -> Visibility:
        if not (self.hidden or self.masked):
            return "shown"
        keys = {name_key(name) for _, name in columns_of(line)}
        if any(name_key(name) in keys for _, name in self.hidden):
            return "hidden"
        return "masked" if any(name_key(name) in keys for _, name in self.masked) else "shown"

    def with_visibility(self, line: Line, visibility: Visibility) -> "ReviewSettings":
        columns = columns_of(line)
        keys = {name_key(name): name for _, name in columns}

        def updated(listed: tuple[tuple[Side, str], ...], add: bool) -> tuple[tuple[Side, str], ...]:
            return (*(one for one in listed if name_key(one[1]) not in keys), *(columns if add else ()))

        shown = [name for name in self.shown if name_key(name) not in keys]
        return replace(
            self,
            masked=updated(self.masked, visibility == "masked"),
            hidden=updated(self.hidden, visibility == "hidden"),
            shown=(*shown, *(keys.values() if visibility == "shown" else ())),
        )


def columns_of(line: Line) -> list[tuple[Side, str]]:
    return [(side, name) for side in SIDES for name in line.columns[side]]


def _joined(one: Line, other: Line) -> Line:
    """Two lines as one.

    Fields cut from one cell, such as a full name, share a line, so that the cell shows once and whole.
    """
    a, b = (tuple(dict.fromkeys(one.columns[side] + other.columns[side])) for side in SIDES)
    return replace(
        one,
        name=", ".join(a if len(a) <= len(b) else b),
        columns=(a, b),
        fields=one.fields + other.fields,
        several=one.several or other.several,
    )


def _at_home(field: Field) -> bool:
    return field.role == "household" and field.kind not in ("surname", "full-name", "category")


def _shown(recipe: Recipe) -> tuple[str, ...]:
    """What a remainder leaves out of its cell is typed elsewhere, and would show twice."""
    return recipe.columns[:1] if recipe.derive == "remainder" else recipe.all_columns


def _judged_whole(line: Line, fields: tuple[Field, ...]) -> Line:
    """A whole name of which only the rest is compared also holds the parts that other fields compare."""
    remainders = [
        one for at in line.fields for one in (fields[at].a, fields[at].b) if one and one.derive == "remainder"
    ]
    parts = {name for recipe in remainders for name in recipe.columns[1:]}
    others = (
        at
        for at, field in enumerate(fields)
        if parts.intersection((*field.a.columns, *(field.b or field.a).columns))
    )
    whole = tuple(dict.fromkeys((*line.fields, *others)))
    return line if whole == line.fields else replace(line, fields=whole, kind=REPEATING)


def lines_for(fields: tuple[Field, ...], a: RecordTable, b: RecordTable) -> tuple[Line, ...]:
    """The compared columns, person before household, and then all others."""
    if a.stacked:
        return _stacked_lines(fields, a)
    compared: list[Line] = []
    for index, field in enumerate(fields):
        recipes = field.a, field.b or field.a
        columns = a.spelling_of(_shown(recipes[0])), b.spelling_of(_shown(recipes[1]))
        turned = recipes[0].longitude_first, recipes[1].longitude_first
        line = Line(field.name, columns, (index,), field.kind, _at_home(field), field.has_several, turned)
        if "remainder" in (recipes[0].derive, recipes[1].derive):
            line = replace(line, name=", ".join(dict.fromkeys(columns[0] + columns[1])))
        cut = {(side, name) for side, name in columns_of(line) if recipes[side].derive in _CUTS}
        for at, earlier in enumerate(compared):
            if earlier.columns == line.columns or cut.intersection(columns_of(earlier)):
                compared[at] = _joined(earlier, line)
                break
        else:
            compared.append(line)
    lines = sorted((_judged_whole(line, fields) for line in compared), key=lambda line: line.household)
    used = {column for line in lines for column in columns_of(line)}
    rest_a, rest_b = (
        [name for name in records.columns.column_names if (side, name) not in used]
        for side, records in zip(SIDES, (a, b), strict=True)
    )
    for name in dict.fromkeys(rest_a + rest_b):
        lines.append(Line(name, ((name,) * (name in rest_a), (name,) * (name in rest_b))))
    return tuple(lines)


def _stacked_lines(fields: tuple[Field, ...], stacked: RecordTable) -> tuple[Line, ...]:
    """The same for several sources, after a line for the source itself."""
    names = [file.name for file in stacked.stacked]
    tables = {name: unstacked(stacked, name, np.empty(0, np.int64)) for name in names}

    def cells(recipes: Iterable[tuple[str, Recipe]]) -> dict[tuple[str, str], None]:
        spelt = ((name, tables[name].spelling_of(_shown(recipe))) for name, recipe in recipes)
        return {(name, column): None for name, columns in spelt for column in columns}

    def placed(line: Line, own: Collection[tuple[str, str]]) -> Line:
        by_source = ((name, tuple(column for source, column in own if source == name)) for name in names)
        every = tuple(dict.fromkeys(column for _, column in own))
        return replace(line, columns=(every, every), by_source=tuple(by_source))

    compared: list[tuple[Line, dict[tuple[str, str], None]]] = []
    for index, field in enumerate(fields):
        recipes = recipes_of(field, names).items()
        own, cut = cells(recipes), cells(one for one in recipes if one[1].derive in _CUTS)
        line = Line(field.name, ((), ()), (index,), field.kind, _at_home(field), field.has_several)
        for at, (earlier, theirs) in enumerate(compared):
            if theirs.keys() == own.keys() or cut.keys() & theirs.keys():
                name = f"{earlier.name}, {field.name}"
                compared[at] = replace(_joined(earlier, line), name=name), theirs | own
                break
        else:
            compared.append((line, own))
    used = {cell for _, own in compared for cell in own}
    rest: dict[str, list[tuple[str, str]]] = {}
    for file in stacked.stacked:
        for column in file.columns:
            if (file.name, column) not in used:
                rest.setdefault(column, []).append((file.name, column))
    return (
        SOURCE_LINE,
        *sorted((placed(*one) for one in compared), key=lambda line: line.household),
        *(placed(Line(column, ((), ())), own) for column, own in rest.items()),
    )
