"""Linking households and people together, from the files to the export."""

import csv
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

import engine
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.linking.fitting import refit
from engine.pipeline.linking.request import plan_delivery
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.decision import decide
from engine.pipeline.results.export import export
from engine.records.households import MOST_MEMBERS, membership_of
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.spec.blocking import Key, Pass
from engine.spec.households import HouseholdSpec
from engine.spec.linkage import SPEC_VERSION, Spec, read_spec, spec_to_toml
from tests.linked import link_files, link_several
from tests.scenarios.files import in_three, make_files, true_pairs, write_files
from tests.scenarios.hazards.look_alikes import Institutions
from tests.scenarios.scenario import Scenario

SURVEY = Scenario(
    records=700, records_b=700, overlap=0.7, fields=("given", "birth_year", "sex", "town"), families=1.0,
    noise=3, household_ids=True,
)  # fmt: skip


def written(scenario, folder, change=lambda files: None):
    files = make_files(scenario)
    change(files)
    write_files(files, folder)
    return files, (folder / "a.csv", folder / "b.csv")


def f1(analysis, files):
    links, truth = decide(analysis, Rule("f-score")).linkage.links, set(true_pairs(files))
    return 2 * len(truth & set(zip(links.a, links.b, strict=True))) / (len(truth) + len(links))


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    files, paths = written(SURVEY, folder)
    return files, paths, link_files(*paths, Spec(SPEC_VERSION), folder / "project")


def test_households_find_people_whom_their_own_fields_do_not(survey, tmp_path):
    files, paths, analysis = survey
    assert analysis.spec.households == HouseholdSpec(("household",), ("household",))
    assert all("household" not in field.a.columns for field in analysis.spec.fields)
    # A spec with fields and no word on households means what it always did.
    without = link_files(*paths, replace(analysis.spec, households=None), tmp_path)
    assert "housemates" not in without.scores.terms
    assert f1(analysis, files) > f1(without, files) + 0.04
    assert analysis.scores.probability.sum() == pytest.approx(len(true_pairs(files)), rel=0.08)


def test_the_spec_and_the_project_keep_the_households(survey, tmp_path):
    *_, analysis = survey
    (tmp_path / "spec.toml").write_bytes(spec_to_toml(analysis.spec))
    assert read_spec(tmp_path / "spec.toml") == analysis.spec
    again = refit(open_analysis(analysis.project.folder), analysis.spec.model)
    assert np.array_equal(again.scores.weight, analysis.scores.weight)


def test_a_label_moves_the_housemates(survey, tmp_path):
    _, paths, first = survey
    analysis = link_files(*paths, first.spec, tmp_path)
    pairs, term = analysis.comparisons, analysis.scores.terms["housemates"]
    home_a, home_b = pairs.households.first.household[pairs.a], pairs.households.second.household[pairs.b]
    couples = (pairs.households.first.size_at[pairs.a] == 2) & (analysis.scores.probability > 0.9)
    helped = np.flatnonzero(couples)[term[couples].argmax()]
    (other,) = set(np.flatnonzero(couples & (home_a == home_a[helped]) & (home_b == home_b[helped]))) - {
        helped
    }
    ids = analysis.a.ids[pairs.a[other]].as_py(), analysis.b.ids[pairs.b[other]].as_py()
    record_labels(tmp_path, "clerk", [(*ids, "nonmatch")])
    assert term[helped] > 3 > 0 > refit(analysis, analysis.spec.model).scores.terms["housemates"][helped]


def test_a_family_rescues_the_pairs_that_blocking_drops(survey, tmp_path):
    files, paths, first = survey
    given = next(field.name for field in first.spec.fields if field.kind == "given-name")
    spec = replace(first.spec, passes=(Pass((Key(given),)),))
    analysis = link_files(*paths, spec, tmp_path / "with")
    plain = link_files(*paths, replace(spec, households=None), tmp_path / "without").comparisons
    pairs, truth = analysis.comparisons, np.array(true_pairs(files)).T
    assert (plain.find(*truth) < 0).sum() > 2 * (pairs.find(*truth) < 0).sum()
    assert np.array_equal(pairs.found_by == 0, plain.find(pairs.a, pairs.b) < 0)
    assert not pairs.dropped.any() and (np.diff(pairs.a.astype(int) * pairs.size_b + pairs.b) > 0).all()
    everything = link_files(*paths, replace(spec, passes=(Pass(()),)), tmp_path / "all").comparisons
    found = everything.find(pairs.a, pairs.b)
    assert (everything.patterns[everything.pattern[found]] == pairs.patterns[pairs.pattern])[found >= 0].all()


