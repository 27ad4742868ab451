import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from engine.decide.cutoffs import cutoffs_for_rates
from engine.decide.f_score import f_score_linkage
from engine.decide.histogram import weight_histogram
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from tests.engine.scored import graphs, pairs_of, ranking_of

WEIGHTS = st.integers(-12, 12).map(lambda halves: halves / 2)
CARDINALITIES = st.sampled_from(["one-to-one", "many-to-one", "many-to-many"])


def decide(log_odds, lower=-2, upper=2, **options):
    linkage = ranking_of(log_odds, **options).linkage(Cutoffs(lower, upper))
    return pairs_of(linkage.links), pairs_of(linkage.undecided)


def test_the_rule_links_above_the_upper_cutoff_and_reviews_both_ends_of_the_region():
    weights = {(0, 0): 2.5, (1, 1): 2, (2, 2): -2, (3, 3): -2.5}
    assert decide(weights) == ({(0, 0)}, {(1, 1), (2, 2)})


def test_the_best_matching_beats_the_greedy_one():
    assert decide({(0, 0): 9, (0, 1): 8, (1, 0): 8}) == ({(0, 1), (1, 0)}, set())


def test_tied_rivals_go_to_review_whatever_their_weight():
    assert decide({(0, 0): 9, (0, 1): 9, (2, 2): 9}) == ({(2, 2)}, {(0, 0), (0, 1)})


def test_an_equal_rival_with_a_better_partner_is_no_tie():
    assert decide({(0, 0): 5, (0, 1): 5, (1, 1): 9}) == ({(0, 0), (1, 1)}, set())


def test_cardinality_decides_which_records_may_link_twice():
    weights = {(0, 0): 9, (0, 1): 8, (1, 0): 5}
    assert decide(weights, cardinality="many-to-one")[0] == {(0, 0), (1, 0)}
    assert decide(weights, cardinality="many-to-many")[0] == set(weights)


@pytest.mark.parametrize("cutoff", [-50, 0, 50])
def test_labels_bind_at_any_cutoff_and_rule_out_rivals(cutoff):
    weights = {(0, 0): -9, (0, 1): 9, (2, 2): 9, (3, 4): 9}
    verdicts = {(0, 0): True, (2, 2): False, (3, 3): True}  # blocking missed (3, 3)
    assert decide(weights, cutoff, cutoff, verdicts=verdicts) == ({(0, 0), (3, 3)}, set())


@settings(max_examples=200)
@given(graphs(WEIGHTS), WEIGHTS, WEIGHTS, CARDINALITIES, st.booleans())
def test_the_live_tally_equals_a_count_of_the_linkage(weights, one, other, cardinality, verdict):
    ranking = ranking_of(weights, {next(iter(weights)): verdict}, cardinality)
    cutoffs = Cutoffs(min(one, other), max(one, other))
    tally, linkage = ranking.tally(cutoffs), ranking.linkage(cutoffs)
    assert (tally.links, tally.undecided) == (len(linkage.links), len(linkage.undecided))
    assert tally.expected_false == pytest.approx(linkage.expected_false_matches, abs=1e-9)
    kept = linkage.links.probability.sum() + linkage.undecided.probability.sum()
    assert tally.expected_missed == pytest.approx(ranking.probability.sum() - kept, abs=1e-9)
    assert not pairs_of(linkage.links) & pairs_of(linkage.undecided)


def test_cutoffs_from_rates_are_the_loosest_that_meet_them():
    log_odds = np.linspace(-8, 8, 400)
    ranking = ranking_of({(at, at): value for at, value in enumerate(log_odds)}, size=400)
    cutoffs = cutoffs_for_rates(ranking, 0.01, 0.02)
    probability = expit(log_odds)[::-1]
    links = np.sum(np.cumsum(1 - probability) / np.arange(1, 401) <= 0.01)
    given_up = np.sum(np.cumsum(probability[::-1]) <= 0.02 * probability.sum())
    tally = ranking.tally(cutoffs)
    assert (tally.links, tally.undecided) == (links, 400 - links - given_up)


def test_a_rate_that_no_link_meets_links_nothing_and_a_percentage_is_refused():
    ranking = ranking_of({(0, 0): 1.0})
    assert ranking.tally(cutoffs_for_rates(ranking, 0.01)).links == 0
    with pytest.raises(PairdeskError, match="between 0 and 1"):
        cutoffs_for_rates(ranking, 5)


def test_the_f_score_rule_links_below_even_odds_when_that_pays():
    # The best expected F here is 0.72, so a pair pays from a probability of 0.36.
    probabilities = [0.9, 0.9, 0.45, 0.4, 0.3, 0.1]
    ranking = ranking_of({(at, at): logit(p) for at, p in enumerate(probabilities)})
    assert pairs_of(f_score_linkage(ranking).links) == {(at, at) for at in range(4)}


def test_the_f_score_rule_links_nothing_where_no_match_is_expected():
    assert len(f_score_linkage(ranking_of({(0, 0): -6.0, (1, 1): -7.0})).links) == 0


@given(graphs(st.floats(-80, 40)))
def test_the_histogram_holds_every_pair_and_every_expected_match(weights):
    ranking = ranking_of(weights, {next(iter(weights)): True})
    histogram = weight_histogram(ranking.pairs, ranking.scores, ranking.labels)
    assert histogram.pairs.sum() == len(weights)
    assert histogram.matches.sum() == pytest.approx(expit(list(weights.values())).sum(), rel=1e-4)
    assert histogram.labelled_matches.sum() == 1
    assert histogram.edges[-1] >= ranking.scores.weight.max()
