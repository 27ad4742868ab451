"""Small scored linkages, and every matching of them, to test decisions against."""

import numpy as np
from hypothesis import strategies as st

from engine.compare.labels import Labels
from engine.compare.pair_list import imported_scores
from engine.decide.ranking import rank
from engine.model.fit import Scores


def scored_pairs(a, b, log_odds, size_a, size_b):
    pairs = imported_scores(a, b, log_odds, size_a, size_b)
    return pairs, Scores(pairs.log_odds, 0.0, {}, np.zeros(1))


def labels_for(comparisons, verdicts, design_weight=None):
    """From {(a, b): is_match}."""
    pairs = sorted(verdicts)
    a, b = np.array(pairs, np.int64).reshape(-1, 2).T
    weights = np.array([(design_weight or {}).get(pair, 1.0) for pair in pairs])
    return Labels(a, b, comparisons.find(a, b), np.array([verdicts[pair] for pair in pairs], bool), weights)


def ranking_of(log_odds, verdicts=None, cardinality="one-to-one", size=12, deduplicating=False):
    """From {(a, b): log-odds}."""
    a, b = np.array(list(log_odds), np.int64).reshape(-1, 2).T
    comparisons, scores = scored_pairs(
        a, b, np.array(list(log_odds.values()), float), size, None if deduplicating else size
    )
    return rank(comparisons, scores, labels_for(comparisons, verdicts or {}), cardinality)


def pairs_of(decided):
    return set(zip(decided.a.tolist(), decided.b.tolist(), strict=True))


def matchings(edges):
    """Every set of edges in which no record appears twice."""
    if not edges:
        yield ()
        return
    first, *rest = edges
    yield from matchings(rest)
    for others in matchings([edge for edge in rest if edge[0] != first[0] and edge[1] != first[1]]):
        yield (first, *others)


def graphs(values, side=4, min_size=1):
    records = st.integers(0, side - 1)
    return st.dictionaries(st.tuples(records, records), values, min_size=min_size, max_size=12)
