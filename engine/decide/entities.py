"""Clustering the links within one file into entities.

Groups merge by average linkage: the best supported first, and only while enough of the pairs between them are
links. Match labels join records from the start, and a nonmatch label keeps two groups apart. Merges that are
equally well supported are made together, so that the order of the rows decides nothing. Records that are
linked to each other and to all the same others start as one group.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, triu

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import Labels
from engine.decide.linkage import DecidedPairs, Linkage
from engine.graphs import components
from engine.spec.rules import NO_RULE

_LEAST_MEAN_SUPPORT = 0.2  # over all the pairs between two groups; a pair that is no link gives none
_LEAST_LINK_SUPPORT = 0.5  # a link is the analyst's decision, however low its probability
_ONE_LINK = 2**53  # support is counted in whole numbers, whose sums do not depend on their order
_BY_RULE = 2.0**120  # a rule to always link joins groups of any size


@dataclass(frozen=True, eq=False)
class Clusters:
    entity: Ints  # for each record; numbered from 0 in order of first record
    contradictions: Labels  # nonmatch labels between records that a chain of match labels joins


def entities(
    linkage: Linkage, labels: Labels, size: int, kept_apart: Callable[[Ints, Ints], Flags] | None = None
) -> Clusters:
    """No chain of links joins two records that are `kept_apart`, unless match labels alone make it."""
    matches, nonmatches = labels.where(labels.is_match), labels.where(~labels.is_match)
    group = components(size, matches.a, matches.b)
    contradictions = nonmatches.where(group[nonmatches.a] == group[nonmatches.b])
    apart = nonmatches.a, nonmatches.b
    while True:  # only the pairs that end up together need be tested, which are few
        entity = _merged(linkage.links, matches, group, apart)
        if kept_apart is None:
            return Clusters(entity, contradictions)
        a, b = _pairs_within(entity)
        wrong = (group[a] != group[b]) & kept_apart(a, b)
        if not wrong.any():
            return Clusters(entity, contradictions)
        apart = np.append(apart[0], a[wrong]), np.append(apart[1], b[wrong])


def _pairs_within(entity: Ints) -> tuple[Ints, Ints]:
    member = csr_array((np.ones(len(entity), bool), (np.arange(len(entity)), entity)))
    return triu(member @ member.T, 1).nonzero()


def _merged(links: DecidedPairs, matches: Labels, group: Ints, apart: tuple[Ints, Ints]) -> Ints:
    by_rule = np.zeros(len(links), bool) if links.rule is None else links.rule != NO_RULE
    bound = np.concatenate([*apart, matches.a, matches.b, links.a[by_rule], links.b[by_rule]])
    # Records with one circle of partners leave nothing to weigh, and a large person has few circles.
    _, group, sizes = np.unique(group[_first_of_circles(links, len(group), bound)], False, True, True)
    support = (np.maximum(links.probability, _LEAST_LINK_SUPPORT) * _ONE_LINK).astype(np.int64)
    evidence = [
        *_edges(group[links.a], group[links.b], support),
        *_edges(group[links.a[by_rule]], group[links.b[by_rule]], np.full(by_rule.sum(), _BY_RULE)),
        *_edges(group[apart[0]], group[apart[1]], np.full(len(apart[0]), -np.inf)),
    ]
    merges = _Groups(evidence, sizes.tolist()).merges()
    first, second = np.array(list(merges), np.int64).reshape(-1, 2).T
    return components(len(sizes), first, second)[group]


def _first_of_circles(links: DecidedPairs, size: int, bound: Ints) -> Ints:
    """For each record, the first that is linked to it and to all the same others; the `bound` aside."""
    # A circle is known by the sum of its records' random numbers.
    own = np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)
    circle = own.copy()
    np.add.at(circle, links.a, own[links.b])
    np.add.at(circle, links.b, own[links.a])
    circle[bound] = own[bound]
    _, first, same = np.unique(circle, return_index=True, return_inverse=True)
    return first[same]


def _edges(first: Ints, second: Ints, support: Floats | Ints) -> Iterator[tuple[int, int, float]]:
    """The total support between each two groups."""
    between = np.flatnonzero(first != second)
    keys = np.minimum(first, second)[between].astype(np.int64) << 32 | np.maximum(first, second)[between]
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    totals = np.add.reduceat(support[between[order]].astype(object), starts)
    return zip(*(side.tolist() for side in np.divmod(keys[order[starts]], 2**32)), totals, strict=True)


def _partners(edges: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
    partners = defaultdict(set)
    for one, other in edges:
        partners[one].add(other)
        partners[other].add(one)
    return partners


def _connected(edges: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The nodes of each component. There are many tiny graphs, for which scipy's set-up is too slow."""
    partners, found = _partners(edges), []
    for start in list(partners):
        if start in partners:
            members = [start]
            for member in members:
                members += partners.pop(member, ())
            found.append(sorted(set(members)))
    return found


