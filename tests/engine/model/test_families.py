from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.compare.labels import NO_LABELS
from engine.compare.pair_list import imported_scores
from engine.errors import PairdeskError
from engine.model.families import FAMILIES, family_named, family_of
from engine.model.family import ModelInput, RegionCodes
from engine.model.fit import NO_PARAMETERS, Fit
from engine.model.train import train
from engine.spec.model import Interaction, ModelName, ModelSpec
from tests.engine.model.mixtures import comparisons_of, labels_of, sample
from tests.engine.model.test_anchored import FAMILIES as WITH_FAMILIES
from tests.engine.model.test_anchored import IS_MATCH, product, some_labels

MODELS = [
    ModelSpec(label_weight=0.9),
    ModelSpec("i1", 0.9, frequency_categories=("first",)),
    ModelSpec("custom", 0.9, iterations=5, interactions=(Interaction("match", ("last", "street")),)),
]


def saved(fit):
    return msgspec.json.decode(msgspec.json.encode(fit), type=Fit)


def test_every_name_in_a_spec_has_one_family():
    assert sorted(name for family in FAMILIES for name in family.names) == sorted(ModelName.__args__)


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_fit_gives_a_pair_the_same_weight_alone_as_among_all(model):
    whole = replace(
        WITH_FAMILIES, share_a=np.random.default_rng(0).uniform(0.001, 0.05, (6, 400)).astype("f4")
    )
    fit, scores = train(whole, some_labels(whole), model, "many-to-many")
    pairs = whole.find(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))
    rows = {"a": whole.a[pairs], "b": whole.b[pairs], "pattern": whole.pattern[pairs]}
    alone = replace(
        whole, size_a=2, size_b=2, share_a=whole.share_a[:, :2], share_b=whole.share_b[:, :2], **rows
    )
    again = family_of(fit).score(saved(fit), ModelInput(alone, "many-to-many"))
    assert again.weight == pytest.approx(scores.weight[pairs], abs=1e-4)
    assert again.prior_log_odds == scores.prior_log_odds


@pytest.mark.parametrize("name", ["anchored", "i1"])
def test_a_fit_finds_the_matches_of_files_that_it_never_saw(name):
    fit, _ = train(WITH_FAMILIES, NO_LABELS, ModelSpec(name), "one-to-one")
    unseen = product(families=390, seed=1)
    probability = family_named(name).score(saved(fit), ModelInput(unseen, "one-to-one")).probability
    assert probability.sum() == pytest.approx(300, rel=0.15)
    assert IS_MATCH[probability > 0.9].mean() > 0.9 and (probability > 0.9).sum() > 50


def test_regions_are_known_by_name_in_new_files():
    levels = np.vstack([sample(3_000, 0, 3_000)[0], sample(400, 0, 8_000, seed=1)[0]])
    comparisons, codes = comparisons_of(levels), np.repeat([0, 1], [6_000, 8_400])
    regions = RegionCodes(["North", "South"], codes)
    fit, scores = train(comparisons, NO_LABELS, ModelSpec("i1", classes=2), "many-to-many", regions)
    renumbered = ModelInput(comparisons, "many-to-many", regions=RegionCodes(["East", "SOUTH"], codes))
    term = family_of(fit).score(saved(fit), renumbered).terms["region"]
    assert not term[codes == 0].any() and term.any()
    assert np.array_equal(term[codes == 1], scores.terms["region"][codes == 1])


def test_a_correction_of_imported_scores_carries_over_to_new_pairs():
    rng, rows = np.random.default_rng(0), np.arange(2_000)
    log_odds = rng.normal(0, 3, len(rows))
    labels = labels_of(rows, rng.logistic(size=len(rows)) < log_odds - 2)
    fit, _ = train(
        imported_scores(rows, rows, log_odds, 2_000, 2_000), labels, ModelSpec(label_weight=1), "many-to-many"
    )
    new = ModelInput(imported_scores(rows[:1], rows[:1], np.array([1.0]), 1, 1), "many-to-many")
    assert family_of(fit).score(saved(fit), new).weight == pytest.approx([-1], abs=0.3)


def test_a_fit_without_saved_parameters_asks_to_be_refitted():
    fit, _ = train(WITH_FAMILIES, NO_LABELS, ModelSpec(), "one-to-one")
    with pytest.raises(PairdeskError, match="Refit"):
        family_of(fit).score(
            msgspec.structs.replace(fit, parameters=NO_PARAMETERS), ModelInput(WITH_FAMILIES, "one-to-one")
        )