def test_household_links_add_up_the_links_of_people(survey, tmp_path):
    files, _, analysis = survey
    export(analysis, tmp_path)
    links, rows = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("links.csv", "household_links.csv")
    )
    home_a, home_b = (dict(zip(file.columns["id"], file.columns["household"], strict=True)) for file in files)
    expected = Counter((home_a[link["id_a"]], home_b[link["id_b"]]) for link in links)
    assert {(row["household_a"], row["household_b"]): int(row["members_linked"]) for row in rows} == expected
    sizes, partners = Counter(home_a.values()), Counter(home for home, _ in expected)
    for row in rows:
        assert int(row["members_a"]) == sizes[row["household_a"]]
        assert ("split" in row["change"]) == (partners[row["household_a"]] > 1)
        assert (row["change"] == "none") == (row["members_a"] == row["members_b"] == row["members_linked"])
    assert len(engine.results(analysis.project.folder).household_links) == len(rows)


def test_other_linkages_say_that_they_leave_the_ids_unused(survey, tmp_path):
    _, paths, first = survey
    analysis = link_files(*paths, replace(first.spec, cardinality="many-to-one"), tmp_path)
    assert "housemates" not in analysis.scores.terms
    assert any("not used in a many-to-one" in warning for warning in analysis.warnings)


@pytest.mark.parametrize(
    ("households", "message"),
    [
        (HouseholdSpec(a=("household",)), "ids in both files"),
        (HouseholdSpec(("household",), ("hh",)), 'no column "hh"'),
        (HouseholdSpec(address=("road",)), '"road", which is not a field'),
    ],
)
def test_a_mistake_in_the_households_is_named(survey, tmp_path, households, message):
    _, paths, analysis = survey
    with pytest.raises(PairdeskError, match=message):
        link_files(*paths, replace(analysis.spec, households=households), tmp_path)


def proposed(scenario, folder, change=lambda files: None):
    _, paths = written(scenario, folder, change)
    return suggest_fields(*(read_records(path, Spec(SPEC_VERSION).a) for path in paths))


def test_an_id_is_known_by_its_values(tmp_path):
    scenario = Scenario(families=1.0, headings="cryptic", household_ids=True)
    proposal = proposed(scenario, tmp_path)
    assert proposal.households == HouseholdSpec(("q7",), ("q7",))
    assert all("q7" not in field.a.columns for field in proposal.fields)


def test_numbers_that_group_strangers_are_no_household_ids(tmp_path):
    def add_batches(files):
        for file in files:
            file.columns["x"] = [f"K{row // 3}" for row in range(len(file.person))]

    households = proposed(Scenario(families=1.0), tmp_path, add_batches).households
    assert not households.a and len(households.address) >= 3
    assert proposed(Scenario(fields=("given", "surname", "birth_date", "town")), tmp_path).households is None


def test_an_id_that_both_files_share_is_still_evidence(tmp_path):
    def keep_ids(files):
        known = dict(zip(files[0].person, files[0].columns["household"], strict=True))
        carried = {
            home: known[person]
            for person, home in zip(files[1].person, files[1].columns["household"], strict=True)
            if person in known
        }
        files[1].columns["household"] = [
            carried.get(home, f"9{home}9") for home in files[1].columns["household"]
        ]

    scenario = Scenario(fields=("given", "surname", "birth_date"), families=1.0, household_ids=True)
    proposal = proposed(scenario, tmp_path, keep_ids)
    assert proposal.households.a and any(field.a.columns == ("household",) for field in proposal.fields)


