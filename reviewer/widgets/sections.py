"""What is a click deeper: pages chosen from a list, and settings that unfold."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from reviewer import theme
from reviewer.widgets.controls import Button, Choice
from reviewer.widgets.layout import GAP, STRETCH, boxed, column, is_narrow, row, scrolling
from reviewer.widgets.text import explain


class Sections(QWidget):
    """Pages beside a list of their titles or, in a narrow window, under a drop-down list of them."""

    def __init__(self, name: str, *pages: tuple[str, QWidget]) -> None:
        super().__init__()
        self.pages: list[QWidget] = []
        self.titles, self.choice, self._stack = QListWidget(), Choice(name), QStackedWidget()
        self.titles.setAccessibleName(name)
        self.titles.setProperty("look", "sections")
        self.titles.setWordWrap(True)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._above = boxed(row(self.choice, STRETCH))
        body = column(self._above, self._stack, grow=self._stack)
        self.setLayout(row(self.titles, body, grow=body))
        self.setContentsMargins(0, GAP, 0, 0)
        self.titles.currentRowChanged.connect(lambda at: self.turn_to(self.pages[at]))
        self.choice.chosen.connect(self.turn_to)
        for title, page in pages:
            self.add(title, page)
        self.turn_to(self.pages[0])

    def add(self, title: str, page: QWidget) -> None:
        self.pages.append(page)
        self._stack.addWidget(scrolling(column(page)))
        self.titles.addItem(title)
        self.choice.set_options((one, self.titles.item(at).text()) for at, one in enumerate(self.pages))

    def current(self) -> QWidget:
        return self.pages[self._stack.currentIndex()]

    def turn_to(self, page: QWidget) -> None:
        self._stack.setCurrentIndex(at := self.pages.index(page))
        self.titles.setCurrentRow(at)
        self.choice.set_value(page)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.titles.setFixedWidth(theme.scaled(170))
        self.titles.setVisible(not is_narrow(self))
        self._above.setVisible(is_narrow(self))


class Unfold(Button):
    """A button that shows more, and hides it again."""

    def __init__(self, caption: str, show: Callable[[bool], object], tip: str = "") -> None:
        super().__init__()
        self._caption = caption
        self.setProperty("look", "quiet")
        self.setCheckable(True)
        self.setAccessibleName(caption)
        explain(self, tip)
        self.toggled.connect(show)
        self.toggled.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        self.setText(f"{'▾' if self.isChecked() else '▸'} {self._caption}")
