"""The menus from which a rule's tests between two records are made."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from engine.spec.pair_tests import LONGEST_SPAN, PairTest
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, column, row
from reviewer.widgets.text import Text

_MOST_TESTS = 4
_OF_PARTS = ("",)
_RELATIONS = (
    (("before", False), "is before"),
    (("after", False), "is after"),
    (("equal", False), "equals"),
    (("different", False), "differs from"),
    (("within", True), "is within … of"),
    (("from", True), "is over … from"),
    (("before", True), "is over … before"),
    (("after", True), "is over … after"),
)


class _Side(QWidget):
    """A column or a field; or three columns that make a date."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.choice, self.parts = Choice(name), [Choice(part) for part in ("Year", "Month", "Day")]
        self.setLayout(row(self.choice, *self.parts))

    def offer(self, columns: list[str], fields: list[str]) -> None:
        self.choice.set_options(
            [(None, "Choose…"), *(((name,), name) for name in columns), (_OF_PARTS, "The date from")]
            + [((name,), f"{name} (as compared)") for name in fields if name not in columns]
        )
        for part in self.parts:
            part.set_options([(None, f"{part.accessibleName()}…"), *((name, name) for name in columns)])

    def value(self) -> tuple[str, ...] | None:
        is_of_parts = self.choice.value() == _OF_PARTS
        for part in self.parts:
            part.setVisible(is_of_parts)
        parts = [part.value() for part in self.parts]
        return (
            (tuple(filter(None, parts)) if all(parts[:2]) else None) if is_of_parts else self.choice.value()
        )


class _TestLine(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.left, self.right = _Side("Column of one record"), _Side("Column of the other")
        self.relation, self.join = Choice("Test", _RELATIONS), Text()
        self.span, self.unit = QSpinBox(), Choice("Unit", (("days", "days"), ("years", "years")))
        self.span.setRange(0, LONGEST_SPAN)
        self.span.setValue(30)
        self.span.setAccessibleName("Span")
        self.relation.setMinimumWidth(self.relation.sizeHint().width())
        self.setLayout(row(self.left, self.relation, self.span, self.unit, self.join, self.right, STRETCH))
        self.span.valueChanged.connect(self.changed)
        for choice in self.findChildren(Choice):
            choice.chosen.connect(self.changed)

    def value(self) -> PairTest | None:
        """Also shows the menus that the choices so far call for."""
        (relation, has_span), left, right = self.relation.value(), self.left.value(), self.right.value()
        self.join.setText(self.relation.currentText().split()[-1])
        for widget in (self.span, self.unit, self.join):
            widget.setVisible(has_span)
        span = (self.span.value(), self.unit.value()) if has_span else ()
        return PairTest(left, relation, right, *span) if left and right else None


class PairTestMenus(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lines = [_TestLine() for _ in range(_MOST_TESTS)]
        self.more = button("And…", lambda: self._show_lines(self._count + 1), "quiet")
        self.fewer = button("Remove the last test", lambda: self._show_lines(self._count - 1), "quiet")
        self.setLayout(column(*self.lines, row(self.more, self.fewer, STRETCH)))
        for line in self.lines:
            line.changed.connect(self.changed)
        self._show_lines(1)

    def offer(self, columns: list[str], fields: list[str]) -> None:
        for line in self.lines:
            line.left.offer(columns, fields)
            line.right.offer(columns, fields)

    def value(self) -> tuple[PairTest, ...]:
        """Empty until every test is filled in."""
        tests = [line.value() for line in self.lines[: self._count]]
        return tuple(filter(None, tests)) if all(tests) else ()

    def _show_lines(self, count: int) -> None:
        self._count = count
        for at, line in enumerate(self.lines):
            line.setVisible(at < count)
        self.more.setVisible(count < _MOST_TESTS)
        self.fewer.setVisible(count > 1)
        self.changed.emit()