def test_an_institution_is_no_household(tmp_path):
    homes = membership_of(np.array([7] * (MOST_MEMBERS + 1) + [3, -1, 5, 3, -1]))
    assert homes.size_at.tolist() == [0] * (MOST_MEMBERS + 1) + [2, 0, 1, 2, 0]
    _, paths = written(Scenario(records=300, records_b=300, hazards=(Institutions(0.3),)), tmp_path)
    analysis = link_files(*paths, Spec(SPEC_VERSION), tmp_path / "project")
    unhoused = analysis.comparisons.households.first.size_at == 0
    assert unhoused.mean() > 0.15
    assert np.abs(analysis.scores.terms["housemates"][unhoused[analysis.comparisons.a]]).max() < 1e-6


@pytest.fixture(scope="module")
def three(survey, tmp_path_factory):
    """The survey, with its second file in two that name their households' column differently."""
    folder, files = tmp_path_factory.mktemp("three"), in_three(survey[0], "household")
    files[2].columns["hh_no"] = files[2].columns.pop("household")
    write_files(files, folder)
    paths = [folder / f"{name}.csv" for name in "abc"]
    return files, paths, link_several(paths, folder / "project")


def f1_of_three(analysis, files):
    person = {id_: one for file in files for id_, one in zip(file.columns["id"], file.person, strict=True)}
    person = np.array([person[id_] for id_ in analysis.a.ids.to_pylist()])
    links = decide(analysis, Rule("f-score")).linkage.links
    return 2 * np.sum(person[links.a] == person[links.b]) / (len(person) - len(set(person)) + len(links))


def test_three_files_gain_from_households_what_two_do(survey, three, tmp_path):
    files, paths, analysis = three
    ids = {"a": ("household",), "b": ("household",), "c": ("hh_no",)}
    assert analysis.spec.households == HouseholdSpec(sources=ids)
    (tmp_path / "spec.toml").write_bytes(spec_to_toml(analysis.spec))
    assert read_spec(tmp_path / "spec.toml") == analysis.spec
    without = link_several(paths, tmp_path / "without", replace(analysis.spec, households=None))
    assert f1_of_three(analysis, files) > f1_of_three(without, files) + 0.04
    assert f1_of_three(analysis, files) > f1(survey[2], survey[0]) - 0.02


def test_three_files_export_their_households_by_source(three, tmp_path):
    files, _, analysis = three
    export(analysis, tmp_path)
    links, rows = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("links.csv", "household_links.csv")
    )
    home = {
        id_: (source, own)
        for source, file, column in zip("abc", files, ("household", "household", "hh_no"), strict=True)
        for id_, own in zip(file.columns["id"], file.columns[column], strict=True)
    }
    found = {
        tuple((row[f"source_{side}"], row[f"household_{side}"]) for side in "ab"): int(row["members_linked"])
        for row in rows
    }
    assert found == Counter((home[link["id_a"]], home[link["id_b"]]) for link in links)


def test_families_delivered_to_the_first_of_three_files_are_found_together(three, tmp_path):
    files, paths, whole = three
    heading, *lines = paths[0].read_text().splitlines(keepends=True)
    is_late = [int(home[-1]) < 2 for home in files[0].columns["household"]]
    for name, late in (("a.csv", False), ("late.csv", True)):
        own = (line for line, one in zip(lines, is_late, strict=True) if one == late)
        (tmp_path / name).write_text(heading + "".join(own))
    before = link_several([tmp_path / "a.csv", *paths[1:]], tmp_path / "project", whole.spec)
    after = run(plan_delivery(before, tmp_path / "late.csv", "a"))
    assert np.sum(after.scores.terms["housemates"][after.pairs.b >= len(before.a)] > 3) > sum(is_late) / 4
    assert f1_of_three(after, files) > f1_of_three(whole, files) - 0.02


def test_a_source_that_repeats_people_has_no_households(three, tmp_path):
    _, paths, first = three
    analysis = link_several(paths, tmp_path / "one", first.spec, duplicates=("c",))
    pairs = analysis.comparisons
    assert set(pairs.sources.code[pairs.households.first.size_at > 0]) == {0, 1}
    analysis = link_several(paths, tmp_path / "two", first.spec, duplicates=("b", "c"))
    assert "Households are used only between sources that hold each person once." in analysis.warnings
