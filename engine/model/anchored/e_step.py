"""The E-step.

Nearly every pair is plainly no match. So EM runs in stages: one pass over all the pairs finds the possible
matches, the rest are counted by pattern, and the iterations that follow touch only the possible.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from engine.arrays import Floats, Ints, sum_by
from engine.compare.excerpts import GroupSample
from engine.kernels import kernel
from engine.kernels.layouts import Float32s, Float64s, Int32s, Int64s, Table
from engine.model.anchored.problem import MATCH, RELATED, Parameters, PatternOdds, Problem
from engine.model.anchored.rarity import PairRarity
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, open_graph, propagate
from engine.progress import silent
from engine.threads import in_threads

_POSSIBLE = 1e-4  # odds, rivals aside
_MAX_ODDS = float(np.exp(MAX_LOG_ODDS))
_FIRST_SWEEPS, _SWEEPS_A_STEP = 8, 3  # each step carries on from the last one's messages
_PART = 200_000  # pairs; the parts depend on the pairs alone, so sums do not depend on the machine's cores


@dataclass(frozen=True, eq=False)
class Pairs:
    """Some of the retained pairs, as the E-step takes them. (N,) each."""

    pattern: Ints
    rarity: PairRarity
    people: Floats | None = None  # the part of a pair of people that it is, where a person has many records
    housemates: Floats | None = None  # a factor on its odds, where households are linked too

    def where(self, keep: Ints) -> "Pairs":
        optional = (None if one is None else one[keep] for one in (self.people, self.housemates))
        return Pairs(self.pattern[keep], self.rarity.where(keep), *optional)

    def class_odds(self, table: PatternOdds, sums: Floats | None = None) -> Floats:
        """(N, C) each class's odds against being strangers; or (N, K) the `sums` (C, K) of those."""
        gains = self.rarity.gains

        def part(first: int) -> Floats:
            starts = gains.indptr[first : first + _PART + 1]
            pattern = self.pattern[first : first + _PART]
            odds = _class_odds(pattern, starts, gains.indices, gains.data, table.odds, table.sharing)
            return odds if sums is None else odds @ sums

        firsts = range(0, len(self.pattern), _PART)
        return np.concatenate(list(in_threads(part, firsts, "", silent))) if len(firsts) > 1 else part(0)

    def odds(self, table: PatternOdds) -> tuple[Floats, Floats]:
        """(N,) each: the odds of a match, other pairs aside; and of being related, against strangers."""
        is_match = np.arange(table.odds.shape[1]) == MATCH
        match, related = self.class_odds(table, np.column_stack([is_match, ~is_match]).astype(float)).T
        return np.minimum(match / (1 + related), _MAX_ODDS), related


@kernel
def _class_odds(
    pattern: Int32s,
    starts: Int64s,
    level: Int32s,
    gain: Float32s,
    table: Table[Float64s],
    sharing: Table[Float64s],
) -> Floats:
    """A rare value counts for a class as far as the class shares it, and not where it agrees by chance."""
    odds = np.empty((len(pattern), table.shape[1]))
    for pair in range(len(pattern)):
        for one in range(table.shape[1]):
            odds[pair, one] = table[pattern[pair], one]
        for at in range(starts[pair], starts[pair + 1]):
            for one in range(table.shape[1]):
                odds[pair, one] *= 1 + sharing[level[at], one] * (gain[at] - 1.0)
    return odds


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """What an E-step finds. Shapes: P patterns, R relations."""

    cases: Floats  # (P, 3) of matches: of the usual kinds, and of the two bare ones
    related: Floats  # (P, R) pairs of people
    unmatched: Floats  # (R,) those of them in which neither record has a match
    log_likelihood: float  # against all pairs being strangers


