"""Panels that are slow to import, each loaded in the background when it is first shown."""

from collections.abc import Callable

from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import column
from reviewer.widgets.screen import Screen


class Deferred(Screen):
    def __init__(self, workspace: Workspace, load: Callable[[], type[Screen]]) -> None:
        super().__init__(workspace)
        self.panel: Screen | None = None
        self._load = load
        self._layout = column()
        self.setLayout(self._layout)

    def refresh(self) -> None:
        if self.panel is None:
            self.workspace.fetch(self, self._load, self._fill)

    def _fill(self, kind: type[Screen]) -> None:
        self.panel = kind(self.workspace)
        self._layout.addWidget(self.panel)


def held_out() -> type[Screen]:
    from reviewer.screens.model.held_out import HeldOutPanel

    return HeldOutPanel


def model_options() -> type[Screen]:
    from reviewer.widgets.paper.options import ModelOptionsPanel

    return ModelOptionsPanel


def comparison() -> type[Screen]:
    from reviewer.widgets.paper.comparison import ComparisonPanel

    return ComparisonPanel


def regions() -> type[Screen]:
    from reviewer.widgets.paper.regions import RegionsPanel

    return RegionsPanel


def residuals() -> type[Screen]:
    from reviewer.widgets.paper.residuals import ResidualsPanel

    return ResidualsPanel
