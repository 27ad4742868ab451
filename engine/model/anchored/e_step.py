"""The E-step.

Nearly every pair is plainly no match. So EM runs in stages: one pass over all the pairs finds the possible
matches, the rest are counted by pattern, and the iterations that follow touch only the possible.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array
from scipy.special import xlogy

from engine.arrays import Floats, Ints, stable_order, sum_by
from engine.compare.excerpts import GroupSample
from engine.model.anchored.pairs import MAX_ODDS, Pairs
from engine.model.anchored.problem import MATCH, RELATED, Parameters, Problem
from engine.model.one_to_one.rivals import open_graph, propagate

_POSSIBLE = 1e-4  # odds, rivals aside
_FIRST_SWEEPS, _SWEEPS_A_STEP = 8, 3  # each step carries on from the last one's messages
_MOST_SEEN = 300_000  # pairs of one file; m has a few dozen numbers, which these fix well


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """What an E-step finds. Shapes: P patterns, R relations."""

    cases: Floats  # (P, 3) of matches: of the usual kinds, and of the two bare ones
    related: Floats  # (P, R) pairs of people
    unmatched: Floats  # (R,) those of them in which neither record has a match
    log_likelihood: float  # against all pairs being strangers


def pairs_of_people(problem: Problem, pairs: Pairs) -> Floats:
    """(P,) the candidates with each pattern, counted in people."""
    compared = problem.comparisons
    each = compared.design_weight if isinstance(compared, GroupSample) else None
    if pairs.people is not None:
        each = pairs.people if each is None else each * pairs.people
    dropped = compared.dropped * problem.pairs_of_people / max(problem.background.files.all_pairs, 1)
    listed = compared.counts - compared.dropped if each is None else sum_by(pairs.pattern, each, len(dropped))
    return dropped + listed


class Stage:
    """E-steps near some parameters. Where people have many records, one record in `one_in` stands for all.

    Its `problem` has only the patterns that any class but the strangers may have.
    """

    def __init__(
        self, problem: Problem, pairs: Pairs, counts: Floats, parameters: Parameters, one_in: int = 1
    ) -> None:
        """`counts` are the `pairs_of_people`, of which `pairs` may lack the hopeless."""
        compared, table = problem.comparisons, problem.pattern_odds(parameters)
        some, odds = pairs.above(_POSSIBLE, table)
        self._ends, self.one_in, self._tree = (compared.a[some], compared.b[some]), one_in, None
        design = compared.weight_a[self._ends[0]] if isinstance(compared, GroupSample) else np.ones(len(some))
        people = design if pairs.people is None else design * pairs.people[some]
        rest = np.maximum(counts - sum_by(pairs.pattern[some], people, len(counts)), 0)

        if problem.counts_people:  # each pair is then seen from both of its records
            self.one_in = max(one_in, 1 << (2 * len(some) // _MOST_SEEN).bit_length())
            rows = np.arange(compared.size_a, dtype=np.uint32)
            is_seen = (rows * np.uint32(0x9E3779B1) >> 16) % self.one_in == 0
            from_a, from_b = (np.flatnonzero(is_seen[end]) for end in self._ends)
            seen, records = np.append(from_a, from_b), np.append(self._ends[0][from_a], self._ends[1][from_b])
            order = np.argsort(-odds[seen])
            order = order[stable_order(records[order])]
            seen, self._ends = seen[order], (records[order],) * 2
            some, design, people = some[seen], design[seen], people[seen] / 2
            # Only nearness tells a thing's distant copy from its variant, while people have several fields.
            nearness = 1.0 if problem.background.aspects.of_things else problem.settings.nearness
            self._tree = _Tree(records[order], odds[seen], nearness)
        self._design_weight, self._people = design * self.one_in, people * self.one_in

        matters = rest * table.odds[:, RELATED].sum(axis=1) > _POSSIBLE
        matters[pairs.pattern[some]] = True
        self.problem, self._rest = problem.of_patterns(matters), rest[matters]
        own = pairs.where(some)
        self._pairs = replace(own, pattern=(np.cumsum(matters, dtype=np.int32) - 1)[own.pattern])
        self._by_class = np.empty((len(some), table.odds.shape[1]))
        self._graph = open_graph(compared, problem.cardinality, some) if problem.rivals else None
        self._messages: Floats | None = None

    def expect(self, parameters: Parameters) -> ExpectedCounts:
        problem, table = self.problem, self.problem.pattern_odds(parameters)
        by_class = self._pairs.class_odds(table, out=self._by_class)
        is_related = np.arange(table.odds.shape[1]) != MATCH
        against = 1 + by_class @ is_related.astype(float)
        odds = np.minimum(by_class[:, MATCH] / against, MAX_ODDS)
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
        pattern, patterns = self._pairs.pattern, len(self._rest)
        by_pattern = csc_array(
            (each, pattern, np.arange(len(each) + 1, dtype=np.int32)), (patterns, len(each))
        )
        return ExpectedCounts(
            cases=kinds * sum_by(pattern, cases * self._design_weight, patterns)[:, None],
            related=(by_pattern @ by_class)[:, RELATED] + rest,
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
        problem, weight, files = self.problem, self._design_weight, self.problem.background.files
        prior = problem.prior_odds(cases)
        if self._tree is None and not problem.rivals:
            return float(weight @ np.log1p(odds) - files.all_pairs * np.log1p(prior))

        weighted = weight * match

        def untaken(rows: Ints) -> float:
            taken = np.clip(sum_by(rows, match), 1e-300, 1)
            return float(sum_by(rows, weighted) / taken @ -_times_log(1 - taken))

        total = weighted @ np.log(np.maximum(odds, 1e-300) / np.maximum(match, 1e-300))
        total += untaken(self._ends[0])
        if self._tree is not None:
            return float(total + files.size_a - (files.size_a + 1 / prior) * np.log1p(files.size_a * prior))
        total -= cases * np.log(prior) + _log_choices(files.size_a, cases)
        if problem.cardinality == "many-to-one":
            return float(total - cases * np.log(files.size_b))
        total += untaken(self._ends[1]) + weight @ _times_log(1 - match)
        return float(total - _log_choices(files.size_b, cases) - cases * (np.log(cases) - 1))


def _times_log(shares: Floats) -> Floats:
    """As `xlogy(shares, shares)`, which is several times slower."""
    return shares * np.log(np.maximum(shares, 1e-300))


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
