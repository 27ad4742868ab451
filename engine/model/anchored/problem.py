"""The anchored model's parameters, and comparisons prepared for fitting or scoring."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import DISAGREE, Comparisons
from engine.model.anchored.aspects import OF_HOUSEHOLD, Aspect
from engine.model.anchored.background import Background
from engine.model.anchored.levels import Levels, levels_of
from engine.model.anchored.m_probabilities import MatchPrior, match_prior, typical_m, within_bounds
from engine.model.anchored.match_kinds import KindsModel, MatchKinds
from engine.model.anchored.partition import copying_odds
from engine.model.anchored.relations import Relation, constrained, relations_for
from engine.model.anchored.settings import Settings
from engine.model.anchored.swaps import swap_term
from engine.model.one_to_one.rivals import MAX_LOG_ODDS
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

MATCH = 0
RELATED = slice(1, None)
_ALIAS_KEEPS = 0.3  # of its other fields, from chance to a match


@dataclass(frozen=True, eq=False)
class Parameters:
    """Shapes: R relations, L levels."""

    m: Floats  # (L,)
    u: Floats  # (L,)
    kinds: MatchKinds
    bare: Floats  # (2,) the shares of the matches that share only their identifier, or only their names
    cases: float  # matches, with the k records of one person counted as k - 1
    related: Floats  # (R, L) each relation's probabilities
    sizes: Floats  # (R,) in pairs of people


@dataclass(frozen=True, eq=False)
class PatternOdds:
    """The classes' odds against being strangers, for values of typical rarity. Shapes: C = 1 + R classes."""

    odds: Floats  # (P, C)
    sharing: Floats  # (L, C) the part of a class's pairs at a level that are not there by chance
    match_kinds: Floats  # (P, 3) the parts of a match's odds: the usual kinds', and the two bare ones'


