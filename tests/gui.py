"""Fixtures for tests that open windows. pytest-qt itself fails a test when a slot raises."""

import shutil
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from engine.pipeline.linking.example import link_example
from engine.pipeline.project.analysis import open_analysis
from reviewer import theme
from reviewer.state.projects import open_project
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs
from reviewer.window import Window
from tests.simulated_clerk import sample_truth

LEFT = Qt.MouseButton.LeftButton


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    details = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPoint(200, 200), *details), QDropEvent(QPointF(200, 200), *details)):
        QApplication.sendEvent(window, event)


def at_weight(view, weight):
    return QPoint(round(view.frame().x(weight)), round(view.frame().plot.center().y()))


@pytest.fixture(scope="session")
def themed(qapp):
    theme.current().apply("light", 1.0)


@pytest.fixture(autouse=True)
def folders_shown(monkeypatch):
    """The folders that the window asks the desktop to open."""
    shown = []
    monkeypatch.setattr(dialogs, "show_folder", shown.append)
    return shown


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

    shown = []

    def put_on_screen(widget):
        shown.append(widget)
        if not widget.styleSheet():
            theme.current().dress(widget)
        qtbot.addWidget(widget, before_close_func=lambda one: getattr(one, "shut_down", lambda: None)())
        widget.setWindowState(Qt.WindowState.WindowNoState)
        widget.resize(1366, 768)
        with qtbot.waitActive(widget):
            widget.show()
            widget.activateWindow()
        return widget

    yield put_on_screen
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(scope="session")
def linked_sample(tmp_path_factory):
    return link_example(tmp_path_factory.mktemp("sample"), records=1500).project.folder


@pytest.fixture
def project(linked_sample, tmp_path):
    """The folder of a private copy of a small linked project of simulated records."""
    return shutil.copytree(linked_sample, tmp_path / "project")


@pytest.fixture
def analysis(project):
    return open_analysis(project)


@pytest.fixture(scope="session")
def sample_files(linked_sample):
    """The folder of that project's a.csv, b.csv and truth.csv."""
    return linked_sample.with_name(f"{linked_sample.name} files")


@pytest.fixture(scope="session")
def truth(linked_sample):
    return sample_truth(linked_sample)


@pytest.fixture
def open_window(make_workspace, show, settle):
    """The whole application, as one user."""

    def start(path=None, user="analyst", clerk=False):
        window = show(Window(make_workspace(user)))
        window.workspace.settings.setValue("reviewer/name", user)
        if path is not None:
            open_project(window.workspace, path, as_clerk=clerk)
        settle(window.workspace)
        return window

    return start
