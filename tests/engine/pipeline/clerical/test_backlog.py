"""Every screen and file gives the same count of what is left, of labels and of pace."""

from dataclasses import replace

import msgspec
import pytest

from engine.cli.common import describe_links
from engine.decide.linkage import Cutoffs
from engine.decide.loss_estimate import BlockingLoss
from engine.decide.rules import Rule
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.clerical.team import rule, team_overview
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.backlog import backlog
from engine.pipeline.project.queue import publish_queue
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.decision import decide
from engine.pipeline.results.listing import list_pairs
from engine.pipeline.results.summary import summarise
from tests.engine.exported import rows, run
from tests.office import answer, desk_of, shown


def counts(folder):
    analysis = open_analysis(folder)
    publish_queue(analysis)
    summary = summarise(analysis, decide(analysis, Rule()))
    left = desk_of(folder).view().standing.left
    assert left == backlog(analysis).left == team_overview(analysis).waiting == summary["review"]["left"]
    return left, summary["undecided"]


def test_no_pair_is_undecided_once_every_question_about_people_is_answered(duplicates):
    analysis = set_cutoffs(open_analysis(duplicates), Cutoffs(-3.0, 14.0))
    left, undecided = counts(duplicates)
    assert 0 < left == undecided < analysis.ranking.tally(analysis.cutoffs).undecided
    answer(desk_of(duplicates), left // 2)
    answer(desk_of(duplicates), left, "nonmatch")
    assert counts(duplicates) == (0, 0)
    analysis = open_analysis(duplicates)
    between = list_pairs(analysis, analysis.ranking.undecided(analysis.cutoffs))
    assert {pair.fate for pair in between} == {"Settled without review"}


def test_a_command_gives_the_same_count(duplicates, capsys):
    describe_links(set_cutoffs(open_analysis(duplicates), Cutoffs(-3.0, 14.0)))
    assert f" {counts(duplicates)[0]:,} pairs to review" in capsys.readouterr().out


def test_samples_and_unsure_pairs_are_counted_alike_everywhere(office):
    start, desk = counts(office)[0], desk_of(office)
    (unsure,) = answer(desk, 1, "unsure")
    assert counts(office) == (start - 1, start) and backlog(open_analysis(office)).awaiting_ruling == 1
    rule(open_analysis(office), "lead", unsure, "unsure")
    assert counts(office) == (start - 1, start - 1)
    draw_sample(open_analysis(office), 40)
    sampled = backlog(open_analysis(office)).sampled
    assert sampled and counts(office) == (start - 1 + sampled, start - 1)


def test_answers_and_pace_agree_between_a_clerk_and_the_team(office, monkeypatch):
    ticks = iter(range(0, 10**6, 3))
    monkeypatch.setattr(
        "engine.pipeline.clerical.desk.time", type("Clock", (), {"monotonic": ticks.__next__})
    )
    desk = desk_of(office)
    first = shown(desk)
    answer(desk, 7)
    desk.undo()
    desk.look_at([first])
    desk.decide("nonmatch")
    standing, overview = desk.view().standing, team_overview(open_analysis(office))
    assert standing.done == overview.clerks[0].answers == overview.backlog.labels == 6
    assert standing.seconds_per_pair == overview.clerks[0].seconds_per_pair == 3
    assert overview.backlog.seconds_per_pair == 3


def test_missed_matches_count_those_lost_in_blocking(office):
    analysis = open_analysis(office)

    def missed(lost):
        state = msgspec.structs.replace(analysis.state, blocking_loss=BlockingLoss(lost, ""))
        own = replace(analysis, state=state)
        return summarise(own, decide(own, Rule()))["expected_missed_matches"]

    assert missed(6.0) == pytest.approx(missed(0.0) + 6, abs=0.01)


def test_the_review_file_has_every_pair_that_waits_between_two_people_by_its_question(duplicates, tmp_path):
    analysis = set_cutoffs(open_analysis(duplicates), Cutoffs(-3.0, 14.0))
    run("export", duplicates, "--out", tmp_path / "out")
    review, ids = rows(tmp_path / "out" / "review.csv"), analysis.a.ids.to_pylist()
    person = {row["id"]: row["entity"] for row in rows(tmp_path / "out" / "clusters.csv")}
    between = analysis.ranking.undecided(analysis.cutoffs)
    waiting = {
        (ids[a], ids[b]) for a, b in zip(analysis.pairs.a[between], analysis.pairs.b[between], strict=True)
    }
    apart = {(a, b) for a, b in waiting if person[a] != person[b]}
    assert {
        (row["id_a"], row["id_b"]) for row in review if person[row["id_a"]] != person[row["id_b"]]
    } == apart
    questions = {(row["question"], frozenset((person[row["id_a"]], person[row["id_b"]]))) for row in review}
    assert len(questions) == len({row["question"] for row in review}) == counts(duplicates)[0] < len(review)
