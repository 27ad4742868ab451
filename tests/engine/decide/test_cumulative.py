import numpy as np
import pytest
from scipy.special import expit, logit

from engine.decide.cumulative import cumulative_curves
from engine.model.fit import Scores
from tests.engine.model.mixtures import labels_of

RNG = np.random.default_rng(0)
WEIGHT = RNG.normal(-1, 3, 50_000)
IS_MATCH = RNG.random(len(WEIGHT)) < expit(WEIGHT)
TRUTH = labels_of(np.arange(len(WEIGHT)), IS_MATCH)


def scores_of(weight):
    return Scores(weight.astype(np.float32), 0.0, {}, np.zeros(1))


def test_a_case_worked_by_hand():
    scores = scores_of(logit(np.array([0.1, 0.5, 0.5, 0.9])))
    curves = cumulative_curves(scores, labels_of(np.arange(4), np.array([False, True, False, True])))
    assert curves.matches.true == pytest.approx([0, 0, 0.5, 1])
    assert curves.matches.estimated == pytest.approx([0, 0.05, 0.55, 1])
    assert curves.nonmatches.true == pytest.approx([0, 0, 0.5, 1])
    assert curves.tail_gaps == pytest.approx((0.05, 0.05))


def test_right_probabilities_follow_the_diagonal_and_overconfident_ones_leave_it():
    right = cumulative_curves(scores_of(WEIGHT), TRUTH)
    assert np.abs(right.matches.true - right.matches.estimated).max() < 0.01
    assert right.expected_over_true == pytest.approx(1, abs=0.01)
    assert len(right.matches.true) < 1_100
    assert max(right.tail_gaps) < 0.01 < 0.04 < min(cumulative_curves(scores_of(3 * WEIGHT), TRUTH).tail_gaps)


def test_a_weighted_sample_gives_what_the_truth_gives():
    chance = np.where(np.abs(WEIGHT) < 2, 0.5, 0.1)
    sample = labels_of(
        np.flatnonzero(np.random.default_rng(1).random(len(WEIGHT)) < chance), IS_MATCH, 1 / chance
    )
    scores = scores_of(3 * WEIGHT)
    assert cumulative_curves(scores, sample).tail_gaps == pytest.approx(
        cumulative_curves(scores, TRUTH).tail_gaps, abs=0.01
    )
