import shutil
from itertools import permutations

import pytest

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.clerical.offline import merge_answers, write_batch_file
from engine.pipeline.clerical.team import change_settings, cut_batches, team_overview
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.saving import set_cutoffs
from engine.review.batches import BatchPlan
from engine.review.layout import ReviewSettings
from engine.store.team import answers_path, load_batch_file
from tests.office import answer, desk_of, shown


@pytest.fixture
def send(office, tmp_path):
    cut_batches(open_analysis(office), "lead", BatchPlan(6, 0))

    def write(number):
        path = tmp_path / f"{number}.pairbatch"
        write_batch_file(open_analysis(office), "lead", number, f"clerk {number}", path)
        return path

    return write


def test_a_batch_file_shows_what_the_project_would_with_few_of_its_records(office, send):
    away, here = desk_of(send(1), "clerk 1"), desk_of(office, "clerk 1")
    assert len(away.work.docket.records[0]) < len(here.work.docket.records[0]) / 4
    for _ in range(6):
        views = away.view(), here.view()
        assert views[0].card == views[1].card
        homes = [[one and one.values for row in view.households.rows for one in row] for view in views]
        assert homes[0] == homes[1]
        assert [rival.id for rival, _ in views[0].rivals] == [rival.id for rival, _ in views[1].rivals]
        away.skip()
        here.skip()


def test_a_batch_file_holds_no_score_and_no_value_that_its_clerk_may_not_see(office, send):
    settings = ReviewSettings(allow_reveal=False, masked=((0, "phone"),), hidden=((0, "first_name"),))
    change_settings(office, ReviewSettings(), settings)
    path, records = send(1), open_analysis(office).a.columns
    docket = load_batch_file(path).docket
    assert not any(phone.encode() in path.read_bytes() for phone in records["phone"].to_pylist() if phone)
    assert "first_name" not in docket.records[0].columns.column_names
    assert not docket.candidates.probability.any()


def test_answers_merge_in_any_order_and_any_number_of_times(office, send, tmp_path):
    one, two = send(1), send(2)
    first = answer(desk_of(one, "clerk 1"), 3)
    early = shutil.copy(answers_path(one), tmp_path / "early.jsonl")
    desk = desk_of(one, "clerk 1")
    desk.undo()
    rest, second = answer(desk, 9, "nonmatch"), answer(desk_of(two, "clerk 2"), 9)
    assert (len(rest), shown(desk)) == (4, None)
    wanted = dict.fromkeys(first + second, "match") | dict.fromkeys(rest, "nonmatch")
    for at, order in enumerate(permutations([early, answers_path(one), answers_path(two)])):
        copy = shutil.copytree(office, tmp_path / f"copy {at}")
        assert sum(merge_answers(copy, [path]).labels for path in order * 2) == 13
        assert read_ledger(copy, False).statuses("one-to-one") == wanted
    assert [batch.waiting for batch in team_overview(open_analysis(copy)).batches[:3]] == [0, 0, 6]


def test_answers_survive_being_saved_by_a_text_editor(office, send):
    path = send(1)
    answer(desk_of(path, "Zoë"), 3)
    answers = answers_path(path)
    answers.write_text(answers.read_text("utf-8") + "\n", "utf-8-sig", newline="\r\n")
    merged = merge_answers(office, [answers])
    assert (merged.labels, merged.damage) == (3, [])


def test_answers_cut_short_say_so_and_the_clerk_can_go_on_with_them(office, send):
    path = send(1)
    pairs = answer(desk_of(path), 3)
    answers_path(path).write_bytes(answers_path(path).read_bytes()[:-20])
    merged = merge_answers(office, [answers_path(path)])
    assert (merged.labels, len(merged.damage)) == (2, 1)
    assert answer(desk_of(path), 1) == pairs[2:]
    merged = merge_answers(office, [answers_path(path)])
    assert (merged.labels, merged.damage) == (1, [])


def test_a_deduplication_goes_out_and_comes_back_too(duplicates, tmp_path):
    analysis, path = open_analysis(duplicates), tmp_path / "one.pairbatch"
    analysis = set_cutoffs(analysis, Cutoffs(analysis.cutoffs.lower, 999))
    (batch, *_) = cut_batches(analysis, "lead", BatchPlan(5, 0))
    write_batch_file(analysis, "lead", 1, "away", path)
    assert len(answer(desk_of(path, "away"), 9)) == 5
    merge_answers(duplicates, [answers_path(path)])
    assert read_ledger(duplicates, True).statuses("many-to-many") == dict.fromkeys(batch.pairs, "match")


def test_the_wrong_file_is_refused_by_name_and_nothing_is_merged(office, duplicates, send, tmp_path):
    path, table = send(1), tmp_path / "labels.csv"
    answer(desk_of(path), 2)
    table.write_text("id_a,id_b,label\n")
    for folder, wrong, cause in (
        (duplicates, answers_path(path), "another project"),
        (office, path, "the batch itself"),
        (office, table, "use import-labels"),
        (office, tmp_path / "none.jsonl", "Cannot read"),
    ):
        with pytest.raises(PairdeskError, match=cause):
            merge_answers(folder, [answers_path(path), wrong])
        assert not list(read_ledger(folder, folder == duplicates).pairs())
    with pytest.raises(PairdeskError, match="answers to an earlier batch"):
        send(1)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(PairdeskError, match="is damaged"):
        desk_of(path)
