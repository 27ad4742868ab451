"""A release, an erasure and the changed records, in the window."""

import pytest

import engine
from engine.store.erasures import load_erasures
from reviewer.widgets import dialogs
from tests.engine.exported import rows, write_rows
from tests.reviewer.screens.test_register import choose

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_release_has_a_name_only_if_the_analyst_insists(seat, two_files, tmp_path, monkeypatch):
    analyst, answers = seat(two_files.project.folder, "analyst", clerk=False), iter([False, True])
    monkeypatch.setattr(dialogs, "confirm", lambda *_: next(answers))
    monkeypatch.setattr(dialogs, "choose_destination", lambda _, __, name, ___: tmp_path / name)
    screen = analyst.go_to("results")
    page = analyst.open_tab(screen.pages, screen.release).content()
    choices = {str(column): choice for column, choice in page.choices.items()}
    choose(analyst, choices["a:sex"], "Include")
    assert "0 (0%) are unique" in page.remarks.text()
    for name in ("a:first_name", "b:last_name"):
        assert choices[name].currentText() == "Refused"
        choices[name].setFocus()
        analyst.press("Down")
    analyst.click(page.release)
    assert "Name the study" in screen.notice.text()
    analyst.type("hearts")
    analyst.click(page.release)
    assert list(rows(tmp_path / "release.csv")[0]) == page.preview.titles()
    assert {"a_sex", "b_last_name"} == {title for title in page.preview.titles() if title[1] == "_"}
    analyst.click(page.crosswalk)
    numbers = [
        {row["study_number"] for row in rows(tmp_path / name)} for name in ("release.csv", "crosswalk.csv")
    ]
    assert numbers[0] == numbers[1]


def test_a_record_that_is_found_can_be_erased_with_its_person(seat, two_files, monkeypatch):
    link = two_files.ranking.linkage(two_files.cutoffs).links
    ids = two_files.a.ids[link.a[0]].as_py(), two_files.b.ids[link.b[0]].as_py()
    analyst, answers = seat(two_files.project.folder, "Ada", clerk=False), iter([False, True])
    monkeypatch.setattr(dialogs, "confirm", lambda *_: next(answers))
    analyst.press("Ctrl+F")
    analyst.type(ids[0])
    analyst.press("Return")
    analyst.click(analyst.window.finder.erase)
    page = analyst.window.screen_named("register").erase
    assert [line[:2] for line in page.table.texts()] == [["Goes", id] for id in ids]
    analyst.click(page.erase)
    assert not load_erasures(two_files.project.folder)
    analyst.click(page.erase)
    after = analyst.window.workspace.analysis
    assert (
        "Erased 2 records" in page.notice.text() and load_erasures(after.project.folder)[0].analyst == "Ada"
    )
    assert ids[0] not in after.a.ids.to_pylist() and len(after.b) == len(two_files.b) - 1
    analyst.go_to("review")
    assert analyst.pair


def test_a_changed_record_is_shown_as_it_was_and_answered_by_a_key(seat, two_files, census, tmp_path):
    folder, record = two_files.project.folder, rows(census / "a.csv")[0]
    twin = record | {"first_name": record["first_name"] + "A", "sex": "M" if record["sex"] == "F" else "F"}
    engine.add(folder, write_rows(tmp_path / "twin.csv", [twin]), source="a")
    analyst = seat(folder, "Ada", clerk=False)
    screen = analyst.go_to("register")
    page = analyst.open_tab(screen.pages, screen.changed)
    assert page.cells.texts()[0] == ["first_name", record["first_name"], twin["first_name"]]
    page.table.setFocus()
    analyst.press("M")
    assert page.table.texts() == [[record["id"], "a", "The same person"]]
