"""A recipe's further values: what parts a list in a cell, and which other columns count too."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.spec.fields import Recipe
from reviewer.widgets.controls import Choice
from reviewer.widgets.text import explain

FURTHER_COLUMNS = 4  # shown; a spec may have more
SPELT = {" ": "space", "\n": "newline", "\t": "tab", " or ": "or"}  # separators that could not be typed


class SeveralEditor(QObject):
    """Its controls are rows of the recipe editor's form."""

    edited = Signal(object)  # the new recipe

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._recipe = Recipe(("",))
        self.separators = QLineEdit(placeholderText="such as a semicolon: ;")
        explain(
            self.separators,
            "What parts the values, where a cell lists several. Records then agree if they share any. "
            "Leave a space between separators, and write space, tab or newline as words.",
        )
        tip = "Another column that counts as this one, such as a maiden name or a second phone."
        self.columns = [Choice("Also in", tip=tip) for _ in range(FURTHER_COLUMNS)]
        self.separators.editingFinished.connect(self._change_separators)
        for choice in self.columns:
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.chosen.connect(self._change_columns)

    def show_recipe(self, recipe: Recipe, names: Sequence[str]) -> None:
        self._recipe = recipe
        self.separators.setText(self._spelt())
        for at, choice in enumerate(self.columns):
            own = recipe.also[at] if at < len(recipe.also) else None
            options = [(name, name) for name in names if name not in recipe.columns]
            if own and (own.columns[0], own.columns[0]) not in options:
                options.insert(0, (own.columns[0], f"{own.columns[0]} (not in this file)"))
            choice.set_options([(None, "(none)"), *options])
            choice.set_value(own.columns[0] if own else None)

    def _spelt(self) -> str:
        return " ".join(SPELT.get(one, one) for one in self._recipe.separators)

    def _change_separators(self) -> None:
        if (typed := self.separators.text()) != self._spelt():  # one from a spec may hold a space
            meant = {word: one for one, word in SPELT.items()}
            separators = tuple(dict.fromkeys(meant.get(word.lower(), word) for word in typed.split()))
            self.edited.emit(replace(self._recipe, separators=separators))

    def _change_columns(self) -> None:
        recipe = self._recipe
        known = {one.columns[0]: one for one in recipe.also}
        # Another address is cut as the first is. Another name is more often a single one.
        is_cut = recipe.derive == "split" and recipe.part not in ("first", "middle", "last")
        chosen = dict.fromkeys(filter(None, (choice.value() for choice in self.columns)))
        new = Recipe((), "split", part=recipe.part) if is_cut else Recipe(())
        also = (known.get(name) or replace(new, columns=(name,)) for name in chosen)
        self.edited.emit(replace(recipe, also=(*also, *recipe.also[FURTHER_COLUMNS:])))
