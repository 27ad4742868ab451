"""Lasting entity numbers, the table of people, what changed, and why a record did not link."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

from engine.decide.linkage import Cutoffs
from engine.decide.rules import Rule
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.changes import NOW, Moment, link_changes
from engine.pipeline.results.decision import decide
from engine.pipeline.results.explain import explain_pair, explain_record, find_records, record_at
from engine.pipeline.results.links import all_links
from engine.spec.blocking import Key, Pass
from tests.engine.exported import SPEC, pairs, rows, run, write_rows
from tests.linked import link_files


def exported(project, out, *options):
    run("export", project, "--out", out, *options)
    return {row["id"]: int(row["entity"]) for row in rows(out / "clusters.csv")}


def test_numbers_outlive_a_new_first_row_a_split_and_a_merge(one_file, census, tmp_path):
    folder, people = one_file.project.folder, rows(census / "one.csv")
    first = exported(folder, tmp_path / "first")
    newcomer = dict.fromkeys(people[0], "") | {"id": "new", "first_name": "QUINTUS", "last_name": "ZYX"}
    link_files(write_rows(tmp_path / "one.csv", [newcomer, *people]), None, one_file.spec, folder)
    second = exported(folder, tmp_path / "second")
    assert second["new"] > max(first.values())
    assert (
        sum(second[id] != first[id] for id in first)
        <= 2 * len(rows(tmp_path / "second" / "entity_changes.csv"))
        < 10
    )

    sizes = np.bincount(list(second.values()))
    parted = next(
        pair for pair in sorted(pairs(tmp_path / "second" / "links.csv")) if sizes[second[pair[0]]] == 2
    )
    joined = [id for id in first if sizes[second[id]] == 1][:2]
    record_labels(folder, "simulated", [(*parted, "nonmatch"), (*joined, "match")])
    assert min(exported(folder, tmp_path / "trial", "--trial").values()) == -1
    third = exported(folder, tmp_path / "third")
    assert {id for id in second if third[id] != second[id]} == {parted[1], joined[1]}
    changes = {
        row["change"]: int(row["old_entity"]) for row in rows(tmp_path / "third" / "entity_changes.csv")
    }
    assert changes == {"split": second[parted[0]], "merge": second[joined[1]]}
    said = run("diff", tmp_path / "second", tmp_path / "third").splitlines()
    assert said[:2] == ["\t".join(("gained", *joined)), "\t".join(("lost", *parted))]


@pytest.mark.parametrize("project", ["one_file", "two_files"])
def test_no_value_leaves_unless_it_is_chosen(project, request, census, tmp_path):
    folder = request.getfixturevalue(project).project.folder
    names = {
        row[name] for row in rows(census / "one.csv") for name in ("first_name", "last_name", "street_name")
    }
    assert "no value from the records" in run(
        "export", folder, "--out", tmp_path / "out", "--evidence", "--report"
    )
    words = {
        word
        for path in (tmp_path / "out").iterdir()
        for word in re.findall(r"\w{4,}", path.read_text("utf-8"))
    }
    assert not words & names
    assert list(rows(tmp_path / "out" / "people.csv")[0]) == ["entity", "records"]


def test_a_column_chosen_from_one_file_brings_nothing_of_the_other(two_files, census, tmp_path):
    said = run("export", two_files.project.folder, "--out", tmp_path / "out", "--column-a", "last_name")
    assert "are in links.csv, review.csv, unlinked_a.csv" in said and "unlinked_b.csv, people" not in said
    found = {row["last_name"] for row in rows(tmp_path / "out" / "people.csv")}
    assert found - {""} == {row["last_name"] for row in rows(census / "a.csv")} - {""}


def test_each_column_of_the_people_follows_its_rule(two_files, census, tmp_path):
    folder = two_files.project.folder
    run(
        "people",
        folder,
        "--choose",
        "last_name=source:a",
        "--choose",
        "street_name=newest",
        "--choose",
        "age=omit",
    )
    number = exported(folder, tmp_path / "out")
    people = {int(row["entity"]): row for row in rows(tmp_path / "out" / "people.csv")}
    records = {row["id"]: row for name in "ab" for row in rows(census / f"{name}.csv")}
    assert set(people) == set(number.values())
    for id_a, id_b in pairs(tmp_path / "out" / "links.csv"):
        person, first, second = people[number[id_a]], records[id_a], records[id_b]
        assert number[id_a] == number[id_b] and person["records"] == "2" and "age" not in person
        assert person["last_name"] == (first["last_name"] or second["last_name"])
        assert person["street_name"] == (second["street_name"] or first["street_name"])


def test_the_links_lost_to_a_higher_cutoff_are_listed_and_all_links_can_be_searched(two_files):
    before = all_links(two_files, decide(two_files, Rule()))
    raised = set_cutoffs(two_files, Cutoffs(0, two_files.cutoffs.upper + 5))
    changes = link_changes(raised, decide(raised, Rule()), Moment("revision", two_files.state.revision), NOW)
    lost = {row["id_a"] for row in before.table.to_pylist() if row["weight"] <= raised.cutoffs.upper}
    assert lost and set(changes.table["id_a"].to_pylist()) == lost == set(
        changes.holding("lost").table["id_a"].to_pylist()
    )
    assert before.holding(min(lost).lower()).table["id_a"].to_pylist() == [min(lost)]
    assert np.all(np.diff(before.sorted_by("weight").table["weight"].to_numpy()) >= 0)


def test_a_record_that_blocking_missed_is_explained_by_the_pass(two_files, census, tmp_path):
    spec = replace(SPEC, fields=two_files.spec.fields, passes=(Pass((Key("first_name"),)),))
    narrow = link_files(census / "a.csv", census / "b.csv", spec, tmp_path / "narrow")
    sure = two_files.ranking.linked(two_files.cutoffs)
    a, b = two_files.pairs.a[sure], two_files.pairs.b[sure]
    missed = np.flatnonzero(narrow.pairs.find(a, b) < 0)[0]
    record, partner = record_at(narrow, 0, int(a[missed])), record_at(narrow, 1, int(b[missed]))
    assert find_records(narrow, record.id) == [record]
    assert f"The closest record is {partner}" in (fate := explain_record(narrow, record).fate)
    assert "no blocking pass" in fate
    pair = explain_pair(narrow, partner, record)
    assert pair.missed_by[0].startswith("first_name (first_name ")
    assert sum(step.weight for step in pair.steps) == pytest.approx(pair.listed.weight, abs=1e-3)
    assert f"Linked to {partner}" in run("explain", two_files.project.folder, record.id)
