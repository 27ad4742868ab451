"""Known answers, and how a linkage measures up to them. Nothing that links or fits may use this."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Ints, among


@dataclass(frozen=True, eq=False)
class TruePairs:
    keys: Ints  # a * size_b + b, distinct
    size_b: int

    @property
    def count(self) -> int:
        return len(self.keys)

    def is_match(self, a: Ints, b: Ints) -> Flags:
        return among(np.asarray(a, np.int64) * self.size_b + b, self.keys)


@dataclass(frozen=True, eq=False)
class TrueEntities:
    entity: Ints  # for each record of the one file

    @property
    def count(self) -> int:
        return pairs_within(self.entity)

    def is_match(self, a: Ints, b: Ints) -> Flags:
        return self.entity[a] == self.entity[b]


Truth = TruePairs | TrueEntities


@dataclass(frozen=True)
class Accuracy:
    links: int
    right: int
    true_pairs: int

    @property
    def precision(self) -> float:
        return self.right / self.links if self.links else 1.0

    @property
    def recall(self) -> float:
        return self.right / self.true_pairs if self.true_pairs else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.links + self.true_pairs) if self.links + self.true_pairs else 1.0


def pairs_within(group: Ints) -> int:
    sizes = np.unique(group, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def pair_accuracy(truth: Truth, a: Ints, b: Ints) -> Accuracy:
    return Accuracy(len(a), int(truth.is_match(a, b).sum()), truth.count)


def cluster_accuracy(truth: TrueEntities, entity: Ints) -> Accuracy:
    """Precision and recall over all the pairs that the clusters imply."""
    both = entity.astype(np.int64) * (int(truth.entity.max()) + 1) + truth.entity
    return Accuracy(pairs_within(entity), pairs_within(both), truth.count)
