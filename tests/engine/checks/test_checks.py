"""Each check fails where a model is made to be wrong, and is quiet where it is right."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from msgspec import structs

import engine
from engine.checks import look_alikes
from engine.checks.registry import IN_DOUBT
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import assemble, load_analysis, open_analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.review.ids import pair_ids
from engine.spec.fields import Field, Recipe
from tests.engine.checks.troubled import FIELDS, MOVERS, PEOPLE, linked
from tests.engine.exported import pairs, rows, run, summary
from tests.scenarios.files import true_pairs
from tests.scenarios.hazards.look_alikes import EstimatedBirthDates, NamesakeFathers, Twins
from tests.scenarios.hazards.recording import FrequentVisitors

ONE_FILE = replace(PEOPLE, records_b=None)


def believing(analysis, is_link):
    """The analysis under a model that is certain of these pairs, and of no others."""
    weight = (np.where(is_link, 20, -20) - analysis.scores.prior_log_odds).astype(np.float32)
    fitted = analysis.fit, replace(analysis.scores, weight=weight, terms={})
    tables = analysis.a, analysis.b
    return assemble(analysis.project, analysis.state, tables, analysis.pairs, fitted, analysis.answers)


def agreeing(analysis, files, *columns):
    first, second = (
        np.char.upper(np.array([file.columns[name] for name in columns])) for file in (files[0], files[-1])
    )
    return (first[:, analysis.pairs.a] == second[:, analysis.pairs.b]).all(axis=0)


def is_match(files, a, b):
    return files[0].person[a] == files[-1].person[b]


def failed(analysis):
    return {alarm.check.name: alarm for alarm in analysis.checks.alarms}


def label(analysis, a, b, verdict):
    verdicts = [(*ids, verdict) for ids in pair_ids(analysis.a, analysis.b, a, b)]
    record_labels(analysis.project.folder, "clerk", verdicts)
    return with_latest_labels(analysis)


@pytest.mark.parametrize(
    ("hazard", "believed", "check"),
    [
        (EstimatedBirthDates(0.2), ("birth_year", "birth_month", "birth_day"), "names"),
        (Twins(0.1), ("surname", "birth_year", "birth_month", "birth_day"), "relatives"),
        (NamesakeFathers(0.5), ("given", "surname"), "relatives"),
    ],
)
def test_a_model_that_links_the_wrong_class_is_caught(hazard, believed, check, tmp_path):
    analysis, files = linked(replace(ONE_FILE, hazards=(hazard,)), tmp_path, "surname", "born")
    right = believing(analysis, is_match(files, analysis.pairs.a, analysis.pairs.b))
    assert not right.checks.alarms and not right.doubt
    assert set(right.checks.outcomes.values()) == {"passed", "not run"}

    wrong = believing(analysis, agreeing(analysis, files, *believed))
    alarm = failed(wrong)[check]
    assert len(alarm.a) > 10 and not is_match(files, alarm.a, alarm.b).any()
    assert alarm.message in wrong.warnings and wrong.checks.outcomes[check] == "failed"


@pytest.mark.parametrize(("scenario", "fails"), [(ONE_FILE, True), (PEOPLE, False)])
def test_without_given_names_only_known_nonmatches_show_the_look_alikes(scenario, fails, tmp_path):
    analysis, _ = linked(replace(scenario, hazards=(Twins(0.05),)), tmp_path, "born", fields=FIELDS[1:])
    assert any("With no given name" in warning for warning in analysis.warnings) == fails


def test_a_fit_that_is_unsure_of_many_of_its_matches_says_so(tmp_path):
    analysis, files = linked(PEOPLE, tmp_path, "surname", "born")
    matches = is_match(files, analysis.pairs.a, analysis.pairs.b)
    weight = np.where(matches, 12, -12) - analysis.scores.prior_log_odds

    def unsure_of(share):
        own = weight.astype(np.float32)
        own[np.flatnonzero(matches)[: round(share * matches.sum())]] -= 11.5
        fitted = analysis.fit, replace(analysis.scores, weight=own, terms={})
        tables = analysis.a, analysis.b
        return assemble(analysis.project, analysis.state, tables, analysis.pairs, fitted, analysis.answers)

    assert not failed(unsure_of(0.1))
    assert list(failed(unsure_of(0.4))) == ["doubt"]


def test_visitors_whose_other_fields_vary_are_noticed_as_repeats(tmp_path):
    scenario = replace(PEOPLE, hazards=(FrequentVisitors(0.15),))
    analysis, _ = linked(scenario, tmp_path, "born")
    table = max(analysis.a, analysis.b, key=len)
    visits = pa.array(f"visit {row}" for row in range(len(table)))
    a = replace(table, columns=table.columns.append_column("visit", visits))
    fields = (*FIELDS, Field("visit", "text", "exact", Recipe(("visit",))))
    warnings = duplicate_warnings(standardise(a, a, fields), "many-to-one", ("a.csv", "b.csv"))
    assert "repeat another on name and birth date" in warnings[0]


@pytest.mark.parametrize(("verdict", "still_fails"), [("match", False), ("nonmatch", True)])
def test_labels_that_vouch_for_suspect_links_calm_the_check(verdict, still_fails, tmp_path):
    analysis, files = linked(replace(ONE_FILE, hazards=(Twins(0.2),)), tmp_path, "born")
    same_birth = agreeing(analysis, files, "surname", "birth_year", "birth_day")
    alarm = failed(believing(analysis, same_birth))["relatives"]
    labelled = label(analysis, alarm.a[:10], alarm.b[:10], verdict)
    assert ("relatives" in failed(believing(labelled, same_birth))) == still_fails


def test_a_model_that_scores_plain_matches_low_is_caught(tmp_path):
    analysis, files = linked(PEOPLE, tmp_path, "born")
    alarm = failed(believing(analysis, np.zeros(len(analysis.pairs), bool)))["look-alikes"]
    assert sorted(zip(alarm.a, alarm.b, strict=True)) == true_pairs(files)
    assert "150 pairs agree exactly on given, surname, born" in alarm.message
    assert "scored too low" in alarm.message


def test_matches_lost_to_a_files_own_repeats_are_put_down_to_them(tmp_path):
    analysis, _ = linked(replace(PEOPLE, overlap=1, hazards=(FrequentVisitors(0.3),)), tmp_path, "born")
    assert "They lost to a rival" in failed(analysis)["look-alikes"].message


def test_a_sample_of_look_alikes_counts_for_all_and_a_frequent_visitor_is_not_common(tmp_path, monkeypatch):
    analysis, files = linked(replace(ONE_FILE, hazards=(FrequentVisitors(0.6),)), tmp_path, "born")
    monkeypatch.setattr(look_alikes, "_MOST_PAIRS", 200)
    found = look_alikes.find_look_alikes(standardise(analysis.a, None, FIELDS))
    assert len(found.a) == 200 and is_match(files, found.a, found.b).all()
    assert found.design_weight.sum() == pytest.approx(len(true_pairs(files)))


def test_searching_part_of_large_files_estimates_the_whole(tmp_path, monkeypatch):
    analysis, files = linked(replace(PEOPLE, records=2000, records_b=2000, overlap=1), tmp_path, "born")
    monkeypatch.setattr(look_alikes, "_MOST_SEARCHED", 500)
    found = look_alikes.find_look_alikes(standardise(analysis.a, analysis.b, FIELDS))
    assert len(found.a) < 600 and is_match(files, found.a, found.b).all()
    assert found.design_weight.sum() == pytest.approx(2000, rel=0.12)


def test_the_count_expected_by_chance_is_what_independent_fields_give(tmp_path):
    strangers = replace(PEOPLE, records=3000, records_b=3000, overlap=0)
    analysis, _ = linked(strangers, tmp_path, "born")
    year = structs.replace(FIELDS[2], kind="year", a=structs.replace(FIELDS[0].a, columns=("birth_year",)))
    records = standardise(analysis.a, analysis.b, (*FIELDS[:2], year))
    rng, counts, expected = np.random.default_rng(0), [], []
    for _ in range(100):
        shuffled = tuple(replace(one, b=rng.permutation(one.b)) for one in records.fields)
        found = look_alikes.find_look_alikes(replace(records, fields=shuffled))
        counts.append(found.design_weight.sum())
        expected.append(found.by_chance)
    assert np.mean(counts) == pytest.approx(np.mean(expected), rel=0.35)


class TestPassesThatLoseTheMovers:
    @pytest.fixture
    def lossy(self, tmp_path):
        analysis, files = linked(MOVERS, tmp_path, "street")
        a, b = np.array(true_pairs(files)).T
        lost = analysis.pairs.find(a, b) < 0
        return analysis, a[lost], b[lost]

    def test_every_way_out_says_so(self, lossy, tmp_path):
        analysis, a, b = lossy
        message = failed(analysis)["look-alikes"].message
        assert (
            message.startswith(f"{len(a)} pairs") and "add a blocking pass on given, surname, born" in message
        )
        folder, files = analysis.project.folder, (tmp_path / "a.csv", tmp_path / "b.csv")

        said = run("link", *files, "--spec", folder / "spec.toml", "--project", tmp_path / "again")
        assert f"Warning: {message}" in said and f"expected false, {IN_DOUBT})" in said
        assert f"false ({IN_DOUBT})" in run("export", folder, "--out", tmp_path / "out", "--report")
        figures = summary(tmp_path / "out")
        assert message in figures["warnings"] and figures["expected_rates_caveat"] == IN_DOUBT
        assert figures["checks"]["look-alikes"] == "failed"
        assert pairs(tmp_path / "out" / "suspects.csv") == set(pair_ids(analysis.a, analysis.b, a, b))
        assert {(row["probability"], row["check"]) for row in rows(tmp_path / "out" / "suspects.csv")} == {
            ("", "look-alikes")
        }
        report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
        assert report.index(message) < report.index('class="headline"')
        assert report.count(f"xpected; {IN_DOUBT}") == 2 and f"probabilities; {IN_DOUBT}" in report
        with pytest.warns(UserWarning, match="agree exactly"):
            engine.refit(folder)
        assert engine.results(folder).summary["checks"]["look-alikes"] == "failed"

    def test_it_outlasts_a_refit_and_ends_when_the_pairs_are_labelled(self, lossy):
        analysis, a, b = lossy
        analysis = refit(label(analysis, a[:5], b[:5], "match"), analysis.spec.model)
        assert len(failed(open_analysis(analysis.project.folder))["look-alikes"].a) == len(a) - 5
        assert not label(analysis, a[5:], b[5:], "match").checks.alarms

    def test_a_project_saved_without_look_alikes_says_that_they_were_not_checked(self, lossy):
        analysis = lossy[0]
        older = load_analysis(analysis.project, structs.replace(analysis.state, look_alikes=None))
        assert (
            older.checks.outcomes["look-alikes"] == "not run" and older.checks.outcomes["names"] == "passed"
        )
