"""The questions whose answers would mend the most decisions.

An answer settles its own pair, or all those between two people of one file, and through the label correction
moves every pair that is like it. So the first questions are a typical pair of each large class in doubt. As
those are answered, the boundary is left.
"""

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints
from engine.decide.ranking import Ranking
from engine.model.calibration.boosting import LEARNED_TERM
from engine.model.calibration.family import LABELS
from engine.model.calibration.features import Features
from engine.model.calibration.whole_people import two_people
from engine.model.one_to_one.contest import RIVALS

_SPREAD = 2.5  # of the correction's prior: questions should be ready to find that the model is wrong
_BANDS = (-12, -7, -4, -2, 0, 2, 4, 7, 12)  # of log-odds; a sample of each stands for its pairs
_FROM_EACH_BAND = 250
_LEAST_INFORMATION = 0.05  # even an answer that was foreseen tells this much
_LOGISTIC_VARIANCE = np.pi**2 / 3


def best_questions(ranking: Ranking, available: Flags, size: int) -> Ints:
    """Up to `size` available pairs, the most useful first. No two share a record."""
    if not size:
        return np.empty(0, np.int64)
    pairs, scores = ranking.pairs, ranking.scores
    log_odds = scores.weight + np.float32(scores.prior_log_odds)
    pool, stands_for = _pool(log_odds, np.flatnonzero(available), size)
    terms = {
        name: term for name, term in scores.terms.items() if name not in (LABELS, LEARNED_TERM.name, RIVALS)
    }
    features = Features(pairs, terms, log_odds - scores.terms.get(LABELS, np.float32(0)))
    labelled = ranking.labels.pair[ranking.labels.pair >= 0]
    table, known, odds = features.of(pool), features.of(labelled), log_odds[pool].astype(float)
    precision = (known.T * _information(expit(log_odds[labelled]))) @ known
    # Each pair's covariance with the coefficients, and so the variance of its log-odds.
    covariance = np.linalg.solve(precision + np.eye(len(precision)) / _SPREAD**2, table.T).T
    variance = np.einsum("ij,ij->i", covariance, table)
    # To learn a little more of a pair's log-odds mends its decision as often as it lies at the boundary.
    reach = variance + _LOGISTIC_VARIANCE
    at_boundary = stands_for * np.exp(-(odds**2) / (2 * reach)) / np.sqrt(2 * np.pi * reach)
    stakes = (table.T * at_boundary) @ table / 4
    at_stake = covariance @ stakes

    ends = np.array([pairs.a[pool], pairs.b[pool] + (0 if pairs.deduplicating else pairs.size_a)])
    settles = np.ones(len(pool))
    if pairs.deduplicating and RIVALS not in scores.terms:
        two = two_people(pairs, features.log_odds - scores.terms.get(LEARNED_TERM.name, np.float32(0)))
        settles = np.bincount(two)[two[pool]].astype(float)
        ends = np.vstack([ends, two[pool] + pairs.size_a])
    is_free, chosen = np.ones(len(pool), bool), list[int]()
    while len(chosen) < size and is_free.any():
        shrink = 1 / (1 + np.pi * np.maximum(variance, 0) / 8)  # doubt about the log-odds evens the odds
        probability = expit(odds * np.sqrt(shrink))
        told = probability * (1 - probability) * shrink
        of_others = np.einsum("ij,ij->i", at_stake, covariance) * told / (1 + told * variance)
        best = int(
            np.argmax(np.where(is_free, of_others + settles * np.minimum(probability, 1 - probability), -1))
        )
        chosen.append(pool[best])
        is_free &= ~np.isin(ends, ends[:, best]).any(axis=0)
        shared = covariance @ table[best]
        learned = shared / (1 / _information(probability[best]) + variance[best])
        variance = variance - learned * shared
        at_stake -= np.outer(learned, at_stake[best])
        covariance -= np.outer(learned, covariance[best])
    return np.array(chosen, np.int64)


def _information(probability: Floats) -> Floats:
    return np.maximum(probability * (1 - probability), _LEAST_INFORMATION)


def _pool(log_odds: Floats, frame: Ints, size: int) -> tuple[Ints, Floats]:
    """The pairs nearest even odds and a sample of the rest, with how many pairs each stands for."""
    odds = log_odds[frame]
    band = np.searchsorted(_BANDS, odds)
    chance = np.minimum(_FROM_EACH_BAND / np.maximum(np.bincount(band), 1), 1)[band]
    gap = np.abs(odds)
    near = np.flatnonzero(gap <= np.partition(gap, 5 * size)[5 * size] if len(gap) > 5 * size else gap >= 0)
    chance[near[np.argsort(gap[near], kind="stable")[: 5 * size]]] = 1
    drawn = np.random.default_rng(len(frame)).random(len(frame)) < chance
    return frame[drawn], 1 / chance[drawn]
