from dataclasses import replace

import numpy as np

from engine.model.train import train
from engine.spec.model import ModelSpec
from tests.engine.model.mixtures import comparisons_of, labels_of, sample


def test_automatic_lambda_passes_over_a_fit_with_more_matches_than_records():
    levels, _ = sample(matches=500, unrelated=10_000)
    comparisons = replace(comparisons_of(levels), size_a=600)
    careless = np.arange(len(levels)) < 540  # forty unrelated pairs are called matches
    labels = labels_of(np.arange(495, 545), careless)
    model = ModelSpec("i1", classes=2)
    unlimited, limited = (
        train(comparisons, labels, model, kind)[0] for kind in ("many-to-many", "one-to-one")
    )
    assert unlimited.class_sizes["match"] > 1_000
    assert limited.class_sizes["match"] < 631
    assert limited.label_weight < unlimited.label_weight
