"""What the anchored model settles before EM: which records may be copies, and so what chance alone gives.

One person may have many records, and is to count once. The prior alone says who may be a copy of whom, so
that nothing here feeds on the fit, and EM has one objective to climb.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.excerpts import GroupSample
from engine.kernels import kernel
from engine.kernels.layouts import Float64s, Int32s
from engine.model.anchored.aspects import Aspect, Aspects, aspects_by_kind, learn_aspects
from engine.model.anchored.levels import AGREES, CLOSE, DIFFERS, Levels
from engine.model.anchored.m_probabilities import match_prior, typical_m
from engine.model.anchored.settings import Settings

# How far up its levels a thing's name must be for two records to be copies at all, and to be so on that alone
_MAYBE_ONE_NAME, _ONE_NAME = 0.5, 0.7
_MOVERS = 0.1  # of the copies may differ in everything but their names


@dataclass(frozen=True, eq=False)
class FileSizes:
    """The sizes of the files that a model is fitted to."""

    size_a: int
    size_b: int
    all_pairs: int
    deduplicating: bool
    filled: Floats  # (F,) the records of both that have each field
    distinct: Floats  # (F,) values


def file_sizes(pairs: Comparisons) -> FileSizes:
    sides = (pairs.share_a, pairs.share_b)[: 1 if pairs.deduplicating else 2]
    filled, distinct = np.zeros((2, len(pairs.fields)))
    for at in range(len(pairs.fields)):
        for shares in (side[at][side[at] > 0] for side in sides):
            filled[at] += len(shares)
            distinct[at] += (1 / shares).sum(dtype=np.float64)
    filled = np.maximum(filled, 1)
    return FileSizes(
        pairs.size_a, pairs.size_b, pairs.all_pairs, pairs.deduplicating, filled, distinct / filled
    )


@dataclass(frozen=True, eq=False)
class Background:
    files: FileSizes
    aspects: Aspects
    u: Floats  # (L,) among pairs of different people
    copy_log_odds: float  # before any field is compared
    people_a_record: float

    def copy_probability(self, levels: Levels) -> Floats:
        """(P,) generous: it is high for twins, and for anyone else whom only a fit can tell apart."""
        aspects, grades = self.aspects, levels.grade[levels.of_pattern]
        m = typical_m(levels, match_prior(levels, aspects.of_field), self.u)
        weights, is_name = np.log(m / self.u), aspects.names[levels.field]
        rest = np.maximum(levels.in_pattern @ (weights * ~is_name), np.log(_MOVERS))
        probability = expit(levels.in_pattern @ (weights * is_name) + rest + self.copy_log_odds)
        if (
            aspects.of_things
        ):  # an organisation's name or a title is meant to be its own, however often it occurs
            closeness = levels.closeness[levels.of_pattern[:, aspects.anchor]]
            possible = (closeness >= _MAYBE_ONE_NAME) | (closeness == 0)
            probability = np.maximum(probability * possible, closeness >= _ONE_NAME)
        telling = aspects.is_anchor | aspects.are(Aspect.BIRTH) | aspects.are(Aspect.HOME) & aspects.of_sites
        vouched = (grades[:, aspects.are(Aspect.IDENTIFIER)] == AGREES).any(axis=1)
        return np.maximum(probability * ~(grades[:, telling] == DIFFERS).any(axis=1), vouched)


def find_background(pairs: Comparisons, levels: Levels, files: FileSizes, settings: Settings) -> Background:
    u, prior = levels.product_u, match_prior(levels, aspects_by_kind(pairs.fields))
    log_odds = float(np.log(max(min(files.size_a, files.size_b), 1) / 2 / max(files.all_pairs, 1)))
    weights = np.log(typical_m(levels, prior, u) / u)
    if pairs.deduplicating:
        # A person's many records make their values look common, so at first every value is as rare as any.
        uneven = np.maximum(levels.among_filled(u)[levels.exact] * files.distinct, 1)
        weights += np.log(uneven)[levels.field] * (levels.grade >= CLOSE)
        u = _Copies(pairs, expit(levels.in_pattern @ weights + log_odds)).chance(levels, files, settings)
        weights = np.log(typical_m(levels, prior, u) / u)
    related = expit(levels.in_pattern @ weights + log_odds)
    aspects = learn_aspects(pairs.fields, levels, _Copies(pairs, related * (related > 0.5)).cases)
    copies = _Copies(pairs, Background(files, aspects, u, log_odds, 1.0).copy_probability(levels))
    return Background(
        files, aspects, copies.chance(levels, files, settings), log_odds, copies.people_a_record
    )


def person_shares(pairs: Comparisons, copy_probability: Floats) -> tuple[Floats, Floats]:
    """For each file's records, 1 over the number that their person has, by each pattern's probability."""
    likely = np.flatnonzero((copy_probability > 1e-3)[pairs.pattern])
    probability = copy_probability[pairs.pattern[likely]]
    in_a, in_b = (
        sum_by(rows[likely], probability, size)
        for rows, size in ((pairs.a, pairs.size_a), (pairs.b, pairs.size_b))
    )
    return (1 / (1 + in_a + in_b),) * 2 if pairs.deduplicating else (1 / (1 + in_a), 1 / (1 + in_b))


@kernel
def _by_pattern(
    a: Int32s, b: Int32s, pattern: Int32s, of_a: Float64s, of_b: Float64s, weight: Float64s, patterns: int
) -> Floats:
    """(2, P) the weighted sums of the lesser of a pair's two shares, and of their product."""
    sums = np.zeros((patterns, 2))
    for pair in range(len(a)):
        row, own = np.uint32(a[pair]), np.uint32(pattern[pair])
        one, other = of_a[row], of_b[np.uint32(b[pair])]
        sums[own, 0] += weight[row] * min(one, other)
        sums[own, 1] += weight[row] * one * other
    return sums.T


class _Copies:
    """The retained pairs counted in people, given the probability (P,) that those of a pattern are copies."""

    def __init__(self, pairs: Comparisons, probability: Floats) -> None:
        self._pairs, self._probability = pairs, probability
        shares = person_shares(pairs, probability)
        weights = pairs.weight_a if isinstance(pairs, GroupSample) else np.ones(pairs.size_a)
        listed = pairs.a, pairs.b, pairs.pattern
        self._fewer, self._both = _by_pattern(*listed, *shares, weights, len(probability))
        self.people_a_record = float(np.average(shares[0], weights=weights)) if pairs.deduplicating else 1.0

    @property
    def cases(self) -> Floats:
        """(P,) the copies, of which k records of one person make about k - 1."""
        return self._probability * 2 * self._fewer

    def chance(self, levels: Levels, files: FileSizes, settings: Settings) -> Floats:
        """(L,) u: each level's share of the pairs of different people."""
        pairs, everything = self._pairs, levels.product_u * max(files.all_pairs, 1)
        if not pairs.deduplicating:
            others = everything - self.cases @ levels.in_pattern
            return levels.normalised(np.maximum(others, settings.least_by_chance * everything))
        unlisted = np.maximum(everything - (pairs.counts - pairs.dropped) @ levels.in_pattern, 0)
        # Two records of one person are a quarter of a pair of people.
        share = 1 - (1 - 4 * settings.least_by_chance) * self._probability
        listed = (self._both * share) @ levels.in_pattern
        return levels.normalised(listed + unlisted * self.people_a_record**2 + settings.least_by_chance / 2)
