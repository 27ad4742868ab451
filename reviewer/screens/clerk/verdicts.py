"""The row of buttons under the pair, each showing its key."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QPushButton, QWidget

from engine.review.view import DeskView
from reviewer.screens.clerk.keys import KEYS, Keymap
from reviewer.widgets.layout import STRETCH, row
from reviewer.widgets.text import explain, literal

_TIPS = {
    "match": "The two records are the same person.",
    "nonmatch": "They are different people.",
    "unsure": "The records don't say enough to tell. The analyst will look at it.",
    "undo": "Take back your last verdict or note. You can go back as far as you like.",
    "skip": "Put this pair at the end of your queue.",
    "refer": "Pass this pair to the analyst. Add a note first to say why.",
    "note": "Add a note to this pair.",
    "reveal": "Show this pair's masked values. Each reveal is logged with your name.",
    "previous": "Look again at the pair that you labelled before this one.",
    "clusters": "See which records have been grouped as one, and split or merge the groups.",
    "merge": "Label every record of the selected clusters as one person.",
    "split": "Label the selected records as different people from the rest of their cluster.",
    "keys": "See and change every key.",
}


class KeyButton(QPushButton):
    def __init__(self, keymap: Keymap, name: str, look: str = "plain") -> None:
        super().__init__()
        self._keymap, self._name = keymap, name
        self.setProperty("look", look)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(KEYS[name][0])
        explain(self, _TIPS[name])
        self.clicked.connect(self._run)
        keymap.changed.connect(self._show_key)
        self._show_key()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A double click is one click, or its second half would answer a pair that nobody has read."""

    def _run(self) -> None:
        self._keymap.press(self._name)

    def _show_key(self) -> None:
        self.setText(literal(f"{KEYS[self._name][0]}  [{self._keymap.shown(self._name)}]"))


class VerdictBar(QWidget):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.buttons = {name: KeyButton(keymap, name, name) for name in ("match", "nonmatch", "unsure")}
        self.buttons |= {
            name: KeyButton(keymap, name) for name in ("reveal", "note", "refer", "skip", "undo")
        }
        buttons = list(self.buttons.values())
        self.setLayout(row(*buttons[:3], STRETCH, *buttons[3:]))

    def show_view(self, view: DeskView, may_reveal: bool) -> None:
        for name, control in self.buttons.items():
            control.setEnabled(view.can_undo if name == "undo" else view.card is not None)
        self.buttons["reveal"].setVisible(may_reveal and view.card is not None and bool(view.card.masked))
