"""Person numbers: given once, never passed on, and given back when a change is undone."""

import shutil
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.decide.numbering import MERGE, SPLIT, Holdings, renumber
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.check import check_project
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.export import export
from tests.engine.exported import pairs, rows, run, write_rows


def exported(project, out, *options):
    run("export", project, "--out", out, "--overwrite", *options)
    return {row["id"]: int(row["entity"]) for row in rows(out / "clusters.csv")}


def changes(out):
    return [(row["change"], row["old_entity"], row["new_entity"]) for row in rows(out / "entity_changes.csv")]


def people_of(numbers):
    people = defaultdict(set)
    for record, number in numbers.items():
        people[number].add(record)
    return people


def numbered(partitions):
    """Each export's numbers and changes. A later partition may have more records."""
    held, highest = Holdings(*np.zeros((3, 0), int)), 0
    for serial, partition in enumerate(partitions, 1):
        held = Holdings(*(np.pad(one, (0, len(partition) - len(one))) for one in vars(held).values()))
        person = np.unique(partition, return_inverse=True)[1]
        held, moved = renumber(person, held, np.zeros(len(person), bool), highest, serial)
        highest = max(highest, held.number.max())
        yield held.number.tolist(), list(zip(moved.kind, moved.old, moved.new, strict=True))


def test_a_merge_retires_the_younger_number_and_the_larger_part_of_a_split_keeps_its_own():
    *_, last = numbered([[0, 0, 0, 1, 2], [0, 1, 1, 2, 2, 3]])
    assert last == ([4, 1, 1, 2, 2, 5], [(SPLIT, 1, 4), (MERGE, 3, 2)])


def test_undoing_a_merge_gives_each_its_number_back_whatever_their_sizes():
    first, merged, parted = numbered([[0, 1, 1, 1], [0, 0, 0, 0], [0, 1, 1, 1]])
    assert merged[0] == [1, 1, 1, 1] and parted == (first[0], [(SPLIT, 1, 2)])


@given(st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=8), min_size=2, max_size=7))
def test_any_partitions_keep_numbers_with_their_first_holders_and_can_be_undone(partitions):
    partitions = sorted(partitions, key=len)
    partitions[-2] += [9] * (len(partitions[-1]) - len(partitions[-2]))
    exports = [numbers for numbers, _ in numbered([*partitions, partitions[-2]])]
    assert exports[-1] == exports[-3]
    first, before = {}, {}
    for numbers, partition in zip(exports, partitions, strict=False):
        people = people_of(dict(enumerate(numbers)))
        assert len(people) == len(set(partition)) == len(set(zip(numbers, partition, strict=True)))
        for number, records in people.items():
            assert records & first.setdefault(number, records)
            assert before.get(frozenset(records), number) == number
        before = {frozenset(records): number for number, records in people.items()}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(2))
def test_no_number_wanders_through_labels_cutoffs_deliveries_and_exports(one_file, census, tmp_path, seed):
    rng, folder, records = np.random.default_rng(seed), one_file.project.folder, rows(census / "one.csv")
    first, labelled, numbers = {}, [], {}
    for step, action in enumerate(
        ["export", *rng.permutation(["merge", "part", "cutoff", "deliver", "undo"] * 2)]
    ):
        options, people = [], [sorted(one) for one in people_of(numbers).values()]
        if action == "merge":
            labelled += [tuple(people[at][0] for at in rng.choice(len(people), 2, False)) for _ in range(30)]
            record_labels(folder, "simulated", [(*pair, "match") for pair in labelled])
        elif action == "part":
            some = [one[:2] for one in people if one[1:] and rng.random() < 0.1]
            record_labels(folder, "simulated", [(*pair, "nonmatch") for pair in some])
        elif action == "undo":
            record_labels(folder, "simulated", [(*pair, "nonmatch") for pair in labelled])
        elif action == "cutoff":
            options = ["--upper", rng.uniform(0, 25)]
        elif action == "deliver":
            copies = [records[at] | {"id": f"new-{step}-{at}"} for at in rng.choice(len(records), 40, False)]
            engine.add(folder, write_rows(tmp_path / f"delivery-{step}.csv", copies))
        numbers = exported(folder, tmp_path / "out", *options)
        for number, holders in people_of(numbers).items():
            assert holders & first.setdefault(number, holders), (step, action, number)
    assert len(first) > len(people_of(numbers))


def test_an_export_at_another_cutoff_leaves_no_trace_on_the_numbers(one_file, tmp_path):
    folder = one_file.project.folder
    first = exported(folder, tmp_path / "out")
    for upper in (25, -5):
        assert exported(folder, tmp_path / "out", "--upper", upper) != first
        assert exported(folder, tmp_path / "out") == first


@pytest.mark.parametrize("lost", ["exports/000002", "exports"])
def test_the_numbers_of_a_lost_export_go_to_no_one_else(two_files, tmp_path, lost):
    folder = two_files.project.folder
    first = exported(folder, tmp_path / "out")
    second = exported(folder, tmp_path / "out", "--upper", 20)
    shutil.rmtree(folder / lost)
    assert "has lost exports/000002" in " ".join(check_project(folder).problems)
    assert "has lost exports/000002" in run(
        "export", folder, "--out", tmp_path / "out", "--overwrite", "--upper", 15
    )
    third = exported(folder, tmp_path / "out", "--upper", 15)
    for number, holders in people_of(third).items():
        for earlier in (first, second):
            assert number not in earlier.values() or any(earlier[id] == number for id in holders)
    assert not check_project(folder).problems


def test_the_merges_of_a_failed_export_are_listed_by_the_next(two_files, tmp_path, monkeypatch):
    folder, out = two_files.project.folder, tmp_path / "out"
    numbers = exported(folder, out)
    lone = [[row["id"] for row in rows(out / f"unlinked_{side}.csv")[:2]] for side in "ab"]
    merges = [("merge", str(numbers[b]), str(numbers[a])) for a, b in zip(*lone, strict=True)]
    record_labels(folder, "simulated", [(lone[0][0], lone[1][0], "match")])

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(PairdeskError, match="disk is full"):
        patch.setattr("engine.pipeline.results.export.write_atomically", full)
        export(open_analysis(folder), tmp_path / "failed")
    record_labels(folder, "simulated", [(lone[0][1], lone[1][1], "match")])
    assert "Since export 1: 2 merges" in run("export", folder, "--out", out, "--overwrite")
    assert changes(out) == merges
    record_labels(folder, "simulated", [(lone[0][1], lone[1][1], "nonmatch")])
    assert exported(folder, out)[lone[1][1]] == numbers[lone[1][1]]
    assert changes(out) == [("split", merges[1][2], merges[1][1])]


@pytest.mark.parametrize("summaries", [True, False])
def test_diff_sees_the_same_links_when_the_files_change_places(census, tmp_path, summaries):
    files = [
        write_rows(tmp_path / name, [row | {"id": str(at)} for at, row in enumerate(rows(census / name))])
        for name in ("a.csv", "b.csv")
    ]
    for name, order in (("old", files), ("new", files[::-1])):
        run("link", *order, "--project", tmp_path / f"project-{name}")
        run("export", tmp_path / f"project-{name}", "--out", tmp_path / name)
        if not summaries:
            (tmp_path / name / "summary.json").unlink()
    old, new = pairs(tmp_path / "old" / "links.csv"), pairs(tmp_path / "new" / "links.csv")
    found = engine.diff(tmp_path / "old", tmp_path / "new")
    assert set(zip(found["id_a"], found["id_b"], strict=True)) == {pair[::-1] for pair in old} ^ new
    assert len(found) < len(new) / 10
