"""Once a large linkage is fitted, pairs that no label could rescue need only be counted."""

from dataclasses import replace

import numpy as np

from engine.model.fit import Scores
from engine.pairs.comparisons import Comparisons
from engine.pairs.labels import Labels

KEPT_WHOLE = 2_000_000  # pairs
_HOPELESS = float(np.log(1e-6))  # log-odds, even with every rival gone


def winnow(comparisons: Comparisons, scores: Scores, labels: Labels) -> tuple[Comparisons, Scores, Labels]:
    """Every later step costs time and disk in proportion to the retained pairs."""
    unopposed = scores.weight + np.float32(scores.prior_log_odds)
    if (rivals := scores.terms.get("rivals")) is not None:
        unopposed += rivals.max() - rivals
    keep = unopposed > _HOPELESS
    keep[labels.pair[labels.pair >= 0]] = True
    kept = np.flatnonzero(keep)
    fewer = replace(
        comparisons,
        a=comparisons.a[kept],
        b=comparisons.b[kept],
        pattern=comparisons.pattern[kept],
        found_by=comparisons.found_by[kept],
    )
    terms = {name: term[kept] for name, term in scores.terms.items()}
    renumbered = np.where(labels.pair >= 0, np.searchsorted(kept, labels.pair), -1)
    return fewer, replace(scores, weight=scores.weight[kept], terms=terms), replace(labels, pair=renumbered)
