import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.bayes.population import expected_quality
from engine.decide import bayes_rules
from engine.decide.rules import BAYES_RULES, Rule
from engine.decide.sized_matching import best_matching_of_size
from tests.engine.bayes.examples import matchings, posterior_of

seeds = st.integers(0, 10**6)


def random_draws(seed, size_a=4, size_b=3, count=12):
    """Draws around a few favourite matchings, whose overlap varies widely."""
    random = np.random.default_rng(seed)
    favourites = np.array([random.permutation(size_a)[:size_b] for _ in range(4)])
    draws = favourites[random.choice(4, count, p=random.dirichlet(np.ones(4)))]
    keep = random.uniform(0.3, 1.4, (count, 1)) * random.uniform(0.2, 1.2, size_b)
    return np.where(random.random(draws.shape) < keep, draws, -1)


def partners(posterior, links):
    assert len(set(posterior.a[links])) == len(set(posterior.b[links])) == len(links)
    estimate = np.full(posterior.size_b - posterior.fixed, -1)
    estimate[posterior.b[links]] = posterior.a[links]
    return estimate


def mean_f(draws, estimate, beta, fixed):
    right = ((draws == estimate) & (draws >= 0)).sum(axis=1) + fixed
    denominator = beta**2 * ((draws >= 0).sum(axis=1) + fixed) + (estimate >= 0).sum() + fixed
    return ((1 + beta**2) * right / np.maximum(denominator, 1e-9)).mean()


def record_losses(draws, estimate, missed, false, wrong):
    linked = np.where(draws < 0, false, wrong * (draws != estimate))
    return np.where(estimate < 0, missed * (draws >= 0), linked).mean(axis=0)


@given(seeds, st.booleans())
def test_a_matching_of_each_size_equals_brute_force(seed, tied):
    random = np.random.default_rng(seed)
    a, b = np.nonzero(random.random((5, 4)) < 0.5)
    gain = random.integers(1, 3, len(a)).astype(float) if tied else random.random(len(a)) ** 4
    every = matchings(a, b)
    for size in range(6):
        found = best_matching_of_size(a, b, gain, size)
        assert sorted(found) in every
        assert len(found) == min(size, max(map(len, every)))
        assert gain[found].sum() == pytest.approx(max(gain[m].sum() for m in every if len(m) == len(found)))


@given(seeds, st.sampled_from([(1, 1, 2), (3, 1, 1), (1, 2, 4)]), st.sampled_from([None, 0.1, 0.4]))
def test_sadinle_equals_brute_force(seed, losses, reject):
    draws = random_draws(seed)
    posterior = posterior_of(draws, 4)

    def least_loss(chosen):
        estimate = partners(posterior, chosen)
        loss = record_losses(draws, estimate, *losses)
        return np.where(estimate < 0, np.minimum(loss, reject or np.inf), loss).sum()

    links, undecided = bayes_rules.sadinle(posterior, *losses, reject)
    loss = record_losses(draws, partners(posterior, links), *losses)
    loss[posterior.b[undecided]] = reject or np.inf
    assert loss.sum() == pytest.approx(min(map(least_loss, matchings(posterior.a, posterior.b))))


@given(seeds)
def test_sadinle_by_default_links_above_one_half(seed):
    posterior = posterior_of(random_draws(seed), 4)
    assert bayes_rules.sadinle(posterior)[0].tolist() == np.flatnonzero(posterior.probability > 0.5).tolist()


@given(seeds, st.integers(1, 3))
def test_augmented_equals_brute_force(seed, k):
    draws = random_draws(seed)
    posterior = posterior_of(draws, 4)
    counts = np.array([(draws == partner).sum(axis=0) for partner in range(4)])
    remains = (draws < 0).sum(axis=0) < np.sort(counts, axis=0)[-k:].sum(axis=0)
    given_match = counts[posterior.a, posterior.b] / counts.sum(axis=0)[posterior.b]
    allowed = [m for m in matchings(posterior.a, posterior.b) if remains[posterior.b[m]].all()]

    links = bayes_rules.augmented(posterior, k, 0)
    assert sorted(links) in allowed
    assert given_match[links].sum() == pytest.approx(max(given_match[m].sum() for m in allowed))
    above = links[counts[posterior.a[links], posterior.b[links]] > 6]
    assert bayes_rules.augmented(posterior, k, 0.5).tolist() == above.tolist()


@given(seeds, st.sampled_from([0.5, 1, 2]), st.sampled_from([0, 2]))
def test_f_score_and_count_equal_brute_force(seed, beta, fixed):
    draws = random_draws(seed)
    posterior = posterior_of(draws, 4, fixed)
    every = matchings(posterior.a, posterior.b)

    links = bayes_rules.f_score(posterior, beta)
    best = max(mean_f(draws, partners(posterior, m), beta, fixed) for m in every)
    assert mean_f(draws, partners(posterior, links), beta, fixed) == pytest.approx(best)
    assert expected_quality(posterior, links, len(links) + fixed, beta).expected_f == pytest.approx(
        best, abs=1e-6
    )

    links, p = bayes_rules.count(posterior), posterior.probability
    assert abs(len(links) - (draws >= 0).sum(axis=1).mean()) <= 0.5
    assert p[links].sum() == pytest.approx(max(p[m].sum() for m in every if len(m) == len(links)))


@pytest.mark.parametrize("seed", range(9))
def test_the_f_score_shortcut_equals_the_full_search(seed):
    draws, beta, fixed = random_draws(seed, 60, 40, 80), (0.5, 1, 2)[seed % 3], seed % 2 * 5
    posterior = posterior_of(draws, 60, fixed)
    quick, full = bayes_rules.f_score(posterior, beta), bayes_rules.f_score_by_full_search(posterior, beta)
    assert len(set(posterior.b)) > bayes_rules.FULL_SEARCH_LIMIT
    assert mean_f(draws, partners(posterior, quick), beta, fixed) == pytest.approx(
        mean_f(draws, partners(posterior, full), beta, fixed)
    )


def test_files_with_no_one_in_common_get_no_link():
    posterior = one_record([1, 2])
    assert not any(len(bayes_rules.estimate(posterior, Rule(name))[0]) for name in BAYES_RULES)


def one_record(percentages):
    partner = np.repeat([*range(len(percentages)), -1], [*percentages, 100 - sum(percentages)])
    return posterior_of(partner[:, None], len(percentages))


def test_the_posters_table_2():
    posterior = one_record([25, 25, 10, 9, 1])
    assert not len(bayes_rules.sadinle(posterior)[0])
    assert bayes_rules.sadinle(posterior, reject=0.2)[1].tolist() == [0, 1, 2]
    assert not len(bayes_rules.augmented(posterior, 1, 0))
    assert bayes_rules.augmented(posterior, 2, 0.2).tolist() in ([0], [1])
    assert not len(bayes_rules.augmented(posterior, 2, 0.25))
    assert bayes_rules.f_score(posterior).tolist() in ([0], [1])


def test_the_posters_table_3():
    posterior = one_record([5] * 18)
    assert not len(bayes_rules.sadinle(posterior)[0])
    assert not len(bayes_rules.augmented(posterior, 2, 0))
    assert len(bayes_rules.augmented(posterior, 3, 0)) == 1
    assert not len(bayes_rules.augmented(posterior, 3, 0.05))
    assert len(bayes_rules.count(posterior)) == 1