@dataclass(frozen=True, eq=False)
class Problem:
    comparisons: Comparisons
    levels: Levels
    background: Background
    model: ModelSpec
    cardinality: Cardinality  # many-to-many where rivals do not compete
    settings: Settings

    @property
    def rivals(self) -> bool:
        return self.cardinality != "many-to-many"

    @property
    def counts_people(self) -> bool:
        """Whether the pairs of one person's many records are taken together."""
        return self.model.clusters and self.comparisons.deduplicating

    def of_patterns(self, keep: Flags) -> "Problem":
        """For `pattern_odds` and the M-step alone, since the pairs' patterns are not renumbered."""
        compared = replace(self.comparisons, patterns=self.comparisons.patterns[keep])
        return replace(self, comparisons=compared, levels=levels_of(compared))

    def of(self, *aspects: Aspect) -> Flags:
        """(L,)"""
        return self.background.aspects.are(*aspects)[self.levels.field]

    @cached_property
    def u(self) -> Floats:
        """Where u starts."""
        fields, bounds = self.comparisons.fields, self.model.bounds
        return within_bounds(fields, self.levels, self.background.u, bounds, "unrelated")

    @cached_property
    def prior(self) -> MatchPrior:
        return match_prior(self.levels, self.background.aspects.of_field)

    @cached_property
    def typical_m(self) -> Floats:
        return typical_m(self.levels, self.prior, self.u)

    @cached_property
    def relations(self) -> tuple[Relation, ...]:
        if self.model.classes == 2:
            return ()
        compared = self.comparisons
        return relations_for(compared.fields, self.background.aspects, compared.deduplicating, self.settings)

    def probabilities(self, relation: Relation, counts: Floats | None, stayers: Floats, u: Floats) -> Floats:
        """(L,) a relation's, from its counts or else at its start."""
        aspects, fields = self.background.aspects, self.comparisons.fields
        own = constrained(relation, counts, stayers, u, self.levels, aspects, self.settings)
        bounds = self.model.bounds if relation.of_household else ()
        return within_bounds(fields, self.levels, own, bounds, "household")

    @cached_property
    def typical_related(self) -> Floats:
        """(R, L) to start from and to smooth by."""
        rows = [self.probabilities(one, None, self.typical_m, self.u) for one in self.relations]
        return np.array(rows).reshape(-1, len(self.u))

    @cached_property
    def lasting(self) -> Flags:
        """(L,) the fields that a move leaves alone. A site's address is one, unless rivals show otherwise."""
        aspects = self.background.aspects
        return (aspects.lasting | aspects.are(Aspect.HOME) & (aspects.of_sites and not self.rivals))[
            self.levels.field
        ]

    @cached_property
    def kinds_model(self) -> KindsModel:
        prior_matches = self.settings.prior_kind_matches
        is_own = np.array([field.role == "person" for field in self.comparisons.fields])[self.levels.field]
        movable = ~(self.lasting | self.of(Aspect.CONTACT) & is_own)
        return KindsModel(self.levels, self.u, self.prior, movable, self.of(Aspect.SURNAME), prior_matches)

    @cached_property
    def names(self) -> Flags:
        """(L,) what a match keeps when all else has changed."""
        return self.lasting | self.background.aspects.names[self.levels.field]

    def bare_m(self, m: Floats, u: Floats) -> Floats:
        """(2, L) for an alias, who has little but the identifier; and for a match that has only its names."""
        alias = u + np.where(self.of(Aspect.SEX), 1, _ALIAS_KEEPS) * (m - u)
        alias = np.where(self.of(Aspect.IDENTIFIER), self.levels.exact + 1e-9, alias)
        return np.array([self.levels.with_blanks(alias, u), np.where(self.names, m, u)])

    @property
    def pairs_of_people(self) -> float:
        people_a_record = self.background.people_a_record if self.model.clusters else 1.0
        return max(self.background.files.all_pairs * people_a_record**2, 1.0)

    def free_records(self, matches: float) -> tuple[float, float]:
        """Each file's records that could have one more match."""
        size_a, size_b = self.background.files.size_a, self.background.files.size_b
        free_a, free_b = (max(size - matches, 0) + 1 for size in (size_a, size_b))
        return free_a if self.rivals else size_a, free_b if self.cardinality == "one-to-one" else size_b

    def free_share(self, matches: float) -> float:
        """The share of all pairs in which both records could."""
        return (
            min(float(np.prod(self.free_records(matches))) / self.pairs_of_people, 1.0)
            if self.rivals
            else 1.0
        )

    def prior_odds(self, cases: float) -> float:
        """That two records match, other pairs aside."""
        files = self.background.files
        if self.rivals:
            return cases / float(np.prod(self.free_records(cases)))
        if not (files.deduplicating and self.model.clusters):
            return cases / max(files.all_pairs - cases, 1.0)
        allowed = max(files.all_pairs, 1) / max(files.size_a * (files.size_a - 1) / 2, 1)
        return copying_odds(files.size_a, cases) / allowed

    def pattern_odds(self, parameters: Parameters) -> PatternOdds:
        levels, m, bare = self.levels, parameters.m, parameters.bare
        ratios = np.vstack([m, self.bare_m(m, parameters.u), parameters.related]) / parameters.u
        odds = levels.in_pattern @ np.log(ratios).T
        odds[:, 0] += parameters.kinds.term(levels) + swap_term(self.comparisons, levels, m)
        at_home = [
            at for at, one in enumerate(self.relations, 3) if one.look_alike or one.name == "residents"
        ]
        if at_home:
            odds[:, at_home] += parameters.kinds.careless_housemates(levels, self.of(*OF_HOUSEHOLD))[:, None]
        np.exp(np.minimum(odds, 2 * MAX_LOG_ODDS, out=odds), out=odds)
        odds[:, :3] *= np.append(1 - bare.sum(), bare) * self.prior_odds(parameters.cases)
        odds[:, 3:] *= parameters.sizes / self.pairs_of_people
        kinds = odds[:, :3].copy()
        odds[:, 2] = kinds.sum(axis=1)
        by_chance = ratios[3:, levels.starts + DISAGREE][:, levels.field]
        sharing = np.vstack([np.ones(len(m)), np.clip(1 - by_chance / ratios[3:], 0, 1)])
        return PatternOdds(np.ascontiguousarray(odds[:, 2:]), np.ascontiguousarray(sharing.T), kinds)
