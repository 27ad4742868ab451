"""The E-step, for all the retained pairs or for those still in doubt.

Nearly every pair is plainly a match or plainly not. So EM runs in stages: one pass over all the pairs finds
the doubtful ones, the rest are summed by pattern, and the iterations that follow touch only the doubtful.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

import numpy as np

from engine.arrays import Flags, Floats, Ints, Whole, sum_by
from engine.compare.excerpts import GroupSample
from engine.kernels import helper, kernel
from engine.kernels.layouts import (
    Bools,
    Float32s,
    Float64s,
    Int32s,
    Table,
)
from engine.model.anchored.clusters import own_copies, partners_of
from engine.model.anchored.frequency import GROUPS, entity_gains, rarity_by_group, value_gains
from engine.model.anchored.m_step import ExpectedCounts
from engine.model.anchored.priors import known_by_name
from engine.model.anchored.problem import MATCH, NONMATCHES, Parameters, Problem
from engine.model.one_to_one.rivals import (
    MAX_LOG_ODDS,
    Competition,
    RivalGraph,
    compete,
    open_graph,
    propagate,
    unopposed,
)
from engine.progress import silent
from engine.threads import in_threads

_DOUBT = 1e-3  # a pair this close to certainty is settled for a stage
_DAMPING = 0.75  # pairs summed by pattern shift more readily than they do one by one, and would overshoot
_MAX_ODDS = float(np.exp(MAX_LOG_ODDS))
_SWEEPS_A_STEP = 2  # each step carries on from the last one's messages
_MOST_PARTS, _SMALLEST_PART = 4, 100_000  # of the pairs, for threads

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Pairs:
    """Some of the retained pairs, as the E-step's kernels take them."""

    graph: RivalGraph
    pattern: Ints
    rarity: Floats  # (N, G)
    same_values: Flags  # (C, G)

    # Where an entity may have many records, (N,) each: a factor on the odds of a match, and how many
    # separate cases a match counts as
    cluster: Floats | None = None
    cases: Floats | None = None
    housemates: Floats | None = None  # (N,) a factor on the odds, where households are linked too
    design_weight: Floats | None = None  # (N,) in a sample, how many pairs each stands for

    def where(self, keep: Ints) -> "Pairs":
        optional = (
            None if one is None else one[keep]
            for one in (self.cluster, self.cases, self.housemates, self.design_weight)
        )
        return Pairs(
            self.graph.where(keep), self.pattern[keep], self.rarity[keep], self.same_values, *optional
        )

    @property
    def frequency(self) -> Floats:
        """(N,) the frequency term."""
        return np.log(self.rarity) @ np.ones(self.rarity.shape[1], np.float32)

    def nonmatch_odds(self, pattern_odds: Floats, weights: Floats) -> Floats:
        """(N,) the sum of the classes' odds against being unrelated, each times its weight (C,)."""
        return np.concatenate(self._in_parts(_nonmatch_odds, (pattern_odds, weights)))

    def _in_parts(
        self, work: Callable[..., Part], shared: tuple[Floats, ...], *of_pairs: Floats
    ) -> list[Part]:
        """The parts depend on the pairs alone, so sums do not depend on the machine's cores."""

        def part(first: int) -> Part:
            some = slice(first, first + size)
            return work(
                self.pattern[some],
                self.rarity[some],
                self.same_values,
                *shared,
                *(one[some] for one in of_pairs),
            )

        size = max(-(-len(self.pattern) // _MOST_PARTS), _SMALLEST_PART)
        firsts = range(0, len(self.pattern), size)
        return list(in_threads(part, firsts, "", silent)) if len(firsts) > 1 else [part(0)]

    def odds(self, pattern_odds: Floats, leftover: Floats) -> Floats:
        """(N,) each pair's odds of being a match, rivals aside."""
        odds = np.concatenate(self._in_parts(own_odds, (pattern_odds, leftover)))
        for factor in (self.cluster, self.housemates):
            if factor is not None:
                odds *= factor
        return odds

    def counts(self, pattern_odds: Floats, leftover: Floats, odds: Floats, factor: Floats) -> ExpectedCounts:
        weight = np.ones(len(odds)) if self.design_weight is None else self.design_weight
        parts = self._in_parts(_count, (pattern_odds, leftover), odds, factor, weight)
        by_pattern, unmatched = (reduce(np.add, sums) for sums in zip(*parts, strict=True))
        if self.cases is None:
            return ExpectedCounts(by_pattern, by_pattern[:, MATCH], unmatched)
        return ExpectedCounts(
            by_pattern,
            sum_by(self.pattern, weight * self.cases * odds / (1 + odds), len(by_pattern)),
            unmatched,
        )


def all_pairs(problem: Problem) -> Pairs:
    comparisons = problem.comparisons
    gains = value_gains(comparisons, problem.files.typical)
    rarity = rarity_by_group(comparisons, gains if problem.frequencies else np.ones_like(gains))
    graph = open_graph(comparisons, problem.cardinality)
    weight = comparisons.design_weight if isinstance(comparisons, GroupSample) else None
    return Pairs(graph, comparisons.pattern, rarity, problem.same_values, design_weight=weight)


def in_clusters(problem: Problem, pairs: Pairs, parameters: Parameters, pattern_odds: Floats) -> Pairs:
    """All the pairs, allowing for the entities that these parameters find among them."""
    if not problem.clusters:
        return pairs
    comparisons = problem.comparisons

    odds = pairs.odds(pattern_odds, parameters.leftover)
    if problem.frequencies:
        copies = own_copies(comparisons, odds / (1 + odds))
        gains = entity_gains(comparisons, problem.files.typical, problem.chance_agreement(parameters), copies)
        pairs = replace(pairs, rarity=rarity_by_group(comparisons, gains))
        odds = pairs.odds(pattern_odds, parameters.leftover)
    partners = partners_of(comparisons, odds / (1 + odds))
    if known_by_name(problem.levels.aspect.tolist()):
        # One name has many wordings, and those that a record's partner is not close to are no other entity.
        partners = replace(partners, rivals=np.zeros_like(partners.rivals))
    factor = partners.factor(odds, pairs.nonmatch_odds(pattern_odds, parameters.leftover))
    # The pairs of an entity with k records are k - 1 cases.
    return replace(pairs, cluster=factor, cases=2 / (2 + partners.shared))


@dataclass(frozen=True, eq=False)
class FullEStep:
    """One pass over all the retained pairs."""

    parameters: Parameters
    pairs: Pairs
    pattern_odds: Floats
    odds: Floats
    competition: Competition
    counts: ExpectedCounts  # of all the candidates, retained or not


def full_e_step(problem: Problem, pairs: Pairs, parameters: Parameters, cycles: bool = True) -> FullEStep:
    pattern_odds = problem.pattern_odds(parameters)
    pairs = in_clusters(problem, pairs, parameters, pattern_odds)
    odds = pairs.odds(pattern_odds, parameters.leftover)
    competition = compete(pairs.graph, odds, cycles) if problem.rivals else unopposed(len(odds))
    counts = pairs.counts(pattern_odds, parameters.leftover, odds, competition.factor)
    nonmatch = pattern_odds[:, NONMATCHES]
    dropped = nonmatch * (problem.comparisons.dropped / (1 + nonmatch.sum(axis=1)))[:, None]
    # The pairs that were not retained are taken to be of unmatched records as often as those that were.
    retained = np.maximum(counts.by_pattern[:, NONMATCHES].sum(axis=0), 1.0)
    counts.unmatched[NONMATCHES] *= 1 + dropped.sum(axis=0) / retained
    counts.by_pattern[:, NONMATCHES] += dropped
    return FullEStep(parameters, pairs, pattern_odds, odds, competition, counts)


class Stage:
    """E-steps near the parameters of a full one."""

    def __init__(self, problem: Problem, full: FullEStep) -> None:
        marginal = full.odds * full.competition.factor
        doubtful = np.flatnonzero((marginal > _DOUBT) & (marginal < 1 / _DOUBT))
        self._problem, self._pairs = problem, full.pairs.where(doubtful)
        self._pattern_odds = np.maximum(full.pattern_odds[:, NONMATCHES], 1e-300)
        self._messages = full.competition.messages_to_b[doubtful]
        own = self._pairs.counts(
            full.pattern_odds,
            full.parameters.leftover,
            full.odds[doubtful],
            full.competition.factor[doubtful],
        )
        self._settled = np.maximum(full.counts.by_pattern - own.by_pattern, 0)
        self._cases = np.maximum(full.counts.cases - own.cases, 0)
        unmatched = np.maximum(full.counts.unmatched - own.unmatched, 0)
        self._unmatched_share = unmatched / np.maximum(self._settled.sum(axis=0), 1e-300)
        settled_pairs = problem.comparisons.counts - np.bincount(
            self._pairs.pattern, self._pairs.design_weight, len(own.by_pattern)
        )
        self._unrelated = np.maximum(settled_pairs - self._settled.sum(axis=1), 0)
        self._nonmatches = self._settled[:, NONMATCHES].sum(axis=1) + self._unrelated

    def expect(self, parameters: Parameters) -> ExpectedCounts:
        pattern_odds = self._problem.pattern_odds(parameters)
        odds = self._pairs.odds(pattern_odds, parameters.leftover)
        competition = unopposed(len(odds))
        if self._problem.rivals:
            competition = propagate(self._pairs.graph, odds, _SWEEPS_A_STEP, self._messages)
            self._messages = competition.messages_to_b
        own = self._pairs.counts(pattern_odds, parameters.leftover, odds, competition.factor)
        settled = self._settled_counts(pattern_odds)
        return ExpectedCounts(
            own.by_pattern + settled,
            own.cases + self._cases,
            own.unmatched + self._unmatched_share * settled.sum(axis=0),
        )

    def _settled_counts(self, pattern_odds: Floats) -> Floats:
        """Settled nonmatches stay nonmatches, but move between their classes as those classes' odds do."""
        moved = self._settled[:, NONMATCHES] * (pattern_odds[:, NONMATCHES] / self._pattern_odds) ** _DAMPING
        moved *= (self._nonmatches / np.maximum(moved.sum(axis=1) + self._unrelated, 1e-300))[:, None]
        return np.column_stack([self._settled[:, MATCH], moved])


@helper
def _group_sets(same_values: Flags) -> Ints:
    """Each class's groups of fields, as bits."""
    sets = np.zeros(len(same_values), np.uint32)
    for one in range(len(sets)):
        for group in range(same_values.shape[1]):
            sets[one] += np.uint32(same_values[one, group]) << group
    return sets


@helper
def _fill_products(products: Floats, rarity: Floats, pair: int) -> None:
    """The pair's rarity for every set of groups, so that a class costs one product."""
    for group in range(GROUPS):
        for others in range(1 << group):
            products[1 << group | others] = products[others] * rarity[pair, group]


@helper
def _of_classes(table: Floats, row: Whole, weights: Floats, products: Floats, sets: Ints) -> float:
    odds = 0.0
    for one in range(1, len(weights)):
        odds += weights[one] * table[row, one] * products[sets[one]]
    return odds


@kernel
def _nonmatch_odds(
    pattern: Int32s,
    rarity: Table[Float32s],
    same_values: Table[Bools],
    table: Table[Float64s],
    weights: Float64s,
) -> Floats:
    total, sets, products = np.empty(len(pattern)), _group_sets(same_values), np.ones(1 << GROUPS)
    for pair in range(len(pattern)):
        _fill_products(products, rarity, pair)
        total[pair] = _of_classes(table, np.uint32(pattern[pair]), weights, products, sets)
    return total


@kernel
def own_odds(
    pattern: Int32s,
    rarity: Table[Float32s],
    same_values: Table[Bools],
    table: Table[Float64s],
    leftover: Float64s,
) -> Floats:
    odds, sets, products = np.empty(len(pattern)), _group_sets(same_values), np.ones(1 << GROUPS)
    for pair in range(len(pattern)):
        _fill_products(products, rarity, pair)
        row = np.uint32(pattern[pair])
        against = 1 + _of_classes(table, row, leftover, products, sets)
        odds[pair] = min(table[row, MATCH] * products[sets[MATCH]] / against, _MAX_ODDS)
    return odds


@kernel
def _count(
    pattern: Int32s,
    rarity: Table[Float32s],
    same_values: Table[Bools],
    table: Table[Float64s],
    leftover: Float64s,
    odds: Float64s,
    factor: Float64s,
    weight: Float64s,
) -> tuple[Floats, Floats]:
    counts, unmatched, own = np.zeros(table.shape), np.zeros(len(leftover)), np.empty(len(leftover))
    sets, products = _group_sets(same_values), np.ones(1 << GROUPS)
    for pair in range(len(pattern)):
        _fill_products(products, rarity, pair)
        row = np.uint32(pattern[pair])
        nonmatch, of_any, of_unmatched = weight[pair] / (1 + odds[pair] * factor[pair]), 1.0, 1.0
        counts[row, MATCH] += odds[pair] * factor[pair] * nonmatch
        for one in range(1, len(own)):
            own[one] = table[row, one] * products[sets[one]]
            of_any += own[one]
            of_unmatched += own[one] * leftover[one]
        share, unmatched_share = nonmatch / of_any, nonmatch * factor[pair] / of_unmatched
        for one in range(1, len(own)):
            counts[row, one] += share * own[one]
            unmatched[one] += unmatched_share * own[one] * leftover[one]
    return counts, unmatched