class _Groups:
    def __init__(self, evidence: Iterable[tuple[int, int, float]], sizes: list[int]) -> None:
        self._sizes = sizes
        self._support: dict[int, dict[int, float]] = defaultdict(dict)
        self._offers: list[tuple[float, int, int]] = []  # a heap, strongest first
        self._has_nonmatches = False
        for one, other, support in evidence:
            self._add(one, other, support)
            self._has_nonmatches |= support < 0
        for one, linked in self._support.items():
            self._offer(one, (other for other in linked if one < other))

    def merges(self) -> Iterator[tuple[int, int]]:
        while self._offers:
            for kept, *others in self._next_unions():
                for merged in others:
                    yield kept, merged
                    self._merge(kept, merged)
                self._offer(kept, self._support[kept])

    def _next_unions(self) -> list[list[int]]:
        """The sets of groups that the strongest offers join."""
        strongest, tied = self._offers[0][0], set()
        while self._offers and self._offers[0][0] == strongest:
            _, one, other = heapq.heappop(self._offers)
            if self._strength(one, other) == -strongest:  # else one of the two has grown or gone since
                tied.add((one, other))
        if len(tied) < 2:
            return [list(offer) for offer in tied]
        # Offers that a third record confirms go first, or an equal bridge would chain two cliques.
        partners = _partners(tied)
        first = {
            (one, other)
            for one, other in tied
            if self._sizes[one] + self._sizes[other] > 2 or not partners[one].isdisjoint(partners[other])
        } or tied
        taken = self._lawful(first)
        for one, other in tied - (taken or first):
            heapq.heappush(self._offers, (strongest, one, other))
        return _connected(taken)

    def _lawful(self, offers: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """The offers, less those that would take one side of a nonmatch label where both are as good."""
        parted = {
            one
            for union in map(set, _connected(offers) if self._has_nonmatches else ())
            for one in union
            if any(support < 0 and other in union for other, support in self._support[one].items())
        }
        if not parted:
            return offers
        partners = _partners(offers)

        def allowed(one: int, other: int) -> bool:
            return one not in parted or (other not in parted and len(partners[other]) == 1)

        return {(one, other) for one, other in offers if allowed(one, other) and allowed(other, one)}

    def _merge(self, kept: int, merged: int) -> None:
        self._sizes[kept] += self._sizes[merged]
        for other, support in self._support.pop(merged).items():
            del self._support[other][merged]
            if other != kept:
                self._add(kept, other, support)

    def _add(self, one: int, other: int, support: float) -> None:
        self._support[one][other] = self._support[other][one] = self._support[one].get(other, 0) + support

    def _strength(self, one: int, other: int) -> float:
        support, sizes = self._support[one].get(other, 0), (self._sizes[one], self._sizes[other])
        lone_bridge = support <= _ONE_LINK and min(sizes) > 1
        return 0.0 if lone_bridge else support / (_ONE_LINK * sizes[0] * sizes[1])

    def _offer(self, one: int, others: Iterable[int]) -> None:
        for other in others:
            if (mean := self._strength(one, other)) >= _LEAST_MEAN_SUPPORT:
                heapq.heappush(self._offers, (-mean, min(one, other), max(one, other)))
