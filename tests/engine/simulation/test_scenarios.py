"""Scenarios hold what their settings say, counted from the files and the truth alone."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import pytest

from tests.engine.checks.troubled import FIELD_OF
from tests.scenarios.files import make_files, true_pairs, write_files
from tests.scenarios.hazards import HAZARDS, columns, further_values, look_alikes, recording
from tests.scenarios.layout import COLUMN_FORMS
from tests.scenarios.scenario import Scenario, draw_scenario

CLEAN = Scenario(records=600, records_b=None, overlap=0.3, noise=0, fields=tuple(COLUMN_FORMS))


def rows(scenario, file=0):
    made = make_files(scenario)[file]
    names = [FIELD_OF.get(heading, heading) for heading in made.columns]
    table = zip(*made.columns.values(), made.person, strict=True)
    return [dict(zip([*names, "person"], row, strict=True)) for row in table]


def strangers_alike(*fields):
    """Counts pairs of different people who agree on all the fields."""

    def count(table):
        holders = defaultdict(set)
        for row in table:
            if all(row[name] for name in fields):
                holders[tuple(row[name] for name in fields)].add(row["person"])
        return sum(len(people) * (len(people) - 1) // 2 for people in holders.values())

    return count


def matches_unlike(*fields):
    return lambda table: sum(
        one["person"] == other["person"] and all(one[name] != other[name] for name in fields)
        for one, other in combinations(table, 2)
    )


def most_records(table):
    return max(Counter(row["person"] for row in table).values())


def holding(field, *texts):
    return lambda table: sum(any(text in row[field].lower() for text in texts) for row in table)


SIGNS = {
    look_alikes.Twins(0.05): strangers_alike("surname", "birth_date", "address"),
    look_alikes.NamesakeFathers(0.3): strangers_alike("given", "address"),
    look_alikes.SharedContacts(0.8): strangers_alike("email"),
    look_alikes.EstimatedBirthDates(0.2): strangers_alike("birth_date", "origin"),
    look_alikes.Institutions(0.2): strangers_alike("address", "phone", "birth_year"),
    look_alikes.Flats(0.8): holding("address", "flat ", "apt "),
    look_alikes.Chains(0.3): strangers_alike("company"),
    recording.Movers(0.5): matches_unlike("address"),
    recording.FrequentVisitors(0.25): most_records,
    recording.ExactCopies(0.05): most_records,
    recording.HeapedBirthDates(0.3): matches_unlike("birth_date"),
    recording.StandIns(0.1): strangers_alike("identifier"),
    recording.Unidentified(0.05): holding("surname", "doe", "unidentified"),
    recording.Newborns(0.2): holding("given", "baby", "newborn"),
    recording.SeveralEmails(0.3): holding("email", ";"),
    further_values.PointsInOneCell(0.1): holding("coordinates", "0.0, 0.0"),
    further_values.PointsInTwoColumns(0.1): lambda table: sum(row["latitude"] == "0.0" for row in table),
    further_values.SecondPhones(0.5): matches_unlike("phone", "mobile"),
    further_values.MaidenNames(0.8): matches_unlike("surname", "maiden"),
    further_values.Nicknames(0.3): matches_unlike("given", "nickname"),
    columns.ChineseNames(1.0): lambda table: sum(not row["full_name"].isascii() for row in table),
    columns.Payload(1.0, columns=150): lambda table: len(table[0]),
}


@pytest.mark.parametrize("hazard", SIGNS, ids=lambda hazard: type(hazard).__name__)
def test_a_hazard_leaves_its_sign(hazard):
    sign = SIGNS[hazard]
    assert sign(rows(replace(CLEAN, hazards=(hazard,)))) > 2 * sign(rows(CLEAN)) + 3


def test_careless_records_are_wrong_throughout():
    noisy, sign = replace(CLEAN, noise=1), matches_unlike("given", "surname", "birth_date")
    assert sign(rows(replace(noisy, hazards=(recording.CarelessRecords(0.3),)))) > 2 * sign(rows(noisy)) + 3


def test_split_families_put_relatives_but_no_person_in_both_files():
    apart = replace(CLEAN, records_b=600, overlap=0, families=1.0)

    def shared_homes(scenario):
        a, b = (rows(scenario, file) for file in (0, 1))
        assert not {row["person"] for row in a} & {row["person"] for row in b}
        return len(
            {row["coordinates"][:5] + row["house_number"] + row["surname"].lower() for row in a}
            & {row["coordinates"][:5] + row["house_number"] + row["surname"].lower() for row in b}
        )

    assert shared_homes(replace(apart, hazards=(look_alikes.SplitFamilies(1.0),))) > 3 * shared_homes(apart)


def test_every_hazard_is_registered_and_tested():
    tested = {*map(type, SIGNS), recording.CarelessRecords, look_alikes.SplitFamilies}
    assert tested == set(HAZARDS)


@pytest.mark.parametrize("overlap", [0, 0.25, 1])
def test_sizes_and_overlap_are_as_asked_and_the_truth_is_true(overlap, tmp_path):
    files = make_files(replace(CLEAN, records=300, records_b=120, overlap=overlap))
    write_files(files, tmp_path)
    a, b, truth = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
        for name in ("a", "b", "truth")
    )
    assert (len(a), len(b), len(truth)) == (300, 120, 120 * overlap)
    number_a, number_b = (
        {
            row["id"]: value
            for row in table
            for name, value in row.items()
            if FIELD_OF.get(name) == "identifier"
        }
        for table in (a, b)
    )
    alike = {(one, other) for one in number_a for other in number_b if number_a[one] == number_b[other]}
    assert {(row["id_a"], row["id_b"]) for row in truth} == alike


def test_noise_has_the_stated_rate():
    noisy = Scenario(records=3000, records_b=3000, overlap=1, fields=("given",))
    files = make_files(noisy)
    first, second = (list(file.columns.values())[1] for file in files)
    differing = sum(first[a].lower() != second[b].lower() for a, b in true_pairs(files))
    assert 1 / 9 < differing / 3000 < 1 / 6


def test_a_seed_gives_the_same_files_and_seeds_cover_the_settings():
    drawn = [draw_scenario(seed) for seed in range(300)]
    assert {type(one) for scenario in drawn for one in scenario.hazards} == {h for h in HAZARDS if h.chance}
    assert {0, 1} < {scenario.overlap for scenario in drawn}
    sizes = sorted(scenario.records for scenario in drawn)
    assert 100 <= sizes[0] < 120 and 1000 < sizes[150] < 2000 and 17_000 < sizes[-1] <= 20_000
    for seed in range(25):
        once, again = (make_files(draw_scenario(seed, 150)) for _ in range(2))
        assert [file.columns for file in once] == [file.columns for file in again]
