"""Point estimates of the matching from posterior draws. Each gives indices into `Posterior.pair`."""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine.arrays import Floats, Ints
from engine.bayes.posterior import Posterior
from engine.decide.assign import best_matching
from engine.decide.ranking import Ranking
from engine.decide.rules import Rule
from engine.decide.sized_matching import best_matching_of_size
from engine.progress import Progress, silent

ROUNDING = 1e-9  # sums of probabilities that differ by less are equal
FULL_SEARCH_LIMIT = 20  # possible links, up to which F-Score Bayes tries every count
PLAUSIBLE_RIVAL = 0.1  # the probability from which a rejected record's runner-up is also shown to a clerk


def estimate(posterior: Posterior, rule: Rule, progress: Progress = silent) -> tuple[Ints, Ints]:
    """The links that any rule but the cutoffs makes, and the pairs that it leaves undecided."""
    progress("Choosing the links", None)
    if rule.name == "sadinle":
        losses = rule.missed_link_loss, rule.false_link_loss, rule.wrong_partner_loss, rule.reject_loss
        return sadinle(posterior, *losses)
    if rule.name == "augmented":
        links = augmented(posterior, rule.k, rule.threshold)
    elif rule.name == "count" or posterior.overlap.mean() < 0.5:
        links = count(posterior)  # with no match expected, F would reward a link that is surely false
    else:
        links = f_score(posterior, rule.beta, progress)
    return links, links[:0]


def without_ties(ranking: Ranking, links: Ints) -> tuple[Ints, Ints]:
    """Of these retained pairs, the links that stand, and the tied rivals that take the place of the others.

    Rivals that the fit leaves tied, and that have one pattern, are equally likely in the posterior. Only the
    noise of the draws favours one.
    """
    compared, left = ranking.comparisons, np.flatnonzero(ranking.unassigned())
    is_link, tied = np.isin(left, links), np.zeros(len(left), bool)
    for record in (compared.a, compared.b):
        key = record[left].astype(np.int64) * len(compared.patterns) + compared.pattern[left]
        tied |= np.isin(key, np.intersect1d(key[is_link], key[~is_link]))
    return links[~np.isin(links, left[tied])], left[tied]


def sadinle(
    posterior: Posterior,
    missed_link: float = 1.0,
    false_link: float = 1.0,
    wrong_partner: float = 2.0,
    reject: float | None = None,
) -> tuple[Ints, Ints]:
    """The links with the least expected loss, and the likeliest pairs of the records left undecided."""
    p, record = posterior.probability, posterior.smaller_file
    has_match = np.bincount(record, p)[record]
    loss_linked = false_link * (1 - has_match) + wrong_partner * (has_match - p)
    loss_unlinked = missed_link * has_match
    loss_otherwise = loss_unlinked if reject is None else np.minimum(loss_unlinked, reject)
    links = _matching(posterior, loss_otherwise - loss_linked - ROUNDING)
    rejected = np.flatnonzero((loss_otherwise < loss_unlinked - ROUNDING) & ~np.isin(record, record[links]))
    shown = (_rank(record[rejected], p[rejected]) == 0) | (p[rejected] >= PLAUSIBLE_RIVAL)
    return links, rejected[shown]


def augmented(posterior: Posterior, k: int, threshold: float) -> Ints:
    """Two-Stage Augmented Bayes: equation 5, then assignment given a match, then the threshold T."""
    p, record = posterior.probability, posterior.smaller_file
    has_match = np.bincount(record, p)[record]
    likeliest = np.bincount(record, p * (_rank(record, p) < k))[record]
    remains = 1 - has_match < likeliest - ROUNDING
    links = _matching(posterior, np.where(remains, p / has_match, 0))
    return links[p[links] > threshold + ROUNDING]


def count(posterior: Posterior) -> Ints:
    """The matching with the most expected true links, among those as large as the mean overlap."""
    size = round(float(posterior.overlap.mean())) - posterior.fixed
    return best_matching_of_size(posterior.a, posterior.b, posterior.probability, size)


def f_score(posterior: Posterior, beta: float = 1.0, progress: Progress = silent) -> Ints:
    """F-Score Bayes: the matching with the greatest posterior expected F-score (the poster's equation 8)."""
    most = _most_links(posterior)
    if most <= FULL_SEARCH_LIMIT:
        return f_score_by_full_search(posterior, beta)
    solve = _solver(posterior, beta, progress)
    size = _promising_size(posterior, beta, progress)
    while True:
        nearby = range(max(size - 1, 0), min(size + 1, most) + 1)
        best = max(nearby, key=lambda other: (solve(other)[0], other == size))
        if best == size:
            return solve(size)[1]
        size = best


def f_score_by_full_search(posterior: Posterior, beta: float = 1.0) -> Ints:
    solutions = map(_solver(posterior, beta, silent), range(_most_links(posterior) + 1))
    return max(solutions, key=lambda solution: solution[0])[1]


def _solver(posterior: Posterior, beta: float, progress: Progress) -> Callable[[int], tuple[float, Ints]]:
    """A function from a number of unlabelled links to the best expected F and its links."""

    @cache
    def solve(size: int) -> tuple[float, Ints]:
        progress("Choosing the links", None)
        worth = _worth_of_true_link(posterior, beta, size)
        gain = posterior.mean_where_linked(worth)
        links = best_matching_of_size(posterior.a, posterior.b, gain, size)
        return (gain[links].sum() + posterior.fixed * worth.mean() if len(links) == size else -1.0), links

    return solve


def _promising_size(posterior: Posterior, beta: float, progress: Progress) -> int:
    """The number of links at which one more gains what it costs by enlarging F's denominator."""
    links, seen = _matching(posterior, posterior.probability), set()
    while len(links) not in seen:
        progress("Choosing the links", None)
        seen.add(len(links))
        worth = _worth_of_true_link(posterior, beta, len(links))
        cost = (posterior.true_links(links) * worth**2).mean() / (1 + beta**2)
        links = _matching(posterior, posterior.mean_where_linked(worth) - cost)
    return len(links)


def _worth_of_true_link(posterior: Posterior, beta: float, size: int) -> Floats:
    """(D,) what each true link adds to F in each draw."""
    denominator = beta**2 * posterior.overlap + posterior.fixed + size
    return np.divide(1 + beta**2, denominator, out=np.zeros(len(denominator)), where=denominator > 0)


def _most_links(posterior: Posterior) -> int:
    return min(int(np.count_nonzero(np.bincount(rows))) for rows in (posterior.a, posterior.b))


def _matching(posterior: Posterior, gain: Floats) -> Ints:
    return best_matching(posterior.a, posterior.b, gain)


def _rank(record: Ints, p: Floats) -> Ints:
    """Each pair's place among its record's pairs, from 0 for the likeliest."""
    order = np.lexsort((-p, record))
    rank = np.empty(len(p), np.int64)
    rank[order] = np.arange(len(p)) - np.searchsorted(record[order], record[order])
    return rank
