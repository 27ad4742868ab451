"""The classes of pairs, where their parameters start, and the M-step.

Besides matches and unrelated pairs there are two kinds of nonmatch that agree on household fields. A family
shares nearly all of them; neighbours share some, such as a street. With one class for both, the neighbours
crowd out the families, and relatives are then taken for matches.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import BLANK, DISAGREE, Comparisons
from engine.model.anchored.frequency import TypicalShares, frequency_terms, typical_shares
from engine.model.anchored.interactions import interaction_term, pairwise_interactions
from engine.model.anchored.levels import Levels, levels_of
from engine.model.anchored.mover_stayer import (
    MoverStayer,
    all_stayers,
    initial_mover_stayer,
    refitted_mover_stayer,
)
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

MATCH, NEIGHBOURS, FAMILY = range(3)  # a second kind of family may follow

_GUESSED_EXACT, _GUESSED_PARTIAL, _GUESSED_DISAGREE = 0.7, 0.25, 0.05
# Housemates agree on a person's fields only a little beyond chance. Without these caps their class can take
# over the matches.
_EXCESS = 0.03
_NAMED_ALIKE, _SAME_NAME, _SIMILAR_NAME = 1.5, 0.02, 0.003  # the tighter cap on identifying fields
_LEAST_SHARE_UNRELATED = 0.1  # of the pairs at any level
_LEFTOVER_PRIOR_PAIRS = 5.0
FEWEST_PAIRS = 1e-3


@dataclass(frozen=True, eq=False)
class Parameters:
    probabilities: Floats  # (C, L) for matches (m), neighbours and each kind of family
    u: Floats  # (L,)
    sizes: Floats  # (C,) expected pairs in each of those classes
    moves: MoverStayer
    ties: Floats  # (F, F)
    # How much likelier than by chance two unmatched records are family: whole households come and go.
    leftover: float = 1.0

    @property
    def restarted(self) -> bool:
        """Whether a free fit found housemates, which were then given a class of their own."""
        return len(self.sizes) > FAMILY + 1

    @property
    def weights(self) -> Floats:
        return np.log(self.probabilities[MATCH] / self.u)


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """What an E-step finds."""

    by_pattern: Floats  # (3, P) expected pairs, with every kind of family together
    leftover_family: float  # family pairs of two unmatched records


@dataclass(frozen=True, eq=False)
class FittedFiles:
    """What the weights depend on in the files that the model is fitted to."""

    size_a: int
    size_b: int
    all_pairs: int
    typical: TypicalShares


@dataclass(frozen=True, eq=False)
class Problem:
    """Comparisons, prepared for fitting or scoring."""

    comparisons: Comparisons
    files: FittedFiles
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
        blank = levels.product_u * (levels.level == BLANK)
        m = blank + levels.normalised(filled) * (1 - levels.field_total(blank))
        family = np.where(levels.of_household, m, levels.product_u)
        return np.array([m, (family + levels.product_u) / 2, family])

    def free_pairs(self, matches: float) -> float:
        """The pairs among which one more match could lie."""
        files = self.files
        if not self.rivals:
            return max(files.all_pairs - matches, 1.0)
        free_a, free_b = (max(size - matches, 0) + 1 for size in (files.size_a, files.size_b))
        return free_a * (free_b if self.cardinality == "one-to-one" else files.size_b)

    def interaction(self, parameters: Parameters) -> Floats:
        """(P,) the term that allows for fields that depend on each other."""
        return parameters.moves.term(self.levels) + interaction_term(self.comparisons, parameters.ties)

    def class_odds(self, parameters: Parameters) -> Floats:
        """(C, P) each class's odds against being unrelated, before value frequencies and rivals."""
        ratios = (self.levels.in_pattern @ np.log(parameters.probabilities / parameters.u).T).T
        shares = parameters.sizes / max(self.files.all_pairs, 1)
        shares[MATCH] = parameters.sizes[MATCH] / self.free_pairs(parameters.sizes[MATCH])
        return np.exp(ratios) * shares[:, None]

    def pattern_odds(self, parameters: Parameters) -> Floats:
        """(3, P) the same, with every kind of family together, and the matches' interaction term."""
        odds = self.class_odds(parameters)
        return np.array(
            [odds[MATCH] * np.exp(self.interaction(parameters)), odds[NEIGHBOURS], odds[FAMILY:].sum(axis=0)]
        )


