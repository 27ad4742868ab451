"""A splitter that stays where this user left it."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from reviewer.widgets.layout import GAP


class Splitter(QSplitter):
    def __init__(
        self, settings: QSettings, name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]
    ) -> None:
        """Each part comes with its share of the room at first, in per cent."""
        super().__init__(orientation, childrenCollapsible=False, handleWidth=GAP)
        self._settings, self._key = settings, f"splitters/{name}"
        for part, _ in parts:
            self.addWidget(part)
        self.setSizes([100 * share for _, share in parts])  # larger than any screen, so Qt scales them
        if isinstance(state := settings.value(self._key), QByteArray):
            self.restoreState(state)
        self.splitterMoved.connect(self._remember)

    def _remember(self) -> None:
        self._settings.setValue(self._key, self.saveState())
