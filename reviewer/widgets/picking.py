"""A table in which several rows can be selected."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Signal

from reviewer.widgets.table import Column, Table


class PickingTable(Table):
    picked_changed = Signal()  # by the user; read `picked()`

    def __init__(self, name: str, columns: Sequence[Column] = (), *, empty: str = "") -> None:
        super().__init__(name, columns, empty=empty)
        self.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self.picked_changed)

    def picked(self) -> list[Any]:
        return [self.rows[at] for at in sorted(index.row() for index in self.selectionModel().selectedRows())]

    def update_rows(self, rows: Sequence[Any], key: Callable[[Any], Hashable]) -> None:
        """Show newer rows without disturbing the user's selection or place."""
        if rows != self.rows:
            picked, scrolled = set(map(key, self.picked())), self.verticalScrollBar().value()
            self.show_rows(rows)
            self.pick(at for at, one in enumerate(rows) if key(one) in picked)
            self.verticalScrollBar().setValue(scrolled)

    def pick(self, places: Iterable[int]) -> None:
        indexes = [self.model().index(at, 0) for at in places if at < len(self.rows)]
        selection, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        for index in indexes:
            selection.select(index, index)
        self.blockSignals(True)
        if indexes:
            self.selectionModel().setCurrentIndex(indexes[0], flag.NoUpdate)
        self.selectionModel().select(selection, flag.ClearAndSelect | flag.Rows)
        self.blockSignals(False)
