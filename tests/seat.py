"""One person at one window, with a keyboard and a mouse."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabWidget

from reviewer.state.projects import open_project


class Seat:
    def __init__(self, qtbot, window, clerk):
        self._qtbot, self.window, self._clerk = qtbot, window, clerk

    @property
    def review(self):
        return self.window.screen_named("review")

    @property
    def pair(self):
        card = self.review.bench.pair.card
        return card and card.ids

    def settle(self):
        def idle():
            QApplication.processEvents()
            workspace, place = self.window.workspace, self.window.place
            return workspace.idle and (
                place not in ("check", "review", "team") or self.window.screen_named(place).idle
            )

        self._qtbot.waitUntil(lambda: idle() and idle(), timeout=120_000)

    def open(self, path):
        open_project(self.window.workspace, path, as_clerk=self._clerk)
        self.settle()

    def go_to(self, name):
        self.window.go_to(name)
        self.settle()
        return self.window.screen_named(name)

    def poll(self):
        """What the timers do every few seconds."""
        self.review.driver.poll() if self._clerk else self.window.watcher.look()
        self.settle()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focused(), combination.key(), combination.keyboardModifiers())
            self.settle()

    def type(self, text):
        QTest.keyClicks(self._focused(), text)

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def open_tab(self, tabs: QTabWidget, page):
        bar = tabs.tabBar()
        QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(tabs.indexOf(page)).center())
        self.settle()
        return page

    def _focused(self):
        window = QApplication.activeModalWidget() or self.window
        if QApplication.activeWindow() is not window:
            window.activateWindow()
            self._qtbot.waitUntil(lambda: QApplication.activeWindow() is window)
        return window.focusWidget() or window


@pytest.fixture
def seat(qtbot, open_window):
    def sit(path, user, clerk=True, named=True):
        made = Seat(qtbot, open_window(None, user), clerk)
        if not named:
            made.window.workspace.settings.remove("reviewer/name")
        made.open(path)
        return made

    return sit
