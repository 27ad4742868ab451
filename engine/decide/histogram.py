"""Frequency against weight, as in Winkler's Figures 1 and 2."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.model.fit import Scores

_WIDTHS = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0)
_MOST_BARS = 130
_LOWEST_LOG_ODDS = -30.0  # anything less likely is gathered in the first bar


@dataclass(frozen=True, eq=False)
class Histogram:
    """Counts for each bar. The first bar also holds every pair that weighs less."""

    edges: Floats  # one more than there are bars
    pairs: Floats  # all candidates, retained or not
    matches: Floats  # as the model expects
    labelled_matches: Floats
    labelled_nonmatches: Floats

    @property
    def nonmatches(self) -> Floats:
        return np.maximum(self.pairs - self.matches, 0)


def pruned_candidates(pairs: PairList, scores: Scores) -> tuple[Floats, Ints]:
    """The weight and the count of each pattern's candidates that were not retained."""
    if not isinstance(pairs, Comparisons):
        return np.empty(0), np.empty(0, np.int64)
    dropped = pairs.dropped > 0
    return scores.pattern_weight[dropped], pairs.dropped[dropped]


def weight_histogram(pairs: PairList, scores: Scores, labels: Labels) -> Histogram:
    even = -scores.prior_log_odds
    unretained, unretained_count = pruned_candidates(pairs, scores)
    low = min(float(scores.weight.min(initial=even - 5)), float(unretained.min(initial=even)))
    low, high = max(low, even + _LOWEST_LOG_ODDS), float(scores.weight.max(initial=even + 5))
    width = next(
        (width for width in _WIDTHS if (high - low) / width <= _MOST_BARS), (high - low) / _MOST_BARS
    )
    edges = np.arange(np.floor(low / width), np.floor(high / width) + 2) * width

    def bar_of(weight: Floats) -> Ints:
        return np.clip((weight - np.float32(edges[0])) / np.float32(width), 0, len(edges) - 2).astype(
            np.int32
        )

    def count(bars: Ints, each: Floats | Ints | None = None) -> Floats:
        return np.bincount(bars, each, minlength=len(edges) - 1).astype(np.float64)

    bars, unretained_bars = bar_of(scores.weight), bar_of(unretained)
    unretained_matches = unretained_count * expit(unretained - even)
    retained = labels.where(labels.pair >= 0)
    return Histogram(
        edges,
        count(bars) + count(unretained_bars, unretained_count),
        count(bars, scores.probability) + count(unretained_bars, unretained_matches),
        count(bars[retained.pair[retained.is_match]]),
        count(bars[retained.pair[~retained.is_match]]),
    )
