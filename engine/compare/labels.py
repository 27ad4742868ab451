"""Settled labels, as arrays that the model and the decision rules can use."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints, sharing
from engine.compare.pair_list import PairList
from engine.spec.linkage import Cardinality


@dataclass(frozen=True, eq=False)
class Labels:
    """Pairs labelled match or nonmatch, sorted by (a, b). Unsure and disputed pairs are absent.

    No two matches break the linkage's cardinality. When deduplicating, a < b.
    """

    a: Ints  # row in the first file
    b: Ints  # row in the second file
    pair: Ints  # index among the retained pairs; -1 for a pair that blocking missed
    is_match: Flags
    design_weight: Floats  # how many pairs it represents, itself included; 1 unless drawn at random

    def __len__(self) -> int:
        return len(self.a)

    def where(self, keep: Flags | Ints) -> "Labels":
        return Labels(
            self.a[keep], self.b[keep], self.pair[keep], self.is_match[keep], self.design_weight[keep]
        )

    def ruled_out(self, pairs: PairList, cardinality: Cardinality) -> Flags:
        """Marks the rivals of labelled matches: other pairs that share a record which can link only once."""
        matches = self.where(self.is_match)
        is_rival = np.zeros(len(pairs), bool)
        if not len(matches):
            return is_rival
        ends = (pairs.a, matches.a), (pairs.b, matches.b)
        a, b = (np.concatenate(rows, dtype=np.int32) for rows in ends)
        for claim in pairs.claims(cardinality, (a, b)):
            is_rival |= sharing(claim, slice(len(pairs), None))[: len(pairs)]
        is_rival[matches.pair[matches.pair >= 0]] = False
        return is_rival

    def open_pairs(self, pairs: PairList, cardinality: Cardinality) -> Flags:
        """Marks the retained pairs that are left to the model: not labelled, and not ruled out."""
        is_open = ~self.ruled_out(pairs, cardinality)
        is_open[self.pair[self.pair >= 0]] = False
        return is_open


_NO_ROWS = np.empty(0, np.int64)
NO_LABELS = Labels(_NO_ROWS, _NO_ROWS, _NO_ROWS, np.empty(0, bool), np.empty(0))
