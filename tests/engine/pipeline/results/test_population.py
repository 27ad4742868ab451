import msgspec
import numpy as np
import pytest

from engine.bayes.posterior import SamplerSettings
from engine.decide.rules import Rule
from engine.errors import Cancelled, PairdeskError
from engine.pipeline.clerical.sampling import outstanding_draws
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.export import ExportOptions, export
from engine.pipeline.results.population import current_draws, noise_from_labels, noise_from_truth, run_sampler
from engine.spec.model import ModelSpec
from tests.engine.exported import RECORDS, SPEC, pairs, rows, run, summary
from tests.linked import link_files
from tests.simulated_clerk import label_a_sample

SHORT = SamplerSettings(chains=2, sweeps=200)


def label_matches(analysis, matches):
    record_labels(analysis.project.folder, "simulated", [(*pair, "match") for pair in matches])
    return with_latest_labels(analysis)


def test_the_command_and_the_summary_agree_and_come_near_the_truth(two_files, census, tmp_path):
    project, out, truth = two_files.project.folder, tmp_path / "out", pairs(census / "truth.csv")
    said = run("posterior", project, "--sweeps", 400, "--truth", census / "truth.csv")
    run("export", project, "--out", out, "--rule", "count")
    figures = summary(out)
    population = figures["population"]
    overlap = population["overlap"]
    assert population["settings"]["sweeps"] == 400
    assert f"(95% interval {overlap['low']:.0f} to {overlap['high']:.0f})" in said
    assert "from the truth" in said
    assert overlap["mean"] == pytest.approx(len(truth), rel=0.03)
    assert abs(len(rows(out / "links.csv")) - figures["expected_matches"]) <= 0.5
    assert population["distinct_people"]["mean"] == pytest.approx(2 * RECORDS - overlap["mean"], abs=0.1)
    assert population["dual_system"]["mean"] == pytest.approx(RECORDS**2 / overlap["mean"], rel=0.002)
    assert population["exported"] == population["estimates"]["count"]


def test_f_score_uses_draws_only_while_they_are_fresh(two_files, census, tmp_path):
    def export_by(analysis, rule):
        return export(analysis, tmp_path / "out", ExportOptions(Rule(rule), overwrite=True))

    assert export_by(two_files, "f-score").summary["probabilities"] == "pair probabilities"
    assert current_draws(two_files) is None
    run_sampler(two_files, SHORT)
    assert export_by(two_files, "f-score").summary["probabilities"] == "posterior draws"

    labelled = label_matches(two_files, [min(pairs(census / "truth.csv"))])
    stale = export_by(labelled, "f-score")
    assert (stale.summary["probabilities"], stale.summary["population"]["stale"]) == (
        "pair probabilities",
        True,
    )
    assert "the labels have changed" in stale.remarks[-2]
    renewed = export_by(labelled, "sadinle").summary["population"]
    assert (renewed["stale"], renewed["settings"]["sweeps"]) == (False, SHORT.sweeps)


def test_a_refit_makes_stale_only_the_draws_that_used_the_fit(two_files):
    plain = msgspec.structs.replace(SHORT, model_terms=False)
    run_sampler(two_files, SHORT)
    refitted = refit(two_files, msgspec.structs.replace(two_files.spec.model, frequencies=False))
    assert current_draws(refitted).stale == "the model was refitted"
    run_sampler(two_files, plain)
    assert not current_draws(refitted).stale


def test_draws_survive_a_cancelled_run_and_damaged_ones_are_made_again(two_files, tmp_path):
    def cancel(stage, done):
        if stage.startswith("Drawing"):
            raise Cancelled

    first = run_sampler(two_files, SamplerSettings())
    with pytest.raises(Cancelled):
        run_sampler(two_files, SHORT, cancel)
    kept = current_draws(two_files)
    assert kept.population == first.population
    assert np.array_equal(kept.posterior.probability, first.posterior.probability)

    (two_files.project.folder / "posterior" / "draws.npz").write_bytes(b"PK")
    assert export(two_files, tmp_path / "plain").summary["population"] is None
    export(two_files, tmp_path / "again", ExportOptions(Rule("count")))
    assert current_draws(two_files).population == first.population


