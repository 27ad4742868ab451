import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import betaln, gammaln, logit

from engine.bayes.centring import centred_on
from engine.bayes.convergence import convergence, effective_draws, r_hat
from engine.bayes.gibbs import sample_posterior
from engine.bayes.graph import candidate_graph
from engine.bayes.posterior import SamplerSettings
from engine.compare.labels import NO_LABELS, Labels
from engine.errors import Cancelled, PairdeskError
from engine.model.fit import Scores
from tests.engine.bayes.examples import comparisons_of, matchings


def labels_of(comparisons, verdicts):
    a, b = np.array(sorted(verdicts)).T
    is_match = np.array([verdicts[pair] for pair in sorted(verdicts)])
    return Labels(a, b, comparisons.find(a, b), is_match, np.ones(len(a)))


def graph_with(comparisons, labels, offset, blanks=False):
    graph = candidate_graph(comparisons, labels, blanks)
    return replace(graph, factor=np.exp(offset[graph.pair]))


def log_evidence(counts, prior):
    """Of a sequence of levels, with its Dirichlet probabilities integrated out."""
    return gammaln(counts + prior).sum() - gammaln((counts + prior).sum())


def enumerate_posterior(levels, candidate, verdicts, settings, offset, blanks):
    """Each pair's marginal and the overlap's distribution, from Sadinle's joint density."""
    larger, smaller = max(candidate.shape), min(candidate.shape)
    pairs = [tuple(pair) for pair in np.argwhere(candidate)]
    marginal, overlap = np.zeros(candidate.shape), np.zeros(smaller + 1)
    for chosen in matchings(*np.array(pairs).T):
        linked = np.zeros(candidate.shape, bool)
        for index in chosen:
            linked[pairs[index]] = True
        if any(linked[pair] != is_match for pair, is_match in verdicts.items()):
            continue
        n = len(chosen)
        density = gammaln(larger - n + 1) + offset[linked].sum()
        density += betaln(n + settings.prior_links, smaller - n + settings.prior_nonlinks)
        for field in np.moveaxis(levels, 2, 0):
            density += log_evidence(np.bincount(field[linked], minlength=4)[not blanks :], settings.prior_m)
            density += log_evidence(np.bincount(field[~linked], minlength=4)[not blanks :], settings.prior_u)
        marginal += np.exp(density) * linked
        overlap[n] += np.exp(density)
    return marginal / overlap.sum(), overlap / overlap.sum()


@pytest.mark.parametrize(
    ("shape", "verdicts", "blanks"),
    [((4, 3), {}, False), ((3, 4), {}, True), ((4, 4), {(0, 0): True, (1, 1): False}, False)],
    ids=["first file larger", "second file larger, blank as a level", "labels"],
)
def test_marginals_equal_exact_enumeration(shape, verdicts, blanks):
    random = np.random.default_rng(sum(shape) + shape[0])
    levels = random.choice(4, (*shape, 3), p=[0.1, 0.6, 0.15, 0.15])
    levels[range(3), range(3), :2] = 3
    candidate = np.ones(shape, bool)
    candidate[2, 0] = candidate[0, 2] = False  # outside blocking, yet part of u
    offset = random.normal(0.5, 1, shape)
    settings = SamplerSettings(sweeps=6000, prior_links=2, prior_nonlinks=1.5, prior_m=1.5, prior_u=2)
    comparisons = comparisons_of(levels, candidate, 4)
    labels = labels_of(comparisons, verdicts) if verdicts else NO_LABELS

    posterior = sample_posterior(graph_with(comparisons, labels, offset[candidate], blanks), settings)

    marginal, overlap = enumerate_posterior(levels, candidate, verdicts, settings, offset, blanks)
    sampled = np.zeros(shape)
    sampled[posterior.a, posterior.b] = posterior.probability
    sampled[labels.a, labels.b] += labels.is_match
    assert sampled == pytest.approx(marginal, abs=0.025)
    shares = np.bincount(posterior.overlap, minlength=len(overlap)) / len(posterior.overlap)
    assert shares == pytest.approx(overlap, abs=0.025)
    assert np.array_equal(posterior.true_links(np.arange(len(posterior.pair))), posterior.overlap)


