import numpy as np
import pytest

from engine.bayes.population import Interval, expected_quality, population_counts
from tests.engine.bayes.examples import posterior_of


def certain(size_a, size_b, overlap):
    return posterior_of([np.where(np.arange(size_b) < overlap, np.arange(size_b), -1)] * 50, size_a)


def test_the_dual_system_interval_covers_a_simulated_population():
    random, people, covered, means = np.random.default_rng(0), 400, [], []
    for _ in range(200):
        in_a, in_b = random.random((2, people)) < [[0.6], [0.4]]
        whole = population_counts(certain(in_a.sum(), in_b.sum(), (in_a & in_b).sum())).dual_system
        covered.append(whole.low <= people <= whole.high)
        means.append(whole.mean)
    assert 0.9 <= np.mean(covered) < 1
    assert np.mean(means) == pytest.approx(people, rel=0.01)


def test_files_with_no_one_in_common_give_no_dual_system_estimate():
    counts = population_counts(certain(5, 3, 0))
    assert (counts.overlap, counts.distinct_people) == (Interval(0, 0, 0), Interval(8, 8, 8))
    assert counts.dual_system is None


def test_quality_is_averaged_over_the_draws():
    posterior = posterior_of([[0, 1, 2], [0, -1, -1]], 3)
    quality = expected_quality(posterior, np.array([0, 1]), 2)
    assert (quality.expected_precision, quality.expected_recall) == pytest.approx((3 / 4, 5 / 6), abs=1e-6)
    assert (quality.false_links, quality.unlinked_matches) == (Interval(0.5, 0, 1), Interval(0.5, 0, 1))
