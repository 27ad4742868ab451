"""With no spec and no labels, the error rates that a linkage claims are close to the true ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson

from tests.benchmarks.scenarios import CLAIM, MOST_LOST, judge, link_scenario
from tests.scenarios.hazards import columns, look_alikes, recording
from tests.scenarios.scenario import Scenario, about, draw_scenario

TWO = Scenario(records=300, records_b=300, overlap=0.6)
ONE = Scenario(records=400, records_b=None, overlap=0.4)
SCENARIOS = {
    "twins": replace(ONE, hazards=(look_alikes.Twins(0.04),)),
    "twins with consecutive numbers": replace(
        ONE, records=1500, fields=(*ONE.fields, "identifier"), hazards=(look_alikes.Twins(0.05),)
    ),
    "heaped dates, few duplicates": replace(
        ONE, records=1000, overlap=0.05, families=1, hazards=(recording.HeapedBirthDates(0.3),)
    ),
    "a placeholder for the year": replace(
        ONE,
        seed=200008,
        records=425,
        overlap=0,
        noise=0.53,
        families=1,
        headings="foreign",
        fields=("given", "surname", "birth_year", "sex", "address", "postcode"),
        hazards=(recording.FrequentVisitors(0.104), recording.StandIns(0.125)),
    ),
    "a placeholder for the year, with duplicates": replace(
        ONE,
        fields=("given", "surname", "birth_year", "sex", "address", "postcode"),
        seed=200008,
        hazards=(recording.StandIns(0.15), recording.FrequentVisitors(0.1)),
    ),
    "namesake fathers": replace(ONE, hazards=(look_alikes.NamesakeFathers(0.2),)),
    "shared contacts": replace(
        ONE, fields=(*ONE.fields, "email", "phone"), families=1, hazards=(look_alikes.SharedContacts(0.8),)
    ),
    "relatives only": replace(TWO, overlap=0, families=1, hazards=(look_alikes.SplitFamilies(1),)),
    "estimated dates": replace(
        ONE,
        fields=("given", "surname", "birth_date", "origin"),
        hazards=(look_alikes.EstimatedBirthDates(0.25),),
    ),
    "heaped dates, foreign": replace(TWO, headings="foreign", hazards=(recording.HeapedBirthDates(0.3),)),
    "placeholders": replace(
        ONE, fields=(*ONE.fields, "phone"), hazards=(recording.StandIns(0.2), recording.Unidentified(0.05))
    ),
    "newborns": replace(TWO, hazards=(recording.Newborns(0.3),)),
    "visitors and copies": replace(
        ONE, hazards=(recording.FrequentVisitors(0.2), recording.ExactCopies(0.05))
    ),
    "movers, cryptic": replace(TWO, headings="cryptic", hazards=(recording.Movers(0.5),)),
    "institutions, careless": replace(
        ONE, hazards=(look_alikes.Institutions(0.2), recording.CarelessRecords(0.1))
    ),
    "payload": replace(TWO, hazards=(columns.Payload(1, columns=20),)),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_true_rate_is_near_the_claimed_one_and_nothing_warns(name, tmp_path):
    trial = judge(*link_scenario(SCENARIOS[name], tmp_path), tmp_path)
    # No more than a true rate of 1% gives 99 times in 100.
    assert trial.at_claim.false <= poisson.ppf(0.99, CLAIM * trial.at_claim.links + 1e-9)
    assert trial.at_default.false <= poisson.ppf(0.99, trial.at_default.claimed_false + 1e-9) + 1
    assert trial.lost <= MOST_LOST / 2 * trial.true
    assert trial.at_default.links >= 0.7 * trial.true  # review must not take the place of deciding
    said = [warning.split(". ")[0] for warning in trial.warnings]
    assert said == ([] if trial.true else ["No pair is likely enough to be linked"])


def test_the_tenants_of_one_building_are_not_taken_for_one_company(tmp_path):
    scenario = Scenario(2, 1500, 1500, 0.1, ("company", "whole_address"), subject="companies")
    trial = judge(*link_scenario(scenario, tmp_path), tmp_path)
    assert trial.at_default.false <= 1
    assert trial.at_default.links > 0.85 * trial.true


def test_titles_that_share_a_few_words_do_not_grow_into_one_paper(tmp_path):
    trial = judge(*link_scenario(about(None, draw_scenario(500058)), tmp_path), tmp_path)
    assert trial.at_default.false <= 1
    assert trial.at_default.links > 0.9 * trial.true


def test_twins_with_no_names_are_told_apart_by_their_numbers(tmp_path):
    trial = judge(*link_scenario(draw_scenario(800218), tmp_path), tmp_path)
    assert trial.at_default.false <= 0.05 * trial.at_default.links
    assert trial.at_default.links > 0.5 * trial.true


def test_too_few_nameless_twins_to_learn_from_are_warned_of(tmp_path):
    assert judge(*link_scenario(draw_scenario(800218, 4000), tmp_path), tmp_path).verdict != "SILENT"


def test_names_in_each_others_place_are_one_slip(tmp_path):
    scenario = replace(
        ONE, records=3000, noise=0.4, families=1, fields=("given", "surname", "sex", "address")
    )
    analysis, (file,) = link_scenario(scenario, tmp_path)
    pairs = analysis.comparisons
    halves = sum(
        np.char.startswith(field.levels, "swapped")[pairs.patterns[pairs.pattern, at]].astype(int)
        for at, field in enumerate(pairs.fields)
    )
    swapped = (halves == 2) & (file.person[pairs.a] == file.person[pairs.b])
    assert swapped.sum() >= 2
    assert analysis.ranking.probability[swapped].mean() > 0.8


@pytest.mark.parametrize(
    ("scenario", "born", "outcome"), [(ONE, (), "failed"), (ONE, ("age",), "passed"), (TWO, (), "passed")]
)
def test_fathers_and_sons_whom_nothing_tells_apart_are_warned_of(scenario, born, outcome, tmp_path):
    fields, hazards = ("given", "surname", "address", *born), (look_alikes.NamesakeFathers(0.3),)
    analysis, _ = link_scenario(replace(scenario, fields=fields, hazards=hazards), tmp_path)
    assert any("a father and son" in warning for warning in analysis.warnings) == (outcome == "failed")
