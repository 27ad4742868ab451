"""One pair's weight, taken apart into its fields and terms."""

from engine.compare.comparisons import Comparisons
from engine.compare.pair_list import PairList
from engine.model.families import family_of
from engine.model.fit import Fit, Scores, WaterfallStep

_FIELD_MEANING = "The log of how much more often matches show this level than other pairs do."


def waterfall(pairs: PairList, fit: Fit, scores: Scores, pair: int) -> list[WaterfallStep]:
    """The steps add up to the pair's weight."""
    steps, family = [], family_of(fit)
    if isinstance(pairs, Comparisons):
        levels = pairs.patterns[pairs.pattern[pair]]
        steps = [
            WaterfallStep(field.name, field.levels[level], fitted.weights[level], _FIELD_MEANING)
            for field, fitted, level in zip(pairs.fields, fit.fields, levels, strict=True)
        ]
    return steps + [
        WaterfallStep(name, "", float(values[pair]), family.term(name).meaning)
        for name, values in scores.terms.items()
    ]
