import subprocess
import sys
from functools import partial

import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.linking.example import link_example
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from reviewer import theme
from reviewer.widgets import dialogs
from reviewer.window import crash
from reviewer.window.menus import apply_saved_view
from reviewer.window.rail import STOPS
from reviewer.window.self_check import self_check
from tests.gui import LEFT, drop

CONTROL = Qt.KeyboardModifier.ControlModifier


def lay_out():
    """A change of size climbs one ancestor with each turn of the event loop."""
    for _ in range(20):
        QCoreApplication.processEvents()


def until_cancelled(progress):
    while True:
        progress("Comparing pairs", 0.5)


def test_the_first_window_loads_no_heavy_library(tmp_path):
    script = (
        "import sys; from reviewer.app import *; application = QApplication([]);"
        "window = launch(parse_arguments([]), Path()); assert window.isVisible();"
        "print(sorted({'numpy', 'scipy', 'pyarrow', 'pandas', 'matplotlib', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path).strip() == "[]"


def test_the_sample_offers_the_check_and_then_a_fitted_histogram(
    open_window, qtbot, settle, monkeypatch, tmp_path
):
    monkeypatch.setattr("engine.pipeline.linking.example.link_example", partial(link_example, records=1500))
    monkeypatch.setattr("reviewer.state.projects.user_data_path", lambda *_, **__: tmp_path)
    window = open_window()
    qtbot.mouseClick(window.screen_named("welcome").sample, LEFT)
    settle(window.workspace)
    assert window.place == "check"
    qtbot.mouseClick(window.screen_named("check").outcome.go_on, LEFT)
    settle(window.workspace)
    histogram = window.screen_named("model").weights.histogram
    assert histogram.isVisible()
    assert histogram.histogram.matches.sum() > 500
    assert window.windowTitle() == "Sample 1 – Pairdesk"


def test_the_keys_lead_to_every_screen_and_each_fits_a_laptop(open_window, project, qtbot, settle):
    window = open_window(project)
    for key, name in zip("1234567", STOPS, strict=True):
        qtbot.keyClick(window, key, CONTROL)
        settle(window.workspace)
        lay_out()
        least = window.screen_named(name).minimumSizeHint()
        assert (window.place, window.rail.buttons[name].isChecked()) == (name, True)
        assert least.width() <= 1290 and least.height() <= 660, name


def test_a_screen_says_that_it_is_loading_until_it_is_built(open_window, project, settle):
    window = open_window(project)
    window.go_to("results")
    assert window.screens.currentWidget().widget().advice.text() == "Loading…"
    assert window.screens.currentWidget().widget().isVisible()
    QTest.keyClick(window, "m")
    assert "Still loading" in window.status.summary.text()
    settle(window.workspace)
    shown = window.screens.currentWidget().widget()
    assert shown is window.screen_named("results") and shown.isVisible()


def test_a_dropped_project_opens_and_is_offered_next_time(open_window, project, qtbot, settle):
    window = open_window()
    drop(window, project)
    settle(window.workspace)
    assert window.place == "model"
    qtbot.keyClick(window, "W", CONTROL)
    assert (window.place, window.workspace.analysis) == ("welcome", None)
    recent = window.screen_named("welcome").recent
    qtbot.mouseClick(recent.viewport(), LEFT, pos=recent.visualRect(recent.model().index(0, 0)).center())
    settle(window.workspace)
    assert window.workspace.path == project


def test_dropped_files_leave_an_open_project_only_if_the_analyst_agrees(
    open_window, project, sample_files, settle, monkeypatch
):
    window = open_window(project)
    for agrees, place, path in ((False, "model", project), (True, "files", None)):
        monkeypatch.setattr(dialogs, "confirm", lambda *_, agrees=agrees: agrees)
        drop(window, sample_files / "a.csv", sample_files / "b.csv")
        settle(window.workspace)
        assert (window.place, window.workspace.path) == (place, path)


@pytest.mark.parametrize("clerk", [False, True])
@pytest.mark.parametrize(
    ("name", "message"), [("", "no Pairdesk project"), ("gone", "does not exist"), ("a.csv", "not a project")]
)
def test_what_is_not_a_project_gets_a_message(open_window, sample_files, name, message, clerk):
    window = open_window(sample_files / name, clerk=clerk)
    assert message in window.banner.text()
    assert window.place == "welcome"


def test_a_clerk_sees_only_the_review_screen(open_window, project, qtbot):
    window = open_window(project, "clerk", clerk=True)
    qtbot.keyClick(window, "2", CONTROL)
    assert (window.place, window.rail.isVisible(), window.workspace.analysis) == ("review", False, None)


def test_labels_and_another_analysts_cutoffs_arrive_by_themselves(open_window, analysis, truth, qtbot):
    window = open_window(analysis.project.folder)
    window.watcher.timer.start(10)
    record_labels(analysis.project.folder, "clerk", [(*min(truth), "match")])
    qtbot.waitUntil(lambda: len(window.workspace.analysis.labels) == 1)
    assert not window.banner.isVisible()
    set_cutoffs(analysis, Cutoffs(1, 2))
    qtbot.waitUntil(lambda: "Someone else" in window.banner.text())
    assert window.screen_named("model").weights.histogram.cutoffs == Cutoffs(1, 2)


def test_a_cutoff_that_is_being_typed_is_saved_on_closing(open_window, project, qtbot):
    window = open_window(project)
    box = window.screen_named("model").weights.numbers.upper_box
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, "25")
    qtbot.keyClick(box, "W", CONTROL)
    assert (window.place, open_analysis(project).cutoffs.upper) == ("welcome", 25)


