"""The links with the best expected F-score, from pair probabilities."""

import numpy as np

from engine.decide.linkage import Linkage
from engine.decide.ranking import Ranking


def f_score_linkage(ranking: Ranking, beta: float = 1.0) -> Linkage:
    """Link the k likeliest assigned pairs, for the k that is best.

    Pairs of equal weight are linked together or not at all. Tied rivals, of which only the order of the rows
    could pick one, are left undecided where a link would have paid. The number of true matches is taken at
    its expectation, which is close unless there are very few.
    """
    ranked = ranking.linkable
    # With under one match expected, the ratio would reward linking a pair that is surely false.
    if ranking.expected_matches < 0.5:
        return ranking.linkage_of("f-score", ranked.pairs[:0])
    sizes = np.flatnonzero(np.diff(ranked.descending, prepend=-np.inf, append=np.inf))
    right, links = ranking.labelled_matches + ranked.matches[sizes], ranking.labelled_matches + sizes
    # This is F over 1 + β², and its maximum is also the probability above which one more link raises F.
    share = right / (beta**2 * ranking.expected_matches + links)
    best = int(np.argmax(share))
    tied = np.flatnonzero(ranking.unassigned() & (ranking.probability > share[best]))
    return ranking.linkage_of("f-score", ranked.pairs[: sizes[best]], tied)
