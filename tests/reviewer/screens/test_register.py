"""Several sources, deliveries, rules, Find and the lists of links, in the window."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.decide.linkage import Cutoffs
from engine.pipeline.project.saving import set_cutoffs
from reviewer.widgets import dialogs
from tests.engine.exported import rows, write_rows
from tests.gui import LEFT, drop


def choose(seat, choice, caption):
    at = choice.findText(caption, Qt.MatchFlag.MatchStartsWith)
    assert at >= 0
    choice.setFocus()
    while choice.currentIndex() != at:
        QTest.keyClick(choice, Qt.Key.Key_Down if choice.currentIndex() < at else Qt.Key.Key_Up)
        seat.settle()


@pytest.fixture
def analyst(seat, two_files):
    return seat(two_files.project.folder, "analyst", clerk=False)


def test_three_dropped_files_are_linked_filtered_and_linked_again(seat, two_files, census, tmp_path):
    second = rows(census / "b.csv")
    files = [
        census / "a.csv",
        write_rows(tmp_path / "b.csv", second[:400]),
        write_rows(tmp_path / "c.csv", second[200:]),
    ]
    analyst = seat(two_files.project.folder, "analyst", clerk=False)
    analyst.window.workspace.close_project()
    drop(analyst.window, *files)
    analyst.settle()
    screen = analyst.window.screen_named("files")
    assert [line.isVisible() for line in screen.card.lines] == [True] * 3
    analyst.click(screen.card.lines[0].duplicates)
    analyst.open_tab(screen.tabs, screen.tabs.widget(1))
    screen.details.turn_to(screen.details.pages[1])
    choose(analyst, screen.fields.editor.source, "c")
    analyst.click(screen.fields.editor.has_it)
    screen.folder.setText(str(tmp_path / "three"))
    analyst.click(screen.link)
    analysis = analyst.window.workspace.analysis
    assert [(one.name, one.duplicates) for one in analysis.a.stacked] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]
    assert not analysis.spec.fields[0].a.of_source("c").columns

    weights = analyst.go_to("model").weights
    choose(analyst, weights.between, "b and c")
    assert weights.histogram.histogram.matches.sum() == pytest.approx(200, abs=10)
    assert all({id[0] for id in one.ids} == {"b", "c"} for one in weights.pairs.table.rows)

    screen = analyst.go_to("files")
    analyst.open_tab(screen.tabs, screen.tabs.widget(0))
    analyst.click(screen.card.lines[2].remove)
    analyst.click(screen.link)
    assert [one.name for one in analyst.window.workspace.analysis.a.stacked] == ["a", "b"]


def test_a_dropped_delivery_is_added_and_undone(analyst, census, tmp_path, monkeypatch):
    page = analyst.go_to("register").deliveries
    new = [row | {"id": f"new{at}"} for at, row in enumerate(rows(census / "b.csv")[:5])]
    drop(analyst.window, write_rows(tmp_path / "february.csv", new))
    analyst.settle()
    assert page.table.texts()[0][1:4] == ["february.csv", "b", "5"]
    assert len(analyst.window.workspace.analysis.b) == 605 and "saved model" in page.origin.text()
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    analyst.click(page.undo)
    assert len(analyst.window.workspace.analysis.b) == 600 and not page.table.rows


def test_a_rule_is_written_shows_its_contradictions_and_is_removed(analyst):
    screen = analyst.go_to("register")
    page = analyst.open_tab(screen.pages, screen.rules)
    choose(analyst, page.kind, "Never")
    choose(analyst, page.fields[0], "age")
    analyst.click(page.add)
    ((rule, _, against, _),) = page.rules.texts()
    assert rule == "Never link where age differs" and int(against) == len(page.pairs.rows) > 0
    assert page.detail.fate.text().startswith("Forbidden by rule 1")
    analyst.click(page.remove)
    assert not analyst.window.workspace.analysis.spec.rules


def test_a_test_between_two_records_is_tried_before_it_is_saved(analyst):
    screen = analyst.go_to("register")
    page = analyst.open_tab(screen.pages, screen.rules)
    choose(analyst, page.kind, "Send to review")
    assert not page.add.isEnabled()
    first, second = page.tests.lines[:2]
    analyst.click(page.tests.more)
    for line, column, relation in ((first, "last_name", "equals"), (second, "age", "differs")):
        for choice, caption in (
            (line.left.choice, column),
            (line.relation, relation),
            (line.right.choice, column),
        ):
            choose(analyst, choice, caption)
    tried = {one.ids for one in page.pairs.rows}
    assert f"Sends to review {len(tried)} pairs" in page.trial.text()
    assert {one.fate for one in page.pairs.rows} == {"Link"}
    assert not analyst.window.workspace.analysis.spec.rules
    analyst.click(page.add)
    assert page.rules.texts()[0][0] == "Send to review where last_name is equal and age is different"
    assert {one.ids: one.fate for one in page.pairs.rows} == dict.fromkeys(tried, "To review by rule 1")


def test_a_columns_rule_shapes_the_table_of_people(analyst):
    assert "no value from the records" in analyst.go_to("results").export.holding.text()
    screen = analyst.go_to("register")
    choose(analyst, analyst.open_tab(screen.pages, screen.people).choices["sex"], "The commonest")
    export = analyst.go_to("results").export
    choose(analyst, export.shown, "People")
    assert "sex" in export.preview.titles() and "age" not in export.preview.titles()
    assert export.holding.text() == "Values from the records are in people.csv."


def test_find_explains_a_record_and_weighs_any_two(analyst, two_files):
    link = two_files.ranking.linked(two_files.cutoffs)[0]
    id_a, id_b = (
        two_files.a.ids[two_files.pairs.a[link]].as_py(),
        two_files.b.ids[two_files.pairs.b[link]].as_py(),
    )
    analyst.press("Ctrl+F")

    def find(text):
        analyst.type(text)
        analyst.press("Return")

    find(id_a)
    finder = analyst.window.finder
    assert finder.fate.text().startswith(f"Linked to {id_b}") and finder.detail.waterfall.terms
    analyst.click(finder.hold)
    find(other := next(id for id in two_files.b.ids.to_pylist() if id != id_b))
    assert finder.detail.records.card.ids == (id_a, other) and finder.detail.shown.listed.weight < 0
    analyst.press("Esc")
    assert not finder.isVisible() and analyst.window.screens.isVisible()


def test_every_link_is_listed_and_those_that_a_cutoff_lost(seat, two_files):
    raised = set_cutoffs(two_files, Cutoffs(0, two_files.cutoffs.upper + 5))
    before, links = (one.ranking.tally(one.cutoffs).links for one in (two_files, raised))
    analyst = seat(raised.project.folder, "analyst", clerk=False)
    screen = analyst.go_to("results")
    page = analyst.open_tab(screen.pages, screen.links).content()
    assert len(page.table.rows) == links > 200
    QTest.mouseClick(page.table.horizontalHeader().viewport(), LEFT, pos=QPoint(10, 5))
    analyst.settle()
    assert page.detail.shown.listed.weight == pytest.approx(page.listed.cell(0, "weight"), abs=1e-3)
    assert page.listed.cell(0, "weight") == min(page.listed.table["weight"].to_pylist())
    changes = analyst.open_tab(screen.pages, screen.changes).content()
    assert changes.count.text() == f"0 gained, {before - links} lost"


def test_an_outage_is_told_once_makes_no_folder_and_clears(analyst, tmp_path):
    window, folder = analyst.window, analyst.window.workspace.path
    weights = window.screen_named("model").weights
    try:
        folder.rename(tmp_path / "away")
    except PermissionError:
        pytest.skip("this system does not rename a folder that is in use")
    weights.cutoffs.set(Cutoffs(0, 30))
    analyst.settle()
    assert not folder.exists() and "cannot be reached" in weights.problem.text()
    analyst.poll()
    assert "is not saved" in window.trouble.text() and not weights.problem.text()
    (tmp_path / "away").rename(folder)
    analyst.poll()
    assert not window.trouble.text()
