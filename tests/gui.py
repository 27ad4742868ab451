"""Fixtures for tests that open windows. pytest-qt itself fails a test when a slot raises."""

import threading

import pytest
from PySide6.QtCore import QSettings

from reviewer import theme
from reviewer.state.workspace import Workspace


@pytest.fixture(scope="session")
def themed(qapp):
    theme.current().apply("light", 1.0)


@pytest.fixture
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    started = [thread for thread in threading.enumerate() if thread not in before and not thread.daemon]
    assert not started


@pytest.fixture
def make_workspace(qtbot, themed, no_leaked_threads, tmp_path):
    """Each workspace has settings of its own, like a user on another computer."""
    made = []

    def make(user="analyst"):
        made.append(Workspace(QSettings(str(tmp_path / f"{user}.ini"), QSettings.Format.IniFormat)))
        return made[-1]

    yield make
    for workspace in made:
        workspace.shut_down()


@pytest.fixture
def workspace(make_workspace):
    return make_workspace()


@pytest.fixture
def settle(qtbot):
    """Wait until a workspace's background work, and whatever that sets off, is done."""
    return lambda workspace: qtbot.waitUntil(lambda: workspace.idle, timeout=120_000)


@pytest.fixture
def show(qtbot, themed):
    """Put a widget on screen at a laptop's size, with the keyboard's focus."""

    def put_on_screen(widget):
        qtbot.addWidget(widget, before_close_func=lambda shown: getattr(shown, "shut_down", lambda: None)())
        widget.resize(1366, 768)
        with qtbot.waitActive(widget):
            widget.show()
            widget.activateWindow()
        return widget

    return put_on_screen
