"""A line of a pair on the screen, and which lines the analyst lets clerks see."""

from typing import Literal, cast

import msgspec
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.records.sources import SOURCE_COLUMN
from engine.records.table import name_key
from engine.review.events import same_person
from engine.review.tokens import Rarity
from engine.spec.fields import Recipe
from engine.spec.kinds import KINDS, Kind, KindTraits

Side = Literal[0, 1]
Visibility = Literal["shown", "masked", "hidden"]
SIDES: tuple[Side, Side] = (0, 1)
REST = "rest"  # the kind of a line that holds what is left of cells that other lines are cut from


class Line(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a pair on the screen."""

    name: str
    columns: tuple[tuple[str, ...], tuple[str, ...]]  # in each file; empty where a file has none
    fields: tuple[int, ...] = ()  # the model's fields that compare them
    kind: str = "text"
    household: bool = False
    several: bool = False  # whether its cells are separate values, of which any may agree
    # Where several sources are stacked: the columns of each. `columns` then has them all.
    by_source: tuple[tuple[str, tuple[str, ...]], ...] = ()

    recipes: tuple[tuple[str, Recipe], ...] = ()  # how its cells are read, by source or by "0" and "1"
    tied: tuple[tuple[Side, str], ...] = ()  # the columns of all the lines with which it shares a cell
    constant: bool = False  # every record has the same value, which tells a reviewer nothing
    beside: int = 0  # shared by a column of each file that are best read together
    rarity: Rarity | None = None  # where its cells are tokens

    @property
    def traits(self) -> KindTraits:
        return KINDS.get(cast(Kind, self.kind), KINDS["text"])

    def recipes_in(self, side: Side, source: str) -> list[Recipe]:
        return [recipe for file, recipe in self.recipes if file == (source if self.by_source else str(side))]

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
    """The columns that a mask on the line covers."""
    return list(line.tied) or [(side, name) for side in SIDES for name in line.columns[side]]
