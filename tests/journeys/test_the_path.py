"""From Welcome to a checked export by keyboard alone, and every screen on a laptop at 150%."""

import csv
import json
import shutil
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QApplication, QTabWidget

from engine.decide.linkage import Cutoffs
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.backlog import backlog
from engine.pipeline.results.checking import FEWEST_QUESTIONS, SAMPLE, Question
from reviewer import theme
from reviewer.widgets import dialogs
from reviewer.widgets.sections import Sections, Unfold
from reviewer.widgets.table import Table
from reviewer.window.rail import STOPS
from tests.seat import Seat

NEEDED = "primary", "match", "nonmatch", "unsure"


def focused(analyst):
    return analyst.window.focusWidget().text()


def answer(analyst, truth, count=1000):
    """Answers the Check screen's questions, and gives them."""
    check, asked = analyst.window.screen_named("check"), []
    while check.asking.isVisible() and len(asked) < count:
        asked.append(check.session.questions[0])
        assert check.asking.pair.card.ids == asked[-1].ids
        analyst.press("M" if asked[-1].ids in truth else "N")
    return asked


def test_from_welcome_to_a_checked_export_by_keyboard(
    open_window, qtbot, sample_files, truth, monkeypatch, tmp_path, folders_shown
):
    files = (shutil.copy(sample_files / name, tmp_path / name) for name in ("a.csv", "b.csv"))
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: next(files))
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "out")
    window = open_window()
    window.workspace.settings.remove("reviewer/name")
    analyst, step = Seat(qtbot, window, clerk=False), window.status.next_step
    for caption in ("New project", "Choose a file…", "Choose a file…", "Link the files", "Start the check"):
        assert focused(analyst) == caption
        analyst.press("Return")
    analyst.type("Ada")
    analyst.press("Return")

    asked = answer(analyst, truth)
    telling = [one for one in asked if not one.is_sampled]
    assert asked[: len(telling)] == telling and len(asked) - len(telling) == SAMPLE
    assert window.workspace.analysis.fit.label_count == len(telling) >= FEWEST_QUESTIONS
    assert "a sample of" in window.screen_named("check").outcome.known.text()
    assert focused(analyst) == "Next: the cutoffs"
    analyst.press("Return", "U", *["Shift+Right"] * 4)
    assert window.place == "model" and "Next: review" in step.text()

    analyst.press("Ctrl+Return")
    while (card := analyst.review.view.card) is not None:
        analyst.press("M" if card.ids in truth else "N")
        if analyst.pair == card.ids:  # a match that must be confirmed
            analyst.press("Return")
        assert analyst.pair != card.ids
    assert not window.rail.buttons["register"].isVisible()
    analyst.press("Ctrl+Return")
    assert focused(analyst) == "Export…" and not window.screen_named("results").outcome.unchecked.isVisible()
    analyst.press("Return")

    assert folders_shown == [tmp_path / "out"] and window.rail.buttons["register"].isVisible()
    with (tmp_path / "out" / "links.csv").open(newline="") as file:
        links = {(row["id_a"], row["id_b"]) for row in csv.DictReader(file)}
    assert len(links & truth) > 0.99 * max(len(links), len(truth))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["undecided"] == 0 and summary["random_sample"]["labels"] == SAMPLE


def test_a_check_is_skipped_resumed_and_corrected(seat, project, truth):
    analyst = seat(project, "lead", clerk=False)
    window = analyst.window
    assert window.status.next_step.text() == "Next: check a few pairs"
    analyst.press("Ctrl+Return", "Return")
    first = answer(analyst, truth, 4)
    analyst.press("Z")
    check = window.screen_named("check")
    assert check.session.questions[0] == first[-1]
    analyst.press("Ctrl+Return")
    assert window.place == "model" and len(window.workspace.analysis.labels) == 3
    results = analyst.go_to("results")
    analyst.click(results.outcome.unchecked.button)
    assert focused(analyst) == "Go on with the check"

    analyst.press("Ctrl+W")
    analyst.open(project)
    analyst.press("Ctrl+2", "Return")
    assert answer(analyst, truth, 1) == first[-1:]


