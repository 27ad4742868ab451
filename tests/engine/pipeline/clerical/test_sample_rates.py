import csv

import msgspec
import pytest

from engine.errors import PairdeskError
from engine.pipeline.clerical.offline import write_batch_file
from engine.pipeline.clerical.record_sample import next_records
from engine.pipeline.clerical.sample_rates import sample_estimates
from engine.pipeline.clerical.sampling import draw_sample, pairs_for_estimate
from engine.pipeline.clerical.team import cut_batches
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import open_analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.review.batches import BatchPlan
from engine.spec.blocking import Key, Pass
from tests.engine.exported import SPEC, pairs, rows, run, summary
from tests.linked import link_files
from tests.office import answer, desk_of, links_of, shown
from tests.simulated_clerk import check_unlinked_records, label_a_sample


def estimates(analysis):
    return sample_estimates(with_latest_labels(analysis), analysis.cutoffs)


def test_a_written_sample_of_records_finds_what_blocking_lost(census, tmp_path):
    spec = msgspec.structs.replace(SPEC, passes=(Pass((Key("first_name"), Key("last_name"))),))
    project, out = tmp_path / "project", tmp_path / "records.csv"
    link_files(census / "a.csv", census / "b.csv", spec, project)
    truth = pairs(census / "truth.csv")
    assert "100 unlinked records" in run("sample", project, "--size", 100, "--unlinked", "--out", out)
    asked = [(row["id_a"], row["id_b"]) for row in rows(out)]
    with out.open("w", newline="") as file:
        csv.writer(file).writerows([("id_a", "id_b", "label"), *((*pair, pair in truth) for pair in asked)])
    run("import-labels", project, out, "--reviewer", "simulated")
    run("export", project, "--out", tmp_path / "out")
    figures, lacking = summary(tmp_path / "out")["random_sample"], len(truth - links_of(project))
    found = figures["unlinked_matches"]["count"]
    assert 20 < found["low"] <= lacking <= found["high"] < 2 * lacking
    assert (figures["missed_from"], figures["records"]) == ("records", {"drawn": 100, "answered": 100})
    assert figures["false_matches"] is None and "No sample" in figures["withheld"]["false_matches"]
    assert "missed matches, but the random sample" in figures["disagreements"][0]


def test_a_tiny_sample_gives_words_and_a_new_round_leaves_the_figure_standing(two_files, census):
    truth = pairs(census / "truth.csv")
    label_a_sample(two_files, truth, 30)
    assert "too small for a figure: 15 of 15 answered" in estimates(two_files).false_matches
    label_a_sample(with_latest_labels(two_files), truth, 100)
    before = estimates(two_files)
    pairs_for_estimate(with_latest_labels(two_files), 50)
    after = estimates(two_files)
    assert (after.false_matches, after.pairs.waiting) == (before.false_matches, 50)
    assert after.false_matches.sampled > 20


def test_records_give_words_until_enough_are_answered(two_files, census):
    next_records(two_files, 10)
    assert "unfinished: 0 of 10 answered" in estimates(two_files).missed_matches
    check_unlinked_records(two_files, pairs(census / "truth.csv"), 10)
    assert "too small" in estimates(two_files).missed_matches
    check_unlinked_records(with_latest_labels(two_files), pairs(census / "truth.csv"), 40)
    assert estimates(two_files).missed_matches.sampled == 50
    refitted = estimates(refit(with_latest_labels(two_files), two_files.spec.model))
    assert "no fair test" in refitted.missed_matches and refitted.unlinked_matches == refitted.missed_matches


def test_doubted_labels_ask_for_a_second_look_before_the_sample_is_trusted(two_files):
    drawn = [(one.id_a, one.id_b) for one in pairs_for_estimate(two_files, 100)]
    slips = sorted(set(drawn) & links_of(two_files.project.folder))
    verdicts = [(*pair, "match" if pair in slips[10:] else "nonmatch") for pair in drawn]
    for reviewer, advice in (("first", "second look"), ("second", "Trust the sample")):
        record_labels(two_files.project.folder, reviewer, verdicts)
        assert advice in estimates(two_files).disagreements[0]


def test_the_random_pairs_come_first_once_an_estimate_is_asked_for(office):
    analysis = open_analysis(office)
    random = [(one.id_a, one.id_b) for one in draw_sample(analysis, 30) if one.reason == "random"]
    assert [task.pair for task in desk_of(office).work.worklist.upcoming(15)] != random
    assert len(pairs_for_estimate(analysis, 15)) == 15
    assert answer(desk_of(office), 15, "nonmatch") == random


def test_a_half_answered_record_is_asked_about_its_other_records_even_in_a_batch_file(office, tmp_path):
    (question,) = next_records(open_analysis(office), 1)
    record_labels(office, "simulated", [(*question[0], "nonmatch")])
    assert next_records(open_analysis(office), 1) == [question[1:]]
    cut_batches(open_analysis(office), "lead", BatchPlan(6, 0))
    write_batch_file(open_analysis(office), "lead", 1, "clerk", tmp_path / "1.pairbatch")
    desk = desk_of(tmp_path / "1.pairbatch")
    for _ in range(6):
        if shown(desk) != question[1]:
            desk.skip()
    desk.decide("nonmatch")
    assert set(desk.work.ledger.pairs()) == set(question[1:])


def test_a_deduplication_is_told_why_it_has_no_sample_of_records(one_file):
    with pytest.raises(PairdeskError, match="several matches"):
        next_records(one_file, 10)
