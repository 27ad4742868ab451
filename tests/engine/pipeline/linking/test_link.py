"""The whole loop through the command line, on good input and on bad."""

import csv
import sys

import pyarrow as pa
import pyarrow.csv
import pytest
from msgspec.structs import replace

from engine.cli.main import main
from engine.decide.linkage import Cutoffs
from engine.pipeline.linking import fitting
from engine.pipeline.project.analysis import open_analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.simulation.census import simulate
from engine.store.project import StaleState
from tests.engine.exported import contents, pairs, rows, summary
from tests.office import desk_of

PEOPLE = """id,first,last,born
1,Ana,Silva,1970-03-14
2,Ben,Okafor,1981-11-25
3,Chen,Wang,1955-07-30
4,Dora,Novak,1990-01-19
5,Emil,Berg,1962-05-22
6,Farah,Khan,1977-09-13
"""
STRANGERS = "id,first,last,born\n7,Ugo,Tizzi,2011-02-28\n8,Yuri,Zjuzin,2003-12-16\n9,Otto,Quist,2020-04-21\n"


@pytest.fixture
def pairdesk(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder; gives what it printed, or the message that it exited with."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["pairdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        assert bool(exited.value.code) == fails, exited.value.code
        return exited.value.code if fails else capsys.readouterr().out

    return run


def answer(asked, truth, path):
    with path.open("w", newline="") as file:
        answers = [(*pair, "match" if pair in truth else "nonmatch") for pair in sorted(pairs(asked))]
        csv.writer(file).writerows([("id_a", "id_b", "label"), *answers])


def test_labels_bind_and_improve_the_links_and_runs_repeat_exactly(pairdesk, census, tmp_path):
    truth = pairs(census / "truth.csv")
    for name in ("first", "second"):
        pairdesk("link", census / "a.csv", census / "b.csv", "--id", "id", "--project", name)
        pairdesk("export", name, "--rule", "f-score", "--out", f"{name}-before")
        pairdesk("sample", name, "--size", 60, "--out", f"{name}.csv")
        answer(tmp_path / f"{name}.csv", truth, tmp_path / "answers.csv")
        pairdesk("import-labels", name, "answers.csv", "--reviewer", "simulated")
        assert "60 labels, at λ = 0.9" in pairdesk("refit", name, "--lambda", 0.9)
        pairdesk("export", name, "--rule", "f-score", "--out", f"{name}-after")
    assert contents(tmp_path / "first-after")["links.csv"] == contents(tmp_path / "second-after")["links.csv"]
    before, after = (pairs(tmp_path / f"first-{when}" / "links.csv") for when in ("before", "after"))
    asked = pairs(tmp_path / "first.csv")
    assert after & asked == truth & asked
    assert len(after ^ truth) <= len(before ^ truth) < 0.04 * len(truth)
    f1 = 2 * len(after & truth) / (len(after) + len(truth))
    assert f"F1 {f1:.4f}" in pairdesk("evaluate", "first", "--truth", census / "truth.csv")


def test_unanswered_pairs_are_asked_again_and_answered_ones_never(pairdesk, two_files, tmp_path):
    folder = two_files.project.folder
    pairdesk("sample", folder, "--size", 20, "--out", "one.csv")
    answered = sorted(pairs(tmp_path / "one.csv"))[:15]
    record_labels(folder, "simulated", [(*pair, "unsure") for pair in answered])
    pairdesk("sample", folder, "--size", 20, "--out", "two.csv")
    assert pairs(tmp_path / "two.csv") & pairs(tmp_path / "one.csv") == pairs(tmp_path / "one.csv") - {
        *answered
    }
    assert "already exists" in pairdesk("sample", folder, "--size", 20, "--out", "two.csv", fails=True)


def test_a_saved_spec_links_the_files_alike_and_new_blocking_keeps_the_labels(
    pairdesk, census, two_files, tmp_path
):
    folder, files = two_files.project.folder, (census / "a.csv", census / "b.csv")
    pairdesk("link", *files, "--spec", folder / "spec.toml", "--project", "again")
    assert open_analysis(tmp_path / "again").state.fit == two_files.state.fit

    match = min(pairs(census / "truth.csv"))
    record_labels(folder, "simulated", [(*match, "nonmatch")])
    spec = (folder / "spec.toml").read_text()
    (tmp_path / "seed.toml").write_text(
        spec.replace("version = 1", "version = 1\nseed = 5").replace("seed = 0", "")
    )
    pairdesk("link", *files, "--spec", "seed.toml", "--project", folder)
    pairdesk("export", folder, "--out", "out")
    assert match not in pairs(tmp_path / "out" / "links.csv")


@pytest.mark.parametrize(
    ("a", "b", "links"),
    [
        (PEOPLE, PEOPLE, 6),
        (PEOPLE, STRANGERS, 0),
        (PEOPLE + "7,,,\n8,,,\n", PEOPLE + "7,,,\n8,,,\n", 6),
        (PEOPLE.replace("\n", ",UK,\n").replace("born,UK,", "born,country,note"),) * 2 + (6,),
        (PEOPLE, None, 0),
        (PEOPLE + "7,Ana,Silva,1970-03-14\n", None, 1),
    ],
    ids=[
        "a dozen",
        "no overlap",
        "blank records",
        "constant and empty columns",
        "no duplicates",
        "one duplicate",
    ],
)
def test_small_and_odd_files_give_the_right_links(pairdesk, tmp_path, a, b, links):
    names = [
        name for name, text in (("a.csv", a), ("b.csv", b)) if text and (tmp_path / name).write_text(text)
    ]
    pairdesk("link", *names, "--id", "id", "--project", "p")
    pairdesk("sample", "p", "--size", 5, "--out", "asked.csv")
    pairdesk("refit", "p")
    pairdesk("export", "p", "--rule", "f-score", "--out", "out")
    found = rows(tmp_path / "out" / "links.csv")
    assert len(found) == summary(tmp_path / "out")["links"] == links
    assert b is None or all(row["id_a"] == row["id_b"] for row in found)


@pytest.mark.parametrize("duplicates", [0, 40])
def test_spouses_are_not_taken_for_duplicates_where_those_are_few(pairdesk, tmp_path, duplicates):
    made = simulate(2_000, records_b=50, matches=duplicates)
    pyarrow.csv.write_csv(pa.concat_tables([made.a, made.b]), tmp_path / "all.csv")
    pairdesk("link", "all.csv", "--id", "id", "--project", "p")
    pairdesk("export", "p", "--rule", "f-score", "--out", "out")
    truth = set(zip(*made.truth.to_pydict().values(), strict=True))
    assert len(pairs(tmp_path / "out" / "links.csv") ^ truth) <= 10


def test_no_candidates_is_an_empty_result(pairdesk, tmp_path):
    (tmp_path / "a.csv").write_text(PEOPLE)
    (tmp_path / "b.csv").write_text(STRANGERS)
    (tmp_path / "spec.toml").write_text(
        'version = 1\n[[fields]]\nname = "last"\nkind = "surname"\ncomparator = "exact"\n'
        'a = {columns = ["last"]}\n[[passes]]\nkeys = [{field = "last"}]\n'
    )
    assert "nothing to fit" in pairdesk("link", "a.csv", "b.csv", "--spec", "spec.toml", "--project", "p")
    assert "no more to label" in pairdesk("sample", "p", "--size", 5, "--out", "asked.csv")
    pairdesk("export", "p", "--false-match-rate", 0.01, "--out", "out")
    assert summary(tmp_path / "out")["links"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "b.csv"),
        ("", "empty"),
        ("id,first,last,born\n", "no records"),
        (PEOPLE + "6,Gil,Roth,1999-09-19\n", '"6"'),
        (PEOPLE.replace("id,", "key,"), '"id"'),
        ("id,first,last,born\n1,,,\n2,,,\n", "b.csv is blank"),
    ],
    ids=["missing", "empty", "only a header", "repeated id", "no such id column", "all blank"],
)
def test_a_bad_file_is_named_and_leaves_the_project_whole(pairdesk, two_files, tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(PEOPLE)
    if text is not None:
        (tmp_path / "b.csv").write_text(text)
    folder = two_files.project.folder
    assert cause in pairdesk("link", "a.csv", "b.csv", "--id", "id", "--project", folder, fails=True)
    assert open_analysis(folder).state == two_files.state


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("version = 2", "newer Pairdesk"),
        ("version = 1\nfeilds = []", "feilds"),
        ("version = 1\n[model]\nlabel_weight = 2", "label_weight"),
        ("version = ", "mistake"),
    ],
)
def test_a_mistake_in_a_spec_is_named(pairdesk, census, tmp_path, spec, cause):
    (tmp_path / "spec.toml").write_text(spec)
    assert cause in pairdesk("link", census / "a.csv", "--spec", "spec.toml", "--project", "p", fails=True)
    assert not (tmp_path / "p").exists()