class Stage:
    """E-steps near some parameters."""

    def __init__(self, problem: Problem, pairs: Pairs, parameters: Parameters) -> None:
        compared, self._problem = problem.comparisons, problem
        odds = pairs.odds(problem.pattern_odds(parameters))[0]
        if pairs.housemates is not None:
            odds *= pairs.housemates
        some = np.flatnonzero(odds > _POSSIBLE)
        self._pairs, self._ends = pairs.where(some), (compared.a[some], compared.b[some])
        design = compared.design_weight if isinstance(compared, GroupSample) else np.ones(len(compared))
        people = design if pairs.people is None else design * pairs.people
        self._design_weight, self._people, patterns = design[some], people[some], len(compared.counts)
        self._by_pattern = csr_array(
            (np.ones(len(some)), (self._pairs.pattern, np.arange(len(some)))), (patterns, len(some))
        )
        dropped = compared.dropped * problem.pairs_of_people / max(problem.background.files.all_pairs, 1)
        self._rest = dropped + sum_by(compared.pattern, people * (odds <= _POSSIBLE), patterns)
        self._graph = open_graph(compared, problem.cardinality).where(some) if problem.rivals else None
        self._messages: Floats | None = None
        self._tree = _Tree(*self._ends, odds[some]) if problem.counts_people else None

    def expect(self, parameters: Parameters) -> ExpectedCounts:
        problem, table = self._problem, self._problem.pattern_odds(parameters)
        by_class = self._pairs.class_odds(table)
        against = 1 + by_class[:, RELATED].sum(axis=1)
        odds = np.minimum(by_class[:, MATCH] / against, _MAX_ODDS)
        if self._pairs.housemates is not None:
            odds *= self._pairs.housemates
        free = self._free(odds)
        nonmatch = 1 / (1 + odds * free)
        match = odds * free * nonmatch
        claims = (match, match) if self._tree is None else self._tree.claims(match)
        cases = match if self._tree is None else claims[0] + claims[1]

        each = self._people * nonmatch / against
        of_rest = 1 + table.odds[:, RELATED].sum(axis=1)
        rest = table.odds[:, RELATED] * (self._rest / of_rest)[:, None]
        kinds = table.match_kinds / np.maximum(table.odds[:, [MATCH]], 1e-300)
        of_relations = self._people @ np.log(against) + self._rest @ np.log(of_rest) - parameters.sizes.sum()
        return ExpectedCounts(
            cases=kinds * (self._by_pattern @ (cases * self._design_weight))[:, None],
            related=self._by_pattern @ (by_class[:, RELATED] * each[:, None]) + rest,
            unmatched=(each * free) @ by_class[:, RELATED]
            + rest.sum(axis=0) * problem.free_share(parameters.cases),
            log_likelihood=float(of_relations + self._of_matches(odds, claims, parameters.cases)),
        )

    def _free(self, odds: Floats) -> Floats | float:
        """The chance that no rival has taken either record."""
        if self._graph is None:
            return 1.0
        sweeps = _FIRST_SWEEPS if self._messages is None else _SWEEPS_A_STEP
        competition = propagate(self._graph, odds, sweeps, self._messages)
        self._messages = competition.messages_to_b
        return competition.factor

    def _of_matches(self, odds: Floats, claims: tuple[Floats, Floats], cases: float) -> float:
        """The log of the sum over linkages, by Bethe's free energy, less that of their prior's."""
        problem, weight, files = self._problem, self._design_weight, self._problem.background.files
        prior = problem.prior_odds(cases)
        if self._tree is None and not problem.rivals:
            return float(weight @ np.log1p(odds) - files.all_pairs * np.log1p(prior))

        def untaken(rows: Ints, claim: Floats, weights: Floats) -> float:
            taken = np.minimum(sum_by(rows, claim), 1)[rows]
            return float((weights * claim / np.maximum(taken, 1e-300)) @ -xlogy(1 - taken, 1 - taken))

        def of_edges(claim: Floats) -> float:
            return float(weight @ (xlogy(claim, odds) - xlogy(claim, claim)))

        if self._tree is not None:
            both = untaken(np.concatenate(self._ends), np.concatenate(claims), np.tile(weight, 2))
            size = files.size_a
            of_prior = (size + 1 / prior) * np.log1p(size * prior) - size
            return of_edges(claims[0]) + of_edges(claims[1]) + both - of_prior
        match, sizes = claims[0], (files.size_a, files.size_b)
        total = of_edges(match) + untaken(self._ends[0], match, weight) - cases * np.log(prior)
        total -= _log_choices(sizes[0], cases)
        if problem.cardinality == "many-to-one":
            return float(total - cases * np.log(sizes[1]))
        total += untaken(self._ends[1], match, weight) + weight @ xlogy(1 - match, 1 - match)
        return float(total - _log_choices(sizes[1], cases) - cases * (np.log(cases) - 1))


def _log_choices(size: int, chosen: float) -> float:
    """The log of the binomial coefficient, by Stirling's formula."""
    share = min(chosen / max(size, 1), 1)
    return float(-size * (xlogy(share, share) + xlogy(1 - share, 1 - share)))


class _Tree:
    """A person's records as a tree, in which each copies the likeliest of those that came before it.

    In a random order, a partner with j likelier ones is that parent with probability 1 / ((j + 1)(j + 2)). So
    the k (k - 1) / 2 pairs of one person teach m as k - 1 cases, and the order of the rows plays no part.
    """

    def __init__(self, a: Ints, b: Ints, odds: Floats) -> None:
        ends, odds = np.append(a, b), np.tile(odds, 2)
        self._order = np.lexsort((-odds, ends))
        ends, odds = ends[self._order], odds[self._order]
        is_first = np.diff(ends, prepend=-1) != 0
        ties = np.flatnonzero(is_first | (np.diff(odds, prepend=0) != 0))
        self._ties, self._tied = ties, np.diff(ties, append=len(ends))
        self._first = np.maximum.accumulate(np.where(is_first[ties], np.arange(len(ties)), 0))

    def claims(self, match: Floats) -> tuple[Floats, Floats]:
        """For each pair, the chance that its first record copies its second; and the other way round."""
        if not len(match):
            return match, match
        ordered = np.tile(match, 2)[self._order]
        tied = np.add.reduceat(ordered, self._ties)
        likelier = np.cumsum(tied) - tied
        likelier -= likelier[self._first]
        claims = np.empty(len(ordered))
        share = 1 / ((likelier + 1) * (likelier + 1 + np.maximum(tied, 1)))  # equal partners take turns
        claims[self._order] = ordered * np.repeat(share, self._tied)
        return claims[: len(match)], claims[len(match) :]
