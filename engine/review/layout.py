"""Which columns a reviewer sees, and how those of the two files line up."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from engine.records.table import RecordTable
from engine.spec.fields import Field

Side = Literal[0, 1]
Visibility = Literal["shown", "masked", "hidden"]
SIDES: tuple[Side, Side] = (0, 1)
_CUTS = ("split", "remainder")


class Line(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a pair on the screen."""

    name: str
    columns: tuple[tuple[str, ...], tuple[str, ...]]  # in each file; empty where a file has none
    fields: tuple[int, ...] = ()  # the model's fields that compare them
    kind: str = "text"
    household: bool = False
    several: bool = False  # whether its cells are separate values, of which any may agree
    longitude_first: tuple[bool, bool] = (False, False)  # of coordinates, in each file


class ReviewSettings(msgspec.Struct, frozen=True):
    """What the analyst lets clerks see. Masks name columns, so that they outlive a change of fields."""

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

    def visibility(self, line: Line) -> Visibility:
        columns = columns_of(line)
        if any(column in self.hidden for column in columns):
            return "hidden"
        return "masked" if any(column in self.masked for column in columns) else "shown"

    def with_visibility(self, line: Line, visibility: Visibility) -> "ReviewSettings":
        columns = columns_of(line)

        def updated(listed: tuple[tuple[Side, str], ...], add: bool) -> tuple[tuple[Side, str], ...]:
            return (*(column for column in listed if column not in columns), *(columns if add else ()))

        masked, hidden = (
            updated(self.masked, visibility == "masked"),
            updated(self.hidden, visibility == "hidden"),
        )
        return replace(self, masked=masked, hidden=hidden)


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


def lines_for(fields: tuple[Field, ...], a: RecordTable, b: RecordTable) -> tuple[Line, ...]:
    """The compared columns, person before household, and then all others."""
    compared: list[Line] = []
    for index, field in enumerate(fields):
        recipes = field.a, field.b or field.a
        at_home = field.role == "household" and field.kind not in ("surname", "full-name", "category")
        columns = a.spelling_of(recipes[0].all_columns), b.spelling_of(recipes[1].all_columns)
        turned = recipes[0].longitude_first, recipes[1].longitude_first
        line = Line(field.name, columns, (index,), field.kind, at_home, field.has_several, turned)
        cut = {(side, name) for side, name in columns_of(line) if recipes[side].derive in _CUTS}
        for at, earlier in enumerate(compared):
            if earlier.columns == line.columns or cut.intersection(columns_of(earlier)):
                compared[at] = _joined(earlier, line)
                break
        else:
            compared.append(line)
    lines = sorted(compared, key=lambda line: line.household)
    used = {column for line in lines for column in columns_of(line)}
    rest_a, rest_b = (
        [name for name in records.columns.column_names if (side, name) not in used]
        for side, records in zip(SIDES, (a, b), strict=True)
    )
    for name in dict.fromkeys(rest_a + rest_b):
        lines.append(Line(name, ((name,) * (name in rest_a), (name,) * (name in rest_b))))
    return tuple(lines)