def test_a_match_that_looks_like_a_slip_must_be_given_twice_and_ruled_on(seat, analysis):
    linked = analysis.ranking.linked(analysis.cutoffs)
    first, second = linked[analysis.scores.weight[linked].argsort()[-2:]]
    rows = int(analysis.pairs.a[first]), int(analysis.pairs.b[second])
    analyst = seat(analysis.project.folder, "lead", clerk=False)
    analyst.press("Ctrl+2", "Return")
    check = analyst.window.screen_named("check")
    ids = analysis.a.ids[rows[0]].as_py(), analysis.b.ids[rows[1]].as_py()
    check.session.questions.insert(0, Question(ids, rows, False))
    analyst.press("M")
    assert "displace" in check.asking.notice.text() and not check.session.given
    analyst.press("M")
    assert backlog(with_latest_labels(analysis)).awaiting_ruling == 1

    analyst.go_to("model").weights.cutoffs.set(Cutoffs(analysis.cutoffs.upper, analysis.cutoffs.upper))
    analyst.go_to("review")
    while pair := analyst.pair:
        analyst.press("N")
        assert analyst.pair != pair
    analyst.poll()
    assert analyst.window.status.next_step.text() == "Next: rule on 1 pair"
    analyst.press("Ctrl+Return")
    assert analyst.window.screen_named("team").adjudication.isVisible()


def turn_through(analyst, within):
    """Yields the name of each tab and section as it comes into view, and again with everything unfolded."""
    analyst.settle()
    tabs = next(filter(QTabWidget.isVisible, within.findChildren(QTabWidget)), None)
    sections = within if isinstance(within, Sections) else None
    if sections:
        for page in sections.pages:
            sections.turn_to(page)
            yield from (f"{sections.choice.currentText()} {name}" for name in turn_through(analyst, page))
    elif tabs:
        for at in filter(tabs.isTabVisible, range(tabs.count())):
            tabs.setCurrentIndex(at)
            yield from (f"{tabs.tabText(at)} › {name}" for name in turn_through(analyst, tabs.widget(at)))
    else:
        yield ""
        for unfold in filter(Unfold.isVisible, within.findChildren(Unfold)):
            analyst.click(unfold)
            yield unfold.text()


def out_of_view(window):
    """What scrolls sideways, a screen that scrolls as a whole, and main buttons that are hidden."""
    for _ in range(20):  # a change of size climbs one ancestor with each turn of the event loop
        QApplication.processEvents()
    for area in filter(QAbstractScrollArea.isVisible, window.findChildren(QAbstractScrollArea)):
        is_raw = area.wide if isinstance(area, Table) else area.accessibleName() == "The file's first lines"
        if area.horizontalScrollBar().maximum() and not is_raw:
            yield f"{area.accessibleName() or type(area).__name__} scrolls sideways"
    if window.screens.isVisible() and window.screens.currentWidget().verticalScrollBar().maximum():
        yield "the screen scrolls"
    for button in filter(QAbstractButton.isVisible, window.findChildren(QAbstractButton)):
        is_needed = button.property("look") in NEEDED or button.text() == "Refit"
        if is_needed and button.visibleRegion().boundingRect() != button.rect():
            yield f"{button.text()} is out of view"


# 1366 x 768 less the desktop's bars, under the application's own zoom and under the system's.
@pytest.mark.parametrize(("zoom", "size"), [(1.5, (1366, 700)), (1.0, (911, 470))])
def test_every_screen_is_inside_the_window_at_150_per_cent(
    open_window, qtbot, project, sample_files, truth, zoom, size
):
    window = open_window()
    analyst, problems = Seat(qtbot, window, clerk=False), {}

    def look(name):
        problems[name] = list(out_of_view(window))
        assert window.size().toTuple() == size, name

    try:
        theme.current().apply("light", zoom)
        window.resize(*size)
        look("welcome")
        window.go_to("files", [sample_files / "a.csv", sample_files / "b.csv"])
        analyst.settle()
        look("files, just dropped")
        window.workspace.close_project()
        analyst.open(project)
        analysis = window.workspace.analysis
        window.workspace.set_analysis(replace(analysis, left_undone=("A long warning. " * 30, "Another.")))
        for name in STOPS:
            for page in turn_through(analyst, analyst.go_to(name)):
                look(f"{name} › {page}")
        analyst.click(analyst.go_to("check").outcome.start)
        look("a question of the check")
        analyst.press("Ctrl+F")
        analyst.type(min(truth)[0])
        analyst.press("Return")
        look("find")
    finally:
        theme.current().apply("light", 1.0)
    assert len(problems) > 30
    report = "\n".join(f"{name}: {found}" for name, found in problems.items() if found)
    assert not report, report