def test_other_mistakes_are_named(pairdesk, census, two_files, tmp_path):
    folder = two_files.project.folder
    assert "no Pairdesk project" in pairdesk("refit", "nowhere", fails=True)
    assert "from 0 to 1" in pairdesk("refit", folder, "--lambda", "99%", fails=True)
    assert "holds other files" in pairdesk("link", census / "a.csv", "--project", census, fails=True)
    (tmp_path / "truth.csv").write_text("id_a,id_b\nnobody,nobody\n")
    assert "Line 2" in pairdesk("evaluate", folder, "--truth", "truth.csv", fails=True)
    next(folder.glob("fits/*/arrays.npz")).write_bytes(b"PK")
    assert "damaged" in pairdesk("refit", folder, fails=True)


def test_labels_are_not_carried_over_to_other_people(pairdesk, census, two_files):
    folder = two_files.project.folder
    record_labels(folder, "simulated", [(*min(pairs(census / "truth.csv")), "match")])
    assert "another number of files" in pairdesk("link", census / "a.csv", "--project", folder, fails=True)


def test_labels_on_row_numbers_that_were_chosen_follow_their_records_through_a_sort(pairdesk, tmp_path):
    header, *people = PEOPLE.splitlines()
    (tmp_path / "a.csv").write_text(PEOPLE)
    (tmp_path / "b.csv").write_text("\n".join([header, *people[::-1]]))
    pairdesk("link", "a.csv", "a.csv", "--id", "", "--project", "p")
    record_labels(tmp_path / "p", "simulated", [("row-1", "row-1", "match")])
    pairdesk("link", "a.csv", "b.csv", "--id", "", "--project", "p")
    labels = open_analysis(tmp_path / "p").labels
    assert (labels.a.tolist(), labels.b.tolist()) == ([0], [len(people) - 1])


