import re
from dataclasses import replace

import msgspec
import pytest
from PySide6.QtCore import QPoint, Qt

from engine.decide.rules import RULE_NAMES
from engine.pipeline.clerical.sampling import outstanding_draws
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results import preview
from engine.pipeline.results.population import current_draws
from reviewer.screens.results import ResultsScreen
from reviewer.widgets import dialogs, formats
from tests.engine.exported import HOSTILE, RECORDS, contents, pairs, rows, run, summary

LEFT = Qt.MouseButton.LeftButton


class Analyst:
    def __init__(self, screen, qtbot, settle):
        self.screen, self._qtbot, self.settle = screen, qtbot, lambda: settle(screen.workspace)
        self.settle()

    def click(self, widget):
        assert widget.isVisible()
        self._qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        self.settle()

    def turn_to(self, page):
        screen, bar = self.screen, self.screen.pages.tabBar()
        tab = screen.counting if screen.counting.isAncestorOf(page) else page
        self._qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(screen.pages.indexOf(tab)).center())
        self.settle()
        if not page.isVisible():
            self.click(
                screen.counting.more_on_noise if page is screen.noise else screen.counting.more_on_sampler
            )
        return page

    def choose(self, choice, place):
        for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Down] * place):
            self._qtbot.keyClick(choice, key)
        self.settle()

    def choose_rule(self, name):
        if not self.screen.rule.isVisible():
            self.click(self.screen.export.more)
        self.choose(self.screen.rule.choice, RULE_NAMES.index(name))

    def type_into(self, box, text):
        """Without Enter, as before a click on a button."""
        box.setFocus()
        box.selectAll()
        self._qtbot.keyClicks(box, text)

    def tick(self, checklist, name):
        checklist.list.setCurrentItem(*checklist.list.findItems(name, Qt.MatchFlag.MatchExactly))
        self._qtbot.keyClick(checklist.list, Qt.Key.Key_Space)
        self.settle()


@pytest.fixture
def open_results(workspace, show, qtbot, settle, monkeypatch, tmp_path):
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "out")

    def start(analysis):
        workspace.set_analysis(analysis)
        return Analyst(show(ResultsScreen(workspace)), qtbot, settle)

    return start


def first_row(page):
    return page.analysis.a.rows_of([page.preview.texts()[0][0]])[0]


def test_an_export_equals_its_preview_and_the_command_lines(open_results, two_files, tmp_path, folders_shown):
    analyst = open_results(two_files)
    screen, page = analyst.screen, analyst.screen.export
    target = screen.rule.parameters["false_match_rate"]
    assert page.preview.texts()[0][1].startswith(two_files.a.columns["first_name"][first_row(page)].as_py())
    analyst.click(page.more)
    analyst.click(target.tick)
    analyst.tick(page.columns_a, HOSTILE)
    analyst.tick(analyst.turn_to(screen.report).groups_b, "sex")
    assert [row[1] for row in screen.report.rates.texts()][:3] == ["All", "F", "M"]
    for box in (screen.report.title, screen.report.author, screen.report.date, screen.report.purpose):
        analyst.type_into(box, f"<{box.accessibleName()}>")
    analyst.click(analyst.turn_to(page).with_report)
    analyst.click(page.evidence)
    analyst.type_into(target.box, "0,07")
    analyst.click(page.export)

    flags = "--false-match-rate", 0.0007, "--column-a", HOSTILE, "--group-b", "sex", "--evidence"
    flags += tuple(f"--{name}=<{name.title()}>" for name in ("title", "author", "date", "purpose"))
    run("export", two_files.project.folder, "--out", tmp_path / "typed", *flags)
    assert contents(tmp_path / "out") == contents(tmp_path / "typed")
    links, review = (rows(tmp_path / "out" / name) for name in ("links.csv", "review.csv"))
    assert [row[:3:2] for row in page.preview.texts()] == [[row["id_a"], row["id_b"]] for row in links[:200]]
    assert [row[-1] for row in page.preview.texts()] == [row["passes"] for row in links[:200]]
    assert screen.outcome.links.figure.text() == str(len(links))
    assert screen.outcome.undecided.figure.text() == str(len(review))
    unlinked = summary(tmp_path / "out")["expected_unlinked_matches"]
    assert screen.outcome.missed.figure.text() == f"≈ {formats.estimate(unlinked)}"
    assert f"Pairs still undecided: {len(review)}." in screen.notice.text()
    assert folders_shown == [tmp_path / "out"]
    record_labels(two_files.project.folder, "simulated", [(links[0]["id_a"], links[0]["id_b"], "nonmatch")])
    screen.workspace.set_analysis(with_latest_labels(two_files))
    assert not screen.notice.text()


def test_replacing_needs_consent_and_takes_in_the_newest_labels(
    open_results, two_files, tmp_path, monkeypatch
):
    analyst, out = open_results(two_files), tmp_path / "out"
    analyst.click(analyst.screen.export.export)
    before, refused = contents(out), min(pairs(out / "links.csv"))
    record_labels(two_files.project.folder, "simulated", [(*refused, "nonmatch")])
    monkeypatch.setattr(dialogs, "confirm", lambda *_: False)
    analyst.click(analyst.screen.export.export)
    assert contents(out) == before
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    analyst.click(analyst.screen.export.export)
    assert refused not in pairs(out / "links.csv")


