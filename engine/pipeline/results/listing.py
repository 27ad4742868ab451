"""Pairs for an analyst to browse, each with what becomes of it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import Labels
from engine.compare.similarities import RecordValues
from engine.decide.entities import components
from engine.model.fit import WaterfallStep
from engine.model.waterfall import waterfall
from engine.pipeline.linking.fitting import doubted_labels
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.project.backlog import are_in_review
from engine.pipeline.results.by_source import SourcePair, is_between
from engine.review.events import IdPair
from engine.review.ids import pair_ids
from engine.spec.linkage import single_sides
from engine.spec.rules import NO_RULE, rule_name


@dataclass(frozen=True)
class ListedPair:
    run: str  # the comparisons that `pair` is an index into
    pair: int  # -1, with a weight and probability of NaN, for a pair that was not retained
    rows: tuple[int, int]
    ids: IdPair
    weight: float
    probability: float  # the model's, whatever the label says
    fate: str


def list_pairs(analysis: Analysis, pairs: Ints) -> list[ListedPair]:
    return list_rows(analysis, analysis.pairs.a[pairs], analysis.pairs.b[pairs])


def list_rows(analysis: Analysis, a: Ints, b: Ints) -> list[ListedPair]:
    """Any pairs of records, whether or not they are candidates."""
    pairs, weights, probabilities = analysis.ranking.look_up(a, b)
    rows, ids = zip(a.tolist(), b.tolist(), strict=True), pair_ids(analysis.a, analysis.b, a, b)
    columns = pairs.tolist(), rows, ids, weights.tolist(), probabilities.tolist()
    fates = _fates(analysis, (a, b), pairs, weights)
    return [ListedPair(analysis.state.run, *one) for one in zip(*columns, fates, strict=True)]


def _among(analysis: Analysis, between: SourcePair | None) -> Flags | bool:
    return between is None or is_between(analysis, between, analysis.pairs.a, analysis.pairs.b)


def pairs_near(
    analysis: Analysis, weight: float, limit: int, between: SourcePair | None = None
) -> list[ListedPair]:
    """The retained pairs next above and next below a weight, heaviest first."""
    weights = analysis.scores.weight
    nearest = []
    for side in (weights > weight, weights <= weight):
        pairs = np.flatnonzero(side & _among(analysis, between))
        if len(pairs) > limit // 2:
            pairs = pairs[np.argpartition(np.abs(weights[pairs] - weight), limit // 2)[: limit // 2]]
        nearest.append(pairs)
    pairs = np.concatenate(nearest)
    return list_pairs(analysis, pairs[np.lexsort((pairs, -weights[pairs]))])


def pairs_in_bar(
    analysis: Analysis, bar: int, limit: int, between: SourcePair | None = None
) -> list[ListedPair]:
    low, high = analysis.histogram.edges[bar : bar + 2].tolist()
    return list_pairs(
        analysis, analysis.ranking.between(low if bar else -np.inf, high, limit, _among(analysis, between))
    )


def weight_steps(analysis: Analysis, pair: int, reasons: bool = True) -> list[WaterfallStep]:
    """The named terms that add up to one retained pair's weight. The trees' `reasons` take a moment."""
    values = RecordValues(analysis.a, analysis.b, analysis.spec.fields) if reasons else None
    return waterfall(analysis.pairs, analysis.fit, analysis.scores, pair, values)


def doubted_pairs(analysis: Analysis) -> Ints:
    """The pairs whose label the model strongly doubts and no analyst has ruled on, most doubted first."""
    doubted = doubted_labels(analysis)
    ledger = ledger_of(analysis)
    verdicts = map(ledger.labels, pair_ids(analysis.a, analysis.b, doubted.a, doubted.b))
    return doubted.pair[np.array([not any(one.ruling for one in some) for some in verdicts], bool)]


def contradictions(analysis: Analysis) -> list[list[IdPair]]:
    """The labels within each group that match labels join and a nonmatch label parts, nonmatches first."""
    if not analysis.deduplicating:
        return []
    labels = analysis.labels
    matches = labels.where(labels.is_match)
    group = components(len(analysis.a), matches.a, matches.b)
    inside = labels.where(group[labels.a] == group[labels.b])
    inside = inside.where(np.argsort(inside.is_match, kind="stable"))
    clashing = (inside.where(group[inside.a] == one) for one in np.unique(group[inside.a[~inside.is_match]]))
    return [pair_ids(analysis.a, analysis.b, one.a, one.b) for one in clashing]


def _fates(analysis: Analysis, rows: tuple[Ints, Ints], pairs: Ints, weights: Floats) -> list[str]:
    ranking, labels, cutoffs = analysis.ranking, analysis.labels, analysis.cutoffs

    def among(some: Labels) -> Flags:
        keys = (a.astype(np.int64) * len(analysis.b) + b for a, b in (rows, (some.a, some.b)))
        return np.isin(next(keys), next(keys))

    between = np.isin(pairs, ranking.undecided(cutoffs))
    undecided = between.copy()
    if ranking.ruled:
        undecided |= np.isin(rows[0].astype(np.int64) * len(analysis.b) + rows[1], ranking.ruled.asked)
    undecided &= undecided.any() and are_in_review(analysis, *rows)
    tests = {"Labelled match": among(labels.where(labels.is_match)), "Labelled nonmatch": among(labels)}
    if (ruled := ranking.ruled) is not None:
        barred_by = ruled.book.barring(*rows)
        held_by = np.where(undecided, ruled.book.holding(*rows), NO_RULE)
        for at, rule in enumerate(ruled.book.rules):
            if rule.kind == "always":
                tests[f"Linked by {rule_name(at)}"] = among(ruled.links.where(ruled.linked_by == at))
            elif rule.kind == "review":
                tests[f"To review by {rule_name(at)}"] = held_by == at
            else:
                tests[f"Forbidden by {rule_name(at)}"] = barred_by == at
    matches, is_taken = labels.where(labels.is_match), np.zeros(len(pairs), bool)
    for side in single_sides(analysis.spec.cardinality, analysis.deduplicating):
        is_taken |= np.isin(rows[side], (matches.a, matches.b)[side])
    tests |= {
        "Displaced by a match label": is_taken & (pairs >= 0),
        "Not a candidate": pairs < 0,
        "Link": np.isin(pairs, ranking.linked(cutoffs)),
        "To review": undecided,
        "Settled without review": between,
        "Lost to a rival": weights >= np.float32(cutoffs.lower),
    }
    return np.select(list(tests.values()), list(tests), "Not a link").tolist()
