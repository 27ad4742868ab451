"""The side rail that leads from screen to screen."""

from collections.abc import Collection

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from reviewer import theme
from reviewer.state.workspace import ScreenName
from reviewer.widgets.icons import tinted_icon
from reviewer.widgets.layout import STRETCH, column
from reviewer.widgets.text import explain

STOPS: dict[ScreenName, str] = {
    "files": "Choose the files, the fields to compare and the blocking",
    "model": "See the weights, set the cutoffs and check the error rates",
    "review": "Label pairs",
    "team": "Share out the review and settle disagreements",
    "results": "Export the links, the population estimates and the report",
    "register": "Add deliveries, set rules, and choose each person's values",
}


class Rail(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.setAccessibleName("Screens")
        self.buttons = {name: self._button(name, number) for number, name in enumerate(STOPS, 1)}
        self.setLayout(column(*self.buttons.values(), STRETCH, gap=4, margin=6))
        theme.current().changed.connect(self._restyle)
        self._restyle()

    def show_place(self, current: ScreenName, reachable: Collection[ScreenName]) -> None:
        for name, button in self.buttons.items():
            button.setChecked(name == current)
            button.setEnabled(name in reachable)

    def _button(self, name: ScreenName, number: int) -> QToolButton:
        button = QToolButton()
        button.setText(name.capitalize())
        button.setCheckable(True)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self.chosen.emit(name))
        explain(button, f"{STOPS[name]} (Ctrl+{number})")
        return button

    def _restyle(self) -> None:
        for name, button in self.buttons.items():
            button.setIcon(tinted_icon(name, theme.colours().accent))
            button.setIconSize(QSize(theme.scaled(22), theme.scaled(22)))
