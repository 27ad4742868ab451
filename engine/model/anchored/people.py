"""When deduplicating: how likely two records are to be one person, given all of that person's records.

Groups of records merge, the surest first. Two groups have the tempered mean of the odds between their
records, so that neither one stray link nor one spoiled record decides. A person draws new records in
proportion to their number, but so do the person's look-alikes. A pair then has the odds of the merge that
joined it, or that would have. All that depends on the pairs' odds alone, and not on the order of the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from engine.arrays import Floats, Ints, sum_by
from engine.compare.pair_list import PairList
from engine.compare.union_find import connected
from engine.kernels import kernel
from engine.kernels.layouts import Float64s, Int32s
from engine.model.anchored.partition import PersonSizes
from engine.model.anchored.settings import Settings

_HOPELESS, _SURE = -9.0, 10.0  # log-odds; a pair beyond them says no more about two groups
_STEPS = (_SURE - 0.01, 8, 6, 4, 3, 2, 1, 0)  # log-odds, down to which groups merge in turn
_APART = 5  # the power of the share of two groups' pairs that are not hopeless
_ROUNDS = 6  # in each step
_SURE_STEPS = 3  # whose merges hold whatever the sizes of people
_SIZE_ROUNDS, _SIZE_TOLERANCE = 8, 0.03  # of EM, and in the log of any count of people


@dataclass(frozen=True, eq=False)
class _Groups:
    """Groups of records, and the edges between them."""

    sizes: Floats
    first: Ints
    second: Ints
    pairs: Floats  # between them, that are not hopeless
    support: Floats  # the sum of the tempered odds of the pairs between them
    contested: Floats  # the part of it whose alternative is a related nonmatch, and not a stranger

    def log_odds(self, prior: PersonSizes, tempering: float) -> Floats:
        edges = self.first, self.second, self.pairs, self.support, self.contested
        by_size = _by_size(self.sizes, *edges, *prior.factors(2 * int(self.sizes.max(initial=0))))
        return np.log(self.support / self.pairs) / tempering + np.log(by_size)

    def against_rivals(self, log_odds: Floats) -> Floats:
        """A group can join only one of the people that it resembles."""
        odds, sizes, ends = np.exp(log_odds), self.sizes, (self.first, self.second)
        total = 1 + sum_by(ends[0], odds, len(sizes)) + sum_by(ends[1], odds, len(sizes))
        against = [np.where(sizes[one] <= sizes[other], total[one], 0) for one, other in (ends, ends[::-1])]
        return log_odds - np.log(np.maximum(np.maximum(*against) - odds, 1))

    def merged(self, group: Ints) -> tuple["_Groups", Ints]:
        """With these new numbers for the groups; and each edge's new number, which is -1 inside a group."""
        sizes = sum_by(group, self.sizes)
        edges = self.first, self.second, self.pairs, self.support, self.contested
        ends, sums, edge = _merged(group, len(sizes), *edges)
        return _Groups(sizes, *ends, *sums), edge


@kernel
def _by_size(
    sizes: Float64s, first: Int32s, second: Int32s, pairs: Float64s, support: Float64s, contested: Float64s,
    made: Float64s, there: Float64s,
) -> Floats:  # fmt: skip
    """What two groups' sizes multiply their pooled odds by. `made` and `there` are the prior's factors."""
    factor = np.empty(len(first))
    for edge in range(len(first)):
        one, other = sizes[np.uint32(first[edge])], sizes[np.uint32(second[edge])]
        drawn = (
            max(one, other) * made[np.uint32(one + other)] / (there[np.uint32(one)] * there[np.uint32(other)])
        )
        drawn /= 1 + max(drawn - 1, 0) * contested[edge] / support[edge]
        # A record need not resemble all of its person's, but a few that resemble two people do not join them.
        share = pairs[edge] / (one * other)
        factor[edge] = drawn * (share**_APART if min(one, other) > 1 else share)
    return factor


@kernel
def _merged(
    group: Int32s, groups: int, first: Int32s, second: Int32s, pairs: Float64s, support: Float64s,
    contested: Float64s,
) -> tuple[tuple[Ints, Ints], tuple[Floats, Floats, Floats], Ints]:  # fmt: skip
    """The edges are sorted by their lower group by counting, and added up by their higher one."""
    low, high = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    for edge in range(len(first)):
        one, two = group[np.uint32(first[edge])], group[np.uint32(second[edge])]
        low[edge], high[edge] = groups if one == two else min(one, two), max(one, two)
    place = np.zeros(groups + 2, np.int32)
    for edge in range(len(low)):
        place[np.uint32(low[edge] + 1)] += 1
    for one in range(groups + 1):
        place[one + 1] += place[one]
    order = np.empty(len(low), np.uint32)
    for edge in range(len(low)):
        order[place[np.uint32(low[edge])]] = edge
        place[np.uint32(low[edge])] += 1
    between = place[groups - 1] if groups else 0
    number, met, count = np.full(len(low), -1, np.int32), np.full(groups, -1, np.int32), 0
    ends, sums, own, start = np.empty((2, between), np.int32), np.zeros((3, between)), -1, 0
    for turn in order[:between]:
        if low[turn] != own:
            own, start = low[turn], count
        other = np.uint32(high[turn])
        new = met[other] if met[other] >= start else count
        number[turn], met[other], ends[0, new], ends[1, new] = new, new, own, other
        count = max(count, new + 1)
    for edge in range(len(low)):
        if number[edge] >= 0:
            at = np.uint32(number[edge])
            sums[0, at] += pairs[edge]
            sums[1, at] += support[edge]
            sums[2, at] += contested[edge]
    return (ends[0, :count], ends[1, :count]), (sums[0, :count], sums[1, :count], sums[2, :count]), number


