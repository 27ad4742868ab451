import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.labels import NO_LABELS
from engine.model.anchored.scoring import TERMS, AnchoredModel
from engine.model.pruning import pruned_pairs, pruned_scores
from engine.model.saving import decode_parameters
from engine.model.train import train
from engine.model.waterfall import waterfall
from engine.spec.model import ModelSpec
from tests.engine.model.mixtures import LEVELS, NAMES, ROLES, M, U, draw
from tests.engine.scored import labels_for

# Rarer agreement than among candidates, as in a whole product of two files
CHANCE = U * [1, 1, 0.2] / (U * [1, 1, 0.2]).sum(axis=1, keepdims=True)


def product(size=400, matches=300, families=0, movers=0, seed=0):
    """Every pair of two files. Record i matches record i, and is family to record i + 1."""
    rng = np.random.default_rng(seed)
    levels = draw(CHANCE, size * size, rng)
    levels[np.arange(matches) * (size + 1)] = draw(M, matches, rng)
    levels[np.arange(movers) * (size + 1), 3:] = draw(CHANCE[3:], movers, rng)
    levels[np.arange(families) * (size + 1) + 1] = draw(np.vstack([CHANCE[:3], M[3:]]), families, rng)
    fields = tuple(
        FieldLevels(name, role, LEVELS, (0, 1, 4), tuple(np.bincount(column) / len(column)))
        for name, role, column in zip(NAMES, ROLES, levels.T, strict=True)
    )
    _, first, pattern, counts = np.unique(levels @ 3 ** np.arange(6)[::-1], True, True, True)
    a, b = np.divmod(np.arange(size * size, dtype=np.int32), size)
    share, found_by = np.full((6, size), 0.01, np.float32), np.ones(len(a), np.uint32)
    patterns = levels[first].astype(np.uint8)
    return Comparisons(size, size, False, fields, patterns, counts, a, b, pattern, found_by, share, share)


PLAIN, FAMILIES = product(), product(families=390)
IS_MATCH = (PLAIN.a == PLAIN.b) & (PLAIN.a < 300)


def fitted(comparisons, labels=NO_LABELS, cardinality="one-to-one", earlier=None, **settings):
    return train(comparisons, labels, ModelSpec(**settings), cardinality, earlier=earlier)


def level_shares(comparisons, pairs):
    levels = comparisons.patterns[comparisons.pattern[pairs]]
    return np.array([np.bincount(column, minlength=3) / len(column) for column in levels.T])


def some_labels(comparisons, matches=range(0, 300, 2), nonmatches=range(1, 300, 2)):
    return labels_for(comparisons, {(a, a): True for a in matches} | {(a, a + 1): False for a in nonmatches})


@pytest.mark.parametrize("comparisons", [PLAIN, FAMILIES])
@pytest.mark.parametrize("cardinality", ["one-to-one", "many-to-one", "many-to-many"])
def test_simulated_parameters_are_recovered(comparisons, cardinality):
    fit, _ = fitted(comparisons, cardinality=cardinality)
    assert fit.stop_reason == "converged"
    assert fit.class_sizes["match"] == pytest.approx(300, rel=0.06)
    # A blank is as likely as by chance, so m's free parameters are the shares among the filled.
    m, true = np.array([field.m for field in fit.fields])[:, 1:], level_shares(comparisons, IS_MATCH)[:, 1:]
    assert m / m.sum(axis=1)[:, None] == pytest.approx(true / true.sum(axis=1)[:, None], abs=0.045)
    assert [field.u for field in fit.fields] == pytest.approx(CHANCE, abs=0.005)


def test_two_classes_take_families_for_matches_and_three_do_not():
    two, three = (fitted(FAMILIES, classes=classes, rivals=False)[0] for classes in (2, 3))
    assert two.class_sizes["match"] > 500
    assert three.class_sizes["match"] < 330


