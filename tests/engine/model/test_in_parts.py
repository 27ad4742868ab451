"""A large linkage's sample and parts, against the same model on all the pairs at once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.compare import excerpts, record_groups
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.similarities import RecordValues
from engine.model import pruning, train
from engine.model.anchored import in_parts, narrowing
from engine.model.anchored.scoring import score_anchored
from engine.model.families import family_of
from engine.model.family import ModelInput
from engine.model.train import fit_model, score_and_prune, train_on
from engine.spec.model import ModelSpec
from engine.spec.options import spec_with_options
from tests.linked import link_several
from tests.scenarios.files import in_three, make_files, write_files
from tests.scenarios.hazards.look_alikes import Twins
from tests.scenarios.hazards.recording import Movers
from tests.scenarios.scenario import Scenario

HAZARDS = Twins(0.03), Movers(0.3)


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    return cache(lambda count: link_scenario(count, tmp_path_factory.mktemp("whole")))


@pytest.fixture(params=[2, 1, 3], ids="{} files".format)
def linked(request, link):
    return link(request.param)


def link_scenario(count, folder):
    """The analysis of so many files, and which of its pairs are matches."""
    files = make_files(Scenario(1, 3000, None if count == 1 else 3000, 0.7, noise=1.5, hazards=HAZARDS))
    files = in_three(files, "zip") if count == 3 else files
    write_files(files, folder)
    paths = [folder / f"{name}.csv" for name in "abc"[:count]]
    analysis = link_several(paths, folder / "project", spec_with_options(None, id_column="id"))
    pairs = analysis.comparisons
    assert (pairs.households is not None) == (count > 1)
    if count == 2:
        return analysis, files[0].person[pairs.a] == files[1].person[pairs.b]
    person = np.concatenate([file.person for file in files])
    return analysis, person[pairs.a] == person[pairs.b]


def as_if_large(monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_WHOLE", 0)
    monkeypatch.setattr(pruning, "MANY_PAIRS", 0)
    monkeypatch.setattr(pruning, "MANY_RECORDS", 0)
    monkeypatch.setattr(in_parts, "_SPAN", 7000)
    monkeypatch.setattr(record_groups, "PART_PAIRS", 5000)
    monkeypatch.setattr(excerpts, "SAMPLED_RECORDS", (6000, 3000))
    monkeypatch.setattr(excerpts, "_WITHIN_ONE_TABLE", 1)


def doubtful_labels(analysis, is_match, count=150):
    pair = np.sort(np.argsort(np.abs(analysis.scores.probability - 0.5))[:count])
    pairs = analysis.pairs
    return Labels(pairs.a[pair], pairs.b[pair], pair, is_match[pair], np.ones(count))


@pytest.mark.parametrize(
    ("linked", "cardinality"),  # within one table, it is not the cardinality that says who competes
    [(2, "one-to-one"), (2, "many-to-one"), (1, "one-to-one"), (3, "one-to-one")],
    indirect=["linked"],
)
@pytest.mark.parametrize("labelled", [False, True])
def test_parts_score_as_the_whole_does(linked, monkeypatch, cardinality, labelled):
    analysis, is_match = linked
    labels = doubtful_labels(analysis, is_match) if labelled else NO_LABELS
    barred = labelled & (np.arange(len(is_match)) % 50 == 0)
    data, family = ModelInput(analysis.pairs, cardinality, labels, barred=barred), family_of(analysis.fit)
    whole = family.score(analysis.fit, data)
    as_if_large(monkeypatch)
    made = []
    monkeypatch.setattr(in_parts, "excerpt", lambda *all: made.append(all) or excerpts.excerpt(*all))
    parts = family.score(analysis.fit, data)
    assert len(made) > 10
    assert list(parts.terms) == list(whole.terms)
    assert np.abs(parts.probability - whole.probability)[~barred].max() < 0.02

    kept, fewer = family.score_and_prune(analysis.fit, data)
    assert len(kept) < len(is_match) / 2
    assert np.isin(labels.pair, kept).all()
    assert np.delete(whole.probability * ~barred, kept).max() < 0.01
    assert np.abs(fewer.probability - whole.probability[kept])[~barred[kept]].max() < 0.02


def test_a_sample_gives_nearly_the_fit_of_the_whole(linked, monkeypatch):
    analysis, is_match = linked
    as_if_large(monkeypatch)
    samples = []
    monkeypatch.setattr(
        in_parts, "sample_groups", lambda *all: samples.append(excerpts.sample_groups(*all)) or samples[-1]
    )
    monkeypatch.setattr(excerpts, "SAMPLED_RECORDS", (1200, 400))
    monkeypatch.setattr(excerpts, "_MOST_PAIRS_A_RECORD", 1000)
    fit, scores = train_on(ModelInput(analysis.pairs, "one-to-one"), ModelSpec())
    assert 0.2 < np.count_nonzero(samples[0].weight_a) / len(analysis.a) < 0.7
    assert samples[0].design_weight.sum() == pytest.approx(len(is_match), rel=0.15)
    assert fit.class_sizes["match"] == pytest.approx(analysis.fit.class_sizes["match"], rel=0.05)
    errors, of_whole = (np.sum((one.probability > 0.5) != is_match) for one in (scores, analysis.scores))
    assert errors <= of_whole + 0.005 * is_match.sum()


def test_labels_outside_the_sample_still_train_and_outlive_pruning(linked, monkeypatch):
    analysis, is_match = linked
    labels, values = (
        doubtful_labels(analysis, is_match),
        RecordValues(analysis.a, analysis.b, analysis.spec.fields),
    )
    data = ModelInput(analysis.pairs, "one-to-one", labels, values=values)
    of_whole, _ = train_on(data, ModelSpec())
    as_if_large(monkeypatch)
    pruned, fit, scores = score_and_prune(fit_model(data, ModelSpec()), data)
    assert fit.label_count == len(labels)
    assert np.array_equal(pruned.pairs.rows(pruned.labels.pair), [labels.a, labels.b])
    assert len(scores.weight) == len(pruned.pairs) < len(is_match) / 2
    assert [one.loss for one in fit.held_out[1:]] == pytest.approx(
        [one.loss for one in of_whole.held_out[1:]], abs=0.08
    )


def test_the_likeliest_pairs_make_up_what_is_kept(linked, monkeypatch):
    analysis, is_match = linked
    monkeypatch.setattr(pruning, "KEPT_WHOLE", floor := len(is_match) * 3 // 4)
    kept, _ = analysis.family.score_and_prune(analysis.fit, ModelInput(analysis.pairs, "one-to-one"))
    assert len(kept) == pytest.approx(floor, rel=0.02)
    assert np.delete(analysis.scores.probability, kept).max() < 1e-6


def test_a_pruned_run_is_refitted_from_its_scores_as_if_it_were_scored_again(linked, monkeypatch):
    analysis, is_match = linked
    labels = doubtful_labels(analysis, is_match, 40)
    data, model = ModelInput(replace(analysis.pairs, pruned=True), "one-to-one"), ModelSpec(label_weight=0.5)
    trained, family = train_on(data, model, (analysis.fit, analysis.scores)), analysis.family
    if analysis.pairs.sources is None:
        monkeypatch.setattr(train, "score_whole", None)
    turned = replace(labels, is_match=~labels.is_match)
    for given in (labels.where(np.arange(20)), labels, turned.where(np.arange(0, 40, 4)), NO_LABELS):
        trained = fit, scores = train_on(replace(data, labels=given), model, trained)
        again = family.score(fit, replace(data, labels=given))
        assert fit.label_count == len(given)
        assert np.abs(scores.probability - again.probability).max() < 0.02


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_the_components_of_the_pairs_that_tie(linked, seed):
    pairs, rng = replace(linked[0].comparisons, households=None), np.random.default_rng(seed)
    ties = rng.random(len(pairs)) < pairs.size_a / len(pairs)
    groups = record_groups.record_groups(pairs, ties * np.float32(0.5), "one-to-one")
    second = 0 if pairs.deduplicating else pairs.size_a
    size = second + pairs.size_b
    graph = coo_array((np.ones(ties.sum()), (pairs.a[ties], second + pairs.b[ties])), shape=(size, size))
    expected = connected_components(graph, directed=False)[1]
    assert np.array_equal(np.append(groups.of_a[:second], groups.of_b), expected)


def test_a_group_too_large_for_a_part_is_broken_at_its_weakest_pairs(linked, monkeypatch):
    pairs = replace(linked[0].comparisons, households=None)
    odds = np.where(linked[1], np.float32(0.9), np.float32(5e-4))
    chained = record_groups.record_groups(pairs, odds, "one-to-one").pair_counts().max()
    monkeypatch.setattr(record_groups, "PART_PAIRS", 100)
    groups = record_groups.record_groups(pairs, odds, "one-to-one")
    assert groups.pair_counts().max() < chained / 10
    assert np.array_equal(groups.of_a[pairs.a[linked[1]]], groups.of_b[pairs.b[linked[1]]])


def test_faint_pairs_that_chain_every_record_leave_the_sample_small(linked, monkeypatch):
    pairs, is_match = replace(linked[0].comparisons, households=None), linked[1]
    as_if_large(monkeypatch)
    monkeypatch.setattr(record_groups, "PART_PAIRS", len(pairs))
    monkeypatch.setattr(excerpts, "SAMPLED_RECORDS", (300, 100))
    odds = np.where(is_match, np.float32(1.5), np.float32(0.05))
    assert record_groups.record_groups(pairs, odds, "one-to-one").pair_counts().max() > len(pairs) / 2
    groups = record_groups.record_groups(pairs, odds, "one-to-one", to_sample=True)
    assert 0 < len(excerpts.sample_groups(pairs, groups, NO_LABELS)) < len(pairs) / 4


@pytest.mark.parametrize("labelled", [False, True])
def test_scoring_only_the_pairs_in_play_changes_no_weight_that_matters(linked, monkeypatch, labelled):
    analysis, is_match = linked
    hopeless = np.argsort(analysis.scores.weight)[:1]
    pairs, family = analysis.comparisons, analysis.family
    labels = Labels(*pairs.rows(hopeless), hopeless, np.ones(1, bool), np.ones(1)) if labelled else NO_LABELS
    data = ModelInput(pairs, "one-to-one", labels)
    whole = family.uncorrected(analysis.fit, data)
    monkeypatch.setattr(pruning, "KEPT_WHOLE", 0)
    monkeypatch.setattr(narrowing, "_WORTH_COPYING", 1)
    counts = []
    monkeypatch.setattr(
        "engine.model.anchored.family.score_anchored",
        lambda scoring: counts.append(len(scoring.pairs.pattern)) or score_anchored(scoring),
    )
    kept, fewer = family.uncorrected_and_pruned(analysis.fit, data)
    assert is_match.sum() < counts[0] < len(pairs)
    assert np.isin(labels.pair, kept).all()
    assert np.delete(whole.probability, kept).max() < 1e-3
    assert fewer.probability == pytest.approx(whole.probability[kept], abs=1e-4)
