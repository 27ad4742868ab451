"""A large linkage, which is fitted to a sample of its groups of records and scored a part at a time.

The parts depend on the pairs alone, so that a cluster and one machine give the same weights.
"""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.arrays import Flags, Floats, Ints, stable_order
from engine.compare.comparisons import Comparisons
from engine.compare.excerpts import excerpt, pairs_of_rows, sample_groups
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.merging import retaining
from engine.compare.record_groups import RecordGroups, Rows, record_groups
from engine.kernels import kernel
from engine.kernels.bits import bit_count
from engine.kernels.layouts import Float32s, Float64s, Int32s, Int64s, Table
from engine.model.anchored.background import FileSizes, file_sizes
from engine.model.anchored.fitting import fit_anchored, prepare
from engine.model.anchored.levels import levels_of
from engine.model.anchored.m_step import start
from engine.model.anchored.problem import MATCH, PatternOdds
from engine.model.anchored.rarity import Holders, value_gains
from engine.model.anchored.scoring import (
    TERMS,
    AnchoredModel,
    AnchoredScoring,
    competing_as,
    pattern_weights,
    score_anchored,
)
from engine.model.anchored.settings import Settings
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.pruning import could_match, worth_keeping
from engine.progress import Progress
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

_FITTING, _SCORING = "Fitting the model", "Scoring the pairs"
_SPAN = 1_000_000  # pairs whose own odds one task finds
# Odds under which the related classes are not worth counting against them
_SLIGHT, _SLIGHT_TO_SAMPLE = 1e-5, 1e-2
_CERTAIN = 2.0**100  # odds
_TYPICAL_RECORDS = 100_000  # of a file, that show how common its values are

Some = TypeVar("Some", bound=Comparisons)


def _grouped(
    stage: str, fitted: AnchoredModel, model: ModelSpec, data: ModelInput, to_sample: bool = False
) -> tuple[RecordGroups, Floats]:
    whole, cardinality = data.comparisons, competing_as(data.comparisons, model, data.cardinality)
    table = fitted.problem(whole, model, data.cardinality).pattern_odds(fitted.parameters)
    shared = fitted, model, replace(table, match_kinds=np.empty(0)), whole, data.labels, data.barred
    spans = [slice(first, first + _SPAN) for first in range(0, len(whole), _SPAN)]
    least = _SLIGHT_TO_SAMPLE if to_sample else _SLIGHT
    (odds,) = data.workers.joined(stage, _own_odds, [(*shared, least, span) for span in spans])
    return data.workers.run(stage, record_groups, whole, odds, cardinality, to_sample), odds


def _own_odds(
    fitted: AnchoredModel,
    model: ModelSpec,
    table: PatternOdds,
    whole: Comparisons,
    labels: Labels,
    barred: Flags | None,
    least: float,
    span: slice,
) -> tuple[Floats]:
    """Generous odds for some pairs, from their own values alone."""
    a, b, sources, tilt = whole.a[span], whole.b[span], whole.sources, fitted.source_odds
    # A value that agrees is as common in one record as in the other.
    shares = whole.share_a[:, a[0] : a[-1] + 1]
    records = replace(retaining(whole, slice(0)), size_b=shares.shape[1], deduplicating=True, share_a=shares)
    holders, levels = Holders(records, fitted.background, None, repeats=False), levels_of(whole)
    gains = np.exp(np.column_stack(value_gains(fitted.commonness, holders, fitted.settings)))
    agrees = (levels.exact[levels.of_pattern] & model.frequencies) @ (1 << np.arange(len(whole.fields)))
    listed = a - a[0], whole.pattern[span], agrees
    odds = _of_values(*listed, gains, table.odds, table.sharing[levels.exact], least)
    odds = np.minimum(odds * (tilt.of_pairs(sources, a, b) if tilt and sources else 1.0), _CERTAIN)
    if barred is not None:
        odds[barred[span]] *= -1
    labels = labels.where((labels.pair >= span.start) & (labels.pair < span.stop))
    odds[labels.pair - span.start] = np.where(labels.is_match, _CERTAIN, -_CERTAIN)
    return (odds.astype(np.float32),)


@kernel
def _of_values(
    row: Int32s, pattern: Int32s, agrees: Int64s, gains: Table[Float32s], table: Table[Float64s],
    sharing: Table[Float64s], least: float,
) -> Floats:  # fmt: skip
    """As `Pairs.odds`, from exact agreement alone. `agrees` has a bit for each field in which it is so."""
    odds = np.empty(len(row))
    for pair in range(len(row)):
        record, own, match, against = np.uint32(row[pair]), np.uint32(pattern[pair]), 0.0, 1.0
        for one in range(table.shape[1]):
            of_class, rest = table[own, one], np.uint64(agrees[own])
            while rest:
                field = np.uint64(bit_count(~rest & (rest - np.uint64(1))))
                of_class *= 1 + sharing[field, one] * (gains[record, field] - 1)
                rest &= rest - np.uint64(1)
            match, against = (of_class, against) if one == MATCH else (match, against + of_class)
            if match < least:
                break
        odds[pair] = match / against
    return odds