def test_movers_pay_for_their_address_once():
    comparisons = product(movers=90)
    fit, scores = fitted(comparisons)
    moved = (comparisons.patterns[comparisons.pattern] == [2, 2, 2, 1, 1, 1]).all(axis=1)
    address = sum(field.weights[1] for field in fit.fields[3:]) + scores.terms["interaction"][moved]
    true_ratio = 0.3 + 0.7 * np.prod(M[3:, 1] / CHANCE[3:, 1])
    assert address == pytest.approx(np.log(true_ratio), abs=0.35)


def test_pruning_keeps_labelled_pairs_and_those_that_only_a_rival_holds_down():
    labels = some_labels(FAMILIES, [0], range(1, 20))
    fit, scores = fitted(FAMILIES, labels, label_weight=0.0)
    kept, kept_scores = pruned_scores(TERMS, scores, labels)
    fewer = pruned_pairs(FAMILIES, kept)
    assert len(fewer) < len(FAMILIES) / 2
    assert fewer.dropped.sum() == len(FAMILIES) - len(fewer)
    assert (fewer.find(labels.a, labels.b) >= 0).all()
    assert kept_scores.probability.sum() == pytest.approx(scores.probability.sum(), abs=0.05)
    rejected = {(a, a): False for a in range(300)}
    whole, part = (
        fitted(one, labels_for(one, rejected), earlier=(fit, scores), label_weight=0.0)[1]
        for one in (FAMILIES, fewer)
    )
    rescued = whole.probability > 0.05
    assert (rescued & (scores.probability < 1e-3)).any()
    assert (fewer.find(FAMILIES.a[rescued], FAMILIES.b[rescued]) >= 0).all()
    assert fewer.dropped @ expit(part.pattern_weight + part.prior_log_odds) < 0.01


def test_the_penalised_likelihood_never_falls():
    blank, by_chance = (np.array([field.u for field in PLAIN.fields])[:, at] for at in ([0], slice(None)))
    smoothing = (np.hstack([blank, (1 - blank) * [0.05, 0.7] / 0.75]) + by_chance) / 2

    def objective(iterations):
        fit, _ = fitted(PLAIN, classes=2, rivals=False, iterations=iterations)
        share = fit.class_sizes["match"] / PLAIN.all_pairs
        m, u = (np.array([getattr(field, name) for field in fit.fields]) for name in "mu")
        in_match, in_nonmatch = (table[range(6), PLAIN.patterns].prod(axis=1) for table in (m, u))
        return PLAIN.counts @ np.log(share * in_match + (1 - share) * in_nonmatch) + np.sum(
            smoothing * np.log(m)
        )

    climb = np.diff([objective(iterations) for iterations in range(1, 9)])
    assert climb.sum() > 0.1
    assert climb.min() > -1e-3


@pytest.mark.parametrize("cardinality", ["one-to-one", "many-to-one", "many-to-many"])
def test_the_objective_climbs_and_prefers_the_structure_that_made_the_pairs(cardinality):
    two, three = (fitted(FAMILIES, cardinality=cardinality, classes=classes)[0] for classes in (2, 3))
    assert len(three.objective) == three.iterations
    assert three.objective[-1] > max(two.objective) + 100
    assert three.objective[-1] > three.objective[0] + 100
    assert three.objective[-1] > max(three.objective) - 2


def test_a_fit_says_why_it_stopped():
    fit, _ = fitted(PLAIN, iterations=2)
    assert (fit.stop_reason, fit.iterations) == ("iteration limit", 2)
    none = PLAIN.a[:0]
    assert fitted(replace(PLAIN, a=none, b=none, pattern=none))[0].stop_reason == "nothing to fit"


def test_a_record_is_not_expected_to_match_more_than_once():
    probability = fitted(FAMILIES)[1].probability
    assert max(np.bincount(record, probability).max() for record in (FAMILIES.a, FAMILIES.b)) < 1.02


def test_at_lambda_0_labels_leave_the_parameters_alone():
    (without, before), (fit, after) = (
        fitted(FAMILIES, labels, "many-to-many", label_weight=0.0)
        for labels in (NO_LABELS, some_labels(FAMILIES))
    )
    assert fit.fields == without.fields
    assert np.array_equal(before.weight, after.weight)
    assert (fit.label_count, fit.label_weight) == (300, 0)


