import dataclasses
import os
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from engine.errors import PairdeskError
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.records.propose.preview import profile_columns
from engine.records.propose.profile import take_rows
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.spec.files import Source
from tests.engine.records.examples import (
    DISGUISES,
    early_in_the_month,
    people,
    records,
    renamed,
    respelled,
    with_columns,
)

MATCHES = 900


def cells(table, name):
    return table.columns[name].to_pylist()


def compared(a, b=None):
    """All that the later stages see of a proposal, but for the fields' names."""
    encoded = standardise(a, b, suggest_fields(a, b).settled_fields()).fields
    return [(one.field.comparator, one.field.role, list(one.a), list(one.b)) for one in encoded]


def agreement_by_kind(a, b):
    """Among true matches where neither value is blank; of the first field of each kind."""
    shares = {}
    for one in standardise(a, b, suggest_fields(a, b).settled_fields()).fields:
        x, y = one.a[:MATCHES], one.b[:MATCHES]
        shares.setdefault(one.field.kind, (x == y)[(x >= 0) & (y >= 0)].mean())
    return shares


def reasons_left_out(a, b=None):
    return {one.column: one.reason for one in suggest_fields(a, b).left_out}


def test_kinds_and_roles_of_a_census():
    fields = suggest_fields(*people()).fields
    assert {field.name: (field.kind, field.role) for field in fields if field.name != "block"} == {
        "first_name": ("given-name", "person"),
        "last_name": ("surname", "household"),
        "birth_date": ("date", "person"),
        "sex": ("sex", "person"),
        "marital_status": ("category", "person"),
        "house_number": ("house-number", "household"),
        "street_name": ("street", "household"),
        "phone": ("phone", "household"),
    }
    assert [field.swaps_with for field in fields[:3]] == ["last_name", "first_name", None]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_names_order_and_spelling_change_nothing(disguise):
    assert sorted(compared(*DISGUISES[disguise](list(people())))) == sorted(compared(*people()))


def test_other_languages_and_letter_case_change_nothing():
    a, b = people()
    names = ["Prénom", "Nom", "Sexe", "État civil", "Numéro", "Rue", "Téléphone", "Îlot", "Date de naissance"]
    french = records(
        **{
            name: [cell.lower() for cell in column.to_pylist()]
            for name, column in zip(names, b.columns.columns, strict=True)
        }
    )
    assert compared(a, french) == compared(a, b)


def test_columns_alike_in_their_values_are_paired_by_the_people_they_describe():
    mothers = cells(people()[0], "first_name")[::-1]
    a, b = (with_columns(table, mother=mothers) for table in people())
    for seed in (0, 1):
        disguised = renamed(b, seed)
        for field in suggest_fields(a, disguised).fields:
            assert cells(disguised, field.b.columns[0]) == cells(b, field.a.columns[0])


def test_a_full_name_and_an_address_line_are_cut_to_meet_their_parts():
    a, b = people()
    rows = b.columns.to_pylist()
    joined = with_columns(
        b,
        who=[f"{row['last_name']}, {row['first_name']}" for row in rows],
        where=[f"{row['house_number']} {row['street_name']}" for row in rows],
        **dict.fromkeys(["first_name", "last_name", "house_number", "street_name"]),
    )
    shares = agreement_by_kind(a, joined)
    assert min(shares[kind] for kind in ("given-name", "surname", "house-number", "street")) > 0.85


def test_a_date_meets_three_columns_day_numbers_and_two_digit_years():
    a, b = people()
    year, month, day = zip(*(cell.split("-") for cell in cells(b, "birth_date")), strict=True)
    days = [str((date.fromisoformat(cell) - date(1899, 12, 30)).days) for cell in cells(b, "birth_date")]
    for other in (
        with_columns(b, birth_date=None, x1=day, x2=year, x3=month),
        with_columns(b, birth_date=None, x1=days),
        respelled(b, "%m/%d/%y"),
    ):
        assert agreement_by_kind(a, other)["date"] == 1


def aged(table, year):
    return with_columns(
        table, birth_date=None, age=[str(year - int(cell[:4])) for cell in cells(table, "birth_date")]
    )


def test_ages_taken_years_apart_are_aligned_with_each_other_and_with_a_date():
    a, b = people()
    assert agreement_by_kind(aged(a, 2015), aged(b, 2025))["age"] == 1
    assert agreement_by_kind(a, aged(b, 2025))["year"] == 1
    assert agreement_by_kind(aged(a, 2015), b)["year"] == 1


def test_different_codes_are_translated():
    a, b = people()
    codes = {"S": "1", "M": "2", "D": "3", "W": "4", "F": "0", "": ""}
    coded = with_columns(b, **{name: map(codes.get, cells(b, name)) for name in ("sex", "marital_status")})
    shares = agreement_by_kind(a, coded)
    assert min(shares["sex"], shares["category"]) > 0.95


def test_columns_that_add_nothing_are_left_out_with_reasons():
    def padded(table, year):
        rows = table.columns.to_pylist()
        return with_columns(
            table,
            town=["Anytown"] * len(rows),
            notes=[""] * len(rows),
            line=map(str, range(len(rows))),
            form=[f"{year}{at * 7919 % 10007:05}" for at in range(len(rows))],
            visited=[f"{year}-04-{at * year % 28 + 1:02}" for at in range(len(rows))],
            age=[str(year - int(row["birth_date"][:4])) for row in rows],
            full_name=[f"{row['first_name']} {row['last_name']}" for row in rows],
            initial=[row["first_name"][:1] for row in rows],
            surname_again=[row["last_name"].title() for row in rows],
        )

    a, b = padded(people()[0], 2015), padded(people()[1], 2025)
    reasons = reasons_left_out(with_columns(a, shoe=[str(36 + at % 9) for at in range(len(a))]), b)
    expected = {
        "town": "same value", "notes": "empty", "line": "numbers the records", "form": "record number",
        "visited": "differs even", "age": 'follows from "birth_date"', "full_name": "repeats",
        "initial": "first letter", "shoe": "other file",
    }  # fmt: skip
    assert {name: words for name, words in expected.items() if words in reasons.get(name, "")} == expected
    assert len(reasons) == len(expected) + 1  # and one of the two surnames


