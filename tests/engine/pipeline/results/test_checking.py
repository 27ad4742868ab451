"""The guided check ends, whatever the answers, and a sample that the model has not seen judges it."""

import engine
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.checking import (
    FEWEST_QUESTIONS,
    IN_HAND,
    MOST_QUESTIONS,
    ROUND,
    SAMPLE,
    is_checked,
    next_round,
)
from engine.pipeline.results.standing import known_rates, standing
from tests.engine.exported import pairs, run


def answer_all(analysis, verdict, at_least=0):
    asked = []
    while (drawn := next_round(analysis, at_least=at_least)).questions:
        analysis = drawn.analysis
        asked += drawn.questions
        verdicts = [(*one.ids, verdict(one)) for one in drawn.questions]
        record_labels(analysis.project.folder, "simulated", verdicts)
    assert len({one.ids for one in asked}) == len(asked)
    return drawn.analysis, asked


def test_it_asks_on_after_it_is_done_and_learns_from_that_too(two_files, census):
    truth = pairs(census / "truth.csv")

    def rightly(question):
        return "match" if question.ids in truth else "nonmatch"

    assert standing(two_files).next_step == "check"
    analysis, asked = answer_all(two_files, rightly)
    assert standing(analysis).next_step != "check"
    assert analysis.fit.label_count == len(asked) - SAMPLE < MOST_QUESTIONS
    analysis, more = answer_all(analysis, rightly, len(asked) + FEWEST_QUESTIONS)
    assert len(more) >= FEWEST_QUESTIONS and not any(one.is_sampled for one in more)
    assert analysis.fit.label_count == len(asked) + len(more)


def test_a_sample_of_wrong_links_is_not_passed_off_as_the_models_rate(two_files):
    analysis, _ = answer_all(two_files, lambda one: "nonmatch" if one.is_sampled else "unsure")
    false, _ = known_rates(analysis, analysis.cutoffs)
    assert false.is_disputed or false.is_measured


def test_a_reviewer_who_is_never_sure_is_let_go_with_nothing_checked(two_files):
    analysis, asked = answer_all(two_files, lambda _: "unsure")
    assert len(asked) <= MOST_QUESTIONS + ROUND + IN_HAND + 2 * SAMPLE
    assert not is_checked(analysis)


def test_a_saved_model_is_measured_and_left_as_it_is(two_files, census, tmp_path):
    files, truth = (census / "a.csv", census / "b.csv"), pairs(census / "truth.csv")
    run("link", *files, "--model", two_files.project.folder, "--project", tmp_path / "scored")
    before = open_analysis(tmp_path / "scored")
    analysis, asked = answer_all(before, lambda one: "match" if one.ids in truth else "nonmatch")
    assert is_checked(analysis) and len(asked) == SAMPLE and analysis.state.fit == before.state.fit


def test_tiny_files_are_checked_once_every_pair_is_settled(tmp_path):
    (tmp_path / "a.csv").write_text("id,first,last\nA1,Anna,Berg\nA2,Carl,Dunn\nA3,Emil,Frost\n")
    (tmp_path / "b.csv").write_text("id,first,last\nB1,Anna,Berg\nB2,Karl,Dunn\n")
    engine.link(tmp_path / "a.csv", tmp_path / "b.csv", project=tmp_path / "tiny")
    analysis, asked = answer_all(
        open_analysis(tmp_path / "tiny"), lambda one: "match" if one.rows[0] == one.rows[1] else "nonmatch"
    )
    assert is_checked(analysis) and 0 < len(asked) <= 6
