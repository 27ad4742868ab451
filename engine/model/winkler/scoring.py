"""A fitted Winkler model, and the weight that it gives a pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.model.family import ModelInput
from engine.model.fit import FieldFit, Scores, field_weight_sum
from engine.model.terms import WeightTerm, add_terms
from engine.model.winkler.cells import Recoding, recode
from engine.model.winkler.mixture import Mixture, log_odds


@dataclass(frozen=True, eq=False)
class RegionalMixture:
    regions: tuple[str, ...]  # in upper case
    mixture: Mixture


@dataclass(frozen=True, eq=False)
class WinklerModel:
    base: int
    frequency_cuts: dict[int, Floats]
    mixture: Mixture
    has_interactions: bool
    regional: tuple[RegionalMixture, ...] | None = None  # a region in none of these uses `mixture`


@dataclass(frozen=True, eq=False)
class WinklerScoring:
    """Each term is what one more step beyond independent fields adds to the weight."""

    model: WinklerModel
    data: ModelInput
    recoding: Recoding

    def cell_weights(self, mixture: Mixture) -> Floats:
        return log_odds(mixture, self.recoding.cells) - self.model.mixture.prior_log_odds

    @cached_property
    def by_cell(self) -> Floats:
        return self.cell_weights(self.model.mixture)

    @cached_property
    def by_classes(self) -> Floats:
        """(P,) with every class's fields taken as independent."""
        mixture = self.model.mixture
        return self.cell_weights(mixture.with_terms([[] for _ in mixture.classes]))[self.recoding.of_pattern]

    def household(self, weight: Floats) -> Floats | None:
        if len(self.model.mixture.classes) < 3:
            return None
        return self.by_classes[self.data.comparisons.pattern] - weight

    def interaction(self, weight: Floats) -> Floats | None:
        if not self.model.has_interactions:
            return None
        return self.by_cell[self.recoding.of_pattern][self.data.comparisons.pattern] - weight

    def frequency(self, _: Floats) -> Floats | None:
        if not self.model.frequency_cuts:
            return None
        by_pattern = self.by_cell[self.recoding.of_pattern]
        return self.by_cell[self.recoding.of_pair] - by_pattern[self.data.comparisons.pattern]

    def region(self, _: Floats) -> Floats | None:
        if self.model.regional is None or self.data.regions is None:
            return None
        names, codes = self.data.regions
        term = np.zeros(len(self.data.pairs))
        for own in self.model.regional:
            pairs = np.isin([name.upper() for name in names], own.regions)[codes[self.data.pairs.a]]
            term[pairs] = (self.cell_weights(own.mixture) - self.by_cell)[self.recoding.of_pair[pairs]]
        return term


# The sampler uses none: they are measured against the candidates' u, and it uses that of all pairs.
TERMS = tuple(
    WeightTerm(compute.__name__, meaning, compute)
    for compute, meaning in (
        (WinklerScoring.household, "Allows for members of one household, who also agree in this way."),
        (WinklerScoring.interaction, "Allows for fields that tend to agree or differ together."),
        (WinklerScoring.frequency, "Agreement on a rare value says more than on a common one."),
        (WinklerScoring.region, "What the parameters of this record's own region change."),
    )
)


def score_winkler(model: WinklerModel, fields: tuple[FieldFit, ...], data: ModelInput) -> Scores:
    comparisons = data.comparisons
    scoring = WinklerScoring(model, data, recode(comparisons, model.base, model.frequency_cuts))
    by_fields = field_weight_sum(fields, comparisons.patterns)[comparisons.pattern]
    weight, terms = add_terms(by_fields, TERMS, scoring)
    return Scores(weight, model.mixture.prior_log_odds, terms, scoring.by_cell[scoring.recoding.of_pattern])
