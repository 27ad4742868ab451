"""A register as format 3 saved it. Never make the archive again.

It has two simulated files, one with several rows a person and one in two versions. Then come simulated
labels, a rule with a test, an erasure, a delivery that was saved as patches, and a release to a study.
"""

from pathlib import Path
from zipfile import ZipFile

import pytest

from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.check import check_project
from tests.engine.exported import pairs, rows, run


@pytest.fixture
def saved(tmp_path):
    with ZipFile(Path(__file__).with_name("format-3.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_it_exports_the_same_tables_and_study_numbers(saved):
    run("export", saved / "project", "--all-columns", "--out", saved / "out")
    run("export", saved / "project", "--release", "--study", "ageing", "--out", saved / "out" / "release.csv")
    for table in ("links.csv", "review.csv", "clusters.csv", "people.csv", "release.csv"):
        assert rows(saved / "out" / table) == rows(saved / "expected" / table), table


def test_every_verdict_is_there(saved):
    assert not check_project(saved / "project").problems
    assert len(open_analysis(saved / "project").labels) == 10
    run("audit", saved / "project", "--out", saved / "out")
    then, now = (rows(saved / folder / "audit_events.csv") for folder in ("expected", "out"))
    assert [{column: row[column] for column in then[0]} for row in now] == then


def test_its_delivery_can_be_undone_and_added_again(saved):
    run("add", saved / "project", "--undo")
    run("export", saved / "project", "--out", saved / "before")
    assert pairs(saved / "before" / "links.csv") == pairs(saved / "first" / "links.csv")
    run("add", saved / "project", saved / "files" / "delivery.csv", "--source", "b")
    run("export", saved / "project", "--out", saved / "after")
    assert pairs(saved / "after" / "links.csv") == pairs(saved / "expected" / "links.csv")


def test_it_remembers_who_was_erased(saved):
    said = run("add", saved / "project", saved / "files" / "erased.csv", "--source", "b")
    assert "brings back 1 id that was erased" in said
