"""Adding a note to the pair on the screen."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.clerical.desk import MAX_NOTE_LENGTH
from reviewer.screens.review.keys import NUMBERS
from reviewer.widgets.controls import button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import boxed, column
from reviewer.widgets.text import literal


class NoteBar(QWidget):
    noted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.edit = QLineEdit(
            placeholderText="Type a note, then Enter. Esc cancels.", maxLength=MAX_NOTE_LENGTH
        )
        self.edit.setAccessibleName("Note on this pair")
        self.edit.returnPressed.connect(lambda: self.noted.emit(self.edit.text()))
        self._presets: tuple[str, ...] = ()
        self._buttons = [button("", partial(self.use_preset, number), "quiet") for number in NUMBERS]
        self.setLayout(column(self.edit, boxed(Flow([*self._buttons], [])), gap=2))
        self.setFocusProxy(self.edit)
        self.set_presets(())
        self.hide()

    def set_presets(self, presets: tuple[str, ...]) -> None:
        self._presets = presets
        for at, preset in enumerate(self._buttons):
            preset.setVisible(at < len(presets))
            preset.setText(f"Alt+{at + 1}  {literal(presets[at])}" if at < len(presets) else "")

    def use_preset(self, number: int) -> None:
        if number <= len(self._presets):
            self.noted.emit(self._presets[number - 1])

    def start(self) -> None:
        self.show()
        self.setFocus()

    def finish(self) -> None:
        self.edit.clear()
        self.hide()
