"""From links among one file's records to entities."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.arrays import Ints
from engine.decide.linkage import Linkage
from engine.pairs.labels import Labels

K = dict(least=0.2)


@dataclass(frozen=True, eq=False)
class Clusters:
    entity: Ints  # for each record; numbered from 0 in order of first record
    contradictions: Labels  # nonmatch labels between records that a chain of match labels joins


def components(size: int, a: Ints, b: Ints) -> Ints:
    return connected_components(
        coo_array((np.ones(len(a), bool), (a, b)), shape=(size, size)), directed=False
    )[1]


def entities(linkage: Linkage, labels: Labels, size: int) -> Clusters:
    matches, nonmatches = labels.where(labels.is_match), labels.where(~labels.is_match)
    group = components(size, matches.a, matches.b)
    contradictions = nonmatches.where(group[nonmatches.a] == group[nonmatches.b])
    links = linkage.links
    members = np.bincount(group).tolist()
    support = defaultdict(dict)
    for x, y, p in zip(
        group[links.a].tolist(), group[links.b].tolist(), links.probability.tolist(), strict=True
    ):
        if x != y:
            support[x][y] = support[y][x] = support[x].get(y, 0.0) + p
    for x, y in zip(group[nonmatches.a].tolist(), group[nonmatches.b].tolist(), strict=True):
        if x != y:
            support[x][y] = support[y][x] = -np.inf
    strength = lambda x, y: support[x][y] / (members[x] * members[y])
    heap = [(-strength(x, y), x, y) for x in support for y in support[x] if x < y]
    heapq.heapify(heap)
    merged = []
    while heap and -heap[0][0] >= K["least"]:
        negated, x, y = heapq.heappop(heap)
        if y not in support.get(x, ()) or -negated != strength(x, y):
            continue
        merged.append((x, y))
        members[x] += members[y]
        del support[x][y]
        for z, p in support.pop(y).items():
            if z != x:
                del support[z][y]
                support[x][z] = support[z][x] = support[x].get(z, 0.0) + p
        for z in support[x]:
            heapq.heappush(heap, (-strength(x, z), min(x, z), max(x, z)))
    x, y = np.array(merged, np.int64).reshape(-1, 2).T
    return Clusters(components(len(members), x, y)[group], contradictions)
