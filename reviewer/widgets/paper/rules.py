"""Editors for a model's lists: chosen fields, interactions and bounds."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QMenu, QPushButton, QWidget

from engine.spec.model import Bound, Interaction
from reviewer.widgets.controls import Choice, Number, button
from reviewer.widgets.layout import STRETCH, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain, literal

_CLASSES = {"match": "matches", "household": "household nonmatches", "unrelated": "unrelated pairs"}
_CLASS_COLUMN = Column("Among", lambda rule: _CLASSES[rule.within])


class FieldPicker(QPushButton):
    """A drop-down list in which several fields can be ticked."""

    changed = Signal()

    def __init__(self, name: str, empty: str, tip: str = "") -> None:
        super().__init__(empty)
        self._empty = empty
        self.choices = _StayingMenu(self)
        self.setMenu(self.choices)
        self.setAccessibleName(name)
        explain(self, tip)
        self.choices.triggered.connect(self._describe)

    def show_fields(self, names: Iterable[str], ticked: Sequence[str] = ()) -> None:
        self.choices.clear()
        for name in names:
            action = self.choices.addAction(literal(name))
            action.setData(name)
            action.setCheckable(True)
            action.setChecked(name in ticked)
        self._describe()

    def value(self) -> tuple[str, ...]:
        return tuple(action.data() for action in self.choices.actions() if action.isChecked())

    def _describe(self) -> None:
        width = 28 * self.fontMetrics().averageCharWidth()
        names = self.fontMetrics().elidedText(", ".join(self.value()), Qt.TextElideMode.ElideRight, width)
        self.setText(literal(names) or self._empty)
        self.changed.emit()


class _StayingMenu(QMenu):
    """Stays open while its entries are clicked."""

    def mouseReleaseEvent(self, event: Any) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class _RuleList(QWidget):
    changed = Signal()

    def __init__(self, table: Table, controls: QLayout, make: Callable[[], object]) -> None:
        super().__init__()
        self.table, self.problem = table, Notice()
        self.table.setMinimumHeight(4 * self.fontMetrics().height())
        self.within = Choice("Class of pairs", [(name, f"among {words}") for name, words in _CLASSES.items()])
        self.add, self.remove = button("Add", make), button("Remove", self._remove, "quiet")
        self.remove.setEnabled(False)
        table.selected.connect(self._follow_selection)
        actions = row(self.within, self.add, STRETCH, self.remove)
        self.setLayout(column(controls, actions, self.problem, table, grow=table))

    def value(self) -> tuple[Any, ...]:
        return tuple(self.table.rows)

    def set_value(self, rules: Iterable[Any]) -> None:
        self.problem.clear()
        self.table.show_rows(list(dict.fromkeys(rules)))
        self._follow_selection()
        self.changed.emit()

    def _remove(self) -> None:
        self.set_value([rule for rule in self.value() if rule is not self.table.current()])

    def _follow_selection(self) -> None:
        self.remove.setEnabled(self.table.current() is not None)


class InteractionList(_RuleList):
    def __init__(self) -> None:
        fields = FieldPicker("Fields that depend on each other", "Choose two or more fields")
        columns = [Column("Fields", lambda rule: " × ".join(rule.fields), stretch=True), _CLASS_COLUMN]
        table = Table("Interactions", columns, empty="None beyond the model's own.")
        super().__init__(table, row(fields), self._add)
        self.fields = fields

    def _add(self) -> None:
        if len(self.fields.value()) < 2:
            self.problem.error("Tick at least two fields first.")
            return
        self.set_value([*self.value(), Interaction(self.within.value(), self.fields.value())])
        self.fields.show_fields([action.data() for action in self.fields.choices.actions()])


class BoundList(_RuleList):
    def __init__(self) -> None:
        field = Choice("Field to bound")
        low, high = (
            Number(name, 0, 1, value, decimals=6, step=0.05, trimmed=True)
            for name, value in (("Least chance of agreement", 0), ("Greatest chance of agreement", 1))
        )
        columns = [
            Column("Field", lambda rule: rule.field, stretch=True),
            Column("Agrees", lambda rule: f"{rule.at_least:g} to {rule.at_most:g}"),
            _CLASS_COLUMN,
        ]
        controls = row(field, Text("from"), low, Text("to"), high, grow=field)
        super().__init__(Table("Bounds", columns, empty="No bounds."), controls, self._add)
        self.field, self.low, self.high = field, low, high

    def _add(self) -> None:
        bound = Bound(self.within.value(), self.field.value(), self.low.value(), self.high.value())
        if bound.at_least > bound.at_most:
            self.problem.error("The first bound cannot be above the second.")
            return
        others = [one for one in self.value() if (one.within, one.field) != (bound.within, bound.field)]
        self.set_value([*others, bound])