def certain_graph(shape, log_ratio):
    """A graph whose one field is blank, so that `log_ratio` is all that the sampler knows."""
    comparisons = comparisons_of(np.zeros((*shape, 1), int), np.ones(shape, bool), 3)
    return graph_with(comparisons, NO_LABELS, np.ravel(log_ratio).astype(float))


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (2, 2), (2, 3), (3, 3)])
def test_one_chain_moves_between_rivals_with_huge_ratios(shape):
    log_ratio = 40 + np.random.default_rng(1).normal(0, 0.7, shape)
    posterior = sample_posterior(certain_graph(shape, log_ratio), SamplerSettings(chains=1, sweeps=4000))
    a, b = np.indices(shape).reshape(2, -1)
    exact = np.zeros(len(a))
    for chosen in matchings(a, b):
        exact[chosen] += np.exp(log_ratio.ravel()[chosen].sum()) * (len(chosen) == min(shape))
    assert posterior.probability == pytest.approx(exact / exact.sum() * min(shape), abs=0.04)


def test_the_draws_have_the_fits_probabilities_whatever_its_terms_are():
    """Each record has two rivals, which agree equally well but which a term of the fit tells apart."""
    rows = np.arange(400)
    candidate = np.zeros((400, 800), bool)
    candidate[rows, 2 * rows] = candidate[rows, 2 * rows + 1] = True
    comparisons = comparisons_of(1 + candidate[..., None].astype(int), candidate, 3)
    probability = np.append(np.tile([0.5, 0.1], 200), np.tile([1 - 2e-6, 1e-12], 200))  # half are sure
    free = np.repeat(1 - probability.reshape(-1, 2).sum(axis=1), 2)
    own, gain, prior = np.log(probability / free), 1.5, -7.0
    rivals, settings = logit(probability) - own + gain, SamplerSettings(chains=2, sweeps=600)
    scores = Scores(own + rivals - gain - prior, prior, {"rivals": rivals}, np.zeros(1))
    graph = centred_on(candidate_graph(comparisons, NO_LABELS, blanks=True), scores, settings)
    posterior = sample_posterior(graph, settings)
    drawn = [
        posterior.probability[(posterior.pair % 2 == rival) & (posterior.a < 200)].mean() for rival in (0, 1)
    ]
    assert drawn == pytest.approx([0.5, 0.1], rel=0.1)
    assert posterior.overlap.std() > 1.2 * np.sqrt(200 * 0.6 * 0.4)  # the number of links is in doubt too


def test_a_labelled_match_outside_blocking_counts_and_excludes_its_rivals():
    comparisons = comparisons_of(np.full((2, 2, 1), 2), np.array([[False, True], [True, True]]), 3)
    graph = candidate_graph(comparisons, labels_of(comparisons, {(0, 0): True}))
    posterior = sample_posterior(graph, SamplerSettings(sweeps=100))
    assert (posterior.a.tolist(), posterior.b.tolist()) == ([1], [1])
    assert set(posterior.overlap) == {1, 2}


def test_no_candidates_give_no_overlap():
    comparisons = comparisons_of(np.ones((2, 2, 1), int), np.zeros((2, 2), bool), 3)
    posterior = sample_posterior(candidate_graph(comparisons, NO_LABELS), SamplerSettings(sweeps=20))
    assert not posterior.overlap.any()
    assert not len(posterior.probability)


def test_the_seed_decides_the_draws():
    graph = certain_graph((3, 3), np.ones(9))
    first, again, other = (sample_posterior(graph, SamplerSettings(sweeps=50, seed=n)) for n in (1, 1, 2))
    assert np.array_equal(first.spell_end, again.spell_end)
    assert not np.array_equal(first.overlap, other.overlap)
    assert not any(np.array_equal(*two) for two in itertools.combinations(first.overlap_trace, 2))
    assert not convergence(sample_posterior(graph, SamplerSettings(chains=1, sweeps=50))).settled


def test_cancelling_stops_the_chains():
    def cancel(stage, done):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        sample_posterior(certain_graph((3, 3), np.ones(9)), SamplerSettings(16, 1_000_000), cancel)


@pytest.mark.parametrize("bad", [{"chains": 0}, {"sweeps": 3}, {"seed": -1}, {"prior_m": float("nan")}])
def test_senseless_settings_are_refused(bad):
    with pytest.raises(PairdeskError):
        SamplerSettings(**bad)


def test_diagnostics_of_a_known_autoregression():
    from scipy.signal import lfilter

    trace = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(4, 20_000)))
    assert effective_draws(trace) == pytest.approx(trace.size * 0.2 / 1.8, rel=0.1)
    assert r_hat(trace) == pytest.approx(1, abs=0.005)
    trace[0] += 3
    assert r_hat(trace) > 1.2
    assert r_hat(np.array([[5] * 10, [6] * 10])) > 10
    assert r_hat(np.full((2, 10), 5)) == 1
