"""What a pair's housemates say about it: the joint model of households and people, fitted and applied.

The evidence is a factor on each pair's odds against both its records being unmatched, with everyone else
summed out. Rivals then compete on those odds as they do without households, and so does the sampler.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, sum_by
from engine.compare.labels import NO_LABELS, Labels
from engine.model.households.cohesion import SIZES, Cohesion, first_cohesion, fitted_cohesion
from engine.model.households.household_pairs import household_pairs
from engine.model.households.propagation import MemberWeights, beliefs, network_of, sweep
from engine.model.one_to_one.rivals import RivalGraph, propagate
from engine.records.households import Households

_MOST_ODDS = float(np.exp(55))  # a whole household's multiply without overflow
_LABEL = 1e9  # what a label multiplies or divides a pair's odds by, for its housemates
_NEGLIGIBLE = 1e-4  # odds at which a pair is nobody's rival
_MOST_SWEEPS, _MOST_ROUNDS = 12, 30
_SETTLED = 1e-3  # the share of the matches that a sweep may still move
_CONVERGED = 1e-2  # ... and of the pairs of households, for a round of EM


@dataclass(frozen=True, eq=False)
class PairEvidence:
    """What a model of people says of each pair of records. (N,) each."""

    households: Households
    a: Ints  # sorted
    b: Ints
    odds: Floats  # of a match, rivals aside
    related: Floats  # the odds of being relatives or neighbours, against being unrelated
    likeness: Floats  # the likelihood ratio of a match against a housemate
    ceiling: Floats  # the odds of a match against a twin or namesake, which no family can raise
    record_weights: tuple[Floats | float, Floats | float] = 1.0, 1.0  # each file's, in a sample


class JointModel:
    """Belief propagation that carries on from its last messages when the cohesion changes."""

    def __init__(self, evidence: PairEvidence, labels: Labels = NO_LABELS) -> None:
        self._evidence, households = evidence, evidence.households
        labels = labels.where(labels.pair >= 0)
        self._label = np.ones(len(evidence.a), np.float32)
        self._label[labels.pair] = np.where(labels.is_match, _LABEL, 1 / _LABEL)
        self._sizes = households.first.size_at[evidence.a] * SIZES + households.second.size_at[evidence.b]
        vouched = np.maximum(self._label, 1)  # a labelled nonmatch keeps its place, to be scored
        odds = evidence.odds * vouched
        likeness = np.maximum(np.minimum(evidence.likeness, evidence.ceiling) * vouched, odds)
        pairs = household_pairs(households, evidence.a, evidence.b, odds, likeness)
        self._network, *self._files = network_of(households, pairs)
        is_single = odds > _NEGLIGIBLE
        is_single[pairs.pair] = False
        self._inside, self._single = pairs.pair, np.flatnonzero(is_single)
        self._rows = evidence.a[self._single], evidence.b[self._single]
        records = len(households.first.household), len(households.second.household)
        self._graph = RivalGraph(*self._rows, np.zeros(records[0], bool), np.zeros(records[1], bool), True)
        self._messages_to_b = np.zeros(len(self._single))
        self._claimed = [np.zeros(size) for size in records]
        self._unmatched = [np.ones(size) for size in records]
        self._single_matches = np.zeros(len(self._single))

    def factor(self, cohesion: Cohesion) -> Floats:
        """(N,) what the housemates multiply each pair's odds by. Its own label plays no part."""
        factor, inside = self._alone(cohesion, slice(None)), self._inside
        _, odds, _ = beliefs(self._network, self._settle(cohesion, _MOST_SWEEPS))
        own = np.clip(self._evidence.odds[inside] * self._label[inside], 1e-100, _MOST_ODDS)
        most = np.maximum(self._evidence.ceiling[inside] / np.maximum(self._evidence.odds[inside], 1e-100), 1)
        factor[inside] = np.clip(odds / own, 1e-12, most)
        return factor

    def refitted(self, cohesion: Cohesion, free_pairs_odds: float) -> tuple[Cohesion, Floats]:
        """A sweep and a round of EM, and the pairs of households that it expects by (n, m, k)."""
        probability, _, counts = beliefs(self._network, self._settle(cohesion, 1))
        counts[:, :, 0] = 0
        counts[:, :, 1] += sum_by(self._sizes[self._single], self._single_matches, SIZES**2).reshape(
            SIZES, -1
        )
        households, weights = self._evidence.households, self._evidence.record_weights
        unmatched = sum_by(households.first.size_at, self._unmatched[0] * weights[0], SIZES)
        others = sum_by(households.second.size_at, self._unmatched[1] * weights[1], SIZES)
        pairs = np.append(self._inside, self._single)
        matches = np.append(probability, self._single_matches) / (1 + self._evidence.related[pairs])
        apart = sum_by(self._sizes[pairs], matches, SIZES**2).reshape(SIZES, -1)
        return fitted_cohesion(counts, np.outer(unmatched, others) * free_pairs_odds, apart), counts

    def _alone(self, cohesion: Cohesion, pairs: Ints | slice) -> Floats:
        """Households' sizes tell a match from a stranger, but not from a relative."""
        related = self._evidence.related[pairs]
        return (1 + related) / (1 / cohesion.alone.ravel()[self._sizes[pairs]] + related)

    def _own_odds(self, cohesion: Cohesion, pairs: Ints) -> Floats:
        odds = self._evidence.odds[pairs] * self._label[pairs]
        return np.clip(odds, 1e-100, _MOST_ODDS) * self._alone(cohesion, pairs)

    def _weights(self, cohesion: Cohesion) -> MemberWeights:
        evidence, inside = self._evidence, self._inside
        least, most = (step.ravel()[self._sizes[inside]] for step in cohesion.steps)
        likeness = np.minimum(evidence.likeness[inside], evidence.ceiling[inside] / least)
        # With its family, a pair has at least the odds that it has without, at the likeliest step.
        likeness = np.maximum(likeness, evidence.odds[inside] / most) * self._label[inside]
        return MemberWeights(
            self._own_odds(cohesion, inside), np.minimum(likeness, _MOST_ODDS), cohesion.together
        )

    def _settle(self, cohesion: Cohesion, sweeps: int) -> MemberWeights:
        weights, odds = self._weights(cohesion), self._own_odds(cohesion, self._single)
        for _ in range(sweeps):
            before = list(self._unmatched)
            for side, file in enumerate(self._files):
                single, claimed = self._compete_singly(odds, side), self._claimed[side]
                sweep(self._network, weights, file, single, claimed)
                self._unmatched[side] = 1 / (1 + single + claimed)
            moved = sum(np.abs(new - old).sum() for new, old in zip(self._unmatched, before, strict=True))
            if moved <= _SETTLED * sum((1 - new).sum() for new in self._unmatched):
                break
        return weights

    def _compete_singly(self, odds: Floats, side: int) -> Floats:
        """A sweep over the pairs outside the network; gives the sum of their messages to each record."""
        busy = [1 + claimed[rows] for claimed, rows in zip(self._claimed, self._rows, strict=True)]
        odds = odds / (busy[0] * busy[1])
        competition = propagate(self._graph, odds, 1, self._messages_to_b / busy[1])
        self._messages_to_b = competition.messages_to_b * busy[1]
        self._single_matches = 1 - 1 / (1 + odds * competition.factor)
        messages = self._messages_to_b if side else competition.messages_to_a * busy[0]
        return sum_by(self._rows[side], messages, len(self._claimed[side]))


def estimate_cohesion(evidence: PairEvidence, free_pairs_odds: float) -> Cohesion:
    """`free_pairs_odds` are the prior odds that two unmatched records match, as in `evidence.odds`."""
    model, cohesion = JointModel(evidence), first_cohesion()
    before: Floats = np.zeros(cohesion.shared.shape)
    for _ in range(_MOST_ROUNDS):
        cohesion, counts = model.refitted(cohesion, free_pairs_odds)
        if np.abs(counts - before).sum() <= _CONVERGED * counts.sum():
            break
        before = counts
    return cohesion
