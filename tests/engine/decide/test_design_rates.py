import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import beta

from engine.compare.labels import NO_LABELS
from engine.decide.design_rates import RandomSample, random_labels_needed
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import rank
from engine.decide.sample_interval import Strata
from engine.review.questions import best_questions
from engine.review.sampling import DOUBTFUL, RANDOM, Draw, Round, design_weights, pick_pairs
from tests.engine.scored import labels_for, scored_pairs

SIZE, CUTOFFS = 6_000, Cutoffs(-1.0, 1.0)
LOG_ODDS = np.random.default_rng(0).normal(0, 5, SIZE)
COMPARISONS, SCORES = scored_pairs(np.arange(SIZE), np.arange(SIZE), LOG_ODDS, SIZE, SIZE)
UNLABELLED = rank(COMPARISONS, SCORES, NO_LABELS, "many-to-many")


def truth(slope):
    return np.random.default_rng(1).random(SIZE) < expit(slope * LOG_ODDS)


def sampled(is_match, seed, size=400, confirmed=True):
    picks = pick_pairs(UNLABELLED, UNLABELLED.is_open, size, np.random.default_rng(seed))
    design_weight = {(one.pair, one.pair): 1 / one.inclusion_probability for one in picks}
    labels = labels_for(COMPARISONS, {pair: is_match[pair[0]] for pair in design_weight}, design_weight)
    drawn = np.isin(labels.pair, [one.pair for one in picks if one.reason == RANDOM])
    return RandomSample(rank(COMPARISONS, SCORES, labels, "many-to-many"), drawn, drawn & confirmed)


def test_a_sample_mixes_the_doubtful_with_a_weighted_sample_of_all_the_rest():
    picks = pick_pairs(UNLABELLED, UNLABELLED.is_open, 100, np.random.default_rng(0))
    doubtful = {one.pair for one in picks if one.reason == DOUBTFUL}
    random = [one for one in picks if one.reason == RANDOM]
    assert doubtful == set(best_questions(UNLABELLED, UNLABELLED.is_open, 50))
    assert len({one.pair for one in picks}) == 100
    assert len({one.stratum for one in random}) == 8
    assert sum(1 / one.inclusion_probability for one in random) == pytest.approx(SIZE - 50)


def test_rounds_are_averaged_and_answered_pairs_stand_for_the_unanswered():
    def round_of(ids, probability):
        return Round(tuple(Draw(one, one, RANDOM, "all", probability) for one in ids))

    rounds = round_of("abcd", 4 / 100), round_of("ef", 2 / 100)
    weights = design_weights(rounds, {("a", "a"): 0, ("b", "b"): 1, ("e", "e"): 2})
    assert list(weights.values()) == pytest.approx([100 / 3] * 3)


def test_intervals_cover_the_true_errors_although_the_model_is_overconfident(monkeypatch):
    doubtful = best_questions(UNLABELLED, UNLABELLED.is_open, 200)  # the same in every trial, and slow
    monkeypatch.setattr("engine.review.sampling.best_questions", lambda *_: doubtful)
    is_match, covered, estimates = truth(0.4), [], []
    for seed in range(200):
        sample = sampled(is_match, seed)
        is_open = sample.ranking.is_open
        true = np.sum(is_open & ~is_match & (LOG_ODDS > 1)), np.sum(is_open & is_match & (LOG_ODDS < -1))
        both = sample.false_matches(CUTOFFS).estimate, sample.missed_matches(CUTOFFS).estimate
        covered.append([one.low <= count <= one.high for one, count in zip(both, true, strict=True)])
        estimates.append([one.count / count for one, count in zip(both, true, strict=True)])
    false, missed = np.mean(covered, axis=0)
    assert 0.92 <= false <= 0.99
    assert missed >= 0.9
    assert np.mean(estimates, axis=0) == pytest.approx([1, 1], abs=0.1)


def test_doubted_labels_raise_the_lower_end_only_once_they_are_confirmed():
    hidden_twins = truth(1.0) & ~((LOG_ODDS > 4) & (np.arange(SIZE) % 3 == 0))
    once, twice = (
        sampled(hidden_twins, 0, confirmed=again).false_matches(CUTOFFS).estimate for again in (False, True)
    )
    assert once.high == twice.high
    assert once.low < UNLABELLED.tally(CUTOFFS).expected_false < twice.low


def test_the_labels_said_to_be_needed_give_about_the_wanted_precision():
    found = sampled(truth(0.4), 0).false_matches(CUTOFFS)
    more = random_labels_needed(found, 200, 0.035)
    assert random_labels_needed(found, 200, 0.5) == 0 < more
    later = sampled(truth(0.4), 1, 400 + 2 * more).false_matches(CUTOFFS).estimate
    assert (later.rate(later.high) - later.rate(later.low)) / 2 == pytest.approx(0.035, rel=0.35)


def test_one_match_among_hopeless_pairs_gives_no_figure_and_stands_for_almost_none():
    log_odds = np.append(np.full(300, 6.0), np.full(SIZE - 300, -12.0))
    pairs, scores = scored_pairs(np.arange(SIZE), np.arange(SIZE), log_odds, SIZE, SIZE)
    drawn = {(at, at): 14.0 if at < 300 else 380.0 for at in (*range(20), *range(300, 315))}
    labels = labels_for(pairs, {pair: pair[0] <= 300 for pair in drawn}, drawn)
    every = np.ones(len(labels), bool)
    sample = RandomSample(rank(pairs, scores, labels, "one-to-one"), every, every)
    assert sample.missed_matches(CUTOFFS).swamped
    others, unrepresented = sample.matches_represented()
    assert (others[:20].sum(), others[20:].sum(), unrepresented) == pytest.approx((280, 0, 0), abs=1)


def test_an_interval_of_one_stratum_is_close_to_jeffreys():
    for errors in (0, 3, 40, 97):
        found = Strata(*np.array([[1e6], [100], [errors], [0.1]])).interval()
        jeffreys = beta.ppf([0.025, 0.975], errors + 0.5, 100.5 - errors)
        assert np.array(found) / 1e6 == pytest.approx(jeffreys, abs=0.01)
