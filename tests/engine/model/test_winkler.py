from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from engine.compare.comparisons import FieldLevels
from engine.compare.labels import NO_LABELS
from engine.errors import PairdeskError
from engine.model.waterfall import waterfall
from engine.model.winkler.cells import recode
from engine.model.winkler.interactions import class_terms
from engine.model.winkler.regions import WHOLE_FILE, pool_regions
from engine.spec.model import PAPER_MODELS, Bound, Interaction, ModelSpec
from tests.engine.model.mixtures import HOUSEHOLD, M, U, comparisons_of, labels_of, sample, winkler_fit

LEVELS, IS_MATCH = sample(households=3_000)
CENSUS = comparisons_of(LEVELS)
SOME = np.random.default_rng(2).choice(len(LEVELS), 600, replace=False)
LABELS = labels_of(SOME, IS_MATCH)


def table(fit, column):
    return np.array([getattr(field, column) for field in fit.fields])


def log_loss(scores, is_match):
    return np.logaddexp(0, np.where(is_match, -1, 1) * (scores.weight + scores.prior_log_odds)).mean()


@pytest.mark.parametrize("name", PAPER_MODELS)
@pytest.mark.parametrize(
    ("classes", "label_weight", "alpha"), [(2, 0.0, 1.0), (3, 0.9, 2.0), (3, 1.0, 1.001)]
)
def test_the_objective_never_falls(name, classes, label_weight, alpha):
    bounds = (Bound("match", "age", at_least=0.8),) if name in ("i1", "g1") else ()
    model = ModelSpec(
        name, label_weight, classes, 25, alpha=alpha, bounds=bounds, frequency_categories=("last",)
    )
    objective = np.array(winkler_fit(CENSUS, LABELS, model)[0].objective)
    assert objective[-1] > objective[0]
    assert np.diff(objective).min() > -1e-7


def test_two_classes_are_recovered():
    fit, _ = winkler_fit(comparisons_of(sample(5_000, 0, 25_000)[0]), NO_LABELS, ModelSpec("i1", classes=2))
    assert fit.stop_reason == "converged"
    assert table(fit, "m") == pytest.approx(M, abs=0.02)
    assert table(fit, "u") == pytest.approx(U, abs=0.01)
    assert fit.class_sizes["match"] == pytest.approx(5_000, rel=0.02)


def test_three_classes_are_recovered():
    fit, _ = winkler_fit(comparisons_of(sample(8_000, 12_000, 30_000)[0]), NO_LABELS, ModelSpec("i1"))
    assert table(fit, "m") == pytest.approx(M, abs=0.02)
    assert table(fit, "household") == pytest.approx(HOUSEHOLD, abs=0.02)
    assert list(fit.class_sizes.values()) == pytest.approx([8_000, 12_000, 30_000], rel=0.03)


@pytest.mark.parametrize("alpha", [1.0, 2.0])
def test_at_lambda_one_it_is_naive_bayes_on_the_weighted_labels(alpha):
    design_weight = np.random.default_rng(3).integers(1, 9, len(LEVELS)) * 1.0
    model = ModelSpec("i1", label_weight=1.0, classes=2, delta=0.0, alpha=alpha)
    fit, scores = winkler_fit(CENSUS, labels_of(SOME, IS_MATCH, design_weight), model)

    def frequencies(pairs):
        counts = (
            np.array([np.bincount(column, design_weight[pairs], 3) for column in LEVELS[pairs].T]) + alpha - 1
        )
        return counts / counts.sum(axis=1, keepdims=True), design_weight[pairs].sum() + alpha - 1

    (m, matches), (u, nonmatches) = frequencies(SOME[IS_MATCH[SOME]]), frequencies(SOME[~IS_MATCH[SOME]])
    assert table(fit, "m") == pytest.approx(m, abs=1e-7)
    assert table(fit, "u") == pytest.approx(u, abs=1e-7)
    assert fit.prior_log_odds == pytest.approx(np.log(matches / nonmatches))
    if alpha > 1:
        assert scores.weight == pytest.approx(np.log(m / u)[np.arange(6), LEVELS].sum(axis=1), abs=1e-5)


