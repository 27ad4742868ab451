"""What rivals take off each pair's weight, whichever model gave the pairs their odds."""

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.model.fit import Scores
from engine.model.one_to_one.across_sources import SourceRivals
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, compete, open_graph
from engine.spec.linkage import Cardinality

RIVALS = "rivals"  # the name of the term
_RULED_OUT = -30.0  # what a pair loses when a labelled match has taken one of its records


def unopposed_weight(scores: Scores) -> Floats:
    """(N,) with every rival gone."""
    rivals = scores.terms.get(RIVALS)
    return scores.weight if rivals is None else scores.weight - rivals + rivals.max()


def rivals_term(
    pairs: PairList, cardinality: Cardinality, log_odds: Floats, labels: Labels, barred: Flags | None
) -> Floats:
    """(N,) the log of the chance that no rival has taken either record, given each pair's own `log_odds`.

    A pair that is labelled, or `barred` by a rule, is no one's rival, and is scored as if it were neither.
    """
    odds = np.exp(np.minimum(log_odds, MAX_LOG_ODDS), dtype=np.float64)
    odds[labels.pair[labels.pair >= 0]] = 0.0
    if barred is not None:
        odds[barred] = 0.0
    ruled_out = labels.ruled_out(pairs, cardinality)
    if pairs.sources is not None:
        factor = SourceRivals(pairs.sources, pairs.a, pairs.b).factor(odds * ~ruled_out)
    else:
        matches = labels.where(labels.is_match)
        factor = compete(open_graph(pairs, cardinality).with_matches(matches.a, matches.b), odds).factor
    term = np.log(np.maximum(factor, 1e-300)).astype(np.float32)
    term[ruled_out] += _RULED_OUT
    return term
