"""Where a field comes from in one file, with its values before and after standardising."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.linking.setup import COLUMNS_TAKEN, ORDER_WORDS, before_and_after
from engine.records.table import RecordTable
from engine.spec.fields import Derivation, Kind, Part, Recipe, TypedCells
from engine.spec.kinds import KINDS, NAME_KINDS, NUMBER_KINDS
from reviewer.screens.files import captions
from reviewer.screens.files.several_editor import SeveralEditor
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import Choice, Number
from reviewer.widgets.layout import column, form
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

COLUMN_CAPTIONS: dict[Derivation | None, tuple[str, ...]] = {
    "join": ("Column", "Then", "Then"),
    "concatenate": ("Column", "Then", "Then"),
    "remainder": ("Column", "Without", "Without"),
    "date-from-parts": ("Year", "Month", "Day"),
    "year-minus-age": ("Year", "Age"),
    "date-minus-age": ("Date", "Age"),
    "words": ("Column", "And", "And"),
    "point": ("Latitude", "Longitude"),
}
PAIRED_KINDS = (*NAME_KINDS, "date")  # in which a placeholder may span columns
EXAMPLE_COLUMNS = (
    Column("As typed", lambda pair: pair[0], stretch=True),
    Column("As compared", lambda pair: pair[1] or "(blank)", stretch=True),
)


class RecipeEditor(QWidget):
    edited = Signal(object)  # the new recipe

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._recipe = Recipe(("",))
        self._names: list[str] = []
        self._shown: tuple[RecordTable, Recipe, Kind] | None = None
        self._more = False  # whether the rarer settings show even while they are empty
        self.title = Text(look="strong")
        self.title.setMinimumWidth(60)
        self.derive = Choice("Use", captions.DERIVATIONS.items())
        self.columns = [Choice(f"Column {number}") for number in (1, 2, 3)]
        orders = [(order, words.capitalize()) for order, words in ORDER_WORDS.items()]
        self.order = Choice("Dates are", [(None, "Automatic"), *orders])
        self.name_order = Choice(
            "Order",
            [(False, "Given name first"), (True, "Surname first")],
            tip="Where a name has a comma, the surname is always the part before it.",
        )
        self.point_order = Choice("Order", [(False, "Latitude first"), (True, "Longitude first")])
        self.several = SeveralEditor(self)
        self.offset = Number(
            "Add", -9999, 9999, tip="Added to every value, as when these ages were taken earlier."
        )
        self.scale = QLineEdit(placeholderText="such as 60, for minutes into seconds")
        explain(self.scale, "Every value is multiplied by it, to bring it to the other file's unit.")
        self.six_digits = Choice("Six digits", [(False, "Two digits a part"), (True, "A year and a month")])
        self.missing, self.recode = QLineEdit(), QLineEdit()
        self.missing.setPlaceholderText("such as UNKNOWN; 999")
        explain(self.missing, "Values that count as blank, separated by semicolons. Case does not matter.")
        self.missing_when = QLineEdit(placeholderText="such as first=John & last=Doe")
        explain(
            self.missing_when,
            "Blank in records that have all these values. Write column=value, with & between the columns "
            "and semicolons between the sets.",
        )
        self.recode.setPlaceholderText("such as 1=Single; 2=Married")
        explain(self.recode, "Codes to translate, so that both files use the same ones.")
        self.examples = Table("Before and after", EXAMPLE_COLUMNS, empty="No values.")
        self.examples.setMinimumHeight(110)
        self._form = form(
            ("Use", self.derive),
            *(("Column", choice) for choice in self.columns),
            *(("Also in", choice) for choice in self.several.columns),
            ("Lists split at", self.several.separators),
            ("Order", self.name_order),
            ("Order", self.point_order),
            ("Dates are", self.order),
            ("Six digits", self.six_digits),
            ("Multiply by", self.scale),
            ("Add", self.offset),
            ("Blank if", self.missing),
            ("Blank when", self.missing_when),
            ("Recode", self.recode),
        )
        self.setLayout(column(self.title, self._form, self.examples, grow=self.examples))

        for choice in (
            self.derive,
            self.six_digits,
            self.name_order,
            self.point_order,
            self.order,
            *self.columns,
        ):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for choice in self.columns:
            choice.chosen.connect(self._change_columns)
        self.derive.chosen.connect(self._change_derivation)
        self.order.chosen.connect(lambda order: self._change(date_order=order))
        self.name_order.chosen.connect(lambda turned: self._change(surname_first=turned))
        self.point_order.chosen.connect(lambda turned: self._change(longitude_first=turned))
        self.several.edited.connect(self.edited)
        self.offset.valueChanged.connect(lambda offset: self._change(offset=int(offset)))
        self.scale.editingFinished.connect(self._change_scale)
        self.six_digits.chosen.connect(lambda months: self._change(year_months=months))
        self.missing.editingFinished.connect(lambda: self._change(missing=_items(self.missing.text())))
        self.missing_when.editingFinished.connect(self._change_missing_when)
        self.recode.editingFinished.connect(self._change_codes)

    def show_more(self, wanted: bool) -> None:
        self._more, shown, self._shown = wanted, self._shown, None
        if shown is not None:
            self.show_recipe(*shown)

    def show_recipe(self, table: RecordTable, recipe: Recipe, kind: Kind) -> None:
        if self._shown == (table, recipe, kind):
            return
        self._shown, self._recipe, self._names = (table, recipe, kind), recipe, table.columns.column_names
        self.title.setText(f"In {table.name}")
        self.derive.set_value((recipe.derive, recipe.part))
        self._show_columns(recipe)
        from_age = recipe.derive == "year-minus-age"
        self.order.set_value(recipe.date_order)
        self.offset.show_value(recipe.offset)
        self.missing.setText("; ".join(recipe.missing))
        self.missing_when.setText(_spelt(recipe.missing_when))
        self.missing_when.setCursorPosition(0)
        self.recode.setText("; ".join(f"{old}={new}" for old, new in recipe.recode))
        is_date = KINDS[kind].form == "date" and recipe.derive != "hashed"
        spelt = recipe.derive == "year-of-date" or (is_date and recipe.derive != "date-from-parts")
        self.name_order.set_value(recipe.surname_first)
        self._show_row(self.name_order, recipe.part in ("first", "middle", "last"))
        self.point_order.set_value(recipe.longitude_first)
        self._show_row(
            self.point_order,
            KINDS[kind].form == "point" and (recipe.derive != "point" or recipe.longitude_first),
        )
        self._show_several(recipe, kind)
        self._show_row(self.order, spelt)
        self.six_digits.set_value(recipe.year_months)
        self._show_row(self.six_digits, (self._more and spelt) or recipe.year_months)
        self.scale.setText(f"{recipe.scale:g}" if recipe.scale else "")
        self._show_row(self.scale, (self._more and kind == "number") or bool(recipe.scale))
        self._show_row(
            self.offset,
            (self._more and kind in (*NUMBER_KINDS, "event-date")) or from_age or bool(recipe.offset),
            "Fixed year" if from_age and len(recipe.columns) == 1 else "Add days" if is_date else "Add",
        )
        self._show_row(self.missing, self._more or bool(recipe.missing))
        self._show_row(self.missing_when, (self._more and kind in PAIRED_KINDS) or bool(recipe.missing_when))
        self._show_row(
            self.recode, (self._more and kind in ("sex", "category", "place")) or bool(recipe.recode)
        )

        def refuse(problem: str) -> None:
            self.examples.empty = problem
            self.examples.show_rows(())

        self.examples.empty = "No values."
        self.workspace.fetch(
            id(self), lambda: before_and_after(table, recipe, kind), self.examples.show_rows, refuse
        )

    def _show_columns(self, recipe: Recipe) -> None:
        labels = COLUMN_CAPTIONS.get(recipe.derive, ("Column",))
        chosen: list[str | None] = list(recipe.columns)
        optional = range(COLUMNS_TAKEN[recipe.derive][0], 3)
        if recipe.derive == "year-minus-age":
            chosen, optional = [None, *chosen][-2:], range(1)
        for at, choice in enumerate(self.columns):
            name = chosen[at] if at < len(chosen) else None
            absent = [(name, f"{name} (not in this file)")] if name and name not in self._names else []
            nothing = [(None, "(none)")] if at in optional else []
            choice.set_options([*nothing, *absent, *((name, name) for name in self._names)])
            choice.set_value(name)
            self._show_row(choice, at < len(labels), labels[at] if at < len(labels) else "")

    def _show_several(self, recipe: Recipe, kind: Kind) -> None:
        self.several.show_recipe(recipe, self._names)
        may_be_several = self._more and KINDS[kind].several != "none"
        self._show_row(
            self.several.separators, (may_be_several and len(recipe.columns) == 1) or bool(recipe.separators)
        )
        for at, choice in enumerate(self.several.columns):
            self._show_row(choice, at < len(recipe.also) + may_be_several)

    def _show_row(self, control: QWidget, visible: bool, caption: str = "") -> None:
        self._form.setRowVisible(control, visible)
        label = self._form.labelForField(control)
        if caption and isinstance(label, Text):
            label.setText(caption)
            control.setAccessibleName(caption)

    def _change_derivation(self, choice: tuple[Derivation | None, Part | None]) -> None:
        fewest, most = COLUMNS_TAKEN[choice[0]]
        columns = (self._recipe.columns + tuple(self._names) * fewest)[
            : max(fewest, min(most, len(self._recipe.columns)))
        ]
        self._change(derive=choice[0], part=choice[1], columns=columns, offset=0, scale=None)

    def _change_columns(self) -> None:
        shown = len(COLUMN_CAPTIONS.get(self._recipe.derive, ("Column",)))
        columns = tuple(filter(None, (choice.value() for choice in self.columns[:shown])))
        # What was worked out for one column says nothing of another.
        self._change(
            columns=columns + self._recipe.columns[3:],
            date_order=None,
            offset=0,
            scale=None,
            year_months=False,
            recode=(),
            missing=(),
        )

    def _change_scale(self) -> None:
        typed = self.scale.text().strip().replace(",", ".")
        if re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+)?(e-\d\d?)?", typed) and not typed.startswith("e"):
            self._change(scale=float(typed or 0) or None)
        else:
            self.scale.setText(f"{self._recipe.scale:g}" if self._recipe.scale else "")

    def _change_codes(self) -> None:
        self._change(recode=_pairs(_items(self.recode.text())))

    def _change_missing_when(self) -> None:
        if (typed := self.missing_when.text()) != _spelt(self._recipe.missing_when):  # a value may hold an &
            self._change(missing_when=tuple(_pairs(item.split("&")) for item in _items(typed)))

    def _change(self, **changes: Any) -> None:
        if (recipe := replace(self._recipe, **changes)) != self._recipe:
            self.edited.emit(recipe)


def _pairs(items: Iterable[str]) -> tuple[tuple[str, str], ...]:
    return tuple((left.strip(), right.strip()) for left, _, right in (item.partition("=") for item in items))


def _spelt(sets: tuple[TypedCells, ...]) -> str:
    return "; ".join(" & ".join(f"{name}={value}" for name, value in cells) for cells in sets)


def _items(typed: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in typed.split(";") if item.strip())