def test_an_analyst_cannot_overwrite_a_change_that_they_have_not_seen(two_files):
    set_cutoffs(two_files, Cutoffs(1.0, 2.0))
    with pytest.raises(StaleState):
        set_cutoffs(two_files, Cutoffs(3.0, 4.0))
    seen = with_latest_labels(two_files)
    assert seen.cutoffs == Cutoffs(1.0, 2.0)
    assert set_cutoffs(seen, Cutoffs(3.0, 4.0)).project.state().cutoffs == Cutoffs(3.0, 4.0)


def test_going_back_restores_a_fit_and_keeps_the_labels_and_a_wrong_one_is_doubted(census, two_files):
    surest = two_files.scores.weight.argmax()
    wrong = two_files.a.ids[two_files.comparisons.a[surest]], two_files.b.ids[two_files.comparisons.b[surest]]
    record_labels(two_files.project.folder, "simulated", [(*map(str, wrong), "nonmatch")])
    later = fitting.refit(two_files, replace(two_files.spec.model, classes=2))
    assert fitting.doubted_labels(later).pair.tolist() == [surest]
    back = fitting.restore_fit(later, two_files.state.fit)
    assert (back.fit, len(back.labels)) == (two_files.fit, 1)


def test_clerks_see_columns_that_a_spec_spells_another_way(pairdesk, tmp_path):
    (tmp_path / "march.csv").write_text(PEOPLE)
    (tmp_path / "april.csv").write_text(PEOPLE.replace("first,last", "FIRST,Last"))
    pairdesk("link", "march.csv", "march.csv", "--project", "march")
    pairdesk("link", "march.csv", "april.csv", "--spec", "march/spec.toml", "--project", "april")
    desk = desk_of(tmp_path / "april")
    desk.look_at([("1", "2")])
    shown = [tuple(value.text for value in line.values) for line in desk.view().card.lines]
    assert sorted(shown) == [("1970-03-14", "1981-11-25"), ("Ana", "Ben"), ("Silva", "Okafor")]


def test_a_sample_with_a_bad_file_name_hands_out_no_pairs(pairdesk, tmp_path):
    (tmp_path / "a.csv").write_text(PEOPLE)
    pairdesk("link", "a.csv", "a.csv", "--project", "p")
    assert "must end in" in pairdesk("sample", "p", "--size", 3, "--out", "pairs.txt", fails=True)
    assert not list(tmp_path.glob("p/samples/*"))


def test_true_duplicates_may_be_pairs_under_headings_spelt_another_way(pairdesk, tmp_path):
    (tmp_path / "a.csv").write_text(PEOPLE + "7,Ana,Silva,1970-03-14\n")
    (tmp_path / "truth.csv").write_text("ID A,ID B\n1,7\n")
    pairdesk("link", "a.csv", "--project", "p")
    assert "True pairs: 1 " in pairdesk("evaluate", "p", "--truth", "truth.csv")


def test_scored_pairs_refuse_a_spec_that_names_a_missing_column(pairdesk, tmp_path):
    (tmp_path / "a.csv").write_text(PEOPLE)
    (tmp_path / "other.csv").write_text(PEOPLE.replace("last", "family"))
    (tmp_path / "pairs.csv").write_text("id_a,id_b,probability\n1,1,0.5\n")
    pairdesk("link", "a.csv", "a.csv", "--project", "own")
    options = "--spec", "own/spec.toml", "--project", "p"
    message = pairdesk("import-pairs", "pairs.csv", "a.csv", "other.csv", *options, fails=True)
    assert 'other.csv has no column "last"' in message
    assert not (tmp_path / "p").exists()
