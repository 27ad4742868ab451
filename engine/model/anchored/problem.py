"""The anchored model's parameters, and comparisons prepared for fitting or scoring."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import Comparisons
from engine.model.anchored.frequency import TypicalShares, typical_shares, value_groups
from engine.model.anchored.interactions import interaction_term
from engine.model.anchored.levels import Levels, levels_of
from engine.model.anchored.m_probabilities import typical_m
from engine.model.anchored.match_kinds import MatchKinds
from engine.model.anchored.nonmatch_classes import NonmatchClass, classes_for, first_probabilities
from engine.model.anchored.priors import Aspect
from engine.model.anchored.swaps import swap_term
from engine.spec.linkage import Cardinality
from engine.spec.model import Bound, ModelSpec

MATCH = 0
NONMATCHES = slice(1, None)


@dataclass(frozen=True, eq=False)
class Parameters:
    """Shapes: C classes, the matches and then `Problem.classes`; L levels; F fields."""

    probabilities: Floats  # (C, L); the first row is m
    u: Floats  # (L,)
    sizes: Floats  # (C,) expected pairs; of matches, the separate cases
    matches: float  # expected pairs, which are more where an entity has three records or more
    # (C,) how much likelier two unmatched records are to be of the class than any two: families come and go
    leftover: Floats
    kinds: MatchKinds
    interactions: Floats  # (F, F)

    @property
    def weights(self) -> Floats:
        return np.log(self.probabilities[MATCH] / self.u)

    def with_m(self, m: Floats) -> "Parameters":
        return replace(self, probabilities=np.vstack([m, self.probabilities[NONMATCHES]]))


@dataclass(frozen=True, eq=False)
class FittedFiles:
    """What the weights depend on in the files that the model is fitted to."""

    size_a: int
    size_b: int
    all_pairs: int
    typical: TypicalShares


@dataclass(frozen=True, eq=False)
class Problem:
    comparisons: Comparisons
    files: FittedFiles
    levels: Levels
    cardinality: Cardinality  # many-to-many where rivals do not compete
    classes: tuple[NonmatchClass, ...]
    bounds: tuple[Bound, ...]
    mixes_kinds: bool
    frequencies: bool
    clusters: bool

    @property
    def rivals(self) -> bool:
        return self.cardinality != "many-to-many"

    @cached_property
    def guess(self) -> Floats:
        """(C, L) typical probabilities for each class, to start from and to smooth by."""
        m = typical_m(self.levels)
        return np.array([m, *(first_probabilities(one, self.levels, m) for one in self.classes)])

    @cached_property
    def same_values(self) -> Flags:
        """(C, G) the groups of fields whose rarity counts for each class."""
        return np.array([value_groups(Aspect), *(value_groups(one.same_values) for one in self.classes)])

    def free_records(self, matches: float) -> tuple[float, float]:
        """Each file's records that could have one more match."""
        size_a, size_b = self.files.size_a, self.files.size_b
        free_a, free_b = (max(size - matches, 0) + 1 for size in (size_a, size_b))
        return free_a if self.rivals else size_a, free_b if self.cardinality == "one-to-one" else size_b

    def free_pairs(self, matches: float) -> float:
        """The pairs among which one more match could lie."""
        return (
            float(np.prod(self.free_records(matches)))
            if self.rivals
            else max(self.files.all_pairs - matches, 1.0)
        )

    def chance_agreement(self, parameters: Parameters) -> Floats:
        """(F,) u of exact agreement, where neither value is blank."""
        return (parameters.u / self.levels.field_total(parameters.u * self.levels.filled))[self.levels.exact]

    def interaction(self, parameters: Parameters) -> Floats:
        """(P,) the term that allows for fields that depend on each other."""
        return self._within_matches(parameters) + interaction_term(self.comparisons, parameters.interactions)

    def _within_matches(self, parameters: Parameters) -> Floats:
        """(P,) for the fields of a match that change together."""
        swaps = swap_term(self.comparisons, self.levels, parameters.probabilities[MATCH])
        return parameters.kinds.term(self.levels) + swaps

    def pattern_odds(self, parameters: Parameters) -> Floats:
        """(P, C) each class's odds against being unrelated, before value frequencies and rivals."""
        shares = parameters.sizes / max(self.files.all_pairs, 1)
        shares[MATCH] = parameters.sizes[MATCH] / self.free_pairs(parameters.sizes[MATCH])
        log_ratios = self.levels.in_pattern @ np.log(parameters.probabilities / parameters.u).T
        log_ratios[:, MATCH] += self._within_matches(parameters)
        together = [at for at, one in enumerate(self.classes, 1) if one.lives_together or one.shared]
        if together:
            log_ratios[:, together] += parameters.kinds.careless_housemates(self.levels)[:, None]
        # A household's fields agree by chance only among unrelated pairs. A person's own do so wherever they
        # are not shared, so only matches and look-alikes lose by that.
        of_household = np.array([field.role == "household" for field in self.comparisons.fields])
        personal = parameters.interactions * np.outer(~of_household, ~of_household)
        log_ratios += interaction_term(self.comparisons, parameters.interactions - personal)[:, None]
        alike = [MATCH, *(at for at, one in enumerate(self.classes, 1) if one.look_alike)]
        log_ratios[:, alike] += interaction_term(self.comparisons, personal)[:, None]
        return np.exp(log_ratios, out=log_ratios) * shares


def fitted_files(pairs: Comparisons) -> FittedFiles:
    return FittedFiles(pairs.size_a, pairs.size_b, pairs.all_pairs, typical_shares(pairs))


def prepare(
    comparisons: Comparisons, model: ModelSpec, cardinality: Cardinality, files: FittedFiles | None = None
) -> Problem:
    """Without `files`, the comparisons are those to fit to."""
    files = files or fitted_files(comparisons)
    levels = levels_of(comparisons)
    return Problem(
        comparisons=comparisons,
        files=files,
        levels=levels,
        cardinality=cardinality if model.rivals and not comparisons.deduplicating else "many-to-many",
        classes=classes_for(levels) if model.classes == 3 else (),
        bounds=model.bounds,
        mixes_kinds=model.classes == 3,
        frequencies=model.frequencies,
        clusters=model.clusters and comparisons.deduplicating,
    )
