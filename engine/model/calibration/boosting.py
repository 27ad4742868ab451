"""Boosted trees that carry on the regression of the labels, on evidence that is finer than the model's.

They have its likelihood, and its result as their offset. They are grown only as far as held-out labels gain.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.errors import PairdeskError
from engine.model.calibration.correction import EVEN_LABEL_WEIGHT
from engine.model.calibration.evidence import Evidence, answers
from engine.model.calibration.fine_features import SCORE, PairFeatures
from engine.model.fit import Scores
from engine.model.terms import WeightTerm
from engine.progress import silent
from engine.threads import in_threads

if TYPE_CHECKING:
    from lightgbm import Booster

# `with_trees` adds it last, since the trees look at all the terms before it.
LEARNED_TERM: WeightTerm[object] = WeightTerm(
    "learned",
    "What the labels teach about finer evidence: spellings, common values, rivals and shared partners.",
    lambda *_: None,
)

_REACH = (-9.0, 15.0)  # log-odds; the trees neither learn from the pairs beyond it nor move them
_FEWEST_LABELS = 50  # within reach
_ROUNDS, _FOLDS = (20, 50, 100, 150), 5
_LEAST_GAIN = 1.0  # in the held-out labels' log-likelihood
_BATCH = 100_000  # pairs whose features a thread holds at once
_SETTINGS = {
    "num_leaves": 4, "learning_rate": 0.2, "min_data_in_leaf": 10, "lambda_l2": 5.0, "max_bin": 63,
    "extra_trees": True,  # random thresholds; the best ones fit the noise of a few hundred labels
    "feature_pre_filter": False, "deterministic": True, "force_col_wise": True, "num_threads": 1,
    "verbosity": -1,
}  # fmt: skip


def grow_trees(features: PairFeatures, labels: Labels, label_weight: float) -> str:
    """The trees as LightGBM's text; empty if there are none. The labels are all among the retained pairs."""
    labels = labels.where(_within_reach(features.log_odds[labels.pair]))
    if len(labels) < _FEWEST_LABELS:
        return ""
    evidence = answers(
        features.log_odds[labels.pair].astype(float), features.of(labels.pair)[1], labels.is_match
    )
    fold_of, gains = np.arange(len(labels)) % _FOLDS, np.zeros(len(_ROUNDS))
    for fold in range(_FOLDS):
        hidden = evidence.where(np.flatnonzero(fold_of == fold))
        if (trees := _grown(evidence.where(np.flatnonzero(fold_of != fold)), _ROUNDS[-1])) is None:
            return ""
        for at, rounds in enumerate(_ROUNDS):
            moves = np.asarray(trees.predict(hidden.features, num_iteration=rounds, num_threads=1))
            gains[at] += (hidden.weigh(moves)[0] - hidden.weigh(0.0)[0]).sum()
    rounds = round(_ROUNDS[gains.argmax()] * min(label_weight / EVEN_LABEL_WEIGHT, 1))
    trees = _grown(evidence, rounds) if rounds and gains.max() > _LEAST_GAIN else None
    return "" if trees is None else trees.model_to_string()


def _grown(evidence: Evidence, rounds: int) -> "Booster | None":
    lightgbm, (count, columns) = _lightgbm(), evidence.features.shape
    data = lightgbm.Dataset(evidence.features, np.zeros(count), params=_SETTINGS).construct()
    if not any(map(data.feature_num_bin, range(columns))):  # every pair looks the same
        return None

    def derivatives(moves: Floats, _: object) -> tuple[Floats, Floats]:
        before, after = evidence.weigh(moves)[1:]
        return before - after, np.maximum(before * (1 - before), 1e-6)

    return lightgbm.train(_SETTINGS | {"objective": derivatives}, data, rounds)


def features_of(pairs: PairList, scores: Scores, values: RecordValues | None) -> PairFeatures:
    before = scores.weight - scores.terms.get(LEARNED_TERM.name, np.float32(0))
    return PairFeatures(pairs, before + np.float32(scores.prior_log_odds), scores.terms.get("rivals"), values)


def with_trees(scores: Scores, trees: str, pairs: PairList, values: RecordValues | None) -> Scores:
    """The scores with the trees' term added, if there are any trees."""
    if not trees:
        return scores
    features, term = features_of(pairs, scores, values), np.zeros(len(pairs), np.float32)
    reached = np.flatnonzero(_within_reach(features.log_odds))
    loaded = _loaded(trees)

    def moved(some: Ints) -> Floats:
        return _moves(loaded, features.of(some)[1], features.log_odds[some])

    if len(reached):
        batches = np.array_split(reached, -(-len(reached) // _BATCH))
        term[reached] = np.concatenate(list(in_threads(moved, batches, "", silent, lead=1)))
    return replace(scores, weight=scores.weight + term, terms={**scores.terms, LEARNED_TERM.name: term})


def evidence_shares(trees: str, features: PairFeatures, pair: int) -> dict[str, float]:
    """What each kind of evidence but the score adds to one pair's term: its features' Shapley values."""
    evidence, table = features.of(np.array([pair]))
    by_feature = _predict(_loaded(trees), table, by_feature=True)[0]  # the last is what all pairs get
    by_feature *= _trust(by_feature.sum(), features.log_odds[pair])
    shares: dict[str, float] = defaultdict(float)
    for name, share in zip(evidence, by_feature[:-1], strict=True):
        shares[name] += float(share)
    return {name: share for name, share in shares.items() if name != SCORE}


def _trust(learned: Floats, log_odds: Floats) -> Floats:
    """The share of the trees' move that a pair takes.

    A few labels cannot show that thousands of unlikely pairs hold no match, and missed matches should err
    high. So below even odds a move down fades with the pair's probability.
    """
    return np.where(learned < 0, np.minimum(2 * expit(log_odds), 1), 1) * _within_reach(log_odds)


def _moves(trees: "Booster", table: Floats, log_odds: Floats) -> Floats:
    learned = _predict(trees, table)
    return learned * _trust(learned, log_odds)


def _within_reach(log_odds: Floats) -> Flags:
    return (log_odds > _REACH[0]) & (log_odds < _REACH[1])


def _predict(trees: "Booster", table: Floats, by_feature: bool = False) -> Floats:
    if table.shape[1] != trees.num_feature():
        raise PairdeskError("This fit learned from other fields than these pairs have. Refit it.")
    return np.asarray(trees.predict(table, raw_score=True, pred_contrib=by_feature, num_threads=1))


@lru_cache(maxsize=1)
def _loaded(trees: str) -> "Booster":
    return _lightgbm().Booster(model_str=trees)


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise PairdeskError(
            "Learning from labels needs the OpenMP library: libgomp1 on Linux, libomp on macOS. "
            f"Install it, or refit at λ = 0. ({error})"
        ) from error
    return lightgbm
