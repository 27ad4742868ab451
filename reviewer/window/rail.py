"""The side rail of screens: the path at the top, and what only some projects need below."""

from collections.abc import Collection

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from reviewer import theme
from reviewer.state.workspace import ScreenName
from reviewer.widgets.icons import tinted_icon
from reviewer.widgets.layout import STRETCH, column, keep_room
from reviewer.widgets.text import explain

STOPS: dict[ScreenName, str] = {
    "files": "Choose the files, and see what will be compared",
    "check": "Answer a few pairs, to correct the model and measure its errors",
    "model": "See the weights, and set the cutoffs",
    "review": "Decide the pairs between the cutoffs",
    "results": "Export the links, the population estimates and the report",
    "team": "Share out the review and settle disagreements",
    "register": "Add deliveries, set rules, and choose each person's values",
}


class Rail(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.setAccessibleName("Screens")
        self.buttons = {name: self._button(name, number) for number, name in enumerate(STOPS, 1)}
        *path, team, register = self.buttons.values()
        self.setLayout(column(*path, STRETCH, register, team, gap=2, margin=4))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        keep_room(register)
        self.offer_register(False)
        theme.current().changed.connect(self._restyle)
        self._restyle()

    def show_place(self, current: ScreenName, reachable: Collection[ScreenName]) -> None:
        for name, button in self.buttons.items():
            button.setChecked(name == current)
            button.setEnabled(name in reachable)
        self.offer_register(self._has_register)

    def offer_register(self, has_content: bool) -> None:
        """The View menu and its key lead there all the same."""
        self._has_register = has_content
        self.buttons["register"].setVisible(has_content or self.buttons["register"].isChecked())

    def _button(self, name: ScreenName, number: int) -> QToolButton:
        button = QToolButton()
        button.setText(name.capitalize())
        button.setCheckable(True)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self.chosen.emit(name))
        explain(button, f"{STOPS[name]} (Ctrl+{number})")
        return button

    def _restyle(self) -> None:
        for name, button in self.buttons.items():
            button.setIcon(tinted_icon(name, theme.colours().accent))
            button.setIconSize(QSize(theme.scaled(22), theme.scaled(22)))