def _with_own_patterns(some: Some) -> Some:
    """With a pattern table of the retained pairs alone."""
    is_used = np.bincount(some.pattern, minlength=len(some.counts)) > 0
    pattern = (np.cumsum(is_used, dtype=np.int32) - 1)[some.pattern]
    return replace(some, patterns=some.patterns[is_used], counts=some.counts[is_used], pattern=pattern)


def fit_to_sample(data: ModelInput, model: ModelSpec, settings: Settings, progress: Progress) -> Fit:
    files = data.workers.run(_FITTING, file_sizes, data.comparisons)
    rough = data.workers.run(_FITTING, _unfitted, data.comparisons, model, data.cardinality, files, settings)
    groups, _ = _grouped(_FITTING, rough, model, replace(data, labels=NO_LABELS), to_sample=True)
    sample = data.workers.run(_FITTING, sample_groups, data.comparisons, groups, NO_LABELS)
    workers = replace(data.workers, progress=progress)
    return workers.watched(_FITTING, fit_anchored, sample, model, data.cardinality, files, settings)


def _unfitted(
    whole: Comparisons, model: ModelSpec, cardinality: Cardinality, files: FileSizes, settings: Settings
) -> AnchoredModel:
    """The model at its start, from some of the records and none of the pairs."""
    none = replace(_with_own_patterns(retaining(whole, slice(0))), households=None, sources=None)
    shares = [side[:, :: side.shape[1] // _TYPICAL_RECORDS + 1] for side in (whole.share_a, whole.share_b)]
    some = replace(
        none, size_a=shares[0].shape[1], size_b=shares[1].shape[1], share_a=shares[0], share_b=shares[1]
    )
    problem, commonness, _ = prepare(some, model, cardinality, files, settings)
    return AnchoredModel(settings, problem.background, commonness, start(problem))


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
    groups, odds = _grouped(_SCORING, fitted, model, data)
    shared = fitted, model, ModelInput(whole, data.cardinality, data.labels, barred=data.barred), groups
    calls = [(*shared, odds if pruning else None, part) for part in workers.run(_SCORING, groups.parts)]
    parts = workers.map(_SCORING, _score_part, calls)
    kept, order = workers.run(_SCORING, _in_order, [part.pair for part in parts])
    names = [term.name for term in TERMS if any(term.name in part.terms for part in parts)]
    weight, *terms = workers.map(_SCORING, _column, [(parts, name, order) for name in (None, *names)])
    problem = fitted.problem(whole, model, data.cardinality)
    pattern_weight = pattern_weights(fitted, problem, problem.pattern_odds(fitted.parameters))
    return kept, Scores(weight, fitted.prior_log_odds, dict(zip(names, terms, strict=True)), pattern_weight)


def _score_part(
    fitted: AnchoredModel,
    model: ModelSpec,
    data: ModelInput,
    groups: RecordGroups,
    odds: Floats | None,
    inside: Rows,
) -> _ScoredPart:
    """Given their `odds`, hopeless pairs are left out."""
    whole, own = data.comparisons, pairs_of_rows(groups, inside[0])
    if odds is not None:
        a, b = whole.a[own], whole.b[own]
        against = groups.against_a[a].astype(float) * groups.against_b[b]
        wanted = (groups.of_a[a] == groups.of_b[b]) | could_match(np.abs(odds[own]), against)
        own = own[wanted | (np.abs(odds[own]) >= _CERTAIN)]
    some = _with_own_patterns(excerpt(whole, groups, inside, own, data.labels))
    problem = fitted.problem(some, model, data.cardinality)
    barred = None if data.barred is None else data.barred[some.pair]
    scores = score_anchored(AnchoredScoring(fitted, problem, fitted.pairs(problem), some.labels, barred))
    keep = some.is_own if odds is None else some.is_own & worth_keeping(TERMS, scores, some.labels)
    columns = np.array([column[keep] for column in (scores.weight, *scores.terms.values())], np.float32)
    return _ScoredPart(some.pair[keep].astype(np.int32), tuple(scores.terms), columns)


def _in_order(pairs: list[Ints]) -> tuple[Ints, Ints]:
    pair = np.concatenate(pairs)
    order = stable_order(pair)
    return pair[order], order


def _column(parts: list[_ScoredPart], term: str | None, order: Ints) -> Floats:
    """The weights, or one of the terms."""

    def of(part: _ScoredPart) -> Floats:
        names = [None, *part.terms]
        return part.columns[names.index(term)] if term in names else np.zeros(len(part.pair), np.float32)

    return np.concatenate(list(map(of, parts)))[order]
