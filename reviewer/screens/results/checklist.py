"""A list in which any number of entries can be ticked."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from reviewer import theme
from reviewer.widgets.controls import button
from reviewer.widgets.layout import column, row
from reviewer.widgets.text import Text, explain


class Checklist(QWidget):
    changed = Signal()

    def __init__(self, title: str, tip: str) -> None:
        super().__init__()
        self._names: list[str] = []
        self.title, self.list = Text(title, "muted"), QListWidget()
        self.list.setAccessibleName(title)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        explain(self.list, tip)
        self.list.setMinimumHeight(theme.scaled(110))
        self.all = button("All", lambda: self.tick(self._names), "quiet")
        self.none = button("None", lambda: self.tick(()), "quiet")
        heading = row(self.title, self.all, self.none, grow=self.title, gap=0)
        self.setLayout(column(heading, self.list, gap=2))
        self.list.itemChanged.connect(self.changed)

    def offer(self, names: Sequence[str]) -> None:
        """Entries that are still offered keep their ticks."""
        if list(names) != self._names:
            ticked, self._names = self.ticked(), list(names)
            self.list.clear()
            for name in names:
                self.list.addItem(QListWidgetItem(" ".join(name.split())))
            self._set_ticks(ticked)

    def ticked(self) -> tuple[str, ...]:
        states = (self.list.item(at).checkState() for at in range(self.list.count()))
        return tuple(
            name for name, state in zip(self._names, states, strict=True) if state == Qt.CheckState.Checked
        )

    def tick(self, names: Sequence[str]) -> None:
        self._set_ticks(names)
        self.changed.emit()

    def _set_ticks(self, names: Sequence[str]) -> None:
        self.list.blockSignals(True)
        for at, name in enumerate(self._names):
            self.list.item(at).setCheckState(
                Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked
            )
        self.list.blockSignals(False)
