"""Settled labels, as arrays that the model and the decision rules can use."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Labels:
    """Match and nonmatch verdicts that train and bind, sorted by (a, b). Unsure and disputed ones are absent.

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


_NO_ROWS = np.empty(0, np.int64)
NO_LABELS = Labels(_NO_ROWS, _NO_ROWS, _NO_ROWS, np.empty(0, bool), np.empty(0))
