import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

from engine.model.calibration.correction import (
    Cases,
    Correction,
    Prior,
    fit_correction,
    slip_rate,
    without_rivals,
)
from engine.model.calibration.cross_validate import (
    held_out_losses,
    label_weight_to_use,
    label_weight_warnings,
)
from engine.model.fit import HeldOutLoss
from engine.progress import silent

PRIOR = Prior(np.zeros(1), np.ones(1), 1.0, 0.3)


def cases_of(size, truth, seed=0, keep=lambda log_odds: np.isfinite(log_odds)):
    rng = np.random.default_rng(seed)
    log_odds, feature = rng.normal(0, 3, size), rng.integers(0, 2, size)
    is_match = rng.random(size) < expit(truth(log_odds, feature))
    return without_rivals(log_odds, is_match, feature[:, None] * 1.0).where(np.flatnonzero(keep(log_odds)))


@pytest.mark.parametrize("keep", [np.isfinite, lambda log_odds: abs(log_odds - 1) < 1.5])
def test_a_known_distortion_is_recovered_however_pairs_are_chosen_by_score(keep):
    cases = cases_of(40_000, lambda log_odds, feature: 0.7 * (log_odds + 1.5 * feature) - 1, keep=keep)
    correction = fit_correction(cases, PRIOR, 1.0)
    found = correction.coefficients[0], correction.intercept, correction.slope
    assert found == pytest.approx((1.5, -1, -0.3), abs=0.15)


def test_lambda_0_corrects_nothing_and_more_corrects_more():
    cases = cases_of(60, lambda log_odds, _: log_odds + 3)
    assert np.array_equal(fit_correction(cases, PRIOR, 0.0).predict(cases), cases.log_odds)
    intercepts = [fit_correction(cases, PRIOR, weight).intercept for weight in (0.1, 0.5, 1.0)]
    assert 0 < intercepts[0] < intercepts[1] < intercepts[2] < 3


def test_backward_labels_cannot_turn_the_order_round():
    correction = fit_correction(cases_of(2_000, lambda log_odds, _: -log_odds), PRIOR, 1.0)
    assert (np.diff(correction.after_rivals(np.linspace(-20, 20, 200))) > 0).all()


def test_a_pair_moves_against_its_rival_as_enumeration_says():
    own, rival, shift = 2.0, 3.0, 0.8
    share = csr_array([[np.exp(rival) / (1 + np.exp(rival))], [0.0]])
    before = own - np.log1p(np.exp(rival))
    cases = Cases(np.array([before]), np.array([True]), np.zeros((1, 1)), np.ones((1, 1)), share)
    expected = np.exp(own) / (1 + np.exp(own) + np.exp(rival + shift))
    assert expit(Correction(np.array([shift])).predict(cases)) == pytest.approx([expected])


def test_slips_are_counted_where_the_model_is_certain_and_then_discounted():
    rng = np.random.default_rng(0)
    log_odds = rng.uniform(-20, 20, 6_000)
    is_match = (rng.random(6_000) < expit(log_odds)) ^ (rng.random(6_000) < 0.03)
    cases = without_rivals(log_odds, is_match, np.zeros((6_000, 1)))
    assert slip_rate(log_odds, is_match) == pytest.approx(0.03, abs=0.007)
    assert fit_correction(cases, PRIOR, 1.0).slope == pytest.approx(0, abs=0.15)


def test_cross_validation_hides_each_label_once_and_finds_the_best_lambda():
    cases, hidden_so_far = cases_of(1_000, lambda log_odds, _: log_odds), []

    def predict(shown, hidden, label_weights):
        assert not set(shown) & set(hidden)
        hidden_so_far.extend(hidden)
        return (cases.log_odds[hidden] + 4 * (weight - 0.1) for weight in label_weights)

    held_out = held_out_losses(cases.is_match, predict, 0.7, silent)
    assert sorted(hidden_so_far) == list(range(1_000))
    assert label_weight_to_use(held_out, 0.7) == 0.7
    assert "λ = 0.7" in next(label_weight_warnings(held_out, 0.7))
    held_out = held_out_losses(cases.is_match, predict, None, silent)
    assert label_weight_to_use(held_out, None) == 0.1
    assert not list(label_weight_warnings(held_out, 0.1))


@pytest.mark.parametrize(("error", "chosen"), [(0.005, 0.5), (0.02, 0.25), (0.2, 0.0)])
def test_auto_takes_the_least_lambda_within_a_standard_error_of_the_best(error, chosen):
    losses = {0.0: 0.5, 0.25: 0.41, 0.5: 0.4, 1.0: 0.401}
    held_out = tuple(HeldOutLoss(weight, loss, 1.0, error * (loss > 0.4)) for weight, loss in losses.items())
    assert label_weight_to_use(held_out, None) == chosen


def test_a_handful_of_labels_only_bind():
    held_out = held_out_losses(np.ones(5, bool), None, None, silent)
    assert (held_out, label_weight_to_use(held_out, None)) == ((), 0)
