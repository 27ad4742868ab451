"""An analyst's whole job by mouse and keyboard, and the same job from the command line."""

import csv
import json

import pytest
from PySide6.QtCore import Qt
from typer.testing import CliRunner

from engine.cli.main import app
from reviewer.widgets import dialogs
from tests.gui import LEFT, at_weight, drop

LABELS = 40


def pairdesk(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def contents(folder):
    found = {file.name: file.read_bytes() for file in folder.iterdir()}
    summary = json.loads(found["summary.json"])
    del summary["parameters"]  # says whether the cutoffs came as flags; their values are also elsewhere
    return {**found, "summary.json": summary}


def pairs_in(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {(row["id_a"], row["id_b"]) for row in csv.DictReader(file)}


class Analyst:
    def __init__(self, window, qtbot, settle):
        self.window, self.qtbot, self._settle = window, qtbot, settle

    def click(self, widget, **where):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, **where)
        self._settle(self.window.workspace)

    def go_to(self, name):
        self.click(self.window.rail.buttons[name])
        return self.window.screen_named(name)

    def link(self, files, folder):
        drop(self.window, *files)
        self._settle(self.window.workspace)
        setup = self.window.screen_named("files")
        setup.folder.selectAll()
        self.qtbot.keyClicks(setup.folder, str(folder))
        self.click(setup.link)

    def drag(self, side, by):
        view = self.go_to("model").weights.histogram
        start = getattr(view.cutoffs, side)
        self.qtbot.mousePress(view, LEFT, pos=at_weight(view, start))
        self.qtbot.mouseMove(view, at_weight(view, start + by))
        self.qtbot.mouseRelease(view, LEFT, pos=at_weight(view, start + by))
        self._settle(self.window.workspace)
        assert getattr(view.cutoffs, side) == pytest.approx(start + by, abs=0.2)
        return view.cutoffs

    def label(self, count, truth):
        review, verdicts = self.go_to("review"), {}
        for _ in range(count):
            self.qtbot.waitUntil(lambda: review.idle and review.view is not None, timeout=60_000)
            pair = review.view.card.ids
            verdicts[pair] = "match" if pair in truth else "nonmatch"
            self.qtbot.keyClick(self.window.focusWidget(), verdicts[pair][0])
        self.qtbot.waitUntil(lambda: review.idle, timeout=60_000)
        return verdicts


@pytest.fixture(params=["two files", "one file"])
def files(request, sample_files, tmp_path):
    both = [sample_files / "a.csv", sample_files / "b.csv"]
    if request.param == "two files":
        return both
    first, second = (file.read_text().splitlines(keepends=True) for file in both)
    (tmp_path / "people.csv").write_text("".join(first + second[1:]))
    return [tmp_path / "people.csv"]


def test_the_window_and_the_command_line_export_the_same_files(
    files, truth, open_window, qtbot, settle, monkeypatch, tmp_path
):
    analyst = Analyst(open_window(), qtbot, settle)
    analyst.link(files, tmp_path / "by mouse")
    assert analyst.window.place == "check"
    analyst.drag("lower", -5)
    cutoffs = analyst.drag("upper", 2)
    verdicts = analyst.label(LABELS, truth)
    assert len(verdicts) == LABELS and set(verdicts.values()) == {"match", "nonmatch"}
    control = analyst.go_to("model").weights.label_weight
    control.value.selectAll()
    qtbot.keyClicks(control.value, "0.5")
    analyst.click(control.refit)
    qtbot.keyClick(analyst.window, "Q", Qt.KeyboardModifier.ControlModifier)
    assert not analyst.window.isVisible()

    analyst = Analyst(open_window(), qtbot, settle)
    recent = analyst.window.screen_named("welcome").recent
    analyst.click(recent.viewport(), pos=recent.visualRect(recent.model().index(0, 0)).center())
    fit = analyst.window.workspace.analysis.fit
    assert (fit.label_weight, fit.label_count) == (0.5, LABELS)
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "from the window")
    analyst.click(analyst.go_to("results").export.export)

    project, labels, out = tmp_path / "by command", tmp_path / "labels.csv", tmp_path / "from commands"
    labels.write_text("id_a,id_b,label\n" + "".join(f"{a},{b},{said}\n" for (a, b), said in verdicts.items()))
    pairdesk("link", *files, "--id", "id", "--project", project)
    pairdesk("import-labels", project, labels, "--reviewer", "analyst")
    pairdesk("refit", project, "--lambda", 0.5)
    pairdesk("export", project, "--out", out, "--lower", cutoffs.lower, "--upper", cutoffs.upper)

    assert contents(tmp_path / "from the window") == contents(out)
    links, undecided = pairs_in(out / "links.csv"), pairs_in(out / "review.csv")
    assert len(links & truth) > 0.95 * len(links)
    assert undecided and len((links | undecided) & truth) > 0.95 * len(truth)
    assert all((pair in links) == (said == "match") for pair, said in verdicts.items())
