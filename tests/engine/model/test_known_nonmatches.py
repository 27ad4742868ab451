"""Learning from known nonmatches, on scores whose fault is known."""

import numpy as np
import pytest
from scipy.special import expit

from engine.compare.comparisons import Comparisons, FieldLevels
from engine.model.calibration.known_nonmatches import fit_discounts
from engine.model.one_to_one.claims import claims_of
from engine.records.source_pairs import Sources

SIZE, MATCHES, STRANGERS = 2_000, 1_000, 3_000
AGREES, DIFFERS = 2, 1


def linkage(error, repeats=0, stacked=False, seed=0):
    """Pairs whose one field differs in all the strangers and a tenth of the matches, and their own log-odds.

    Those where it differs are scored too high by `error`. The last of the second file repeat its first.
    """
    rng = np.random.default_rng(seed)
    strangers = rng.integers(0, SIZE, (2, STRANGERS))
    a = np.concatenate([np.arange(MATCHES), np.arange(repeats), strangers[0]])
    b = np.concatenate([np.arange(MATCHES), SIZE - 1 - np.arange(repeats), strangers[1]])
    _, first = np.unique(a * SIZE + b, return_index=True)
    a, b, is_match = a[first].astype(np.int32), b[first].astype(np.int32), first < MATCHES + repeats
    differs = ~is_match | (a % 10 == 0)
    right = np.log(MATCHES / 10 / (STRANGERS * (1 - MATCHES / SIZE) ** 2))
    log_odds = np.where(differs, right + error, rng.normal(14, 2, len(a))).astype(np.float32)
    field = FieldLevels("name", "person", ("blank", "different", "exact"), (0, 1, 4), (0.01, 0.98, 0.01))
    sources = Sources(("a", "b"), np.repeat([0, 1], SIZE), np.zeros(2, bool)) if stacked else None
    size, share = SIZE * (1 + stacked), np.zeros((1, 2 * SIZE), np.float32)
    pattern = (~differs).astype(np.int32)
    pairs = Comparisons(
        size, size, stacked, (field,), np.array([[DIFFERS], [AGREES]], np.uint8), np.bincount(pattern),
        a, b + SIZE * stacked, pattern, np.ones(len(a), np.uint32), share, share, sources=sources,
    )  # fmt: skip
    return pairs, log_odds, is_match


def discounts_of(pairs, log_odds, is_match, cardinality="one-to-one"):
    claims = claims_of(pairs, cardinality, np.arange(len(pairs)))
    found = fit_discounts(pairs, claims, log_odds, is_match * 1.0)
    return np.zeros(len(pairs)) if found is None else found.term(pairs)


@pytest.mark.parametrize("stacked", [False, True])
def test_pairs_that_are_scored_too_high_lose_it_and_the_others_keep_their_weight(stacked):
    pairs, log_odds, is_match = linkage(error=5, stacked=stacked)
    term = discounts_of(pairs, log_odds, is_match)
    assert expit(log_odds + term)[pairs.pattern == 0].max() < 0.4 < 0.9 < expit(log_odds).min()
    assert term[pairs.pattern == 1].min() > -0.5


@pytest.mark.parametrize("error", [0, -0.9])
def test_scores_that_are_right_or_too_low_are_never_raised_and_hardly_lowered(error):
    terms = [discounts_of(*linkage(error, seed=seed)) for seed in range(5)]
    assert max(term.max() for term in terms) <= 0
    assert np.mean([term.min() for term in terms]) > -0.3


def test_undeclared_duplicates_do_not_cost_the_matches_their_links():
    pairs, log_odds, is_match = linkage(error=0, repeats=100)
    assert (log_odds + discounts_of(pairs, log_odds, is_match))[pairs.pattern == 1].min() > 5


def test_many_to_one_has_known_nonmatches_and_many_to_many_none():
    pairs, log_odds, is_match = linkage(error=5)
    assert discounts_of(pairs, log_odds, is_match, "many-to-one")[pairs.pattern == 0].max() < -3
    assert claims_of(pairs, "many-to-many", np.arange(len(pairs))) is None