def test_a_labelled_match_rules_out_its_rivals_but_keeps_its_own_score():
    before, after = (
        fitted(FAMILIES, labels, label_weight=0.0)[1]
        for labels in (NO_LABELS, labels_for(FAMILIES, {(5, 6): True}))
    )
    labelled, rival, other_rival = FAMILIES.find(np.array([5, 5, 6]), np.array([6, 5, 6]))
    assert before.probability[rival] > 0.5 > before.probability[labelled]
    assert after.probability[[rival, other_rival]].max() < 1e-4
    assert after.probability[labelled] < 0.5


def test_the_named_terms_add_up_to_the_weight():
    rng = np.random.default_rng(0)
    comparisons = replace(FAMILIES, share_a=rng.uniform(0.001, 0.05, (6, 400)).astype(np.float32))
    fit, scores = fitted(comparisons, some_labels(comparisons), label_weight=0.9)
    assert list(scores.terms) == [
        "interaction",
        "carelessness",
        "frequency",
        "household",
        "rivals",
        "known nonmatches",
        "labels",
    ]
    for pair in (0, 1, 401, 5000):
        total = sum(term.weight for term in waterfall(comparisons, fit, scores, pair))
        assert total == pytest.approx(scores.weight[pair], abs=1e-3)


def test_starting_from_an_earlier_fit_changes_nothing():
    labels = some_labels(FAMILIES)
    fresh = fitted(FAMILIES, labels, label_weight=0.5)
    for earlier in (fitted(FAMILIES, labels, label_weight=1.0), fitted(FAMILIES, classes=2)):
        again = fitted(FAMILIES, labels, earlier=earlier, label_weight=0.5)
        assert again[0] == fresh[0]
        assert np.array_equal(again[1].weight, fresh[1].weight)


def test_successive_refits_equal_fresh_fits():
    labels = some_labels(FAMILIES)
    fewer = labels.where(np.arange(len(labels)) % 2 == 0)
    earlier = fitted(FAMILIES)
    for given, settings in (
        (labels, {"label_weight": 0.9}),
        (fewer, {"label_weight": 0.99}),
        (labels, {}),
        (fewer, {"label_weight": 0.9, "classes": 2}),
        (labels, {"label_weight": 0.5, "classes": 2}),
    ):
        earlier = fitted(FAMILIES, given, earlier=earlier, **settings)
        fresh = fitted(replace(FAMILIES), given, **settings)
        assert earlier[0] == fresh[0]
        assert np.array_equal(earlier[1].weight, fresh[1].weight)


def test_a_refit_does_not_keep_its_pairs_alive():
    comparisons = replace(FAMILIES)
    fitted(comparisons, some_labels(comparisons), earlier=fitted(comparisons))
    alive = weakref.ref(comparisons)
    del comparisons
    gc.collect()
    assert alive() is None


def test_only_exact_agreement_gains_or_loses_by_how_common_the_value_is():
    share = np.full((6, 400), 0.01, np.float32)
    share[3, :200] = 0.09
    total = fitted(replace(PLAIN, share_a=share, share_b=share))[1].terms["frequency"]
    agrees = PLAIN.patterns[PLAIN.pattern, 3] == 2
    others = share[3] * 800 - 2
    expected = np.log((others.mean() + 3) / (np.minimum(others[PLAIN.a], others[PLAIN.b]) + 3)) * agrees
    assert np.abs(total - expected).max() < 1e-5


def test_no_class_rules_a_level_out_although_stayers_never_show_it():
    """As among millions of matches. The objective was then infinite, and the saved fit could not be read."""
    fit, _ = fitted(FAMILIES)
    model = decode_parameters(fit.parameters, AnchoredModel)
    problem = model.problem(FAMILIES, fit.model, "one-to-one")
    stayers, u = problem.levels.exact + 1e-30, model.parameters.u
    assert problem.relations
    for relation in problem.relations:
        alike = replace(
            relation, sharing=np.ones_like(relation.sharing), learned=np.zeros_like(relation.learned)
        )
        assert (problem.probabilities(alike, None, stayers, u) > 0).all()
