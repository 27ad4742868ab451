"""The regression of the labels, against distortions that are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from engine.model.calibration.correction import fit_coefficients, likely_spread, regress
from engine.model.calibration.cross_validate import (
    held_out_losses,
    label_weight_to_use,
    label_weight_warnings,
)
from engine.model.calibration.evidence import SLIPS, answers
from engine.model.calibration.features import Features
from engine.model.fit import HeldOutLoss
from engine.progress import silent
from tests.engine.model.mixtures import comparisons_of, sample

TRIED = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


def evidence_of(size, truth, keep=np.isfinite):
    """The features are 1, a flag and the log-odds."""
    rng = np.random.default_rng(0)
    log_odds, flag = rng.normal(0, 3, size), rng.integers(0, 2, size)
    is_match = (rng.random(size) < expit(truth(log_odds, flag))) ^ (rng.random(size) < SLIPS)
    features = np.column_stack([np.ones(size), flag, log_odds])
    return answers(log_odds, features, is_match).where(np.flatnonzero(keep(log_odds)))


@pytest.mark.parametrize("keep", [np.isfinite, lambda log_odds: abs(log_odds - 1) < 1.5])
def test_a_known_distortion_is_recovered_however_pairs_are_chosen_by_score(keep):
    evidence = evidence_of(20_000, lambda log_odds, flag: 0.7 * log_odds + 1.5 * flag - 1, keep)
    assert fit_coefficients(evidence, 1.0, 0.5) == pytest.approx((-1, 1.5, -0.3), abs=0.12)


@pytest.mark.parametrize("weight", [0.1, 0.5, 0.75])
def test_the_coefficients_maximise_equation_9(weight):
    evidence = evidence_of(60, lambda log_odds, _: log_odds + 3)

    def loss(at):
        return (1 - weight) * at @ at / 2 - weight * evidence.weigh(evidence.features @ at)[0].sum()

    assert fit_coefficients(evidence, 1.0, weight) == pytest.approx(minimize(loss, np.zeros(3)).x, abs=0.03)
    assert not fit_coefficients(evidence, 1.0, 0.0).any()


def test_the_prior_widens_only_where_the_labels_contradict_the_model():
    right, wrong = (evidence_of(200, lambda log_odds, flag, by=by: log_odds + by * flag) for by in (0, 8))
    assert likely_spread(right) < 0.3 and likely_spread(wrong) > 3


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("against", "moves"), [(1, False), (4, True)])
def test_one_answer_against_near_certainty_is_a_slip_and_a_few_move_their_class(sign, against, moves):
    log_odds = sign * np.append(np.full(against, 8.0), np.tile([8.0, -8.0], 10))
    in_class = np.arange(len(log_odds)) < against
    evidence = answers(log_odds, 2.0 * in_class[:, None], (log_odds > 0) ^ in_class)
    coefficients = regress(evidence, evidence.features, None, TRIED, silent)[0].coefficients
    assert (sign * (log_odds[0] + 2 * coefficients[0]) < 0) == moves


def test_links_lose_certainty_only_where_labels_contradict_the_model_and_leave_them_in_doubt():
    right, wrong = (evidence_of(200, lambda log_odds, flag, by=by: log_odds + by * flag) for by in (0, 8))

    def confidence(evidence, unseen):
        """Links have a feature of this size that no labelled pair has."""
        evidence = replace(evidence, features=np.pad(evidence.features, ((0, 0), (0, 1))))
        return regress(evidence, np.array([[1, 0, 3, unseen]]), 0.5, TRIED, silent)[0].confidence

    assert confidence(right, 1) == confidence(wrong, 0) == 1 and confidence(wrong, 1) < 0.6


def features_of_a_mixture():
    pairs, rng = comparisons_of(sample(matches=30, unrelated=70)[0]), np.random.default_rng(0)
    term, log_odds = rng.normal(0, 12, (2, len(pairs))).astype(np.float32)
    return Features(pairs, {"term": term}, log_odds), rng


def test_all_pairs_move_as_their_features_say():
    features, rng = features_of_a_mixture()
    table = features.of(np.arange(len(features.pairs)))
    coefficients = rng.normal(size=table.shape[1])
    assert features.times(coefficients) == pytest.approx(table @ coefficients, abs=1e-4)


def test_a_pair_moves_against_its_rivals_as_enumeration_says():
    features, rng = features_of_a_mixture()
    features = replace(features, log_odds=rng.normal(0, 0.5, 100).astype(np.float32))
    record, odds = np.arange(100) // 3, np.exp(features.log_odds[:3].astype(float))
    probability = np.zeros(100)
    probability[1:3] = odds[1:] / (1 + odds[1:].sum())
    row = features.against_rivals(np.array([0]), (record,), probability)[0]
    step = rng.normal(0, 1e-4, len(row))
    moved = odds * np.exp(features.times(step)[:3])
    before, after = (np.log(one[0] / (1 + one[1:].sum())) for one in (odds, moved))
    assert row @ step == pytest.approx(after - before, rel=0.02)


def test_cross_validation_hides_each_label_once_and_finds_the_best_lambda():
    cases, hidden_so_far = evidence_of(1_000, lambda log_odds, _: log_odds), []
    is_match = cases.if_match > 0.5

    def predict(shown, hidden, label_weights):
        assert not set(shown) & set(hidden)
        hidden_so_far.extend(hidden)
        return (cases.log_odds[hidden] + 4 * (weight - 0.1) for weight in label_weights)

    held_out = held_out_losses(is_match, predict, 0.7, silent, TRIED)
    assert sorted(hidden_so_far) == list(range(1_000))
    assert label_weight_to_use(held_out, 0.7) == 0.7
    assert "λ = 0.7" in next(label_weight_warnings(held_out, 0.7))
    held_out = held_out_losses(is_match, predict, None, silent, TRIED)
    assert label_weight_to_use(held_out, None) == 0.1
    assert not list(label_weight_warnings(held_out, 0.1))


@pytest.mark.parametrize(("error", "chosen"), [(0.005, 0.5), (0.02, 0.25), (0.2, 0.0)])
def test_auto_takes_the_least_lambda_within_a_standard_error_of_the_best(error, chosen):
    losses = {0.0: 0.5, 0.25: 0.41, 0.5: 0.4, 1.0: 0.401}
    held_out = tuple(HeldOutLoss(weight, loss, 1.0, error * (loss > 0.4)) for weight, loss in losses.items())
    assert label_weight_to_use(held_out, None) == chosen
    assert label_weight_to_use(held_out, None, usual=0.5) == 0.5


def test_a_handful_of_labels_get_the_usual_lambda():
    held_out = held_out_losses(np.ones(5, bool), None, None, silent, TRIED)
    assert (held_out, label_weight_to_use(held_out, None)) == ((), 0)
    assert label_weight_to_use(held_out, None, usual=0.5) == 0.5
