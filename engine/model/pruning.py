"""Pruning after a fit: of many pairs, those that labels could hardly make matches are only counted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.compare.merging import retaining
from engine.compare.pair_list import PairList
from engine.model.fit import Scores
from engine.model.terms import WeightTerm, unopposed_log_odds

KEPT_WHOLE = 300_000  # the likeliest pairs are kept however hopeless, since so few cost little
MANY_PAIRS = 1_000_000  # several times as many as a sample holds
MANY_RECORDS = 80_000  # in fewer, that many pairs mean large entities, of which a sample would hold too few
_HOPELESS = float(np.log(1e-6))  # log-odds further from a link than any correction by labels reaches
_FAINT = float(np.log(1e-4))  # log-odds that will do in its place, beyond those kept whole
_TYPICAL_OF_THE_REST = float(np.log(1e-8))  # log-odds; most pruned pairs lie far below the threshold
_UNLIKELY = float(np.log(0.05))  # log-odds with every rival gone, as when a clerk rejects a link


def is_pruned(pairs: PairList) -> bool:
    return len(pairs) > KEPT_WHOLE


def is_large(pairs: PairList) -> bool:
    """Whether the default model works on the pairs in parts."""
    return len(pairs) > MANY_PAIRS and max(pairs.size_a, pairs.size_b) > MANY_RECORDS


def could_match(odds: Floats, against: Floats) -> Flags:
    """Whether pairs may be `worth_keeping`, from their own odds and those of their records' best pairs."""
    return odds > np.minimum(np.exp(_HOPELESS) * against, np.exp(_UNLIKELY))


def worth_keeping(
    terms: Sequence[WeightTerm[Any]], scores: Scores, labels: Labels, least: float = _HOPELESS
) -> Flags:
    """Marks the pairs to retain, since every later step costs time and disk in proportion to those."""
    keep = scores.weight + np.float32(scores.prior_log_odds) > least
    keep |= unopposed_log_odds(terms, scores) > _UNLIKELY
    keep[labels.pair[labels.pair >= 0]] = True
    return keep


def pruned_scores(terms: Sequence[WeightTerm[Any]], scores: Scores, labels: Labels) -> tuple[Ints, Scores]:
    keep = worth_keeping(terms, scores, labels)
    if np.count_nonzero(keep) > KEPT_WHOLE:
        keep = worth_keeping(terms, scores, labels, _FAINT)
    if np.count_nonzero(keep) < KEPT_WHOLE < len(keep):
        log_odds = np.where(keep, np.inf, unopposed_log_odds(terms, scores))
        keep |= log_odds >= np.partition(log_odds, -KEPT_WHOLE)[-KEPT_WHOLE]
    kept = np.flatnonzero(keep)
    values = {name: term[kept] for name, term in scores.terms.items()}
    return kept, with_pruned_pairs_discounted(replace(scores, weight=scores.weight[kept], terms=values))


def pruned_pairs(comparisons: Comparisons, kept: Ints) -> Comparisons:
    return replace(retaining(comparisons, kept), pruned=True)


def with_pruned_pairs_discounted(scores: Scores) -> Scores:
    """A pattern's weight leaves out the rivals that beat its pruned pairs, so it would count too many."""
    return replace(
        scores, pattern_weight=np.minimum(scores.pattern_weight, _TYPICAL_OF_THE_REST - scores.prior_log_odds)
    )