def test_delta_is_added_to_every_observed_pattern():
    fit, _ = winkler_fit(CENSUS, LABELS, ModelSpec("i1", label_weight=1.0, classes=2, delta=0.5))
    counts = np.bincount(LEVELS[SOME[IS_MATCH[SOME]], 0], minlength=3) + 0.5 * np.bincount(
        CENSUS.patterns[:, 0]
    )
    assert fit.fields[0].m == pytest.approx(counts / counts.sum())


@pytest.mark.parametrize("name", ["i1", "g1"])
def test_at_lambda_zero_it_is_the_unsupervised_fit(name):
    model = ModelSpec(name, label_weight=0.0, iterations=30)
    assert np.array_equal(
        winkler_fit(CENSUS, LABELS, model)[1].weight, winkler_fit(CENSUS, NO_LABELS, model)[1].weight
    )


def test_labels_give_the_start():
    def first_objective(start_from_labels):
        model = ModelSpec("i1", 0.999, iterations=1, start_from_labels=start_from_labels)
        return winkler_fit(CENSUS, LABELS, model)[0].objective[0]

    assert first_objective(True) > first_objective(False)


def test_a_chosen_interaction_stops_a_copied_field_counting_twice():
    levels, is_match = sample()
    levels[:, 1] = levels[:, 0]
    comparisons, labels = comparisons_of(levels), labels_of(np.arange(len(levels)), is_match)
    twins = tuple(Interaction(within, ("first", "age")) for within in ("match", "unrelated"))
    _, scores = winkler_fit(comparisons, labels, ModelSpec("custom", 1.0, 2, interactions=twins))
    others = [0, 2, 3, 4, 5]
    counted_once = np.log(M / U)[others, levels[:, others]].sum(axis=1)
    assert np.abs(scores.weight - counted_once).mean() < 0.15


def test_the_models_have_the_documented_terms():
    person, household = (0, 1, 2), (3, 4, 5)
    assert class_terms(CENSUS.fields, ModelSpec("g1")) == [[], [household, person], [household, person]]
    assert class_terms(CENSUS.fields, ModelSpec("g3")) == [[household, person, (0, 4), (1, 3)]] * 3


def test_the_papers_eight_fields_have_its_numbers_of_patterns():
    graded = FieldLevels("", "person", tuple("abcdef"), (0, 1, 2, 3, 4, 4), (1 / 6,) * 6)
    comparisons = comparisons_of(np.ones((1, 8)), (graded,) * 6 + CENSUS.fields[:2])
    assert np.prod(recode(comparisons, 5).cells.sizes) == 140_625
    assert np.prod(recode(comparisons, 2).cells.sizes) == 256


def test_in_base_two_a_blank_disagrees():
    fit, _ = winkler_fit(CENSUS, NO_LABELS, ModelSpec("i0"))
    assert table(fit, "weights")[:, 0] == pytest.approx(table(fit, "weights")[:, 1])
    assert table(fit, "m").sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("name", ["i1", "g3"])
def test_bounds_hold(name):
    bounds = (
        Bound("match", "age", at_least=0.8),
        Bound("match", "first", at_most=0.6),
        Bound("match", "sex", 0.5),
    )
    fit, _ = winkler_fit(CENSUS, NO_LABELS, ModelSpec(name, iterations=20, bounds=bounds))
    assert table(fit, "m")[:2, 2] == pytest.approx([0.6, 0.8])
    assert fit.fields[2].m[2] > 0.8


def test_agreement_on_a_rare_value_weighs_more():
    rng = np.random.default_rng(4)
    share = np.geomspace(0.001, 0.05, 50)
    value = rng.choice(50, len(LEVELS), p=share / share.sum())
    by_chance = ~IS_MATCH & (LEVELS[:, 0] == 2)
    value[by_chance] = rng.choice(50, by_chance.sum(), p=share**2 / (share**2).sum())
    comparisons = comparisons_of(LEVELS, share=np.tile(share[value], (6, 1)))
    labels = labels_of(np.arange(len(LEVELS)), IS_MATCH)
    _, scores = winkler_fit(comparisons, labels, ModelSpec("i1", 1.0, 2, frequency_categories=("first",)))
    agrees, term = LEVELS[:, 0] == 2, scores.terms["frequency"]
    assert len(np.unique(term[agrees].round(4))) == 5
    assert term[agrees & (value == 0)][0] > 1 and term[agrees & (value == 49)][0] < -0.3
    assert not term[~agrees].any()


