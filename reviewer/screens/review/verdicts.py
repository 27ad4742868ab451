"""The row of buttons under the pair, each showing its key."""

from PySide6.QtWidgets import QWidget

from engine.review.view import DeskView
from reviewer.widgets.flow import Flow
from reviewer.widgets.review_keys import KeyButton, Keymap


class VerdictBar(QWidget):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.buttons = {name: KeyButton(keymap, name, name) for name in ("match", "nonmatch", "unsure")}
        self.buttons["both"] = KeyButton(keymap, "both")
        self.buttons |= {
            name: KeyButton(keymap, name) for name in ("reveal", "note", "refer", "skip", "undo")
        }
        buttons = list(self.buttons.values())
        self.setLayout(Flow([*buttons[:4]], [*buttons[4:]]))

    def show_view(self, view: DeskView, may_reveal: bool) -> None:
        for name, control in self.buttons.items():
            control.setEnabled(view.can_undo if name == "undo" else view.card is not None)
        for_all = view.asks_about is not None and view.occasion in ("review", "second look")
        is_sought = view.unlinked is not None and view.occasion == "review"
        self.buttons["nonmatch"].set_caption(
            "None of these" if for_all else "None found" if is_sought else ""
        )
        self.buttons["both"].setVisible(view.occasion in ("rival", "search"))
        self.buttons["reveal"].setVisible(may_reveal and view.card is not None and bool(view.card.masked))
