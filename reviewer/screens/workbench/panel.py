"""What the Model screen's parts have in common."""

from collections.abc import Callable
from importlib import import_module

from PySide6.QtWidgets import QWidget

from engine.pipeline.analysis import Analysis
from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import column
from reviewer.widgets.screen import Screen


class Panel(Screen):
    @property
    def analysis(self) -> Analysis:
        assert self.workspace.analysis is not None
        return self.workspace.analysis


class Deferred(Screen):
    """Holds a panel with plots, built when first shown and once matplotlib has loaded in the background."""

    def __init__(self, workspace: Workspace, build: Callable[[], QWidget]) -> None:
        super().__init__(workspace)
        self.panel: QWidget | None = None
        self._build = build
        self._layout = column()
        self.setLayout(self._layout)

    def refresh(self) -> None:
        if self.panel is None:
            self.workspace.fetch(self, lambda: import_module("matplotlib.figure"), self._fill)

    def _fill(self, _: object) -> None:
        self.panel = self._build()
        self._layout.addWidget(self.panel)
