"""The classes of pairs, where their parameters start, and the M-step.

Besides matches and unrelated pairs there are two kinds of nonmatch that agree on household fields. A family
shares nearly all of them; neighbours share some, such as a street. With one class for both, the neighbours
crowd out the families, and relatives are then taken for matches.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.model.anchored.frequency import frequency_terms
from engine.model.anchored.moves import Moves, guessed_moves, no_moves, refitted_moves
from engine.model.anchored.ties import find_ties, tie_term
from engine.model.levels import Levels, levels_of
from engine.pairs.comparisons import BLANK, DISAGREE, Comparisons
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

MATCH, FAMILY, NEIGHBOURS = range(3)

_GUESSED_EXACT, _GUESSED_PARTIAL, _GUESSED_DISAGREE = 0.7, 0.25, 0.05
# Housemates agree on a person's fields only a little beyond chance. Without this cap their class can take
# over the matches.
_HOUSEMATES_EXCESS = 0.03
_LEAST_SHARE_UNRELATED = 0.1  # of the pairs at any level
_LEFTOVER_PRIOR_PAIRS = 5.0
FEWEST_PAIRS = 1e-3


@dataclass(frozen=True, eq=False)
class Parameters:
    probabilities: Floats  # (3, L) for matches (m), families and neighbours
    u: Floats  # (L,)
    sizes: Floats  # (3,) expected pairs in each of those classes
    moves: Moves
    ties: Floats  # (F, F)
    # How much likelier than by chance two unmatched records are family: whole households come and go.
    leftover: float = 1.0

    @property
    def weights(self) -> Floats:
        return np.log(self.probabilities[MATCH] / self.u)


@dataclass(frozen=True, eq=False)
class Counts:
    """What an E-step finds."""

    by_pattern: Floats  # (3, P) expected pairs
    leftover_family: float  # family pairs of two unmatched records


@dataclass(frozen=True, eq=False)
class Problem:
    comparisons: Comparisons
    levels: Levels
    cardinality: Cardinality  # many-to-many where rivals do not compete
    households: bool
    frequency: Floats  # (N,) the term in each pair's weight
    household_frequency: Floats  # (N,) its part from household fields, which a family shares

    @property
    def rivals(self) -> bool:
        return self.cardinality != "many-to-many"

    @cached_property
    def guess(self) -> Floats:
        """(3, L) rough probabilities for each class, to start from and to smooth by."""
        levels = self.levels
        partial = (levels.level > DISAGREE) & ~levels.exact
        filled = (
            _GUESSED_EXACT * levels.exact
            + _GUESSED_PARTIAL * partial / np.maximum(levels.field_total(partial), 1)
            + _GUESSED_DISAGREE * (levels.level == DISAGREE)
        )
        blank = levels.chance * (levels.level == BLANK)
        m = blank + levels.normalised(filled) * (1 - levels.field_total(blank))
        family = np.where(levels.of_household, m, levels.chance)
        return np.array([m, family, (family + levels.chance) / 2])

    def free_pairs(self, matches: float) -> float:
        """The pairs among which one more match could lie."""
        comparisons = self.comparisons
        if not self.rivals:
            return max(comparisons.all_pairs - matches, 1.0)
        free_a, free_b = (max(size - matches, 0) + 1 for size in (comparisons.size_a, comparisons.size_b))
        return free_a * (free_b if self.cardinality == "one-to-one" else comparisons.size_b)

    def interaction(self, parameters: Parameters) -> Floats:
        """(P,) the term that allows for fields that depend on each other."""
        return parameters.moves.term(self.levels) + tie_term(self.comparisons, parameters.ties)

    def pattern_odds(self, parameters: Parameters) -> Floats:
        """(3, P) each class's odds against being unrelated, before value frequencies and rivals."""
        ratios = self.levels.in_pattern @ np.log(parameters.probabilities / parameters.u).T
        ratios[:, MATCH] += self.interaction(parameters)
        everything = max(self.comparisons.all_pairs, 1)
        among = np.array([self.free_pairs(parameters.sizes[MATCH]), everything, everything])
        return np.exp(ratios.T) * (parameters.sizes / among)[:, None]


def pose(comparisons: Comparisons, model: ModelSpec, cardinality: Cardinality) -> Problem:
    levels = levels_of(comparisons)
    households = model.classes == 3 and levels.of_household.any() and not levels.of_household.all()
    if not model.rivals or comparisons.deduplicating:
        cardinality = "many-to-many"
    nothing = np.zeros(len(comparisons), np.float32)
    frequencies = frequency_terms(comparisons) if model.frequencies else (nothing, nothing)
    return Problem(comparisons, levels, cardinality, bool(households), *frequencies)


def start(problem: Problem) -> Parameters:
    comparisons = problem.comparisons
    records = comparisons.size_a
    if problem.cardinality != "many-to-one":
        records = min(records, comparisons.size_b)
    shares = np.array([0.5, problem.households, problem.households])
    moves = (
        guessed_moves(problem.levels, problem.guess[MATCH])
        if problem.households
        else no_moves(problem.levels)
    )
    ties = np.zeros((len(comparisons.fields),) * 2)
    return Parameters(problem.guess, problem.levels.chance, shares * max(records, 1), moves, ties)


def smoothed_m(problem: Problem, level_counts: Floats, pseudo_count: float = 1.0) -> Floats:
    """Halfway between the guess and chance, so that a level that no match shows weighs little either way."""
    levels = problem.levels
    return levels.normalised(level_counts + pseudo_count * (problem.guess[MATCH] + levels.chance) / 2)


def maximise(problem: Problem, counts: Counts, earlier: Parameters) -> Parameters:
    levels, everything = problem.levels, max(problem.comparisons.all_pairs, 1)
    level_counts = counts.by_pattern @ levels.in_pattern
    sizes = counts.by_pattern.sum(axis=1)
    sizes[MATCH] = max(sizes[MATCH], FEWEST_PAIRS)
    housemates = (
        _as_housemates(levels, levels.normalised(level_counts[one] + problem.guess[one]))
        for one in (FAMILY, NEIGHBOURS)
    )
    probabilities = np.array([smoothed_m(problem, level_counts[MATCH]), *housemates])
    by_chance = levels.chance * everything
    u = levels.normalised(np.maximum(by_chance - level_counts[MATCH], _LEAST_SHARE_UNRELATED * by_chance))
    moves = refitted_moves(levels, earlier.moves, counts.by_pattern[MATCH], probabilities[MATCH])
    ties = find_ties(problem.comparisons, probabilities[MATCH, levels.exact], sizes[MATCH])
    if not problem.rivals:
        return Parameters(probabilities, u, sizes, moves, ties)
    expected = sizes[FAMILY] * problem.free_pairs(sizes[MATCH]) / everything
    leftover = (counts.leftover_family + _LEFTOVER_PRIOR_PAIRS) / (expected + _LEFTOVER_PRIOR_PAIRS)
    return Parameters(probabilities, u, sizes, moves, ties, leftover)


def _as_housemates(levels: Levels, probabilities: Floats) -> Floats:
    """Hold a person's fields close to chance; what the cap takes off goes to disagreement."""
    capped = np.minimum(probabilities, levels.chance + _HOUSEMATES_EXCESS)
    held = np.where(levels.level == BLANK, levels.chance, capped) * (levels.level != DISAGREE)
    rest = np.maximum(1 - levels.field_total(held), levels.chance / 2) * (levels.level == DISAGREE)
    return np.where(levels.of_household, probabilities, levels.normalised(held + rest))
