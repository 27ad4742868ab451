"""A tab that is built only when it is first wanted, so that its screen opens without a stall."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from reviewer.widgets.layout import column

Content = TypeVar("Content", bound=QWidget)


class Lazy(QWidget, Generic[Content]):
    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build
        self._content: Content | None = None
        self._layout = column()
        self.setLayout(self._layout)

    def content(self) -> Content:
        if self._content is None:
            self._content = self._build()
            self._layout.addWidget(self._content)
            self._content.show()
        return self._content

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.content()
