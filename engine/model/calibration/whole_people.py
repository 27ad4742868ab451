"""Within one file, a label on two records is evidence about the two people whose records they surely are."""

from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints, first_of_equals, sum_by
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.graphs import components
from engine.model.calibration.evidence import SLIPS

_STEPS = (-12.0, 2.0, 4.0, 6.0, 8.0)  # log-odds; a pair's two people hold together at the next step above it
_CONTRADICTED = 0.5  # the share of its log-odds that a pair keeps once labels have shown them to be off


def two_people(pairs: PairList, log_odds: Floats) -> Ints:
    """(N,) a number that the pairs between the same two people share. One beyond doubt has its own."""
    number = np.arange(len(pairs))
    for low, high in pairwise(_STEPS):
        sure, own = log_odds > high, np.flatnonzero((log_odds > low) & (log_odds <= high))
        person = components(pairs.size_a, pairs.a[sure], pairs.b[sure]).astype(np.int64)
        own = own[person[pairs.a[own]] != person[pairs.b[own]]]
        one, other = person[pairs.a[own]], person[pairs.b[own]]
        first, which = first_of_equals(np.minimum(one, other) * pairs.size_a + np.maximum(one, other))
        number[own] = own[first][which]
    return number


def of_whole_people(two: Ints, labels: Labels, log_odds: Floats) -> Floats:
    """(N,) what the other labels between the same `two` people add to each pair's `log_odds`."""
    labels = labels.where(labels.pair >= 0)
    votes = np.where(labels.is_match, 1, -1)
    said = sum_by(two[labels.pair], votes, len(two)).astype(np.float32)[two]
    said[labels.pair] -= votes
    return (
        said * np.float32(np.log(1 / SLIPS - 1))
        - (said * log_odds < 0) * np.float32(1 - _CONTRADICTED) * log_odds
    )
