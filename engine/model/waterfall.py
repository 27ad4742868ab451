"""One pair's weight, taken apart into its fields and terms."""

from engine.compare.comparisons import Comparisons
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.model.calibration.boosting import LEARNED_TERM, evidence_shares, features_of
from engine.model.families import family_of
from engine.model.fit import Fit, Scores, WaterfallStep

_FIELD_MEANING = "The log of how much more often matches show this level than other pairs do."
_LEARNED_MEANING = "How far the labels moved this pair on that evidence, beyond what the model makes of it."
_MOST_REASONS, _LEAST_REASON = 3, 0.1


def waterfall(
    pairs: PairList, fit: Fit, scores: Scores, pair: int, values: RecordValues | None = None
) -> list[WaterfallStep]:
    """The steps add up to the pair's weight. With `values`, they name the evidence that the trees used."""
    steps, family = [], family_of(fit)
    if isinstance(pairs, Comparisons):
        levels = pairs.patterns[pairs.pattern[pair]]
        steps = [
            WaterfallStep(field.name, field.levels[level], fitted.weights[level], _FIELD_MEANING)
            for field, fitted, level in zip(pairs.fields, fit.fields, levels, strict=True)
        ]
    for name, term in scores.terms.items():
        weight = float(term[pair])
        if name == LEARNED_TERM.name and weight and values:
            reasons = _reasons(evidence_shares(fit.trees, features_of(pairs, scores, values), pair))
            steps += reasons
            weight -= sum(reason.weight for reason in reasons)
        steps.append(WaterfallStep(name, "", weight, family.term(name).meaning))
    return steps


def _reasons(shares: dict[str, float]) -> list[WaterfallStep]:
    """The evidence that counted most with the trees. The rest stays in their own term."""
    largest = sorted(shares.items(), key=lambda share: -abs(share[1]))[:_MOST_REASONS]
    return [
        WaterfallStep(f"{name}, {LEARNED_TERM.name}", "from the labels", share, _LEARNED_MEANING)
        for name, share in largest
        if abs(share) >= _LEAST_REASON
    ]
