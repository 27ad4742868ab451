"""The links with the best expected F-score, from pair probabilities."""

import numpy as np

from engine.decide.linkage import Linkage
from engine.decide.ranking import Ranking


def f_score_linkage(ranking: Ranking, beta: float = 1.0) -> Linkage:
    """Link the k likeliest assigned pairs, for the k that is best; nothing is left undecided.

    The number of true matches is taken at its expectation, which is close unless there are very few.
    """
    pairs = np.flatnonzero(ranking.assigned)
    pairs = pairs[np.argsort(-ranking.scores.weight[pairs], kind="stable")]
    right = ranking.labelled_matches + np.concatenate([[0.0], np.cumsum(ranking.probability[pairs])])
    links = ranking.labelled_matches + np.arange(len(pairs) + 1)
    # With under one match expected, the ratio would reward linking a pair that is surely false.
    if ranking.expected_matches < 0.5:
        return ranking.linkage_of("f-score", pairs[:0])
    expected_f = right / (beta**2 * ranking.expected_matches + links)
    return ranking.linkage_of("f-score", pairs[: int(np.argmax(expected_f))])
