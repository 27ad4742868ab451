"""A large linkage, which is fitted to a sample of its groups of records and scored a part at a time.

The parts depend on the pairs alone, so that a cluster and one machine give the same weights.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.excerpts import excerpt, pairs_of_groups, sample_groups
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.merging import retaining
from engine.compare.record_groups import RecordGroups, record_groups
from engine.model.anchored.e_step import all_pairs, own_odds
from engine.model.anchored.fitting import fit_anchored
from engine.model.anchored.frequency import TypicalShares, rarity_by_group, value_gains
from engine.model.anchored.m_step import start
from engine.model.anchored.problem import Parameters, Problem, fitted_files, prepare
from engine.model.anchored.scoring import (
    TERMS,
    AnchoredModel,
    AnchoredScoring,
    pattern_weights,
    score_anchored,
)
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.pruning import could_match, worth_keeping
from engine.progress import Progress
from engine.spec.model import ModelSpec

_FITTING, _SCORING = "Fitting the model", "Scoring the pairs"
_SPAN = 1_000_000  # pairs whose own odds one task finds
_CERTAIN = 2.0**100  # odds


@dataclass(frozen=True, eq=False)
class _OwnOdds:
    """What a task needs to find pairs' odds of a match, other pairs aside."""

    typical: TypicalShares | None  # None where frequencies do not count
    same_values: Flags
    pattern_odds: Floats
    leftover: Floats


def _grouped(
    stage: str, problem: Problem, parameters: Parameters, data: ModelInput
) -> tuple[RecordGroups, Floats]:
    whole, typical = data.comparisons, problem.files.typical if problem.frequencies else None
    model = _OwnOdds(typical, problem.same_values, problem.pattern_odds(parameters), parameters.leftover)
    spans = [slice(first, first + _SPAN) for first in range(0, len(whole), _SPAN)]
    calls = [(model, whole, data.labels, data.barred, span) for span in spans]
    (odds,) = data.workers.joined(stage, _own_odds, calls)
    return data.workers.run(stage, record_groups, whole, odds, problem.cardinality), odds


def _own_odds(
    model: _OwnOdds, whole: Comparisons, labels: Labels, barred: Flags | None, span: slice
) -> tuple[Floats]:
    some = retaining(whole, span)
    rows = some.a - some.a[0]  # a value that agrees is as common in one record as in the other
    some = replace(some, a=rows, b=rows, share_a=whole.share_a[:, some.a[0] : some.a[-1] + 1])
    gains = value_gains(some, model.typical) if model.typical else np.ones_like(some.share_a.T)
    rarity = rarity_by_group(some, gains)
    odds = np.minimum(
        own_odds(some.pattern, rarity, model.same_values, model.pattern_odds, model.leftover), _CERTAIN
    )
    if barred is not None:
        odds[barred[span]] *= -1
    labels = labels.where((labels.pair >= span.start) & (labels.pair < span.stop))
    odds[labels.pair - span.start] = np.where(labels.is_match, _CERTAIN, -_CERTAIN)
    return (odds.astype(np.float32),)


def fit_to_sample(data: ModelInput, model: ModelSpec, progress: Progress) -> Fit:
    files = data.workers.run(_FITTING, fitted_files, data.comparisons)
    whole = prepare(data.comparisons, model, data.cardinality, files)
    groups, _ = _grouped(_FITTING, whole, start(whole), replace(data, labels=NO_LABELS))
    sample = data.workers.run(_FITTING, sample_groups, data.comparisons, groups, NO_LABELS)
    problem = prepare(sample, model, data.cardinality, files)
    return fit_anchored(problem, all_pairs(problem), model, progress)


@dataclass(frozen=True, eq=False)
class _ScoredPart:
    pair: Ints
    terms: tuple[str, ...]
    columns: Floats  # the weight, and then each term


def score_in_parts(
    fitted: AnchoredModel, model: ModelSpec, data: ModelInput, pruning: bool
) -> tuple[Ints, Scores]:
    """The pairs that were scored, which are all of them unless `pruning`, and their scores."""
    whole, workers = data.comparisons, data.workers
    problem = prepare(whole, model, data.cardinality, fitted.files)
    groups, odds = _grouped(_SCORING, problem, fitted.parameters, data)
    shared = fitted, model, ModelInput(whole, data.cardinality, data.labels, barred=data.barred), groups
    calls = [(*shared, odds if pruning else None, part) for part in workers.run(_SCORING, groups.parts)]
    parts = workers.map(_SCORING, _score_part, calls)
    kept, order = workers.run(_SCORING, _in_order, [part.pair for part in parts])
    names = [term.name for term in TERMS if any(term.name in part.terms for part in parts)]
    weight, *terms = workers.map(_SCORING, _column, [(parts, name, order) for name in (None, *names)])
    pattern_weight = pattern_weights(fitted, problem)
    return kept, Scores(weight, fitted.prior_log_odds, dict(zip(names, terms, strict=True)), pattern_weight)


def _score_part(
    fitted: AnchoredModel,
    model: ModelSpec,
    data: ModelInput,
    groups: RecordGroups,
    odds: Floats | None,
    part: range,
) -> _ScoredPart:
    """Given their `odds`, hopeless pairs are left out."""
    whole, chosen = data.comparisons, np.zeros(len(groups.is_likely), bool)
    chosen[part.start : part.stop] = True
    own = pairs_of_groups(groups, chosen)
    if odds is not None:
        a, b = whole.a[own], whole.b[own]
        against = groups.against_a[a].astype(float) * groups.against_b[b]
        wanted = (groups.of_a[a] == groups.of_b[b]) | could_match(np.abs(odds[own]), against)
        own = own[wanted | (np.abs(odds[own]) >= _CERTAIN)]
    some = excerpt(whole, groups, chosen, own, data.labels)
    is_used = np.bincount(some.pattern, minlength=len(some.counts)) > 0
    some = replace(
        some,
        patterns=some.patterns[is_used],
        counts=some.counts[is_used],
        pattern=(np.cumsum(is_used, dtype=np.int32) - 1)[some.pattern],
    )
    problem = prepare(some, model, data.cardinality, fitted.files)
    barred = None if data.barred is None else data.barred[some.pair]
    scores = score_anchored(AnchoredScoring(fitted, problem, all_pairs(problem), some.labels, barred))
    keep = some.is_own if odds is None else some.is_own & worth_keeping(TERMS, scores, some.labels)
    columns = np.array([column[keep] for column in (scores.weight, *scores.terms.values())], np.float32)
    return _ScoredPart(some.pair[keep].astype(np.int32), tuple(scores.terms), columns)


def _in_order(pairs: list[Ints]) -> tuple[Ints, Ints]:
    pair = np.concatenate(pairs)
    order = np.argsort(pair, kind="stable").astype(np.int32)
    return pair[order], order


def _column(parts: list[_ScoredPart], term: str | None, order: Ints) -> Floats:
    """The weights, or one of the terms."""

    def of(part: _ScoredPart) -> Floats:
        names = [None, *part.terms]
        return part.columns[names.index(term)] if term in names else np.zeros(len(part.pair), np.float32)

    return np.concatenate(list(map(of, parts)))[order]