def test_a_failed_export_says_why_and_can_be_tried_again(open_results, two_files, tmp_path):
    (tmp_path / "out").touch()
    analyst = open_results(two_files)
    analyst.click(analyst.screen.export.export)
    assert "needs a folder" in analyst.screen.notice.text()
    assert analyst.screen.export.export.isEnabled()


def test_the_sampler_fills_the_population_view_until_a_label_makes_it_stale(
    open_results, two_files, census, tmp_path, workspace
):
    analyst = open_results(two_files)
    screen = analyst.screen
    analyst.choose_rule("count")
    assert "none yet" in screen.export.obstacle.text()
    sampler = analyst.turn_to(screen.sampler)
    analyst.type_into(sampler.boxes["sweeps"], "200")
    analyst.click(sampler.run)
    analyst.choose(sampler.traced, 1)
    assert [len(line.get_xdata()) for line in sampler.plot.figure.axes[0].lines] == [200] * 4

    run("export", two_files.project.folder, "--out", tmp_path / "typed", "--rule", "count")
    population, page = summary(tmp_path / "typed")["population"], analyst.turn_to(screen.population)
    interval = "95% interval {low:.0f} to {high:.0f}".format(**population["overlap"])
    assert page.counts["overlap"].note.text() == interval
    assert [int(row[1]) for row in page.rules.texts()] == [
        one["links"] for one in population["estimates"].values()
    ]

    record_labels(two_files.project.folder, "simulated", [(*min(pairs(census / "truth.csv")), "match")])
    workspace.set_analysis(with_latest_labels(two_files))
    analyst.settle()
    assert "the labels have changed" in page.warning.text()
    analyst.click(page.warning.button)
    draws = current_draws(workspace.analysis)
    assert (draws.stale, draws.posterior.settings.sweeps) == ("", 200)
    assert "stale" not in page.warning.text()


def test_the_reject_option_sends_pairs_to_review(open_results, two_files):
    analyst = open_results(two_files)
    screen = analyst.screen
    analyst.choose_rule("sadinle")
    analyst.click(screen.export.obstacle.button)
    assert not screen.outcome.send.isVisible()
    analyst.click(screen.rule.parameters["reject_loss"].tick)
    analyst.click(screen.outcome.send)
    assert len(outstanding_draws(two_files)) == int(screen.outcome.undecided.figure.text()) > 0


def test_noise_is_measured_from_known_pairs(open_results, two_files, census, monkeypatch):
    analyst = open_results(two_files)
    page = analyst.turn_to(analyst.screen.noise)
    assert not page.table.rows
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: census / "a.csv")
    analyst.click(page.from_truth)
    assert "id_a" in analyst.screen.notice.text()
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: census / "truth.csv")
    analyst.click(page.from_truth)
    homonymy = {row[0]: float(row[1].strip("<%")) for row in page.table.texts()}
    assert homonymy["sex"] == pytest.approx(50, abs=3)
    assert "By the truth" in page.meaning.text()


def test_a_very_large_project_previews_its_first_pairs_and_still_says_what_leaves(
    open_results, two_files, tmp_path, monkeypatch
):
    monkeypatch.setattr(preview, "MOST_PREVIEWED", 100)
    monkeypatch.setattr(preview, "number_people", None)
    analyst = open_results(two_files)
    page = analyst.screen.export
    analyst.click(page.more)
    analyst.tick(page.columns_a, "sex")
    assert page.shown.currentText() == "links.csv: Links"
    shown, said = [row[:3:2] for row in page.preview.texts()], page.holding.text()
    analyst.click(page.export)
    assert shown == [[row["id_a"], row["id_b"]] for row in rows(tmp_path / "out" / "links.csv")[:200]]
    headings = {path.name: path.read_text().split("\n")[0] for path in (tmp_path / "out").glob("*.csv")}
    assert set(re.findall(r"\w+\.csv", said)) == {name for name in headings if "sex" in headings[name]}


def test_a_deduplication_exports_entities_and_has_no_bayesian_rules(
    open_results, one_file, tmp_path, monkeypatch
):
    analyst = open_results(one_file)
    screen = analyst.screen
    assert screen.export.shown.currentText().startswith("clusters.csv")
    analyst.click(screen.export.export)
    assert len(rows(tmp_path / "out" / "clusters.csv")) == 2 * RECORDS
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "methods")
    analyst.click(analyst.turn_to(screen.report).save)
    assert "Duplicates in one.csv" in (tmp_path / "methods.html").read_text(encoding="utf-8")
    analyst.turn_to(screen.export)
    analyst.choose_rule("sadinle")
    assert not screen.export.export.isEnabled()
    assert "within one file" in screen.export.obstacle.text()
    assert "within one file" in analyst.turn_to(screen.population).empty.advice.text()
    assert not analyst.turn_to(screen.sampler).run.isEnabled()


def test_a_fits_warnings_stand_beside_its_results(open_results, analysis):
    fit = msgspec.structs.replace(analysis.fit, warnings=("Too many matches.", "Still moving."))
    screen = open_results(replace(analysis, fit=fit)).screen
    assert screen.warning.isVisible()
    assert screen.warning.text() == "Too many matches. The Model screen has 1 more warning."
