"""The E-step, for all the retained pairs or for those still in doubt.

Nearly every pair is plainly a match or plainly not. So EM runs in stages: one pass over all the pairs finds
the doubtful ones, the rest are summed by pattern, and the iterations that follow touch only the doubtful.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from engine.arrays import Floats, Ints
from engine.model.anchored.classes import FAMILY, MATCH, NEIGHBOURS, ExpectedCounts, Parameters, Problem
from engine.model.one_to_one.rivals import (
    MAX_LOG_ODDS,
    Competition,
    RivalGraph,
    compete,
    open_graph,
    propagate,
    unopposed,
)

_DOUBT = 1e-3  # a pair this close to certainty is settled for a stage
_DAMPING = 0.75  # pairs summed by pattern shift more readily than they do one by one, and would overshoot
_MAX_ODDS = float(np.exp(MAX_LOG_ODDS))
_SWEEPS_A_STEP = 2  # each step carries on from the last one's messages


@dataclass(frozen=True, eq=False)
class Pairs:
    graph: RivalGraph
    pattern: Ints
    rarity: Floats  # the exponentials of the frequency terms
    household_rarity: Floats

    def where(self, keep: Ints) -> "Pairs":
        return Pairs(
            self.graph.where(keep), self.pattern[keep], self.rarity[keep], self.household_rarity[keep]
        )

    def odds(self, pattern_odds: Floats, leftover: float) -> Floats:
        """Each pair's odds of being a match, rivals aside."""
        return _odds(self.pattern, self.rarity, self.household_rarity, pattern_odds.T.copy(), leftover)

    def counts(self, pattern_odds: Floats, leftover: float, odds: Floats, factor: Floats) -> ExpectedCounts:
        table, leftover_family = _count(
            self.pattern, self.household_rarity, pattern_odds.T.copy(), leftover, odds, factor
        )
        return ExpectedCounts(table.T, leftover_family)


def all_pairs(problem: Problem) -> Pairs:
    comparisons = problem.comparisons
    graph = open_graph(comparisons, problem.cardinality)
    return Pairs(graph, comparisons.pattern, np.exp(problem.frequency), np.exp(problem.household_frequency))


@dataclass(frozen=True, eq=False)
class FullEStep:
    """One pass over all the retained pairs."""

    parameters: Parameters
    pattern_odds: Floats
    odds: Floats
    competition: Competition
    counts: ExpectedCounts  # of all the candidates, retained or not


def full_e_step(problem: Problem, pairs: Pairs, parameters: Parameters) -> FullEStep:
    pattern_odds = problem.pattern_odds(parameters)
    odds = pairs.odds(pattern_odds, parameters.leftover)
    competition = compete(pairs.graph, odds) if problem.rivals else unopposed(len(odds))
    retained = pairs.counts(pattern_odds, parameters.leftover, odds, competition.factor)
    housemates = (
        problem.comparisons.dropped * pattern_odds[NEIGHBOURS:] / (1 + pattern_odds[NEIGHBOURS:].sum(axis=0))
    )
    # Families that were not retained are taken to be left over as often as those that were.
    scale = 1 + housemates[-1].sum() / max(retained.by_pattern[FAMILY].sum(), 1.0)
    retained.by_pattern[NEIGHBOURS:] += housemates
    counts = ExpectedCounts(retained.by_pattern, retained.leftover_family * float(scale))
    return FullEStep(parameters, pattern_odds, odds, competition, counts)


class Stage:
    """E-steps near a survey's parameters."""

    def __init__(self, problem: Problem, pairs: Pairs, full: FullEStep) -> None:
        doubtful = _doubtful(full.odds, full.competition.factor)
        self._problem, self._pattern_odds = problem, full.pattern_odds
        self._pairs = pairs.where(doubtful)
        self._messages = full.competition.messages_to_b[doubtful]
        own = self._pairs.counts(
            full.pattern_odds,
            full.parameters.leftover,
            full.odds[doubtful],
            full.competition.factor[doubtful],
        )
        self._settled = np.maximum(full.counts.by_pattern - own.by_pattern, 0)
        self._leftover_family = max(full.counts.leftover_family - own.leftover_family, 0.0)
        settled_pairs = problem.comparisons.counts - np.bincount(
            self._pairs.pattern, None, own.by_pattern.shape[1]
        )
        self._unrelated = np.maximum(settled_pairs - self._settled.sum(axis=0), 0)

    def expect(self, parameters: Parameters) -> ExpectedCounts:
        pattern_odds = self._problem.pattern_odds(parameters)
        odds = self._pairs.odds(pattern_odds, parameters.leftover)
        competition = unopposed(len(odds))
        if self._problem.rivals:
            competition = propagate(self._pairs.graph, odds, _SWEEPS_A_STEP, self._messages)
            self._messages = competition.messages_to_b
        own = self._pairs.counts(pattern_odds, parameters.leftover, odds, competition.factor)
        by_pattern = own.by_pattern + self._settled_counts(pattern_odds)
        return ExpectedCounts(by_pattern, own.leftover_family + self._leftover_family)

    def _settled_counts(self, pattern_odds: Floats) -> Floats:
        """Settled nonmatches stay nonmatches, but move between their classes as those classes' odds do."""
        if not self._problem.households:
            return self._settled
        growth = pattern_odds[NEIGHBOURS:] / np.maximum(self._pattern_odds[NEIGHBOURS:], 1e-300)
        housemates = self._settled[NEIGHBOURS:] * growth**_DAMPING
        nonmatches = self._settled[NEIGHBOURS:].sum(axis=0) + self._unrelated
        housemates *= nonmatches / np.maximum(housemates.sum(axis=0) + self._unrelated, 1e-300)
        return np.vstack([self._settled[MATCH], housemates])


@njit(cache=True, nogil=True)
def _odds(pattern: Ints, rarity: Floats, household_rarity: Floats, table: Floats, leftover: float) -> Floats:
    odds = np.empty(len(pattern))
    for pair, row in enumerate(pattern):
        against = 1 + leftover * table[row, FAMILY] * household_rarity[pair] + table[row, NEIGHBOURS]
        odds[pair] = min(table[row, MATCH] * rarity[pair] / against, _MAX_ODDS)
    return odds


@njit(cache=True, nogil=True)
def _count(
    pattern: Ints, household_rarity: Floats, table: Floats, leftover: float, odds: Floats, factor: Floats
) -> tuple[Floats, float]:
    counts, leftover_family = np.zeros(table.shape), 0.0
    for pair, row in enumerate(pattern):
        nonmatch = 1 / (1 + odds[pair] * factor[pair])
        family, neighbours = table[row, FAMILY] * household_rarity[pair], table[row, NEIGHBOURS]
        share = nonmatch / (1 + family + neighbours)
        counts[row, MATCH] += odds[pair] * factor[pair] * nonmatch
        counts[row, FAMILY] += share * family
        counts[row, NEIGHBOURS] += share * neighbours
        leftover_family += nonmatch * factor[pair] * leftover * family / (1 + leftover * family + neighbours)
    return counts, leftover_family


def _doubtful(odds: Floats, factor: Floats) -> Ints:
    marginal = odds * factor
    return np.flatnonzero((marginal > _DOUBT) & (marginal < 1 / _DOUBT))