def test_an_enriched_set_finds_rare_matches_that_plain_em_loses():
    levels, is_match = sample(200, 0, 40_000)
    linked = np.flatnonzero(~is_match)[:12_000]  # a second blocking pass, which EM takes for the matches
    levels[linked, 2] = levels[linked, 5] = 2
    comparisons = comparisons_of(levels, size=400)
    plain, enriched = (
        winkler_fit(comparisons, NO_LABELS, ModelSpec("i1", classes=2, enrich_above=above))[0]
        for above in (None, 0.0)
    )
    assert plain.class_sizes["match"] > 2_000
    assert enriched.class_sizes["match"] == pytest.approx(200, rel=0.4)


def test_each_large_region_gets_its_own_parameters():
    careless = M.copy()
    careless[:2] = [0.02, 0.58, 0.4]
    parts = [sample(seed=5), sample(seed=6, m=careless), sample(20, 0, 100, seed=7)]
    levels, is_match = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    regions = np.repeat([0, 1, 2], [len(part[0]) for part in parts])
    model = ModelSpec("i1", classes=2)
    _, together = winkler_fit(comparisons_of(levels), NO_LABELS, model)
    _, apart = winkler_fit(comparisons_of(levels), NO_LABELS, model, regions)
    _, alone = winkler_fit(comparisons_of(parts[1][0]), NO_LABELS, model)
    assert apart.probability[regions == 1] == pytest.approx(alone.probability, abs=1e-3)
    assert not apart.terms["region"][regions == 2].any()
    assert log_loss(apart, is_match) < log_loss(together, is_match)


def test_small_regions_are_pooled():
    assert pool_regions(np.array([150, 900, 120, 300.0])).tolist() == [2, 0, 2, 1]
    assert pool_regions(np.array([50, 900, 20.0])).tolist() == [WHOLE_FILE, 0, WHOLE_FILE]


def test_a_weight_is_the_sum_of_its_named_terms():
    share = np.random.default_rng(8).random((6, len(LEVELS)))
    comparisons = comparisons_of(LEVELS, share=share)
    model = ModelSpec("g3", 0.9, iterations=10, frequency_categories=("first", "last"), enrich_above=-3)
    fit, scores = winkler_fit(comparisons, LABELS, model, np.arange(len(LEVELS)) % 2)
    assert set(scores.terms) == {"household", "interaction", "frequency", "region"}
    for pair in SOME[:50]:
        total = sum(term.weight for term in waterfall(comparisons, fit, scores, pair))
        assert total == pytest.approx(scores.weight[pair], abs=1e-4)


def test_pairs_that_were_only_counted_still_train_the_model():
    keep = np.flatnonzero((LEVELS == 2).sum(axis=1) > 1)
    thinned = replace(
        CENSUS, **{name: getattr(CENSUS, name)[keep] for name in ("a", "b", "pattern", "found_by")}
    )
    (whole, all_scores), (fit, scores) = (
        winkler_fit(one, NO_LABELS, ModelSpec("i1")) for one in (CENSUS, thinned)
    )
    assert scores.weight == pytest.approx(all_scores.weight[keep])
    assert fit.class_sizes == pytest.approx(whole.class_sizes)


@pytest.mark.parametrize(
    ("name", "levels"), list(product(PAPER_MODELS, [LEVELS[:0], LEVELS[:1], np.zeros((9, 6))]))
)
def test_next_to_no_pairs_give_finite_weights(name, levels):
    fit, scores = winkler_fit(comparisons_of(levels), NO_LABELS, ModelSpec(name), np.zeros(9, int))
    assert np.isfinite([*scores.weight, fit.prior_log_odds]).all() and len(scores.weight) == len(levels)
    assert (fit.stop_reason == "nothing to fit") == (len(levels) == 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label_weight": 1.0}, "both matches and nonmatches"),
        ({"enrich_above": 500.0}, "enriched set is empty"),
        ({"classes": 2, "bounds": (Bound("household", "age", 0.5),)}, "this model has none"),
        ({"bounds": (Bound("match", "age", 0.9, 0.5),)}, "cannot hold"),
        ({"interactions": (Interaction("match", ("age", "age")),)}, "two different fields"),
        ({"frequency_categories": ("height",)}, "not a field"),
        ({"alpha": float("inf")}, "finite"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(PairdeskError, match=message):
        winkler_fit(CENSUS, LABELS.where(LABELS.is_match), ModelSpec("i1", **settings))