def test_rejected_records_go_to_the_clerks_once(two_files, tmp_path):
    run_sampler(two_files, SHORT)
    options = ExportOptions(Rule("sadinle", reject_loss=0.02), overwrite=True)
    first, again = (export(two_files, tmp_path / "out", options) for _ in range(2))
    undecided = pairs(tmp_path / "out" / "review.csv")
    assert undecided
    assert sorted((draw.id_a, draw.id_b) for draw in outstanding_draws(two_files)) == sorted(undecided)
    assert f"Added to the review queue: {len(undecided)}." in first.remarks
    assert not any("Added" in remark for remark in again.remarks)


def test_noise_equals_a_count_over_every_pair(two_files, census):
    truth = pairs(census / "truth.csv")
    a, b = (
        {row["id"]: row["sex"] for row in rows(census / name) if row["sex"]} for name in ("a.csv", "b.csv")
    )
    nonmatches = [a[x] == b[y] for x in a for y in b if (x, y) not in truth]
    matches = [a[x] != b[y] for x, y in truth if x in a and y in b]
    for rates, tolerance in (
        (noise_from_truth(two_files, census / "truth.csv"), 1e-6),
        (run_sampler(two_files, SHORT).population.noise, 0.015),
        (noise_from_labels(label_matches(two_files, truth)), 0.003),
    ):
        (sex,) = (rate for rate in rates if rate.field == "sex")
        assert (sex.homonymy, sex.variation) == pytest.approx(
            (np.mean(nonmatches), np.mean(matches)), abs=tolerance
        )


def test_noise_from_labels_needs_a_random_sample_and_its_intervals_hold_the_truth(two_files, census):
    truth = pairs(census / "truth.csv")
    chosen = noise_from_labels(label_matches(two_files, sorted(truth)[:30]))
    assert all(rate.variation is None for rate in chosen) and max(rate.matches for rate in chosen) == 30
    label_a_sample(with_latest_labels(two_files), truth, 300)
    sampled, true = (
        noise_from_labels(with_latest_labels(two_files)),
        noise_from_truth(two_files, census / "truth.csv"),
    )
    intervals = [(one.variation_interval, other.variation) for one, other in zip(sampled, true, strict=True)]
    held = [ends[0] <= rate <= ends[1] and ends[1] - ends[0] < 0.3 for ends, rate in intervals if ends]
    assert sum(held) >= len(true) - 2


def test_other_kinds_of_linkage_are_told_why_not(one_file, census, tmp_path):
    spec = msgspec.structs.replace(SPEC, cardinality="many-to-one")
    many = link_files(census / "a.csv", census / "b.csv", spec, tmp_path / "many")
    for analysis, reason in ((one_file, "duplicates within one file"), (many, "This one is many-to-one")):
        project = analysis.project.folder
        for command in (
            ["posterior", project],
            ["export", project, "--out", tmp_path / "out", "--rule", "count"],
        ):
            with pytest.raises(PairdeskError, match=reason):
                run(*command)
    assert export(many, tmp_path / "out", ExportOptions(Rule("f-score"))).summary["links"]


def test_the_draws_follow_a_fit_that_labels_have_corrected(two_files, census):
    label_a_sample(two_files, pairs(census / "truth.csv"), 100)
    taught = refit(two_files, ModelSpec(label_weight=0.25))
    posterior = run_sampler(taught, SHORT).posterior
    assert np.abs(posterior.probability - taught.scores.probability[posterior.pair]).mean() < 0.01
    assert posterior.overlap.mean() == pytest.approx(taught.ranking.expected_matches, rel=0.01)
