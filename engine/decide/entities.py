"""Clustering the links within one file into entities.

Groups merge by average linkage: the best supported first, and only while enough of the pairs between them are
links. Match labels join records from the start, and a nonmatch label keeps two groups apart.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.arrays import Floats, Ints
from engine.compare.labels import Labels
from engine.decide.linkage import Linkage

_LEAST_MEAN_SUPPORT = 0.2  # over all the pairs between two groups; a pair that is no link gives none
_LEAST_LINK_SUPPORT = 0.5  # a link is the analyst's decision, however low its probability


@dataclass(frozen=True, eq=False)
class Clusters:
    entity: Ints  # for each record; numbered from 0 in order of first record
    contradictions: Labels  # nonmatch labels between records that a chain of match labels joins


def components(size: int, a: Ints, b: Ints) -> Ints:
    edges = coo_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return connected_components(edges, directed=False)[1]


def entities(linkage: Linkage, labels: Labels, size: int) -> Clusters:
    matches, nonmatches = labels.where(labels.is_match), labels.where(~labels.is_match)
    group = components(size, matches.a, matches.b)
    contradictions = nonmatches.where(group[nonmatches.a] == group[nonmatches.b])

    links = linkage.links
    component = components(size, np.append(links.a, matches.a), np.append(links.b, matches.b))
    records = np.bincount(component)
    # Where every pair is a link there is nothing to weigh, and most components are like that.
    complete = np.bincount(component[links.a], minlength=len(records)) == records * (records - 1) // 2
    plain = complete[component[links.a]]
    support = np.maximum(links.probability[~plain], _LEAST_LINK_SUPPORT)
    evidence = [
        *_edges(group[links.a[~plain]], group[links.b[~plain]], support),
        *_edges(group[nonmatches.a], group[nonmatches.b], np.full(len(nonmatches), -np.inf)),
    ]
    merges = _Groups(evidence, np.bincount(group).tolist()).merges()
    first, second = np.array(list(merges), np.int64).reshape(-1, 2).T
    first, second = np.append(first, group[links.a[plain]]), np.append(second, group[links.b[plain]])
    return Clusters(components(size, first, second)[group], contradictions)


def _edges(first: Ints, second: Ints, support: Floats) -> Iterator[tuple[int, int, float]]:
    apart = first != second
    return zip(first[apart].tolist(), second[apart].tolist(), support[apart].tolist(), strict=True)


class _Groups:
    def __init__(self, evidence: Iterable[tuple[int, int, float]], sizes: list[int]) -> None:
        self._sizes = sizes
        self._support: dict[int, dict[int, float]] = defaultdict(dict)
        self._offers: list[tuple[float, int, int]] = []  # a heap, strongest first
        for edge in evidence:
            self._add(*edge)
        for one, linked in self._support.items():
            self._offer(one, (other for other in linked if one < other))

    def merges(self) -> Iterator[tuple[int, int]]:
        while self._offers:
            negated, kept, merged = heapq.heappop(self._offers)
            if self._strength(kept, merged) != -negated:  # one of the two has grown or gone since the offer
                continue
            yield kept, merged
            self._sizes[kept] += self._sizes[merged]
            for other, support in self._support.pop(merged).items():
                del self._support[other][merged]
                if other != kept:
                    self._add(kept, other, support)
            self._offer(kept, self._support[kept])

    def _add(self, one: int, other: int, support: float) -> None:
        self._support[one][other] = self._support[other][one] = self._support[one].get(other, 0.0) + support

    def _strength(self, one: int, other: int) -> float:
        support, sizes = self._support[one].get(other, 0.0), (self._sizes[one], self._sizes[other])
        lone_bridge = support <= 1 and min(sizes) > 1
        return 0.0 if lone_bridge else support / (sizes[0] * sizes[1])

    def _offer(self, one: int, others: Iterable[int]) -> None:
        for other in others:
            if (mean := self._strength(one, other)) >= _LEAST_MEAN_SUPPORT:
                heapq.heappush(self._offers, (-mean, min(one, other), max(one, other)))
