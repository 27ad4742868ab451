"""When deduplicating: how likely two records are to be one person, given all of that person's records.

Groups of records merge, the surest first. Two groups have the tempered mean of the odds between their
records, so that neither one stray link nor one spoiled record decides. A person draws new records in
proportion to their number, but so do the person's look-alikes. A pair then has the odds of the merge that
joined it, or that would have. All that depends on the pairs' odds alone, and not on the order of the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Floats, Ints, sum_by
from engine.compare.pair_list import PairList
from engine.graphs import components

_HOPELESS, _SURE = -9.0, 10.0  # log-odds; a pair beyond them says no more about two groups
_STEPS = (_SURE - 0.01, 8, 6, 4, 3, 2, 1, 0)  # log-odds, down to which groups merge in turn
_APART = 5.0  # the power of the share of two groups' pairs that are not hopeless
_ROUNDS = 6  # in each step


@dataclass(frozen=True, eq=False)
class _Groups:
    """Groups of records, and the edges between them."""

    sizes: Floats
    first: Ints
    second: Ints
    pairs: Floats  # between them, that are not hopeless
    support: Floats  # the sum of the tempered odds of the pairs between them
    contested: Floats  # the part of it whose alternative is a related nonmatch, and not a stranger

    def log_odds(self, tempering: float) -> Floats:
        sizes = self.sizes[self.first], self.sizes[self.second]
        larger = np.maximum(*sizes)
        by_size = larger / (1 + (larger - 1) * self.contested / self.support)
        # A record need not resemble all of its person's, but a few that resemble two people do not join them.
        of_hopeless = np.log(self.pairs / (sizes[0] * sizes[1])) * np.where(np.minimum(*sizes) > 1, _APART, 1)
        return np.log(self.support / self.pairs) / tempering + of_hopeless + np.log(by_size)

    def best(self, log_odds: Floats) -> Floats:
        best = np.full(len(self.sizes), -np.inf)
        np.maximum.at(best, self.first, log_odds)
        np.maximum.at(best, self.second, log_odds)
        return best

    def merged(self, group: Ints) -> tuple["_Groups", Ints]:
        """With these new numbers for the groups; and each edge's new number, which is -1 inside a group."""
        first, second, count = group[self.first].astype(np.int64), group[self.second], group.max() + 1
        between = np.flatnonzero(first != second)
        keys = (np.minimum(first, second) * count + np.maximum(first, second))[between]
        edge = np.full(len(first), -1)
        keys, edge[between] = np.unique(keys, return_inverse=True)
        sums = (
            sum_by(edge[between], one[between], len(keys))
            for one in (self.pairs, self.support, self.contested)
        )
        return _Groups(sum_by(group, self.sizes), *np.divmod(keys, count), *sums), edge


def people_log_odds(pairs: PairList, log_odds: Floats, related: Floats, tempering: float) -> Floats:
    """(N,) from each pair's own log-odds, and its odds of being `related` against being strangers."""
    some = np.flatnonzero(log_odds > _HOPELESS)
    if not len(some):
        return log_odds
    a, b, own = pairs.a[some], pairs.b[some], log_odds[some].astype(np.float64)
    support = np.exp(tempering * np.minimum(own, _SURE)) + 1e-9 * np.maximum(own, 0)  # which breaks ties
    groups = _Groups(
        np.ones(pairs.size_a), a, b, np.ones(len(a)), support, support * (1 - 1 / (1 + related[some]))
    )
    person, sizes, joined = _agglomerate(groups, tempering)

    together = person[a] == person[b]
    joined = np.where(together & (joined > _SURE - 1), np.maximum(joined, own), joined)
    belongs = _belonging(a, b, own, person, sizes, tempering)
    joined[together] = np.minimum(joined, np.minimum(belongs[a], belongs[b]))[together]
    found = log_odds.copy()
    found[some] = joined

    # Records that have nothing in common may still be one person, as surely as each is joined to it.
    weakest = np.full(len(person), np.inf)
    for rows in (a, b):
        np.minimum.at(weakest, rows[together], joined[together])
    rest = np.flatnonzero((log_odds <= _HOPELESS) & (person[pairs.a] == person[pairs.b]))
    found[rest] = np.minimum(weakest[pairs.a[rest]], weakest[pairs.b[rest]])
    return found


def _agglomerate(groups: _Groups, tempering: float) -> tuple[Ints, Floats, Floats]:
    """Each record's person, each person's size, and each edge's log-odds."""
    person, history = np.arange(len(groups.sizes)), []
    for least in _STEPS:
        for _ in range(_ROUNDS):
            log_odds, first, second = groups.log_odds(tempering), groups.first, groups.second
            if not (log_odds > least).any():
                break
            # A group joins the best of those that are no smaller, so a vague record cannot bridge two people.
            best, sizes = groups.best(log_odds), groups.sizes
            joins = (log_odds > least) & (
                (log_odds == best[first]) & (sizes[first] <= sizes[second])
                | (log_odds == best[second]) & (sizes[second] <= sizes[first])
            )
            group = components(len(sizes), first[joins], second[joins])
            groups, edge = groups.merged(group)
            history.append((edge, np.maximum(np.minimum(best[first], best[second]), least)))
            person = group[person]
    # A group that is left over can join only one of the people that it resembles.
    log_odds, sizes = groups.log_odds(tempering), groups.sizes
    odds, ends = np.exp(log_odds), (groups.first, groups.second)
    total = 1 + sum_by(ends[0], odds, len(sizes)) + sum_by(ends[1], odds, len(sizes))
    against = [np.where(sizes[one] <= sizes[other], total[one], 0) for one, other in (ends, ends[::-1])]
    log_odds -= np.log(np.maximum(np.maximum(*against) - odds, 1))
    for edge, merged_at in reversed(history):
        log_odds = np.where(edge < 0, merged_at, np.append(log_odds, 0)[edge])
    return person, sizes, log_odds


def _belonging(a: Ints, b: Ints, log_odds: Floats, person: Ints, sizes: Floats, tempering: float) -> Floats:
    """Each record's log-odds of belonging to its person, against any other or none."""
    support = np.tile(np.exp(tempering * np.minimum(log_odds, 6 * _SURE)), 2)
    table = csr_array(
        (support, (np.append(a, b), person[np.append(b, a)])), (len(person), len(sizes))
    ).tocoo()
    is_own = person[table.row] == table.col
    others = sizes[table.col] - is_own
    odds = (table.data / others) ** (1 / tempering) * others
    own, elsewhere = (sum_by(table.row, odds * which, len(person)) for which in (is_own, ~is_own))
    return np.log(np.maximum(own, 1e-30)) - np.log1p(elsewhere)
