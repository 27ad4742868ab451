from dataclasses import replace

import numpy as np
import pytest

from engine.compare.labels import NO_LABELS, Labels
from tests.engine.bayes.examples import comparisons_of

CANDIDATE = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
COMPARISONS = comparisons_of(np.ones((3, 3, 1), int), CANDIDATE, 2)
# A match among the candidates, a nonmatch, and a match that blocking missed.
A, B = np.array([0, 1, 2]), np.array([0, 1, 2])
LABELS = Labels(A, B, COMPARISONS.find(A, B), np.array([True, False, True]), np.ones(3))


def marked(flags):
    return set(zip(COMPARISONS.a[flags].tolist(), COMPARISONS.b[flags].tolist(), strict=True))


@pytest.mark.parametrize(
    ("cardinality", "rivals"),
    [
        ("one-to-one", {(0, 1), (1, 0), (1, 2), (2, 1)}),
        ("many-to-one", {(0, 1), (2, 1)}),
        ("many-to-many", set()),
    ],
)
def test_a_labelled_match_rules_out_its_rivals(cardinality, rivals):
    assert marked(LABELS.ruled_out(COMPARISONS, cardinality)) == rivals
    assert marked(~LABELS.open_pairs(COMPARISONS, cardinality)) == rivals | {(0, 0), (1, 1)}
    assert NO_LABELS.open_pairs(COMPARISONS, cardinality).all()


def test_duplicates_have_no_rivals():
    assert not LABELS.ruled_out(replace(COMPARISONS, deduplicating=True), "one-to-one").any()
