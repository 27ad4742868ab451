"""When deduplicating, the clerks are asked about clusters: each question is one pair that stands for many."""

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Ints, sum_by
from engine.decide.assign import best_of_each
from engine.decide.ranking import Ranking

_LEAST_BELONGING = 0.5  # a record's mean probability with the rest of its cluster, under which it is in doubt


def merge_questions(ranking: Ranking, undecided: Ints, cluster: Ints, answered: tuple[Ints, Ints]) -> Ints:
    """For each two clusters with undecided pairs between them, the likeliest of those.

    Two clusters are not asked about if any pair of theirs is `answered`, or is one that must stay apart.
    """
    pairs = ranking.pairs

    def between(a: Ints, b: Ints) -> Ints:
        return np.minimum(cluster[a], cluster[b]).astype(np.int64) * len(cluster) + np.maximum(
            cluster[a], cluster[b]
        )

    undecided = undecided[cluster[pairs.a[undecided]] != cluster[pairs.b[undecided]]]
    undecided = undecided[np.argsort(-ranking.scores.weight[undecided], kind="stable")]
    keys, first = np.unique(between(pairs.a[undecided], pairs.b[undecided]), return_index=True)
    asked = undecided[first[~np.isin(keys, between(*answered))]]
    if ranking.ruled is None and pairs.sources is None:
        return asked
    member = csr_array((np.ones(len(cluster), bool), (cluster, np.arange(len(cluster)))))
    question, one = member[cluster[pairs.a[asked]]].nonzero()
    place, other = member[cluster[pairs.b[asked[question]]]].nonzero()
    return np.delete(asked, question[place[ranking.kept_apart(one[place], other)]])


def split_questions(ranking: Ranking, cluster: Ints, answered: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """For each cluster that has a doubtful record, that record and the most central one."""
    pairs, size = ranking.pairs, np.bincount(cluster)
    inside = np.flatnonzero(cluster[pairs.a] == cluster[pairs.b])
    support = sum(
        sum_by(end[inside], ranking.probability[inside], len(cluster)) for end in (pairs.a, pairs.b)
    )
    belonging = np.asarray(support) / np.maximum(size[cluster] - 1, 1)
    is_settled = np.zeros(len(cluster), bool)
    for end in answered:
        is_settled[end[cluster[answered[0]] == cluster[answered[1]]]] = True
    doubtful = np.flatnonzero((size[cluster] > 2) & (belonging < _LEAST_BELONGING) & ~is_settled)
    doubtful = doubtful[best_of_each(cluster[doubtful], -belonging[doubtful])]
    centre = np.zeros(len(size), np.int64)
    centres = np.flatnonzero(best_of_each(cluster, belonging))
    centre[cluster[centres]] = centres
    doubtful = doubtful[doubtful != centre[cluster[doubtful]]]
    return np.minimum(doubtful, centre[cluster[doubtful]]), np.maximum(doubtful, centre[cluster[doubtful]])