def prepare(
    comparisons: Comparisons, model: ModelSpec, cardinality: Cardinality, files: FittedFiles | None = None
) -> Problem:
    """Without `files`, the comparisons are those to fit to."""
    sizes = comparisons.size_a, comparisons.size_b, comparisons.all_pairs
    files = files or FittedFiles(*sizes, typical_shares(comparisons))
    levels = levels_of(comparisons)
    households = model.classes == 3 and levels.of_household.any() and not levels.of_household.all()
    if not model.rivals or comparisons.deduplicating:
        cardinality = "many-to-many"
    nothing = np.zeros(len(comparisons), np.float32)
    frequencies = frequency_terms(comparisons, files.typical) if model.frequencies else (nothing, nothing)
    return Problem(comparisons, files, levels, cardinality, bool(households), *frequencies)


def start(problem: Problem) -> Parameters:
    comparisons = problem.comparisons
    records = comparisons.size_a
    if problem.cardinality != "many-to-one":
        records = min(records, comparisons.size_b)
    shares = np.array([0.5, problem.households, problem.households])
    moves = (
        initial_mover_stayer(problem.levels, problem.guess[MATCH])
        if problem.households
        else all_stayers(problem.levels)
    )
    ties = np.zeros((len(comparisons.fields),) * 2)
    return Parameters(problem.guess, problem.levels.product_u, shares * max(records, 1), moves, ties)


def with_m(parameters: Parameters, m: Floats) -> Parameters:
    return replace(parameters, probabilities=np.vstack([m, parameters.probabilities[1:]]))


def smoothed_m(problem: Problem, level_counts: Floats, pseudo_count: float = 1.0) -> Floats:
    """Halfway between the guess and chance, so that a level that no match shows weighs little either way."""
    levels = problem.levels
    return levels.normalised(level_counts + pseudo_count * (problem.guess[MATCH] + levels.product_u) / 2)


def maximise(problem: Problem, counts: ExpectedCounts, earlier: Parameters) -> Parameters:
    levels, everything = problem.levels, max(problem.comparisons.all_pairs, 1)
    by_pattern = counts.by_pattern
    if earlier.restarted:
        kinds = problem.class_odds(earlier)[FAMILY:] + 1e-300
        by_pattern = np.vstack([by_pattern[:FAMILY], by_pattern[FAMILY] * (kinds / kinds.sum(axis=0))])
    level_counts = by_pattern @ levels.in_pattern
    sizes = by_pattern.sum(axis=1)
    sizes[MATCH] = max(sizes[MATCH], FEWEST_PAIRS)
    m = smoothed_m(problem, level_counts[MATCH])
    housemates = (
        held_near_chance(
            levels,
            levels.normalised(level_counts[one] + problem.guess[min(one, FAMILY)]),
            levels.identifying if one > FAMILY else ~levels.of_household,
        )
        for one in range(NEIGHBOURS, len(sizes))
    )
    by_chance = levels.product_u * everything
    u = levels.normalised(np.maximum(by_chance - level_counts[MATCH], _LEAST_SHARE_UNRELATED * by_chance))
    moves = refitted_mover_stayer(levels, earlier.moves, by_pattern[MATCH], m)
    ties = pairwise_interactions(problem.comparisons, m[levels.exact], sizes[MATCH])
    expected = sizes[FAMILY:].sum() * problem.free_pairs(sizes[MATCH]) / everything
    leftover = (counts.leftover_family + _LEFTOVER_PRIOR_PAIRS) / (expected + _LEFTOVER_PRIOR_PAIRS)
    return Parameters(np.array([m, *housemates]), u, sizes, moves, ties, leftover if problem.rivals else 1.0)


def held_near_chance(levels: Levels, probabilities: Floats, held: Flags) -> Floats:
    """Cap agreement on the fields that are held; what the cap takes off goes to disagreement."""
    named_alike = _NAMED_ALIKE * levels.product_u + np.where(levels.exact, _SAME_NAME, _SIMILAR_NAME)
    capped = np.minimum(probabilities, np.where(levels.identifying, named_alike, levels.product_u + _EXCESS))
    kept = np.where(levels.level == BLANK, levels.product_u, capped) * (levels.level != DISAGREE)
    rest = np.maximum(1 - levels.field_total(kept), levels.product_u / 2) * (levels.level == DISAGREE)
    return np.where(held, levels.normalised(kept + rest), probabilities)
