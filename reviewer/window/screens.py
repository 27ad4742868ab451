"""The screens of one project, each built when it is first wanted."""

import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QStackedWidget

from reviewer.state.workspace import ScreenName, Workspace
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.screen import Screen

_SECONDS_FOR_A_TURN = 0.005


class Screens(QStackedWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._built: dict[ScreenName, Screen] = {}
        self._open: list[ScreenName] = []  # built, and not yet shut down
        self._requests: dict[ScreenName, object] = {}
        # Beyond 150% on a laptop a screen may outgrow the display; it then scrolls.
        self._areas = {name: QScrollArea(widgetResizable=True) for name in get_args(ScreenName)}
        for area in self._areas.values():
            area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.addWidget(area)

    def named(self, name: ScreenName) -> Screen:
        screen = self._build(name)
        if not self._is_ready(name):
            self._areas[name].setWidget(screen)
            self._arrive(name)
        return screen

    def turn_to(self, name: ScreenName, request: object) -> None:
        if self.currentWidget() is not self._areas[name]:
            self.setFocus()  # or Qt would pass the focus to whatever comes first on the next screen
        self.setCurrentWidget(self._areas[name])
        self._requests[name] = request
        if self._is_ready(name):
            self._arrive(name)
        elif name == "welcome":
            self.named(name)
        else:
            self._areas[name].setWidget(EmptyState("", "Loading…"))
            self._workspace.fetch(name, partial(_screen_class, name), lambda _: self._prepare(name))

    @property
    def is_loading(self) -> bool:
        area = self.currentWidget()
        return isinstance(area, QScrollArea) and not isinstance(area.widget(), Screen)

    def preload(self) -> None:
        """Load the engine while the user is still choosing files, in steps that let other work between."""
        steps: list[Iterator[object]] = []

        def step() -> bool:
            steps[:] = steps or [import_module("engine.pipeline.linking.warm_up").warm_up()]
            return next(steps[0], None) is not None

        def go_on(more: bool) -> None:
            if more:
                self._workspace.fetch("preload", step, go_on)

        go_on(True)

    def unsaved(self) -> list[str]:
        """What the screens would lose if the project closed now."""
        return [loss for name in self._open if (loss := self._built[name].unsaved())]

    def instructions(self, name: ScreenName) -> str:
        return self._built[name].instructions() if name in self._built else ""

    def shut_down(self) -> None:
        self._open.clear()
        for screen in self._built.values():
            screen.shut_down()

    def discard(self) -> None:
        """Close every screen.

        Screens are made for one project, so none can carry anything over to the next.
        """
        self.shut_down()
        for name, screen in self._built.items():
            self._areas[name].takeWidget()
            screen.setParent(self)  # hidden, and alive until its own callbacks have returned
            screen.deleteLater()
        self._built.clear()
        self._requests.clear()

    def _is_ready(self, name: ScreenName) -> bool:
        return isinstance(self._areas[name].widget(), Screen)

    def _build(self, name: ScreenName) -> Screen:
        if name not in self._built:
            self._built[name] = _screen_class(name)(self._workspace)
            self._open.append(name)
        return self._built[name]

    def _prepare(self, name: ScreenName) -> None:
        """Building and styling take about as long as each other, so the window gets a turn between them."""
        self._build(name)
        self._workspace.fetch(name, partial(time.sleep, _SECONDS_FOR_A_TURN), lambda _: self.named(name))

    def _arrive(self, name: ScreenName) -> None:
        screen, focused = self._built[name], self.window().focusWidget()
        if screen.isVisible() and not (focused and focused.isVisible() and screen.isAncestorOf(focused)):
            screen.setFocus()
            if not ((focused := self.window().focusWidget()) and focused.isVisible()):  # on another tab
                screen.focusNextChild()
        if (request := self._requests.pop(name, None)) is not None:
            screen.receive(request)


def _screen_class(name: ScreenName) -> type[Screen]:
    """A screen's class, by name.

    Imported only now, so that the window and a clerk's first pair need not wait for the rest.
    """
    match name:
        case "welcome":
            from reviewer.screens.welcome import WelcomeScreen

            return WelcomeScreen
        case "files":
            from reviewer.screens.files import FilesScreen

            return FilesScreen
        case "check":
            from reviewer.screens.check import CheckScreen

            return CheckScreen
        case "model":
            from reviewer.screens.model import ModelScreen

            return ModelScreen
        case "review":
            from reviewer.screens.review import ReviewScreen

            return ReviewScreen
        case "team":
            from reviewer.screens.team import TeamScreen

            return TeamScreen
        case "results":
            from reviewer.screens.results import ResultsScreen

            return ResultsScreen
        case "register":
            from reviewer.screens.register import RegisterScreen

            return RegisterScreen
