"""A path that is typed or browsed for."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from reviewer.widgets.controls import button
from reviewer.widgets.layout import row


class PathBox(QWidget):
    def __init__(self, hint: str, ask: Callable[[], Path | None], chosen: Callable[[], object]) -> None:
        super().__init__()
        self._ask, self._chosen, self._announced = ask, chosen, ""
        self.edit = QLineEdit(placeholderText=hint)
        self.edit.setAccessibleName(hint)
        self.edit.editingFinished.connect(self._announce)
        self.browse = button("Choose…", self._browse)
        self.setLayout(row(self.edit, self.browse, grow=self.edit))

    @property
    def path(self) -> Path | None:
        text = self.edit.text().strip().strip('"')  # Windows copies a path in quotes
        return Path(text).expanduser().absolute() if text else None

    def _browse(self) -> None:
        if path := self._ask():
            self.choose(path)

    def choose(self, path: Path) -> None:
        self.edit.setText(str(path))
        self._announce()

    def _announce(self) -> None:
        if self.edit.text() != self._announced:
            self._announced = self.edit.text()
            self._chosen()