def test_the_edit_menu_offers_the_commands_of_the_screen_in_view(open_window, project, qtbot, settle):
    window = open_window(project)
    cutoffs, menu = window.screen_named("model").weights.cutoffs, window.menus.edit
    before = cutoffs.value
    cutoffs.set(Cutoffs(1, 2))
    qtbot.mouseClick(window.menus, LEFT, pos=window.menus.actionGeometry(menu.menuAction()).center())
    assert [entry.text()[:4] for entry in menu.actions()] == ["Undo", "Redo"]
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    settle(window.workspace)
    assert open_analysis(project).cutoffs == before


def test_the_self_check_stops_at_a_broken_screen(open_window, monkeypatch, tmp_path):
    def refuse(*_):
        raise PairdeskError("No way.")

    monkeypatch.setattr("engine.pipeline.linking.example.link_example", partial(link_example, records=300))
    monkeypatch.setattr("reviewer.screens.model.history.fit_history", refuse)
    window = open_window()
    assert (self_check(window, tmp_path), window.place) == (["No way."], "model")


def test_the_self_check_passes_through_every_screen(open_window, monkeypatch, tmp_path):
    monkeypatch.setattr("engine.pipeline.linking.example.link_example", partial(link_example, records=300))
    assert self_check(open_window(), tmp_path) == []


def test_a_vanished_share_is_reported_until_it_is_back(open_window, project, qtbot):
    window = open_window(project)
    window.watcher.timer.start(10)
    away = project.rename(project.with_name("away"))
    qtbot.waitUntil(window.trouble.isVisible)
    away.rename(project)
    qtbot.waitUntil(window.trouble.isHidden)


def test_long_work_shows_its_stage_and_stops_on_cancel(open_window, qtbot, settle):
    window = open_window()
    window.workspace.run("Linking", until_cancelled)
    qtbot.waitUntil(lambda: window.status.stage.text() == "Comparing pairs…")
    qtbot.mouseClick(window.status.cancel, LEFT)
    settle(window.workspace)
    assert not window.status.cancel.isVisible()


def test_closing_asks_before_it_stops_long_work(open_window, monkeypatch):
    window = open_window()
    window.workspace.run("Linking", until_cancelled)
    for agrees in (False, True):
        monkeypatch.setattr(dialogs, "confirm", lambda *_, agrees=agrees: agrees)
        assert window.close() == agrees
        assert window.workspace.idle == agrees


def test_an_unexpected_error_is_shown_and_logged_without_its_values(open_window, monkeypatch, tmp_path):
    monkeypatch.setattr(crash, "log_path", lambda: tmp_path / "errors.log")
    window, surname = open_window(), "Zabriskie"
    try:
        try:
            {}[surname]
        except KeyError as error:
            raise ValueError(surname) from error
    except ValueError as error:
        window.crashes.report(error)
    log = (tmp_path / "errors.log").read_text()
    assert str(tmp_path / "errors.log") in window.banner.text()
    assert "ValueError" in log and "KeyError" in log and "test_window.py" in log
    assert surname not in log


def test_zoom_grows_the_text_and_is_remembered(open_window, qtbot):
    window = open_window()
    sample = window.screen_named("welcome").sample
    before = sample.font().pointSizeF()
    try:
        for _ in range(3):
            qtbot.keyClick(window, "=", CONTROL)
        assert sample.font().pointSizeF() == pytest.approx(1.5 * before, abs=0.1)
        theme.current().apply("light", 1.0)
        apply_saved_view(window.workspace.settings)
        assert theme.current().zoom == 1.5
    finally:
        theme.current().apply("light", 1.0)


@pytest.mark.parametrize(("name", "last"), [("files", "link"), ("results", "notice")])
def test_a_small_window_keeps_the_foot_of_a_screen_in_view(open_window, project, settle, name, last):
    window = open_window(project)
    window.resize(1100, 540)
    window.workspace.show_screen(name)
    settle(window.workspace)
    screen = window.screen_named(name)
    screen.notice.say("Done.")
    foot = getattr(screen, last)
    lay_out()
    assert foot.visibleRegion().boundingRect().height() == foot.height()


def test_a_file_dialog_starts_beside_the_last_choice(monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "a.csv"), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda parent, title, start, kinds: (start, ""))
    dialogs.choose_file(None, "First file")
    assert dialogs.choose_destination(None, "Save", "report.html") == tmp_path / "report.html"
