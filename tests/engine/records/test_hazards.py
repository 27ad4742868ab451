"""Proposals for simulated files with the hazards of real ones: fields, roles, blanks and notices."""

from dataclasses import replace
from functools import cache

import pytest

from engine.records.clean.standardise import standard_text
from engine.records.propose.notices import set_up_notes, unused_column_warnings
from engine.records.propose.suggest import suggest_fields
from engine.spec.fields import Field, Recipe
from tests.engine.records.examples import records, with_columns
from tests.scenarios.files import make_files, true_pairs
from tests.scenarios.hazards import columns, look_alikes, recording
from tests.scenarios.scenario import Scenario

TWO_FILES = Scenario(records=300, records_b=300)
ONE_FILE = replace(TWO_FILES, records_b=None, overlap=0.2)
USUAL = {"given-name", "surname", "date", "sex", "flat", "house-number", "street", "postcode"}


@cache
def tables(scenario):
    a, *others = (
        records(name, **{heading: cells for heading, cells in file.columns.items() if heading != "id"})
        for name, file in zip(("a.csv", "b.csv"), make_files(scenario), strict=False)
    )
    return a, others[0] if others else None


def by_kind(a, b):
    return {field.kind: field for field in suggest_fields(a, b).fields}


def cells(table, recipe):
    return table.columns[recipe.columns[0]].to_pylist()


def compared(table, field, side=0):
    return standard_text(table, (side and field.b) or field.a, field.kind, range(len(table)))


@pytest.mark.parametrize(
    ("scenario", "payload"),
    [
        (replace(TWO_FILES, overlap=0), columns.Payload(1, 14, ("visit_date",))),
        (replace(TWO_FILES, headings="cryptic"), columns.Payload(1, 30)),
        (replace(TWO_FILES, overlap=0.02), columns.Payload(1, 60, ("cost",), files=(0,))),
        (replace(ONE_FILE, hazards=(recording.ExactCopies(0.1),)), columns.Payload(0.9, 150)),
    ],
)
def test_payload_neither_crowds_out_nor_joins_the_fields(scenario, payload):
    fields = suggest_fields(*tables(replace(scenario, hazards=(*scenario.hazards, payload)))).fields
    assert sorted(field.kind for field in fields) == sorted(USUAL)


def test_one_lasting_code_among_many_earns_its_place():
    scenario = replace(TWO_FILES, hazards=(columns.Payload(1, 25, ("answer",)),))
    a, b = (
        with_columns(table, **{name: [str(person % 7) for person in file.person]})
        for table, file, name in zip(tables(scenario), make_files(scenario), ("k1", "z9"), strict=True)
    )
    codes = [(one.a.columns, one.b.columns) for one in suggest_fields(a, b).fields if one.kind == "category"]
    assert codes == [(("k1",), ("z9",))]


def test_rows_loaded_twice_do_not_vouch_for_their_payload():
    a, _ = tables(replace(ONE_FILE, overlap=0, hazards=(columns.Payload(1, 8, ("visit_date",)),)))
    doubled = records(**{name: cells + cells[:100] for name, cells in a.columns.to_pydict().items()})
    assert sorted(field.kind for field in suggest_fields(doubled, None).fields) == sorted(USUAL)


def test_a_national_number_is_kept_although_no_two_records_share_one():
    a, _ = tables(replace(ONE_FILE, overlap=0))
    numbers = [str(10**8 + row * 7919 % 10007 * 331) for row in range(len(a))]
    assert by_kind(with_columns(a, ssn=numbers), None)["identifier"].a.columns == ("ssn",)
    assert "identifier" not in by_kind(with_columns(a, form=numbers), None)


def test_a_date_of_many_strangers_is_blank_but_not_that_of_a_frequent_visitor():
    a, _ = tables(replace(ONE_FILE, hazards=(recording.FrequentVisitors(0.5),)))
    born = by_kind(a, None)["date"]
    typed = cells(a, born.a)
    assert max(map(typed.count, filter(None, typed))) > 25 and not born.a.missing
    rare = next(row for row, date in enumerate(typed) if typed.count(date) == 1)
    heaped = with_columns(a, **{born.a.columns[0]: [typed[rare]] * 40 + typed[40:]})
    assert by_kind(heaped, None)["date"].a.missing == (compared(a, born)[rare],)


def test_words_written_for_a_missing_given_name_are_found_without_a_list():
    a, b = tables(replace(TWO_FILES, overlap=0.8))
    given = by_kind(a, b)["given-name"].a
    assert not given.missing
    names = [
        ("Tba", "Neonate")[row % 2] if row % 7 == 0 else name for row, name in enumerate(cells(a, given))
    ]
    assert by_kind(with_columns(a, **{given.columns[0]: names}), b)["given-name"].a.missing == (
        "NEONATE",
        "TBA",
    )


@pytest.mark.parametrize(
    ("first", "last", "count"), [("John", "Doe", 2), ("Mary", "Trauma", 12), ("Girl", "Anon", 3)]
)
def test_a_stand_in_pair_of_names_is_blank_only_together(first, last, count):
    a, _ = tables(replace(ONE_FILE, overlap=0))
    fields = by_kind(a, None)
    given, surname = fields["given-name"].a, fields["surname"].a
    firsts, lasts = (
        [first] * (count + 1) + cells(a, given)[count + 1 :],
        [last] * count + cells(a, surname)[count:],
    )
    a = with_columns(a, **{given.columns[0]: firsts, surname.columns[0]: lasts})
    fields = by_kind(a, None)
    assert compared(a, fields["given-name"])[: count + 1] == [""] * count + [first.upper()]
    assert set(compared(a, fields["surname"])[:count]) == {""}
    assert any(compared(a, fields["date"])[:count])  # their birth dates are no guesses
    assert f"{first} {last}".upper() in set_up_notes(a, None, list(fields.values()))[0]


