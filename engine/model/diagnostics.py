"""Warnings, in plain words, that a fit has found something other than the matches."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, sum_by
from engine.compare.comparisons import DISAGREE, Comparisons, FieldLevels
from engine.compare.pair_list import PairList
from engine.model.families import FAMILIES, family_of
from engine.model.fit import FieldFit, Fit, Scores
from engine.model.one_to_one.room import overfull
from engine.model.residuals import Residual
from engine.progress import Progress, silent
from engine.spec.linkage import Spec

_FEW_MATCHES = 20  # below this, shares among the matches are too noisy to warn about
_TELLING = 0.2  # a field on which fewer random pairs agree can tell people apart
_MOSTLY = 0.5  # true matches agree beyond chance at least this often on some further field
_NEARLY_ALWAYS = 0.8  # as housemates agree on household fields
_NEVER = 0.001  # expected matches at a level
_CLEARLY_LESS = 1.0  # a gap in weight that chance does not make on a field that says nothing
_LIKELY = 3.0  # log-odds
_LEVELS_NAMED = 4  # in one warning
_VETO = -10.0  # a weight that comes from smoothing, and not from the data

_UNCHECKED_IMPORT = (
    "These scores were imported, and no labels have checked them. Label a sample and refit before relying on "
    "the error rates."
)


def fit_warnings(pairs: PairList, fit: Fit, scores: Scores, spec: Spec) -> tuple[str, ...]:
    if not isinstance(pairs, Comparisons) or not family_of(fit).compares_fields:
        unchecked = () if fit.label_count else (_UNCHECKED_IMPORT,)
        return (*_too_many(pairs, float(scores.probability.sum()), spec), *unchecked)
    matches = pattern_matches(pairs, scores)
    warnings = [*_unused(fit), *_unconverged(pairs, fit), *_too_many(pairs, float(matches.sum()), spec)]
    if matches.sum() >= _FEW_MATCHES:
        warnings += _wrong_class(pairs, fit, _agreement(pairs, matches), spec)
        warnings += _backwards(pairs, fit, matches)
        warnings += _unseen(pairs, fit, scores, matches)
    return tuple(warnings)


def residual_check(
    comparisons: Comparisons, fit: Fit, scores: Scores, progress: Progress = silent
) -> tuple[Residual, ...]:
    """Every two fields, among matches and among nonmatches; the dependent ones first, clearest on top."""
    if len(fit.fields) < 2 or not len(comparisons.counts):
        return ()
    found = family_of(fit).residuals(comparisons, fit, pattern_matches(comparisons, scores), progress)
    return tuple(sorted(found, key=lambda residual: (not residual.dependent, -abs(residual.z))))


def pattern_matches(comparisons: Comparisons, scores: Scores) -> Floats:
    """(P,) the matches expected among the candidates with each pattern."""
    retained = sum_by(comparisons.pattern, scores.probability, len(comparisons.counts))
    return retained + comparisons.dropped * expit(scores.pattern_weight + scores.prior_log_odds)


def _unused(fit: Fit) -> Iterator[str]:
    if options := family_of(fit).unused_options(fit.model):
        owners = " or ".join(family.title for family in FAMILIES if set(options) & set(family.options))
        yield f"These settings apply only to {owners} and were not used: {', '.join(options)}."


def _unconverged(comparisons: Comparisons, fit: Fit) -> Iterator[str]:
    if fit.stop_reason == "iteration limit":
        advice = family_of(fit).advice_on_convergence(comparisons, fit)
        yield f"The fit was still moving at its limit of {fit.model.iterations:,} iterations. {advice}"


def _too_many(pairs: PairList, matches: float, spec: Spec) -> Iterator[str]:
    if most := overfull(pairs, matches, spec.cardinality):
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


def _wrong_class(
    comparisons: Comparisons, fit: Fit, agreement: dict[FieldLevels, float], spec: Spec
) -> Iterator[str]:
    """Housemates agree on a household's fields, and a pass's pairs on its keys. Matches agree on more."""
    usual = {field.name for field, share in agreement.items() if share > _NEARLY_ALWAYS}
    homes = {field.name for field in comparisons.fields if field.role == "household"}
    keyed = [(f'the blocking pass "{one}"', {key.field for key in one.keys}) for one in spec.passes]
    for likeness, shared in (("members of one household", homes), *keyed):
        others = {field.name: share for field, share in agreement.items() if field.name not in shared}
        if usual & shared and others and max(others.values()) < _MOSTLY:
            yield (
                f"The pairs taken for matches look like {likeness}: they agree on "
                f"{', '.join(sorted(usual & shared))}, but often not on {', '.join(others)}. "
                f"{family_of(fit).advice_on_wrong_class(fit.model)}"
            )
            return


def _backwards(comparisons: Comparisons, fit: Fit, matches: Floats) -> Iterator[str]:
    names = [
        field.name
        for column, field in enumerate(fit.fields)
        if field.weights[-1] < field.weights[DISAGREE] - _CLEARLY_LESS
        and _level_counts(comparisons, column)[-1]
        and _level_counts(comparisons, column, matches)[DISAGREE] >= _FEW_MATCHES / 2
    ]
    if names:
        yield (
            f"Agreement counts for less than disagreement on {', '.join(names)}. Either the files record "
            "different things there, or the model has not found the matches."
        )


def _unseen(comparisons: Comparisons, fit: Fit, scores: Scores, matches: Floats) -> Iterator[str]:
    never_agree, unlearned = [], []
    for column, (levels, fitted) in enumerate(zip(comparisons.fields, fit.fields, strict=True)):
        counts = _level_counts(comparisons, column)
        # Where few records have a value, no two need agree. Where none has, the column may be the wrong one.
        compared = _level_counts(comparisons, column, matches)[DISAGREE]
        is_empty = not (comparisons.share_a[column].any() and comparisons.share_b[column].any())
        if not counts[DISAGREE + 1 :].any() and (compared >= _FEW_MATCHES / 2 or is_empty):
            never_agree.append(levels.name)
        unlearned += [
            f"{levels.name} ({levels.levels[level]})"
            for level in np.flatnonzero(counts).tolist()
            if _state_share(fitted, level) * matches.sum() < _NEVER
            and _rules_out(comparisons, scores, column, level, fitted.weights[level])
        ]
    if never_agree:
        yield (
            f"No candidate pair agrees, even in part, on {', '.join(never_agree)}. "
            "Check that the right columns are compared."
        )
    if unlearned:
        more = f" and {len(unlearned) - _LEVELS_NAMED} more" if len(unlearned) > _LEVELS_NAMED else ""
        named, advice = ", ".join(unlearned[:_LEVELS_NAMED]), family_of(fit).advice_on_unseen_levels
        yield (
            f"The model has seen no match at these levels: {named}{more}. They alone rule "
            f"out pairs that are otherwise likely matches. {advice} if that is too strict."
        )


def _rules_out(comparisons: Comparisons, scores: Scores, column: int, level: int, weight: float) -> bool:
    if weight > _VETO:
        return False
    pairs = (comparisons.patterns[:, column] == level)[comparisons.pattern]
    log_odds = scores.weight[pairs] + scores.prior_log_odds
    return bool(((log_odds < 0) & (log_odds - weight > _LIKELY)).any())


def _state_share(fitted: FieldFit, level: int) -> float:
    """The level's m, together with that of the levels that a small base merges with it."""
    return float(np.sum(fitted.m, where=np.isclose(fitted.weights, fitted.weights[level])))
