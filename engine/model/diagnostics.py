"""Warnings, in plain words, that a fit has found something other than the matches."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, sum_by
from engine.compare.comparisons import DISAGREE, Comparisons, FieldLevels
from engine.model.fit import FieldFit, Fit, Scores
from engine.model.winkler.interactions import class_terms
from engine.spec.linkage import Cardinality, Spec, single_sides
from engine.spec.model import unused_options

_FEW_MATCHES = 20  # below this, shares among the matches are too noisy to warn about
_TELLING = 0.2  # a field on which fewer random pairs agree can tell people apart
_MOSTLY = 0.6
_NEVER = 0.001  # expected pairs
_VETO = -10.0  # a weight that comes from smoothing, and not from the data


def fit_warnings(comparisons: Comparisons, fit: Fit, scores: Scores, spec: Spec) -> tuple[str, ...]:
    warnings = [*_unused(fit), *_unconverged(comparisons, fit)]
    matches = pattern_matches(comparisons, scores)
    warnings += _too_many(comparisons, float(matches.sum()), spec)
    if not fit.fields and not fit.label_count:
        warnings.append(
            "These scores were imported, and no labels have checked them. Label a sample and refit before "
            "relying on the error rates."
        )
    if fit.fields and matches.sum() >= _FEW_MATCHES:
        agreement = _agreement(comparisons, matches)
        warnings += list(_households(agreement)) or _blocking(comparisons, scores, agreement, spec)
        warnings += _backwards(comparisons, fit)
        warnings += _unseen(comparisons, fit, scores, float(matches.sum()))
    return tuple(warnings)


def pattern_matches(comparisons: Comparisons, scores: Scores) -> Floats:
    """(P,) the matches expected among the candidates with each pattern."""
    retained = sum_by(comparisons.pattern, scores.probability, len(comparisons.counts))
    return retained + comparisons.dropped * expit(scores.pattern_weight + scores.prior_log_odds)


def _unused(fit: Fit) -> Iterator[str]:
    if options := unused_options(fit.model):
        owner = "the paper's models" if fit.model.name == "anchored" else "the anchored model"
        yield f"These settings apply only to {owner} and were not used: {', '.join(options)}."


def _unconverged(comparisons: Comparisons, fit: Fit) -> Iterator[str]:
    if fit.stop_reason != "iteration limit":
        return
    advice = "Allow more iterations, and see whether the links change."
    if (
        fit.model.name != "anchored"
        and not fit.label_weight
        and any(class_terms(comparisons.fields, fit.model))
    ):
        advice = (
            "Without labels, interactions can drift away from the matches the longer they are fitted. "
            "Label a sample, or compare the links after 5 iterations."
        )
    yield f"The fit was still moving at its limit of {fit.model.iterations:,} iterations. {advice}"


def overfull(comparisons: Comparisons, matches: float, cardinality: Cardinality) -> int | None:
    """The most matches that the files have room for, if `matches` is plainly more."""
    sizes = comparisons.size_a, comparisons.size_b
    room = [sizes[side] for side in single_sides(cardinality, comparisons.deduplicating)]
    return min(room) if room and matches > 1.05 * min(room) + 1 else None


def _too_many(comparisons: Comparisons, matches: float, spec: Spec) -> Iterator[str]:
    if most := overfull(comparisons, matches, spec.cardinality):
        yield (
            f"The model expects {matches:,.0f} matches, but the files have room for only {most:,}. "
            "It is counting other pairs as matches, or a file holds duplicates; its error rates are too low."
        )


def _level_counts(comparisons: Comparisons, column: int, counts: Floats | None = None) -> Floats:
    size = len(comparisons.fields[column].levels)
    return sum_by(comparisons.patterns[:, column], comparisons.counts if counts is None else counts, size)


def _agreement(comparisons: Comparisons, matches: Floats) -> dict[FieldLevels, float]:
    """For each field that can tell people apart, how far beyond chance the matches agree at least in part."""
    shares = {}
    for column, field in enumerate(comparisons.fields):
        counts, filled = _level_counts(comparisons, column, matches), sum(field.u[DISAGREE:])
        chance = sum(field.u[DISAGREE + 1 :]) / filled
        if field.u[-1] / filled < _TELLING and counts[DISAGREE:].sum() >= _FEW_MATCHES / 2:
            share = counts[DISAGREE + 1 :].sum() / counts[DISAGREE:].sum()
            shares[field] = float((share - chance) / (1 - chance))
    return shares


def _households(agreement: dict[FieldLevels, float]) -> Iterator[str]:
    person = {field.name: share for field, share in agreement.items() if field.role == "person"}
    household = [share for field, share in agreement.items() if field.role == "household"]
    if person and len(household) > 1 and max(person.values()) < _MOSTLY and np.median(household) > 0.8:
        yield (
            "The pairs taken for matches look like members of one household: they agree on household "
            f"fields, but often not on {', '.join(person)}. Use three classes or the anchored model, "
            "or label some pairs."
        )


def _blocking(
    comparisons: Comparisons, scores: Scores, agreement: dict[FieldLevels, float], spec: Spec
) -> list[str]:
    for bit, blocking_pass in enumerate(spec.passes):
        keys = {key.field for key in blocking_pass.keys}
        others = [share for field, share in agreement.items() if field.name not in keys]
        if keys and others and max(others) < _MOSTLY / 2:
            found = (comparisons.found_by >> bit) & 1 == 1
            if scores.probability[found].sum() > 0.5 * scores.probability.sum():
                return [
                    f'The pairs taken for matches look like the blocking pass "{blocking_pass}": they agree '
                    "on its keys and on little else. Use the anchored model, or label some pairs."
                ]
    return []


def _backwards(comparisons: Comparisons, fit: Fit) -> Iterator[str]:
    names = [
        field.name
        for column, field in enumerate(fit.fields)
        if field.weights[-1] < field.weights[DISAGREE] - 0.1
        and _level_counts(comparisons, column)[[DISAGREE, -1]].all()
    ]
    if names:
        yield (
            f"Agreement counts for less than disagreement on {', '.join(names)}. Either the files record "
            "different things there, or the model has not found the matches."
        )


def _unseen(comparisons: Comparisons, fit: Fit, scores: Scores, matches: float) -> Iterator[str]:
    never_agree, unlearned = [], []
    for column, (levels, fitted) in enumerate(zip(comparisons.fields, fit.fields, strict=True)):
        counts = _level_counts(comparisons, column)
        if not counts[DISAGREE + 1 :].any():
            never_agree.append(levels.name)
        unlearned += [
            f"{levels.name} ({levels.levels[level]})"
            for level in np.flatnonzero(counts).tolist()
            if _state_share(fitted, level) * matches < _NEVER
            and _rules_out(comparisons, scores, column, level, fitted.weights[level])
        ]
    if never_agree:
        yield (
            f"No candidate pair agrees, even in part, on {', '.join(never_agree)}. "
            "Check that the right columns are compared."
        )
    if unlearned:
        more = f" and {len(unlearned) - 4} more" if len(unlearned) > 4 else ""
        advice = "Label some pairs" if fit.model.name == "anchored" else "Raise the prior α a little"
        yield (
            f"The model has seen no match at these levels: {', '.join(unlearned[:4])}{more}. They alone rule "
            f"out pairs that are otherwise likely matches. {advice} if that is too strict."
        )


def _rules_out(comparisons: Comparisons, scores: Scores, column: int, level: int, weight: float) -> bool:
    if weight > _VETO:
        return False
    pairs = (comparisons.patterns[:, column] == level)[comparisons.pattern]
    log_odds = scores.weight[pairs] + scores.prior_log_odds
    return bool(((log_odds < 0) & (log_odds - weight > 3)).any())


def _state_share(fitted: FieldFit, level: int) -> float:
    """The level's m, together with that of the levels that a small base merges with it."""
    return float(np.sum(fitted.m, where=np.isclose(fitted.weights, fitted.weights[level])))