def test_suffixes_flats_and_shared_emails_have_their_roles():
    hazards = (look_alikes.NamesakeFathers(0.5), look_alikes.SharedContacts(0.7))
    shared = replace(
        ONE_FILE, fields=(*ONE_FILE.fields, "email"), families=1, headings="cryptic", hazards=hazards
    )
    roles = {kind: field.role for kind, field in by_kind(*tables(shared)).items()}
    assert (roles["name-suffix"], roles["flat"], roles["email"]) == ("person", "household", "household")
    assert by_kind(*tables(replace(shared, hazards=())))["email"].role == "person"


@pytest.mark.parametrize("headings", ["plain", "cryptic"])
def test_a_name_without_spaces_meets_the_parts_joined(headings):
    scenario = replace(
        TWO_FILES,
        fields_b=("full_name", *TWO_FILES.fields[2:]),
        headings=headings,
        noise=0,
        hazards=(columns.ChineseNames(1),),
    )
    a, b = tables(scenario)
    name = by_kind(a, b)["full-name"]
    left, right = compared(a, name), compared(b, name, side=1)
    assert all(left[x] == right[y] != "" for x, y in true_pairs(make_files(scenario)))


def test_good_files_are_quiet_but_names_left_out_are_not():
    a, b = tables(TWO_FILES)
    fields = suggest_fields(a, b).fields
    assert unused_column_warnings(a, b, fields) == set_up_notes(a, b, fields) == ()
    kept = [field for field in fields if field.kind not in ("surname", "date")]
    warning, _ = unused_column_warnings(a, b, kept)
    assert "a.csv" in warning and "(surnames)" in warning and "(birth dates)" in warning


def test_what_only_one_file_has_is_a_note_and_no_warning():
    a, b = tables(replace(TWO_FILES, fields_b=(*TWO_FILES.fields[:4], "house_number", "street")))
    fields = suggest_fields(a, b).fields
    assert unused_column_warnings(a, b, fields) == ()
    (note,) = set_up_notes(a, b, fields)
    assert "(postcodes)" in note and "the flat numbers in" in note


def test_values_that_cannot_be_read_are_counted():
    table = records(age=["41", "forty", "", "n/a", "7?"])
    field = Field("age", "age", "number", Recipe(("age",), missing=("N/A",)))
    assert set_up_notes(table, None, [field]) == (
        'Counted as blank in a.csv: N/A in "age"; 2 values in "age" that cannot be read as age.',
    )


def test_a_word_that_comes_only_with_an_unknown_surname_is_blank():
    a, _ = tables(replace(ONE_FILE, fields=("given", "surname", "address")))
    given, surname = (by_kind(a, None)[kind].a for kind in ("given-name", "surname"))
    changed = {
        given.columns[0]: ["Female"] * 9 + cells(a, given)[9:],
        surname.columns[0]: ["Unknown"] * 9 + cells(a, surname)[9:],
    }
    a = with_columns(a, **changed)
    assert set(compared(a, by_kind(a, None)["given-name"])[:9]) == {""}


def test_names_that_no_list_has_and_a_coded_sex_are_kept_without_headings_or_overlap():
    fields = ("given", "middle", "surname", "birth_date")
    a, b = tables(replace(TWO_FILES, overlap=0, fields=fields, headings="cryptic"))

    def backwards(table):
        names = [name for name, typed in table.columns.to_pydict().items() if "".join(typed[:5]).isalpha()]
        return with_columns(
            table, **{name: [cell[::-1] for cell in table.columns[name].to_pylist()] for name in names}
        )

    assert sorted(one.kind for one in suggest_fields(backwards(a), backwards(b)).fields) == [
        "date",
        *["text"] * 3,
    ]
    a, _ = tables(replace(ONE_FILE, overlap=0))
    sex = by_kind(a, None)["sex"]
    coded = with_columns(
        a, **{sex.a.columns[0]: None}, v9=[{"M": "1", "F": "2"}.get(one, "") for one in compared(a, sex)]
    )
    assert by_kind(coded, None)["sex"].a.columns == ("v9",)


def test_a_town_that_nearly_everyone_shares_is_no_loss():
    a, _ = tables(replace(ONE_FILE, fields=("given", "surname", "birth_date")))
    fields = suggest_fields(a, None).fields

    def warnings(towns):
        with_town = with_columns(a, town=[towns[row % len(towns)] for row in range(len(a))])
        return unused_column_warnings(with_town, None, fields)

    assert not warnings(["Ely"] * 19 + ["York"])
    assert warnings(["Ely", "York", "Bath", "Hull"])


@pytest.mark.parametrize("names", [("surname",), ()])
@pytest.mark.parametrize("scenario", [ONE_FILE, TWO_FILES])
def test_birth_dates_show_what_housemates_share_where_there_are_no_given_names(scenario, names):
    scenario = replace(scenario, fields=(*names, "birth_date", "sex", "address", "origin"), families=1)
    fields = by_kind(*tables(scenario))
    origin = fields.get("category") or fields["place"]  # by its heading
    assert (origin.role, fields["sex"].role) == ("household", "person")


@pytest.mark.parametrize("seed", range(4))
def test_the_surnames_of_a_few_large_families_are_not_taken_for_towns(seed):
    scenario = replace(ONE_FILE, seed=seed, records=120, overlap=0.8, families=1, headings="cryptic")
    scenario = replace(scenario, fields=(*scenario.fields, "town"))
    kinds = [field.kind for field in suggest_fields(*tables(scenario)).fields]
    assert kinds.count("surname") == 1
