import numpy as np
import pytest
from scipy.special import expit

from engine.compare.labels import NO_LABELS
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import rank
from engine.decide.unlinked_records import NO_MATCH, UNSURE, RecordSample, match_chance, stratify, unlinked
from engine.review.record_questions import pick_records
from tests.engine.scored import labels_for, scored_pairs

SIZE, CUTOFFS = 4_000, Cutoffs(-1.0, 2.0)
RNG = np.random.default_rng(0)
LOG_ODDS = RNG.normal(-2, 5, SIZE)
HAS_MATCH = RNG.random(SIZE) < 0.03 + 0.97 * expit(0.7 * LOG_ODDS)  # the model cannot foresee some
PAIRS, SCORES = scored_pairs(np.arange(SIZE), np.arange(SIZE), LOG_ODDS, SIZE, SIZE)
BLIND = rank(PAIRS, SCORES, NO_LABELS, "many-to-one")
FREE = unlinked(BLIND, CUTOFFS, 0)
STRATA = stratify(BLIND, 0, FREE, np.zeros(SIZE, int))


def sampled(seed, has_match=HAS_MATCH, unsure=0):
    rows, _ = pick_records(STRATA, FREE, match_chance(BLIND, 0), 200, np.random.default_rng(seed))
    partners = np.where(has_match[rows], rows, NO_MATCH)
    partners[:unsure] = UNSURE
    labels = labels_for(PAIRS, {(row, row): has_match[row] for row in rows[unsure:]})
    return RecordSample(rank(PAIRS, SCORES, labels, "many-to-one"), BLIND, 0, STRATA, rows, partners)


@pytest.mark.parametrize(
    ("cutoffs", "with_undecided"), [(CUTOFFS, False), (CUTOFFS, True), (Cutoffs(-4.0, -2.0), True)]
)
def test_intervals_cover_about_as_often_as_they_promise(cutoffs, with_undecided):
    covered, ratios = [], []
    for seed in range(200):
        sample = sampled(seed)
        found = sample.missed_matches(cutoffs, with_undecided=with_undecided)
        below = (cutoffs.upper if with_undecided else cutoffs.lower) > LOG_ODDS
        true = np.sum(HAS_MATCH & below & sample.ranking.is_open)
        covered.append(found.low <= true <= found.high)
        ratios.append(found.count / true)
    assert 0.92 <= np.mean(covered) <= 0.99
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)


def test_the_estimate_never_exceeds_the_unlinked_records():
    found = sampled(0, np.ones(SIZE, bool)).missed_matches(CUTOFFS, with_undecided=True)
    assert found.low < found.count == found.high == FREE.sum() - 200


def test_unsure_records_widen_the_interval_both_ways():
    sure, unsure = (sampled(0, unsure=count).missed_matches(CUTOFFS) for count in (0, 40))
    assert unsure.low < sure.low and unsure.high > 1.5 * sure.high


def test_a_sample_says_nothing_of_records_that_were_linked_when_it_was_drawn():
    assert sampled(0).missed_matches(Cutoffs(9.0, 9.0)) is None


def test_reading_every_record_does_not_prove_that_no_match_is_missed():
    rows = np.flatnonzero(FREE)
    after = rank(PAIRS, SCORES, labels_for(PAIRS, {(row, row): False for row in rows}), "many-to-one")
    found = RecordSample(after, BLIND, 0, STRATA, rows, np.full(len(rows), NO_MATCH)).missed_matches(CUTOFFS)
    assert (found.count, found.high) == (0, 3)
