import numpy as np
import pytest

from engine.model.diagnostics import residual_check
from engine.spec.model import Interaction, ModelSpec
from tests.engine.model.mixtures import comparisons_of, labels_of, sample, winkler_fit


def dependent(levels, is_match, model):
    comparisons = comparisons_of(levels)
    fit, scores = winkler_fit(comparisons, labels_of(np.arange(len(levels)), is_match), model)
    return [(one.among, one.fields) for one in residual_check(comparisons, fit, scores) if one.dependent]


def with_copies(levels, among, share=0.6):
    copied = among & (np.random.default_rng(1).random(len(levels)) < share)
    levels[copied, 4] = levels[copied, 1]
    return levels


def test_independent_fields_and_modelled_households_raise_nothing():
    assert dependent(*sample(households=3_000), ModelSpec("i1", 1.0)) == []


def test_households_left_out_of_the_model_show_as_dependent_household_fields():
    found = dependent(*sample(households=3_000), ModelSpec("i1", 1.0, classes=2))
    assert {fields for _, fields in found[:3]} == {
        ("last", "number"),
        ("last", "street"),
        ("number", "street"),
    }


@pytest.mark.parametrize(("among", "within"), [("matches", "match"), ("nonmatches", "unrelated")])
def test_a_planted_dependence_is_named_until_it_is_modelled(among, within):
    levels, is_match = sample()
    levels = with_copies(levels, is_match == (among == "matches"))
    assert dependent(levels, is_match, ModelSpec("i1", 1.0, 2)) == [(among, ("age", "number"))]
    interactions = (Interaction(within, ("age", "number")),)
    assert dependent(levels, is_match, ModelSpec("i1", 1.0, 2, interactions=interactions)) == []
