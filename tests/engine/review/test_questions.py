"""Which pairs are asked about first."""

from dataclasses import replace

import numpy as np
import pytest

from engine.compare.labels import NO_LABELS
from engine.decide.ranking import rank
from engine.model.fit import Scores
from engine.review.questions import best_questions
from engine.review.sampling import DOUBTFUL, pick_pairs
from tests.engine.model.mixtures import comparisons_of, labels_of

# Two large classes that the model is fairly sure of, a few odd pairs at even odds, and the plain cases.
LEVELS = [(2, 2, 1, 1, 1, 1), (1, 1, 2, 2, 2, 2), (2, 1, 2, 1, 0, 0), (2, 2, 2, 2, 2, 2), (1, 1, 1, 1, 1, 1)]
SIZES, LOG_ODDS = [1_000, 600, 20, 500, 3_000], np.array([-3, 3, 0, 40, -40], np.float32)
CLASS = np.repeat(np.arange(len(SIZES)), SIZES)
PAIRS = comparisons_of(np.array(LEVELS)[CLASS])


def ranking_of(labels=NO_LABELS, pairs=PAIRS, log_odds=LOG_ODDS):
    return rank(pairs, Scores(log_odds[CLASS], 0.0, {}, np.zeros(len(SIZES))), labels, "many-to-many")


def test_a_typical_pair_of_each_large_doubtful_class_comes_before_the_pairs_at_even_odds():
    ranking = ranking_of()
    assert CLASS[best_questions(ranking, ranking.is_open, 2)].tolist() == [0, 1]
    picks = pick_pairs(ranking, ranking.is_open, 10, np.random.default_rng(0))
    assert [CLASS[one.pair] for one in picks if one.reason == DOUBTFUL][:2] == [0, 1]


def test_once_the_classes_are_settled_the_boundary_is_asked():
    answered = np.concatenate([np.flatnonzero(one == CLASS)[:30] for one in (0, 1)])
    ranking = ranking_of(labels_of(answered, CLASS == 1), log_odds=LOG_ODDS * [2, 2, 1, 1, 1])
    assert set(CLASS[best_questions(ranking, ranking.is_open, 10)]) == {2}


@pytest.mark.parametrize("size", [0, 5, 10_000])
def test_questions_are_available_pairs_and_share_no_record(size):
    pairs = replace(PAIRS, a=PAIRS.a // 200)
    ranking, available = ranking_of(pairs=pairs), CLASS != 0
    asked = best_questions(ranking, available, size)
    assert available[asked].all()
    assert len(asked) == len(set(pairs.a[asked])) == min(size, len(set(pairs.a[available])))
