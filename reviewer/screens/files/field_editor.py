"""Everything about one field. Each change takes effect at once."""

import re
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from engine.errors import PairdeskError
from engine.pipeline.linking.setup import comparator_choices, default_cuts, level_labels, with_kind
from engine.records.table import RecordTable
from engine.spec.fields import Field, Kind, Recipe
from engine.spec.kinds import KINDS
from engine.spec.sources import LACKING, recipes_of, with_recipes
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.recipe_editor import RecipeEditor
from reviewer.widgets.controls import Choice
from reviewer.widgets.layout import MARGIN, STRETCH, boxed, column, form, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.sections import Unfold
from reviewer.widgets.text import Text, explain

KINDS_MADE: dict[str | None, Kind] = {
    "date-from-parts": "date", "year-of-date": "year", "year-minus-age": "year", "initial": "initial",
    "first": "given-name", "middle": "given-name", "last": "surname", "number": "house-number",
    "street": "street", "town": "place", "postcode": "postcode", "suffix": "name-suffix", "flat": "flat",
    "point": "coordinates", "date-minus-age": "date", "duration": "number",
}  # fmt: skip


class FieldEditor(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft, self._at = draft, 0
        self._shown: Field | None = None
        self.reason, self.levels, self.notice = Text(wrap=True), Text(look="muted", wrap=True), Notice()
        self.name, self.cuts = QLineEdit(), QLineEdit()
        self.name.setMaxLength(80)
        explain(
            self.cuts,
            "How alike two values must be for each degree of agreement, separated by spaces. Empty for the "
            "usual ones. A saved set-up calls these cuts.",
        )
        kinds = [(kind, traits.caption) for kind, traits in KINDS.items()]
        self.kind = Choice("Read as", kinds, tip="Decides how the values are tidied.")
        self.comparator = Choice("Compare by", tip="How near misses are graded.")
        self.role = Choice("Describes", captions.ROLES.items(), tip=captions.ROLE_TIP)
        self.swaps = Choice("Swaps with", tip="A field whose value is sometimes typed here by mistake.")
        for choice in (self.kind, self.comparator, self.role, self.swaps):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.recipes = [RecipeEditor(draft.workspace), RecipeEditor(draft.workspace)]
        self.source, self.has_it = Choice("Source"), QCheckBox("has this field")
        self._which = boxed(row(Text("The source"), self.source, self.has_it, STRETCH))
        self.source.chosen.connect(lambda _: self.show_field(self._at))
        self.has_it.clicked.connect(self._give_or_take)
        self._comparing = form(
            ("Describes", self.role),
            ("Typed by mistake in", self.swaps),
            ("Degrees of likeness at", self.cuts),
        )
        self._further = boxed(column(self._comparing, self.levels))
        self._further.hide()
        self.more = Unfold("More settings", self._show_more)
        settings = row(
            form(("Name", self.name), ("Read as", self.kind)),
            column(form(("Compare by", self.comparator)), row(STRETCH, self.more)),
            gap=MARGIN,
        )
        sources = row(*self.recipes, gap=MARGIN)
        for at, share in enumerate((1, 1)):
            settings.setStretch(at, share)
            sources.setStretch(at, 1)
        self.setLayout(
            column(self.reason, settings, self._further, self.notice, self._which, sources, grow=sources)
        )

        self.name.editingFinished.connect(self._rename)
        self.cuts.editingFinished.connect(self._change_cuts)
        self.kind.chosen.connect(self._change_kind)
        self.comparator.chosen.connect(lambda comparator: self._change(comparator=comparator, cuts=()))
        self.role.chosen.connect(lambda role: self._change(role=role))
        self.swaps.chosen.connect(lambda name: self._change(swaps_with=name))
        for side, editor in enumerate(self.recipes):
            editor.edited.connect(partial(self._change_recipe, side))

    def show_field(self, at: int) -> None:
        draft, field = self.draft, self.draft.spec.fields[at]
        self._at = at
        reasons = dict(zip(draft.proposal.fields, draft.proposal.reasons, strict=True))
        self.reason.setText(reasons.get(field, ""))
        self.reason.setVisible(field in reasons)
        others = [(other.name, other.name) for other in draft.spec.fields if other is not field]
        self.swaps.set_options([(None, "(none)"), *others])
        self.swaps.set_value(field.swaps_with)
        tables: tuple[RecordTable | None, ...] = draft.tables or (None, None)
        recipes = field.a, field.b
        self._which.setVisible(bool(draft.sources))
        if draft.sources:
            self.source.set_options((name, name) for name, _ in draft.sources)
            recipes = field.a.of_source(self.source.value()), None
            self.has_it.setChecked(bool(recipes[0].columns))
            tables = (dict(draft.sources)[self.source.value()] if recipes[0].columns else None), None
        for editor, table, recipe in zip(self.recipes, tables, recipes, strict=True):
            editor.setVisible(table is not None)
            if table is not None:
                editor.show_recipe(table, recipe or field.a, field.kind)
        if field != self._shown:  # else what is being typed would be lost
            self._shown = field
            self._show_settings(field)

    def _show_more(self, wanted: bool) -> None:
        self._further.setVisible(wanted)
        for editor in self.recipes:
            editor.show_more(wanted)

    def _show_settings(self, field: Field) -> None:
        self.notice.clear()
        self.name.setText(field.name)
        self.kind.set_value(field.kind)
        self.role.set_value(field.role)
        self.comparator.set_options(comparator_choices(field))
        self.comparator.set_value(field.comparator)
        self.cuts.setText(_spaced(field.cuts))
        usual: tuple[float, ...] = ()
        try:
            usual = default_cuts(field)
            self.levels.setText(f"Degrees of agreement (levels): {'; '.join(level_labels(field))}.")
        except PairdeskError as error:
            self.levels.setText(str(error))
        self.cuts.setPlaceholderText(_spaced(usual))
        self._comparing.setRowVisible(self.cuts, bool(usual or field.cuts))

    def _rename(self) -> None:
        name = " ".join(self.name.text().split())
        if not name:
            self.notice.error("A field needs a name.")
        elif any(other.name == name for at, other in enumerate(self.draft.spec.fields) if at != self._at):
            self.notice.error(f'Another field is already named "{name}".')
        else:
            self._change(name=name)

    def _change_cuts(self) -> None:
        words = re.split(r"[;\s]+|,\s+|(?<=\.\d\d),|(?<=\.\d),", self.cuts.text().strip())
        try:
            self._change(cuts=tuple(float(word.replace(",", ".")) for word in words if word))
        except ValueError:
            self.notice.error("Give numbers separated by spaces, such as 0.66 0.88 0.94.")

    def _change_kind(self, kind: Kind) -> None:
        field = self.draft.spec.fields[self._at]
        if kind != field.kind:
            self._adopt(with_kind(field, kind))

    def _give_or_take(self, has_it: bool) -> None:
        first = dict(self.draft.sources)[self.source.value()].columns.column_names[0]
        self._change_recipe(0, Recipe((first,)) if has_it else LACKING)

    def _change_recipe(self, side: int, recipe: Recipe) -> None:
        field = self.draft.spec.fields[self._at]
        if names := [name for name, _ in self.draft.sources]:
            own = recipes_of(field, names)
            old, own[self.source.value()] = own[self.source.value()], recipe
            self._adopt(with_recipes(field, own))
        else:
            recipes = [field.a, field.b or field.a]
            old, recipes[side] = recipes[side], recipe
            alone = self.draft.files[1].table is None or recipes[0] == recipes[1]
            self._change(a=recipes[0], b=None if alone else recipes[1])
        made = recipe.part or recipe.derive
        if made in KINDS_MADE and made != (old.part or old.derive):
            self._change_kind(KINDS_MADE[made])

    def _change(self, **changes: Any) -> None:
        if self._at >= len(self.draft.spec.fields):
            return  # the field went while its box still had the focus
        self._adopt(replace(self.draft.spec.fields[self._at], **changes))

    def _adopt(self, changed: Field) -> None:
        try:
            level_labels(changed)
        except PairdeskError as error:
            self.notice.error(str(error))
            return
        self.notice.clear()
        if changed != self.draft.spec.fields[self._at]:
            self.draft.set_field(self._at, changed)


def _spaced(cuts: tuple[float, ...]) -> str:
    return " ".join(f"{cut:g}" for cut in cuts)
