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
from engine.remembering import Remembering
from engine.threads import in_threads

_POSSIBLE = 1e-4  # odds, rivals aside
_MAX_ODDS = float(np.exp(MAX_LOG_ODDS))
_FIRST_SWEEPS, _SWEEPS_A_STEP = 8, 3  # each step carries on from the last one's messages
_MOST_SEEN = 300_000  # pairs of one file; m has a few dozen numbers, which these fix well
_PART = 200_000  # pairs; the parts depend on the pairs alone, so sums do not depend on the machine's cores


@dataclass(frozen=True, eq=False)
class Pairs(Remembering):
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

    def sums(self, problem: Problem, parameters: Parameters) -> Floats:
        """(3, N) the odds against being strangers: of a match, of the household's classes, of all related."""
        parts = np.array([(1, 0, 0), *((0, one.of_household, 1) for one in problem.relations)], float)
        return self.remembered(
            "sums", lambda: self.class_odds(problem.pattern_odds(parameters), parts).T, parameters
        )

    def odds(self, problem: Problem, parameters: Parameters) -> tuple[Floats, Floats]:
        """(N,) each: the odds of a match, other pairs aside; and of being related, against strangers."""
        match, _, related = self.sums(problem, parameters)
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
    """E-steps near some parameters. Where people have many records, one record in `one_in` stands for all."""

    def __init__(self, problem: Problem, pairs: Pairs, parameters: Parameters, one_in: int = 1) -> None:
        compared, self._problem = problem.comparisons, problem
        odds = pairs.odds(problem, parameters)[0]
        if pairs.housemates is not None:
            odds *= pairs.housemates
        design = compared.design_weight if isinstance(compared, GroupSample) else np.ones(len(compared))
        people, patterns = design if pairs.people is None else design * pairs.people, len(compared.counts)
        dropped = compared.dropped * problem.pairs_of_people / max(problem.background.files.all_pairs, 1)
        self._rest = dropped + sum_by(compared.pattern, people * (odds <= _POSSIBLE), patterns)

        some, self.one_in, self._tree = np.flatnonzero(odds > _POSSIBLE), one_in, None
        self._ends = compared.a[some], compared.b[some]
        if problem.counts_people:  # each pair is then seen from both of its records
            self.one_in = max(one_in, 1 << (2 * len(some) // _MOST_SEEN).bit_length())
            records, some = np.concatenate(self._ends), np.tile(some, 2)
            seen = np.flatnonzero(
                (records.astype(np.uint32) * np.uint32(0x9E3779B1) >> 16) % self.one_in == 0
            )
            seen = seen[np.lexsort((-odds[some[seen]], records[seen]))]
            some, self._ends = some[seen], (records[seen],) * 2
            # Only nearness tells a thing's distant copy from its variant, while people have several fields.
            nearness = 1.0 if problem.background.aspects.of_things else problem.settings.nearness
            self._tree = _Tree(records[seen], odds[some], nearness)
        self._pairs, self._design_weight = pairs.where(some), design[some] * self.one_in
        self._people = people[some] * self.one_in / (2 if self._tree else 1)
        self._by_pattern = csr_array(
            (np.ones(len(some)), (self._pairs.pattern, np.arange(len(some)))), (patterns, len(some))
        )
        self._graph = open_graph(compared, problem.cardinality).where(some) if problem.rivals else None
        self._messages: Floats | None = None

    def expect(self, parameters: Parameters) -> ExpectedCounts:
        problem, table = self._problem, self._problem.pattern_odds(parameters)
        by_class, is_related = self._pairs.class_odds(table), np.arange(table.odds.shape[1]) != MATCH
        against = 1 + by_class @ is_related.astype(float)
        odds = np.minimum(by_class[:, MATCH] / against, _MAX_ODDS)
        if self._pairs.housemates is not None:
            odds *= self._pairs.housemates
        free = self._free(odds)
        nonmatch = 1 / (1 + odds * free)
        cases = odds * free * nonmatch
        cases = cases if self._tree is None else self._tree.claims(cases)

        each = self._people * nonmatch / against
        of_rest = 1 + table.odds @ is_related.astype(float)
        rest = table.odds[:, RELATED] * (self._rest / of_rest)[:, None]
        kinds = table.match_kinds / np.maximum(table.odds[:, [MATCH]], 1e-300)
        of_relations = self._people @ np.log(against) + self._rest @ np.log(of_rest) - parameters.sizes.sum()
        unmatched = ((each * free) @ by_class)[RELATED] + rest.sum(axis=0) * problem.free_share(
            parameters.cases
        )
        by_class *= each[:, None]
        return ExpectedCounts(
            cases=kinds * (self._by_pattern @ (cases * self._design_weight))[:, None],
            related=(self._by_pattern @ by_class)[:, RELATED] + rest,
            unmatched=unmatched,
            log_likelihood=float(of_relations + self._of_matches(odds, cases, parameters.cases)),
        )

    def _free(self, odds: Floats) -> Floats | float:
        """The chance that no rival has taken either record."""
        if self._graph is None:
            return 1.0
        sweeps = _FIRST_SWEEPS if self._messages is None else _SWEEPS_A_STEP
        competition = propagate(self._graph, odds, sweeps, self._messages)
        self._messages = competition.messages_to_b
        return competition.factor

    def _of_matches(self, odds: Floats, match: Floats, cases: float) -> float:
        """The log of the sum over linkages, by Bethe's free energy, less that of their prior's."""
        problem, weight, files = self._problem, self._design_weight, self._problem.background.files
        prior = problem.prior_odds(cases)
        if self._tree is None and not problem.rivals:
            return float(weight @ np.log1p(odds) - files.all_pairs * np.log1p(prior))

        def untaken(rows: Ints) -> float:
            taken = np.clip(sum_by(rows, match), 1e-300, 1)
            return float(sum_by(rows, weight * match) / taken @ -xlogy(1 - taken, 1 - taken))

        total = (weight * match) @ np.log(np.maximum(odds, 1e-300) / np.maximum(match, 1e-300))
        total += untaken(self._ends[0])
        if self._tree is not None:
            return float(total + files.size_a - (files.size_a + 1 / prior) * np.log1p(files.size_a * prior))
        total -= cases * np.log(prior) + _log_choices(files.size_a, cases)
        if problem.cardinality == "many-to-one":
            return float(total - cases * np.log(files.size_b))
        total += untaken(self._ends[1]) + weight @ xlogy(1 - match, 1 - match)
        return float(total - _log_choices(files.size_b, cases) - cases * (np.log(cases) - 1))


def _log_choices(size: int, chosen: float) -> float:
    """The log of the binomial coefficient, by Stirling's formula."""
    share = min(chosen / max(size, 1), 1)
    return float(-size * (xlogy(share, share) + xlogy(1 - share, 1 - share)))


class _Tree:
    """A person's records as a tree, in which each copies the likeliest of those that came before it.

    In a random order, a partner with j likelier ones is that parent with probability 1 / ((j + 1)(j + 2)). So
    the k (k - 1) / 2 pairs of one person teach m as k - 1 cases, and the order of the rows plays no part. A
    `nearness` under 1 is a power of those probabilities, which lets the less alike teach more.
    """

    def __init__(self, records: Ints, odds: Floats, nearness: float) -> None:
        """The pairs are sorted by the record that they are seen from, and then by falling odds."""
        self._nearness = nearness
        is_first = np.diff(records, prepend=-1) != 0
        self._ties = np.flatnonzero(is_first | (np.diff(odds, prepend=0) != 0))
        self._tied = np.diff(self._ties, append=len(records))
        self._first = np.maximum.accumulate(np.where(is_first[self._ties], np.arange(len(self._ties)), 0))

    def claims(self, match: Floats) -> Floats:
        """For each pair, the chance that its record copies the other."""
        if not len(match):
            return match
        tied = np.add.reduceat(match, self._ties)
        likelier = np.cumsum(tied) - tied
        likelier -= likelier[self._first]
        share = 1 / ((likelier + 1) * (likelier + 1 + np.maximum(tied, 1)))  # equal partners take turns
        flatter = share**self._nearness
        wanted, given = (sum_by(self._first, one * tied)[self._first] for one in (share, flatter))
        return match * np.repeat(flatter * wanted / np.maximum(given, 1e-300), self._tied)
