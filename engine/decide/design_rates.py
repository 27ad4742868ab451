"""Design-based estimates of false and missed matches, from pairs drawn at random.

The pairs on each side of the cutoffs are cut into bands of weight. A band's errors are its number of
unlabelled pairs times the weighted share of errors among its sampled pairs. A lone verdict that the model
strongly doubts may be a slip: it counts in the estimate and the interval's upper end, but in the lower end
only once a second look has confirmed it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.labels import Labels
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import PairsByWeight, Ranking
from engine.decide.sample_interval import Estimate, Strata
from engine.model.fit import Scores
from engine.spec.linkage import single_sides

BAND_EDGES = (-9.0, -4.5, -2.0, 0.0, 2.0, 4.5, 9.0)  # in log-odds
MODEL_DOUBT = 10.0  # how many times the model's expected matches a band of unlikely pairs may hold
DOUBTED_BELOW = 0.05  # the model's probability that a label is right
_FEWEST_ON_A_SIDE = 10  # sampled pairs
_HEAVIEST = 0.2  # of all matches, the most that one sampled match may stand for


@dataclass(frozen=True, eq=False)
class PairEstimate:
    """One kind of error, as the sampled pairs on its side of the cutoffs show it."""

    estimate: Estimate
    strata: Strata  # with every label taken as right
    swamped: bool = False  # by a match that stands for absurdly many, so the estimate must not be shown


@dataclass(frozen=True, eq=False)
class _SampledPairs:
    band: Ints
    design_weight: Floats
    wrong: Flags
    suspect: Flags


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

    @property
    def _edges(self) -> Floats:
        return np.array([-np.inf, *BAND_EDGES, np.inf]) - self.ranking.scores.prior_log_odds

    def _sampled(self, keep: Flags, wrong_verdict: bool) -> _SampledPairs:
        weight, is_match, design_weight, _, suspect = self._columns
        band = np.searchsorted(self._edges[1:-1], weight[keep])
        return _SampledPairs(band, design_weight[keep], is_match[keep] == wrong_verdict, suspect[keep])

    def false_matches(self, cutoffs: Cutoffs) -> PairEstimate | None:
        """None if too few of the sampled pairs are links."""
        weight, _, _, beaten, _ = self._columns
        sample = self._sampled((weight > np.float32(cutoffs.upper)) & ~beaten, False)
        if len(sample.band) < _FEWEST_ON_A_SIDE:
            return None
        sizes, matches = _in_bands(self.ranking.linkable, np.maximum(self._edges, cutoffs.upper))
        # Models are surest where twins and spouses hide, so their tiny shares are drawn up by a root.
        found = _estimate(sample, sizes, np.sqrt(np.maximum(sizes - matches, 1e-4 * sizes) * sizes))
        return replace(found, estimate=replace(found.estimate, links=self.ranking.tally(cutoffs).links))

    def missed_matches(self, cutoffs: Cutoffs) -> PairEstimate | None:
        """Among the candidates. None if too few of the sampled pairs lie below the lower cutoff."""
        ranking, tally = self.ranking, self.ranking.tally(cutoffs)
        sample = self._sampled(self._columns[0] < np.float32(cutoffs.lower), True)
        if len(sample.band) < _FEWEST_ON_A_SIDE:
            return None
        below = np.minimum(self._edges, cutoffs.lower)
        sizes, matches = _in_bands(ranking.linkable, below) + _in_bands(ranking.others, below)
        found = _estimate(sample, sizes, matches, MODEL_DOUBT * matches)
        # A few pairs can say nothing of millions of hopeless ones, whether they hold a match or not.
        strata, not_missed = found.strata, tally.expected_matches - tally.expected_missed
        heaviest = (strata.unread / strata.sampled)[strata.errors > 0].max(initial=0)
        room = most_matches(ranking) - not_missed
        if heaviest > _HEAVIEST * tally.expected_matches or found.estimate.count > room:
            return replace(found, swamped=True)
        high = min(found.estimate.high, room)
        return replace(found, estimate=replace(found.estimate, high=high, found=not_missed))

    def matches_represented(self) -> tuple[Floats, float]:
        """The unlabelled matches that each label stands for, and those in bands with no sampled pair.

        Only a match that was drawn at random stands for others, since doubtful ones are unlike the rest.
        """
        ranking, labels = self.ranking, self.ranking.labels
        _, expected = _in_bands(ranking.linkable, self._edges) + _in_bands(ranking.others, self._edges)
        drawn = np.flatnonzero(self.drawn & (labels.pair >= 0))
        band = np.searchsorted(self._edges[1:-1], ranking.scores.weight[labels.pair[drawn]])
        weight = labels.design_weight[drawn] * labels.is_match[drawn]
        total = sum_by(band, weight, len(expected))
        # Scaled to the band's expected matches, so that one match among hopeless pairs cannot swamp the rest.
        others = np.zeros(len(labels))
        others[drawn] = weight * expected[band] / np.maximum(total[band], 1e-9)
        return others, float(expected[total == 0].sum())


def most_matches(ranking: Ranking) -> float:
    """The matches that the files can hold."""
    sizes = ranking.pairs.size_a, ranking.pairs.size_b
    return min((sizes[side] for side in single_sides(ranking.cardinality)), default=np.inf)


def support(scores: Scores, labels: Labels) -> Floats:
    """The model's probability that each label, all among the retained pairs, is right."""
    probability = scores.probability[labels.pair]
    return np.where(labels.is_match, probability, 1 - probability)


def _in_bands(ranked: PairsByWeight, edges: Floats) -> Floats:
    """(2, bands) the pairs and expected matches between rising edges."""
    above = np.array([ranked.above(edge) for edge in edges])
    return -np.diff([above, ranked.matches[above]])


def _estimate(
    sample: _SampledPairs, sizes: Floats, plausible: Floats, most_unseen: Floats | None = None
) -> PairEstimate:
    """`plausible` errors are allowed for in each band; one that shows none holds at most `most_unseen`."""
    bands, at = np.unique(sample.band, return_inverse=True)
    # A band with no sampled pair joins the nearest band that has one.
    home = np.abs(np.arange(len(sizes))[:, None] - bands).argmin(axis=1)
    sizes, plausible = (sum_by(home, column, len(bands)) for column in (sizes, plausible))
    total = sum_by(at, sample.design_weight)
    effective = total**2 / sum_by(at, sample.design_weight**2)  # Kish's sample size

    def strata(wrong: Flags) -> Strata:
        errors, unread = effective * sum_by(at, sample.design_weight * wrong) / total, sizes
        if most_unseen is not None:
            doubted = np.minimum(sizes, effective * sum_by(home, most_unseen, len(bands)))
            unread = np.where(errors > 0, sizes, doubted)
        return Strata(unread, effective, errors, plausible / np.maximum(unread, 1e-9))

    every, sure = strata(sample.wrong), strata(sample.wrong & ~sample.suspect)
    low, high = sure.interval()[0], every.interval()[1]
    return PairEstimate(Estimate(every.count, low, high, len(at), int(sample.wrong.sum())), every)


def random_labels_needed(false: PairEstimate, random_labels: int, margin: float) -> int:
    """How many more random labels would bring the false-match rate's interval within ± `margin`.

    Never more than there are links, since labelling those settles it.
    """
    more, links = 0, int(false.estimate.links)
    while more < links:
        low, high = false.strata.interval(1 + more / random_labels)
        if (high - low) / 2 <= margin * links:
            break
        more = max(more + 10, int(more * 1.05))
    return min(more, links)