def _of_records(pairs: PairList, log_odds: Floats, related: Floats, tempering: float) -> tuple[Ints, _Groups]:
    """The pairs that are not hopeless, as the edges between groups of one record each."""
    some = np.flatnonzero(log_odds > _HOPELESS)
    own = log_odds[some].astype(np.float64)
    support = np.exp(tempering * np.minimum(own, _SURE)) + 1e-9 * np.maximum(own, 0)  # which breaks ties
    contested = support * (1 - 1 / (1 + related[some]))
    ends = pairs.a[some], pairs.b[some]
    return some, _Groups(np.ones(pairs.size_a), *ends, np.ones(len(some)), support, contested)


def fit_sizes(
    pairs: PairList, log_odds: Floats, related: Floats, weight: Floats, start: PersonSizes, settings: Settings
) -> PersonSizes:
    """EM, in which a merge that was not made counts by its probability. `weight` is each record's."""
    prior, tempering = start, settings.tempering
    records = _of_records(pairs, log_odds, related, tempering)[1]
    sure, group, _ = _agglomerate(records, prior, tempering, _STEPS[:_SURE_STEPS])
    weight = sum_by(group, weight, len(sure.sizes))
    for _ in range(_SIZE_ROUNDS):
        people, person, _ = _agglomerate(sure, prior, tempering, _STEPS[_SURE_STEPS:])
        each = sum_by(person, weight, len(people.sizes)) / people.sizes
        merges = each[people.first] * expit(people.against_rivals(people.log_odds(prior, tempering)))
        one, other = people.sizes[people.first], people.sizes[people.second]
        sizes, counts = (people.sizes, one + other, one, other), (each, merges, -merges, -merges)
        before, prior = (
            prior,
            prior.counting(np.concatenate(sizes), np.concatenate(counts), settings.prior_people),
        )
        if np.abs(np.log(prior.found / before.found)).max() < _SIZE_TOLERANCE:
            break
    return prior


def people_log_odds(
    pairs: PairList, log_odds: Floats, related: Floats, prior: PersonSizes, tempering: float
) -> Floats:
    """(N,) from each pair's own log-odds, and its odds of being `related` against being strangers."""
    some, records = _of_records(pairs, log_odds, related, tempering)
    if not len(some):
        return log_odds
    a, b, own = records.first, records.second, log_odds[some].astype(np.float64)
    people, person, history = _agglomerate(records, prior, tempering, _STEPS)
    joined = people.against_rivals(people.log_odds(prior, tempering))
    for edge, merged_at in reversed(history):
        joined = np.append(joined, 0)[edge]
        joined[edge < 0] = merged_at

    together = person[a] == person[b]
    joined = np.where(together & (joined > _SURE - 1), np.maximum(joined, own), joined)
    belongs = _belonging(records, own, person, prior, tempering)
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


def _agglomerate(
    groups: _Groups, prior: PersonSizes, tempering: float, steps: Sequence[float]
) -> tuple[_Groups, Ints, list[tuple[Ints, Floats]]]:
    """The merged groups; where each went; and each round's new numbers of edges, and its merges' log-odds."""
    person, history, log_odds = np.arange(len(groups.sizes)), [], None
    for least in steps:
        for _ in range(_ROUNDS):
            log_odds = groups.log_odds(prior, tempering) if log_odds is None else log_odds
            if not len(likely := np.flatnonzero(log_odds > least)):
                break
            own, first, second = log_odds[likely], groups.first[likely], groups.second[likely]
            best, sizes = np.full(len(groups.sizes), float(least)), groups.sizes
            np.maximum.at(best, np.append(first, second), np.tile(own, 2))
            # A group joins the best of those that are no smaller, so a vague record cannot bridge two people.
            joins = (own == best[first]) & (sizes[first] <= sizes[second])
            joins |= (own == best[second]) & (sizes[second] <= sizes[first])
            group = connected(len(sizes), first[joins], second[joins])
            (merged, edge), log_odds = groups.merged(group), None
            inside = np.flatnonzero(edge < 0)
            history.append((edge, np.minimum(best[groups.first[inside]], best[groups.second[inside]])))
            groups = merged
            person = group[person].astype(person.dtype, copy=False)
    return groups, person, history


def _belonging(
    records: _Groups, log_odds: Floats, person: Ints, prior: PersonSizes, tempering: float
) -> Floats:
    """Each record's log-odds of belonging to its person, against any other or none."""
    a, b, sizes = records.first, records.second, sum_by(person, records.sizes)
    support = np.tile(np.exp(tempering * np.minimum(log_odds, 6 * _SURE)), 2)
    table = csr_array(
        (support, (np.append(a, b), person[np.append(b, a)])), (len(person), len(sizes))
    ).tocoo()
    is_own = person[table.row] == table.col
    others = sizes.astype(int)[table.col] - is_own
    made, there = prior.factors(int(sizes.max()) + 1)
    odds = (table.data / others) ** (1 / tempering) * others * (made[1:] / there[:-1] / there[1])[others]
    own, elsewhere = (sum_by(table.row, odds * which, len(person)) for which in (is_own, ~is_own))
    return np.log(np.maximum(own, 1e-30)) - np.log1p(elsewhere)
