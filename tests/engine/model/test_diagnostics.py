from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from engine.compare.labels import NO_LABELS
from engine.model.diagnostics import fit_warnings
from engine.spec.blocking import Key, Pass
from engine.spec.linkage import Spec
from engine.spec.model import ModelSpec
from tests.engine.model.mixtures import M, comparisons_of, labels_of, sample, winkler_fit

TWO_CLASSES = ModelSpec("i1", classes=2)


def warnings_for(comparisons, model=TWO_CLASSES, labels=NO_LABELS, **spec):
    return fit_warnings(comparisons, *winkler_fit(comparisons, labels, model), Spec(1, model=model, **spec))


def test_a_good_fit_has_no_warnings():
    passes = (Pass((Key("last"),)),)
    assert warnings_for(comparisons_of(sample(households=3_000)[0]), ModelSpec("i1"), passes=passes) == ()


def test_households_taken_for_matches():
    (warning,) = warnings_for(comparisons_of(sample(500, 5_000)[0]))
    assert "one household" in warning and "first, age" in warning


def test_a_blocking_pass_taken_for_matches():
    levels, _ = sample(100, 0, 10_000)
    second_pass = np.arange(len(levels)) % 3 == 0
    levels[np.ix_(second_pass, [0, 1, 2])] = 2
    comparisons = replace(comparisons_of(levels), found_by=np.where(second_pass, 2, 1))
    passes = (Pass((Key("street"),)), Pass((Key("first"), Key("age"), Key("sex"))))
    assert 'blocking pass "first + age + sex"' in warnings_for(comparisons, passes=passes)[0]


def test_agreement_that_weighs_less_than_disagreement():
    m = M.copy()
    m[2] = [0.01, 0.94, 0.05]
    (warning,) = warnings_for(comparisons_of(sample(m=m)[0]))
    assert "less than disagreement on sex" in warning


def test_levels_that_were_never_seen():
    m = M.copy()
    m[2] = [0.01, 0, 0.99]
    levels, is_match = sample(m=m)
    levels[:, 5] = np.minimum(levels[:, 5], 1)
    labels = labels_of(np.arange(len(levels)), is_match)
    never_agrees, no_match = warnings_for(comparisons_of(levels), ModelSpec("i0", 1.0, 2, base=3), labels)
    assert "even in part, on street" in never_agrees and "sex (disagree)" in no_match


@pytest.mark.parametrize(
    ("cardinality", "count"), [("one-to-one", 1), ("many-to-one", 1), ("many-to-many", 0)]
)
def test_more_matches_than_records(cardinality, count):
    warnings = warnings_for(comparisons_of(sample()[0], size=1_500), cardinality=cardinality)
    assert ["room for only 1,500" in warning for warning in warnings] == [True] * count


def test_no_convergence():
    (warning,) = warnings_for(comparisons_of(sample()[0]), ModelSpec("i1", classes=2, iterations=2))
    assert "limit of 2 iterations" in warning and "Allow more" in warning
    assert (
        "can drift" in warnings_for(comparisons_of(sample()[0]), ModelSpec("g3", classes=2, iterations=2))[0]
    )


def test_settings_of_the_other_family_are_not_ignored_in_silence():
    comparisons = comparisons_of(sample()[0])
    fit, scores = winkler_fit(comparisons, NO_LABELS, TWO_CLASSES)
    anchored = structs.replace(fit, model=ModelSpec(base=2, region="county"))
    (warning,) = fit_warnings(comparisons, anchored, scores, Spec(1))
    assert "only to the paper's models" in warning and "base, region" in warning
    assert (
        "only to the anchored model" in warnings_for(comparisons, ModelSpec("i1", classes=2, rivals=False))[0]
    )


def test_a_field_that_few_records_have_need_not_agree():
    levels, _ = sample()
    levels[:, 5] = np.arange(len(levels)) % 1_000 == 0
    comparisons = comparisons_of(levels)
    filled = np.full_like(comparisons.share_a, 0.01), np.full_like(comparisons.share_b, 0.01)
    assert warnings_for(replace(comparisons, share_a=filled[0], share_b=filled[1])) == ()
    assert "even in part, on street" in warnings_for(replace(comparisons, share_a=0 * filled[0]))[0]


def test_the_default_model_is_never_advised_to_use_itself():
    comparisons = comparisons_of(sample(500, 5_000)[0])
    fit, scores = winkler_fit(comparisons, NO_LABELS, TWO_CLASSES)
    (warning,) = fit_warnings(comparisons, structs.replace(fit, model=ModelSpec()), scores, Spec(1))
    assert "one household" in warning and "anchored" not in warning and "three classes" not in warning
