"""A register as format 2 saved it. Never make the archive again.

It has three simulated sources, simulated labels, a rule, a delivery and two exports.
"""

from pathlib import Path
from zipfile import ZipFile

import pytest

from engine.pipeline.project.analysis import open_analysis
from tests.engine.exported import pairs, rows, run


@pytest.fixture
def saved(tmp_path):
    with ZipFile(Path(__file__).with_name("format-2.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("table", ["links.csv", "clusters.csv", "people.csv"])
def test_it_exports_the_same_links_numbers_and_people(saved, table):
    run("export", saved / "project", "--out", saved / "out", *["--all-columns"] * (table == "people.csv"))
    assert rows(saved / "out" / table) == rows(saved / "expected" / table)


def test_every_verdict_is_there(saved):
    run("check", saved / "project")
    run("audit", saved / "project", "--out", saved / "out")
    then, now = (rows(saved / folder / "audit_events.csv") for folder in ("expected", "out"))
    assert len(now) == 14
    assert [{column: row[column] for column in then[0]} for row in now] == then


def test_its_delivery_can_be_undone_and_added_again_by_a_refit_that_is_announced(saved):
    run("add", saved / "project", "--undo")
    run("export", saved / "project", "--out", saved / "before")
    assert pairs(saved / "before" / "links.csv") == pairs(saved / "first" / "links.csv")
    said = run("add", saved / "project", saved / "files" / "delivery.csv", "--source", "c")
    assert "was refitted" in said
    run("export", saved / "project", "--out", saved / "after")
    now, then = (pairs(saved / name / "links.csv") for name in ("after", "expected"))
    assert then <= now <= then | pairs(saved / "expected" / "review.csv")  # the new model settles some doubts
    run("add", saved / "project", "--undo")
    assert not open_analysis(saved / "project").fit.can_score


def test_a_new_rule_refits_it_and_says_so(saved):
    assert "was refitted" in run("rules", saved / "project", "--never", "first_name")
    assert open_analysis(saved / "project").fit.can_score
    assert "was refitted" not in run("refit", saved / "project")


def test_its_model_links_other_files_and_explains_any_pair_while_it_stays_as_it_is(saved):
    analysis = open_analysis(project := saved / "project")
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    files = [saved / "files" / f"{name}.csv" for name in "abc"]
    assert "was refitted" in run("link", *files, "--model", project, "--project", saved / "other")
    assert analysis.pairs.find([0], [1]) < 0
    assert "refit that was not saved" in run("explain", project, *analysis.a.ids[:2].to_pylist())
    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == before


def test_a_person_can_be_erased_from_it_and_the_others_keep_their_numbers(saved):
    before = rows(saved / "expected" / "clusters.csv")
    subject = before[4]
    run(
        "erase",
        saved / "project",
        f"{subject['source']}:{subject['id']}",
        "--person",
        "--analyst",
        "Ada",
        "--yes",
    )
    run("export", saved / "project", "--out", saved / "out")
    assert rows(saved / "out" / "clusters.csv") == [
        row for row in before if row["entity"] != subject["entity"]
    ]
    assert "is sound" in run("check", saved / "project")
