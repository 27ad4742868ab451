"""A row of controls that goes on to a second line where the window is too narrow for it."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget

from reviewer.widgets.layout import GAP


class Flow(QLayout):
    def __init__(self, leading: list[QWidget], trailing: list[QWidget]) -> None:
        """The `trailing` controls stand at the right while one line holds everything."""
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._leading = len(leading)
        self.setContentsMargins(0, 0, 0, 0)
        for widget in (*leading, *trailing):
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for _, place in self._places(width)), default=0)

    def minimumSize(self) -> QSize:
        size = QSize(0, 0)
        for item in self._items:
            size = size.expandedTo(item.sizeHint())
        return size

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect.width()):
            item.setGeometry(place.translated(rect.topLeft()))

    def _places(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        lines: list[list[tuple[int, QLayoutItem, int]]] = [[]]
        x = 0
        for at, item in enumerate(self._items):
            if not item.isEmpty():
                if x and x + item.sizeHint().width() > width:
                    lines.append([])
                    x = 0
                lines[-1].append((at, item, x))
                x += item.sizeHint().width() + GAP
        spare, top, places = 0 if lines[1:] else width - x + GAP, 0, []
        for line in lines:
            height = max((item.sizeHint().height() for _, item, _ in line), default=0)
            for at, item, left in line:
                size = item.sizeHint()
                corner = left + spare * (at >= self._leading), top + (height - size.height()) // 2
                places.append((item, QRect(*corner, size.width(), size.height())))
            top += height + GAP // 2
        return places
