"""The labelled pairs as training data for the correction of the anchored model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from engine.arrays import Floats, Ints
from engine.compare.labels import Labels
from engine.compare.similarities import RecordValues
from engine.model.anchored.e_step import FullEStep
from engine.model.anchored.estimate import labelled_matches
from engine.model.anchored.problem import MATCH, Problem
from engine.model.calibration.boosting import LabelledFeatures
from engine.model.calibration.correction import Cases, Correction, Prior, fit_correction
from engine.model.calibration.features import PairFeatures

_LEAST_RIVAL_SHARE = 0.01  # a weaker rival hardly moves a labelled pair
# Prior standard deviations: labels may shift a level by a factor of two or so, but only tilt a whole term.
_LEVEL, _TERM_SLOPE, _OWN_INTERCEPT, _INTERCEPT, _SLOPE = 0.5, 0.2, 1.0, 0.5, 0.15


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The correction's features: the levels, the terms of frequency, classes and interaction, and 1."""

    problem: Problem
    full: FullEStep
    labels: Labels  # all among the retained pairs
    cases: Cases
    for_trees: LabelledFeatures

    def correction(self, cases: Cases, weights: Floats, label_weight: float) -> Correction:
        """To be added to the unlabelled model, given that equation 9 has moved its weights to `weights`."""
        centre = np.append(weights - self.full.parameters.weights, np.zeros(4))
        spread = np.append(
            np.full(len(weights), _LEVEL), [_TERM_SLOPE, _TERM_SLOPE, _TERM_SLOPE, _OWN_INTERCEPT]
        )
        return fit_correction(cases, Prior(centre, spread, _INTERCEPT, _SLOPE), label_weight)

    def predict(self, shown: Ints, hidden: Ints, label_weights: tuple[float, ...]) -> Iterator[Floats]:
        """For cross-validation, where one M-step stands in for the whole of EM."""
        problem, parameters = self.problem, self.full.parameters
        expected = self.full.counts.cases @ problem.levels.in_pattern
        labelled = labelled_matches(problem, self.labels.where(shown), parameters.sizes[MATCH])
        known = self.cases.where(shown)
        for label_weight in label_weights:
            weights = np.log(labelled.m(problem, expected, label_weight) / parameters.u)
            corrected = self.correction(known, weights, label_weight).predict(self.cases)
            yield self.for_trees.held_out(shown, hidden, corrected, label_weight)


def training_data(
    problem: Problem, full: FullEStep, labels: Labels, values: RecordValues | None
) -> TrainingData:
    comparisons, competition = problem.comparisons, full.competition
    shares = vstack(
        [
            _rival_shares(comparisons.a, competition.messages_to_a, labels.pair, comparisons.size_a),
            _rival_shares(comparisons.b, competition.messages_to_b, labels.pair, comparisons.size_b),
        ],
        format="csr",
    )
    rivals, column = np.unique(shares.indices, return_inverse=True)
    cases = Cases(
        np.log(np.maximum(full.odds[labels.pair] * competition.factor[labels.pair], 1e-300)),
        labels.is_match,
        _features(problem, full, labels.pair),
        _features(problem, full, rivals),
        csr_array((shares.data, column, shares.indptr), shape=(2 * len(labels), len(rivals))),
    )
    own, of_rivals = (
        np.log(np.maximum(one, 1e-300)).astype(np.float32) for one in (full.odds, competition.factor)
    )
    features = PairFeatures(comparisons, own + of_rivals, of_rivals if problem.rivals else None, values)
    return TrainingData(problem, full, labels, cases, LabelledFeatures(features, labels))


def _features(problem: Problem, full: FullEStep, some: Ints) -> Floats:
    pairs = full.pairs.where(some)
    pattern = pairs.pattern
    look_alike = -np.log1p(pairs.nonmatch_odds(full.pattern_odds, full.parameters.leftover))
    levels = problem.levels.in_pattern[pattern].toarray()
    interaction = problem.interaction(full.parameters)[pattern]
    return np.column_stack([levels, pairs.frequency, look_alike, interaction, np.ones(len(some))])


def _rival_shares(record: Ints, messages: Floats, labelled: Ints, size: int) -> csr_array:
    """(K, N) each rival's share of a labelled pair's record, were the labelled pair not there."""
    wanted = np.zeros(size, bool)
    wanted[record[labelled]] = True
    edges = np.flatnonzero(wanted[record] & (messages > _LEAST_RIVAL_SHARE))
    table = csr_array((messages[edges], (record[edges], edges)), shape=(size, len(record)))[
        record[labelled]
    ].tocoo()
    rival = table.col != labelled[table.row]
    row, edge, message = table.row[rival], table.col[rival], table.data[rival]
    share = message / (1 + np.bincount(row, message, len(labelled))[row])
    keep = share > _LEAST_RIVAL_SHARE
    return csr_array((share[keep], (row[keep], edge[keep])), shape=table.shape)
