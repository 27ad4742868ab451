"""The estimate of false links from known nonmatches, against links whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from engine.checks.known_nonmatches import known_false
from engine.compare.labels import NO_LABELS
from engine.decide.cutoffs import default_cutoffs
from engine.decide.ranking import rank
from engine.model.fit import Scores
from engine.model.one_to_one.contest import rivals_term
from engine.pipeline.project.analysis import assemble
from tests.engine.checks.test_checks import agreeing, failed, is_match, label
from tests.engine.checks.troubled import PEOPLE, linked
from tests.engine.exported import run, summary
from tests.engine.model.test_known_nonmatches import linkage


def contested(pairs, log_odds, cardinality="one-to-one", labels=NO_LABELS):
    rivals = rivals_term(pairs, cardinality, log_odds, labels, None)
    return Scores(log_odds + rivals, 0.0, {"rivals": rivals}, np.full(len(pairs.patterns), -30.0))


@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize("share", [0.0, 0.05, 0.15])
def test_the_estimate_is_near_the_true_count_whatever_the_model_claims(share, stacked):
    estimates, counts = [], []
    for seed in range(5):
        pairs, _, matches = linkage(0, stacked=stacked, seed=seed)
        deceives = np.random.default_rng(seed).random(len(pairs)) < share
        scores = contested(pairs, np.select([matches, deceives], [20, 9], -9).astype(np.float32))
        ranking, cutoffs = rank(pairs, scores, NO_LABELS, "one-to-one"), default_cutoffs(scores)
        links = ranking.linked(cutoffs)
        found = known_false(ranking, links, cutoffs.upper)
        assert found.at_least <= found.count and ranking.tally(cutoffs).expected_false < 1
        estimates.append(found.count)
        counts.append(np.count_nonzero(~matches[links]))
    assert np.mean(estimates) == pytest.approx(np.mean(counts), rel=0.25)


def test_there_is_none_where_a_record_may_have_many_matches():
    pairs, log_odds, _ = linkage(0)
    ranking = rank(pairs, Scores(log_odds, 0.0, {}, np.zeros(2)), NO_LABELS, "many-to-many")
    assert known_false(ranking, np.flatnonzero(log_odds > 5)) is None


def test_strangers_taken_for_matches_fail_the_check_until_labels_vouch_for_them(tmp_path):
    analysis, files = linked(replace(PEOPLE, records=600, records_b=600), tmp_path, "surname", "born")
    assert analysis.checks.outcomes["known-nonmatches"] == "passed"
    said = run("refit", analysis.project.folder)
    assert "the other candidates of linked records, point to 0.00%" in said
    run("export", analysis.project.folder, "--out", tmp_path / "out", "--report", "--rule", "f-score")
    assert summary(tmp_path / "out")["known_nonmatches"]["false_matches"] == 0
    assert "Estimated from known nonmatches" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    pairs, matches = analysis.pairs, is_match(files, analysis.pairs.a, analysis.pairs.b)
    deceives = agreeing(analysis, files, "surname") & (np.arange(len(pairs)) % 3 == 0)
    log_odds = np.select([matches, deceives], [25, 9], -9).astype(np.float32)

    def deceived(one):
        fitted = one.fit, contested(pairs, log_odds, labels=one.labels)
        return failed(assemble(one.project, one.state, (one.a, one.b), pairs, fitted, one.answers))

    alarm = deceived(analysis)["known-nonmatches"]
    assert "most agreeing on surname" in alarm.message
    assert len(alarm.a) > 10 and is_match(files, alarm.a, alarm.b).mean() < 0.2
    assert "known-nonmatches" not in deceived(label(analysis, alarm.a[:5], alarm.b[:5], "match"))