def test_many_columns_of_codes_do_not_crowd_out_the_rest():
    rng = np.random.default_rng(0)
    a, b = (
        with_columns(table, **{f"q{n}": map(str, rng.integers(0, 50 + n, len(table))) for n in range(12)})
        for table in people()
    )
    names = {field.name for field in suggest_fields(a, b).fields}
    assert {"sex", "phone", "street_name"} <= names <= set(people()[0].columns.column_names)


def test_a_full_name_beside_its_parts_gives_the_middle_names():
    table = people()[0]
    first, last = cells(table, "first_name"), cells(table, "last_name")
    table = with_columns(table, full_name=map(" ".join, zip(first, first[::-1], last, strict=True)))
    encoded = standardise(table, None, suggest_fields(table, None).fields).fields
    (middle,) = (one for one in encoded if one.field.a.derive == "remainder")
    assert [middle.values[code].as_py() for code in middle.a[:20]] == first[::-1][:20]


def test_placeholders_are_proposed_as_missing_but_rare_surnames_are_not():
    table = people()[0]
    table = with_columns(
        table,
        last_name=["Na", "Null", *["Unknown"] * 3, *cells(table, "last_name")[5:]],
        birth_date=[*["1900-01-01"] * 9, *cells(table, "birth_date")[9:]],
        phone=[*["999-999-9999"] * 3, "NA", *cells(table, "phone")[4:]],
    )
    missing = {field.name: field.a.missing for field in suggest_fields(table, None).fields}
    assert missing["last_name"] == ("UNKNOWN",)
    assert missing["birth_date"] == ("1900-01-01",)
    assert missing["phone"] == ("NA", "9999999999")


def test_a_profile_counts_values_as_typed():
    (profile,) = profile_columns(records(town=["Ely", " Ely", "", " ", "n/a", "York"]))
    assert (profile.blanks, profile.distinct, profile.commonest[0], profile.placeholders) == (
        2,
        3,
        ("Ely", 2),
        ("N/A",),
    )


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_other_file_settles_which_is_the_day(spelling):
    a, b = map(early_in_the_month, people())
    assert agreement_by_kind(a, respelled(b, spelling))["date"] == 1
    assert agreement_by_kind(respelled(a, spelling), b)["date"] == 1


def test_dates_that_nothing_settles_are_asked_about():
    a, b = map(early_in_the_month, people())
    a, b = respelled(a, "%m/%d/%Y"), respelled(b, "%d.%m.%Y")
    proposal = suggest_fields(a, b)
    assert [(one.file, set(one.orders)) for one in proposal.questions] == [
        ("a.csv", {"dmy", "mdy"}),
        ("b.csv", {"dmy", "mdy"}),
    ]
    with pytest.raises(PairdeskError, match=r"birth_date.*--date-order"):
        proposal.settled_fields()
    assert agreement_by_kind(dataclasses.replace(a, source=Source(date_order="mdy")), b)["date"] == 1


@pytest.mark.parametrize("size", [1, 2, 12])
def test_a_few_records_still_get_fields(size):
    a, b = (take_rows(table, list(range(size))) for table in people())
    assert {"first_name", "last_name", "birth_date"} <= {field.name for field in suggest_fields(a, b).fields}


def test_blank_records_and_unrelated_files_get_a_plain_message():
    blank = records(surname=["", " "], born=["", ""])
    for a, b in ((blank, None), (blank, people()[1])):
        with pytest.raises(PairdeskError, match=r"Every record of a\.csv is blank"):
            suggest_fields(a, b).settled_fields()
    with pytest.raises(PairdeskError, match=r'No column can be used.*"colour".*other file'):
        suggest_fields(records(colour=["red", "blue"]), people()[1]).settled_fields()


def test_files_with_nobody_in_common_keep_their_fields():
    a, b = people()
    assert (
        len(suggest_fields(take_rows(a, list(range(500))), take_rows(b, list(range(600, 1200)))).fields) == 9
    )


def test_duplicates_are_noticed_only_where_the_linkage_forbids_them():
    a, b = people()
    doubled = take_rows(a, [*range(len(a)), *range(50)])

    def warnings(first, cardinality):
        encoded = standardise(first, b, suggest_fields(a, b).fields)
        return duplicate_warnings(encoded, cardinality, ("a.csv", "b.csv"))

    assert warnings(a, "one-to-one") == warnings(doubled, "many-to-one") == ()
    assert "of the records in a.csv repeat another" in warnings(doubled, "one-to-one")[0]


@pytest.mark.skipif("PAIRDESK_DATA" not in os.environ, reason="needs the public data sets")
@pytest.mark.parametrize("name", ["winkler_census", "iowa_census", "febrl4"])
def test_public_sets_are_compared_alike_with_one_file_renamed(name):
    a, b = (read_records(Path(os.environ["PAIRDESK_DATA"], name, file)) for file in ("a.csv", "b.csv"))
    assert compared(a, renamed(b)) == compared(a, b)
