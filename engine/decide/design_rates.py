"""Design-based estimates of false and missed matches, from labels drawn at random.

The pairs on each side of the cutoffs are cut into bands of weight. A band's errors are its number of
unlabelled pairs times the weighted share of errors among its sampled pairs. Intervals are Fay and Feuer's
gamma intervals for weighted counts, which stay honest when the sample holds few errors or none. A lone
verdict that the model strongly doubts may be a slip: it counts in the estimate and the interval's upper end,
but in the lower end only once a second look has confirmed it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaincinv

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.labels import Labels
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import PairsByWeight, Ranking
from engine.model.fit import Scores
from engine.spec.linkage import single_sides

BAND_EDGES = (-9.0, -4.5, -2.0, 0.0, 2.0, 4.5, 9.0)  # in log-odds
# No affordable sample can bound the matches among millions of hopeless pairs. So the allowance for missed
# matches that the sample did not see is at most this many times what the model expects in a band.
_MODEL_DOUBT = 10.0
DOUBTED_BELOW = 0.05  # the model's probability that a label is right


@dataclass(frozen=True)
class Estimate:
    """A count of errors with its 95% interval."""

    count: float
    low: float
    high: float
    sampled: int  # labels that it rests on
    errors_seen: int
    variance: float
    allowance: float  # what one more error in the sample could add
    low_without_slips: float  # the lower end if every label is right


@dataclass(frozen=True)
class SampleEstimates:
    """The estimated false and missed matches at a pair of cutoffs.

    None where the random sample has no labelled pair on that side of the cutoffs.
    """

    false_matches: Estimate | None
    missed_matches: Estimate | None
    links: int
    expected_matches: float
    random_labels: int
    disagreements: tuple[str, ...]  # where the model's figure lies outside the interval


@dataclass(frozen=True, eq=False)
class RandomSample:
    """The labels drawn at random, prepared so that errors can be estimated at any cutoffs."""

    ranking: Ranking
    drawn: Flags  # over the ranking's labels
    confirmed: Flags  # the same; by a second verdict or a ruling

    @cached_property
    def _columns(self) -> tuple[Floats, Flags, Floats, Flags, Flags]:
        """Each sampled pair's weight, label and design weight; whether it is outweighed, or may be a slip."""
        ranking, pairs = self.ranking, self.ranking.pairs
        retained = ranking.labels.where(ranking.labels.pair >= 0)
        in_sample = self.drawn & (ranking.labels.pair >= 0)
        sample = ranking.labels.where(in_sample)
        weight = ranking.scores.weight[sample.pair]
        beaten = ranking.settled_at[sample.pair] > weight
        matches = retained.pair[retained.is_match]
        for side in single_sides(ranking.cardinality):
            record = (pairs.a, pairs.b)[side]
            holder = np.full(max(pairs.size_a, pairs.size_b), -np.inf)
            holder[record[matches]] = ranking.scores.weight[matches]
            beaten |= holder[record[sample.pair]] > weight
        suspect = (support(ranking.scores, sample) < DOUBTED_BELOW) & ~self.confirmed[in_sample]
        return weight, sample.is_match, sample.design_weight, beaten, suspect

    def estimate(self, cutoffs: Cutoffs) -> SampleEstimates:
        weight, is_match, design_weight, beaten, suspect = self._columns
        ranking, tally = self.ranking, self.ranking.tally(cutoffs)
        edges = np.array([-np.inf, *BAND_EDGES, np.inf]) - ranking.scores.prior_log_odds
        band = np.searchsorted(edges[1:-1], weight)

        linked = (weight > np.float32(cutoffs.upper)) & ~beaten
        sizes, _ = _in_bands(ranking.linkable, np.maximum(edges, cutoffs.upper))
        false = _estimate(
            sizes, sizes, band[linked], design_weight[linked], ~is_match[linked], suspect[linked]
        )

        lost = weight < np.float32(cutoffs.lower)
        below = np.minimum(edges, cutoffs.lower)
        sizes, expected = _in_bands(ranking.linkable, below) + _in_bands(ranking.others, below)
        missed = _estimate(
            sizes, _MODEL_DOUBT * expected, band[lost], design_weight[lost], is_match[lost], suspect[lost]
        )

        disagreements = (
            *_disagreement("false matches", tally.expected_false, false),
            *_disagreement("missed matches", tally.expected_missed, missed),
        )
        return SampleEstimates(false, missed, tally.links, tally.expected_matches, len(weight), disagreements)


def support(scores: Scores, labels: Labels) -> Floats:
    """The model's probability that each label, all among the retained pairs, is right."""
    probability = scores.probability[labels.pair]
    return np.where(labels.is_match, probability, 1 - probability)


def _disagreement(name: str, expected: float, sampled: Estimate | None) -> Iterator[str]:
    if sampled is None:
        return
    if not sampled.low <= expected <= sampled.high + 0.5:
        yield (
            f"The model expects {expected:,.0f} {name}, but the random sample puts them between "
            f"{sampled.low:,.0f} and {sampled.high:,.0f}. Trust the sample, and refit with its labels."
        )
    elif expected < sampled.low_without_slips:
        yield (
            f"The model expects {expected:,.0f} {name}, but the random sample suggests {sampled.count:,.0f}. "
            "That rests on labels that the model strongly doubts: give them a second look."
        )


def _in_bands(ranked: PairsByWeight, edges: Floats) -> Floats:
    """(2, bands) the pairs and expected matches between rising edges."""
    above = np.array([ranked.above(edge) for edge in edges])
    return -np.diff([above, ranked.matches[above]])


def _estimate(
    sizes: Floats, most_unseen: Floats, band: Ints, design_weight: Floats, wrong: Flags, suspect: Flags
) -> Estimate | None:
    if not len(band):
        return None
    sampled = np.unique(band)
    # A band with no sampled pair joins the nearest band that has one.
    home = sampled[np.abs(np.arange(len(sizes))[:, None] - sampled).argmin(axis=1)]
    sizes, most_unseen = (sum_by(home, column, len(sizes)) for column in (sizes, most_unseen))
    each = design_weight * sizes[band] / sum_by(band, design_weight)[band]
    count, variance = float(each[wrong].sum()), float((each[wrong] ** 2).sum())
    allowance = float(np.minimum(each, most_unseen[band]).max())
    low_without_slips, high = _gamma_interval(count, variance, allowance)
    sure = each[wrong & ~suspect]
    low = _gamma_interval(float(sure.sum()), float(sure @ sure), allowance)[0]
    high = min(high, float(sizes.sum()))
    return Estimate(count, low, high, len(band), int(wrong.sum()), variance, allowance, low_without_slips)


def _gamma_interval(count: float, variance: float, allowance: float) -> tuple[float, float]:
    def quantile(mean: float, spread: float, level: float) -> float:
        return float(gammaincinv(mean**2 / spread, level) * spread / mean) if spread > 0 else 0.0

    return quantile(count, variance, 0.025), quantile(count + allowance, variance + allowance**2, 0.975)


def random_labels_needed(estimates: SampleEstimates, margin: float) -> int | None:
    """How many more random labels would bring the false-match rate's interval within ± `margin`.

    None until the sample holds a link. Never more than there are links, since labelling those settles it.
    """
    false = estimates.false_matches
    if false is None:
        return None
    more = 0
    while more < estimates.links:
        growth = 1 + more / estimates.random_labels
        low, high = _gamma_interval(false.count, false.variance / growth, false.allowance / growth)
        if (high - low) / 2 <= margin * estimates.links:
            break
        more = max(more + 10, int(more * 1.05))
    return min(more, estimates.links)
