"""Pruning after a fit: in a large linkage, pairs that labels could hardly make matches are only counted."""

from dataclasses import replace

import numpy as np

from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.fit import Scores

KEPT_WHOLE = 2_000_000  # up to this many pairs, a refit is quick without pruning
_HOPELESS = float(np.log(1e-6))  # log-odds further from a link than any correction by labels reaches
_TYPICAL_OF_THE_REST = float(np.log(1e-8))  # log-odds; most pruned pairs lie far below the threshold
_UNLIKELY = float(np.log(0.05))  # log-odds with every rival gone, as when a clerk rejects a link


def prune(comparisons: Comparisons, scores: Scores, labels: Labels) -> tuple[Comparisons, Scores, Labels]:
    """Every later step costs time and disk in proportion to the retained pairs."""
    unopposed = log_odds = scores.weight + np.float32(scores.prior_log_odds)
    if (rivals := scores.terms.get("rivals")) is not None:
        unopposed = log_odds + (rivals.max() - rivals)
    keep = (log_odds > _HOPELESS) | (unopposed > _UNLIKELY)
    keep[labels.pair[labels.pair >= 0]] = True
    kept = np.flatnonzero(keep)
    fewer = replace(
        comparisons,
        a=comparisons.a[kept],
        b=comparisons.b[kept],
        pattern=comparisons.pattern[kept],
        found_by=comparisons.found_by[kept],
        pruned=True,
    )
    terms = {name: term[kept] for name, term in scores.terms.items()}
    renumbered = np.where(labels.pair >= 0, np.searchsorted(kept, labels.pair), -1)
    kept_scores = with_pruned_pairs_discounted(replace(scores, weight=scores.weight[kept], terms=terms))
    return fewer, kept_scores, replace(labels, pair=renumbered)


def with_pruned_pairs_discounted(scores: Scores) -> Scores:
    """A pattern's weight leaves out the rivals that beat its pruned pairs, so it would count too many."""
    return replace(
        scores, pattern_weight=np.minimum(scores.pattern_weight, _TYPICAL_OF_THE_REST - scores.prior_log_odds)
    )
