from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.records.persons import folded
from engine.records.table import RecordTable
from engine.review.cards import Presenter, marked_alone
from engine.review.docket import best_few
from engine.review.households import side_by_side
from engine.review.layout import Line, ReviewSettings
from engine.review.lines import lines_for
from engine.review.marks import differences
from engine.review.signs import ModelSigns, level_sign
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source
from tests.engine.records.examples import records


def presenter_of(kinds, *files):
    """Each column is named after its kind."""
    tables = []
    for rows in files:
        columns = pa.table([list(column) for column in zip(*rows, strict=True)], names=kinds)
        ids = pa.chunked_array([[str(at) for at in range(len(rows))]])
        tables.append(RecordTable("file", ids, columns, Source(), ""))
    lines = (
        Line(kind, ((kind,), (kind,)), (at,), kind, kind in ("house-number", "street"))
        for at, kind in enumerate(kinds)
    )
    return Presenter(tuple(tables), tuple(lines), ReviewSettings())


@pytest.mark.parametrize(
    ("one", "other", "marked"),
    [
        ("Johnson", "JOHNSTON", ["", "T"]),
        ("MARTHA", "MARSHA", ["T", "S"]),
        ("Straße 1", "Straße 7", ["1", "7"]),
        ("ANNA", "ROBERT", ["ANNA", "ROBERT"]),
        ("1986-09-15", "1985-10-15", ["609", "510"]),
        ("Taylor^Nancy^", "Nancy J Taylor", ["", "J"]),
    ],
)
def test_the_letters_that_differ_are_marked(one, other, marked):
    found = zip((one, other), differences(one, other), strict=True)
    assert ["".join(text[start:end] for start, end in spans) for text, spans in found] == marked


@pytest.mark.parametrize(
    ("kind", "one", "other", "grade", "agreement"),
    [
        ("street", "KIRKPATRICK WAY", "KIRKPATRICK WAX", 4, "close"),
        ("date", "1980-02-01", "1 Feb 1980", 4, "same"),
        ("given-name", "WILLIAM", "BILL", 3, "close"),
        ("given-name", "L", "LAURA", 2, "close"),
        ("given-name", "Ann ", "ANN", 4, "same"),
        ("given-name", "UNKNOWN", "UNKNOWN", 0, "ignored"),
    ],
)
def test_agreement_follows_the_comparison_but_hides_no_slip(kind, one, other, grade, agreement):
    (line,) = presenter_of([kind], [[one]], [[other]]).card((0, 0), [grade]).lines
    assert line.agreement == agreement
    assert bool(line.values[0].marks) == (agreement in ("close", "differs"))


def card_of(fields, a, b, settings=None):
    return Presenter((a, b), lines_for(fields, a, b), settings or ReviewSettings(), fields).card((0, 0))


def shown(card):
    return [(line.name, *(value.text for value in line.values), line.agreement) for line in card.lines]


NAME_FIELDS = tuple(
    Field(part, kind, kind, Recipe((part,), also=also), Recipe(("name",), "split", part=part))
    for part, kind, also in (
        ("first", "given-name", ()),
        ("middle", "given-name", ()),
        ("last", "surname", (Recipe(("maiden",)),)),
    )
)
MARY = records(first=["Mary"], middle=["Judith"], last=["Ortega"], maiden=["Tobin"])


def test_each_part_of_a_name_has_its_own_row_and_no_word_is_lost():
    card = card_of(NAME_FIELDS, MARY, records(name=["Ortega, Dr María J"]))
    assert [row[:3] for row in shown(card)] == [
        ("first", "Mary", "María"),
        ("middle", "Judith", "J"),
        ("last", "Ortega | Tobin", "Ortega"),
        ("rest of name", "", "Dr"),
    ]
    assert not any(value.marks for value in card.lines[2].values)


def test_a_mask_on_one_part_of_a_cell_holds_for_all_its_parts():
    other = records(name=["Ortega, Dr Mary J"])
    card = card_of(NAME_FIELDS, MARY, other, ReviewSettings(masked=((0, "first"),)))
    assert "Mary" not in repr(card) and "Ortega" not in repr(card) and card.lines[0].agreement == "same"


def test_a_date_is_one_row_however_it_is_typed():
    born = Field(
        "born", "date", "date", Recipe(("dob",), date_order="mdy"), Recipe(("y", "m", "d"), "date-from-parts")
    )
    b = records(y=["1964"], m=["4"], d=["13"], DOD_MO=["10"], DOD_DY=["23"], DOD_YR=["2024"])
    assert shown(card_of((born,), records(dob=["04/13/1964"]), b)) == [
        ("born", "1964-04-13", "1964-04-13", "same"),
        ("DOD", "", "2024-10-23", "blank"),
    ]


def test_a_person_of_several_rows_shows_each_value_once():
    fields = (
        Field("last", "surname", "surname", Recipe(("name",), "split", part="last")),
        Field("born", "date", "date", Recipe(("y", "m", "d"), "date-from-parts")),
    )
    names = ["Ng, Al", "Li, Al", "Ng, Al"]
    table = folded(records(key=["1"] * 3, name=names, y=["1964"] * 3, m=["4", "4", "5"], d=["13"] * 3), "key")
    texts = [row[1] for row in shown(card_of(fields, table, table))]
    assert texts[:3] == ["Ng | Li", "Al", "1964-04-13 | 1964-05-13"]


def test_related_columns_are_set_side_by_side_and_constant_ones_are_left_out():
    towns = [f"Town {chr(65 + at % 9)}" for at in range(30)]
    days = [[f"{year}01{at % 28 + 1:02}" for at in range(30)] for year in (2011, 2023, 2024)]
    a = records(state=["OH"] * 30, diagnosed=days[0], seen=days[1], town=towns)
    b = records(died=days[2], code=list(map(str, range(30))), city=towns[::-1])
    beside = {line.name: line.beside for line in card_of((), a, b).lines}
    assert "state" not in beside and not beside["diagnosed"] and not beside["code"]
    assert 0 < beside["seen"] == beside["died"] != beside["town"] == beside["city"] > 0


@pytest.mark.parametrize(
    ("one", "other", "level", "agreement"),
    [
        ("1410", "115", ("up to 2 typing errors", 2, -0.9, False), "differs"),
        ("1410", "1455", ("up to 2 typing errors", 2, 3.0, False), "close"),
        ("5778", "123455778", ("the last four digits agree", 3, 6.0, True), "compatible"),
    ],
)
def test_the_sign_follows_what_the_model_makes_of_the_level(one, other, level, agreement):
    signs = ModelSigns(((level_sign(*level),),), 0.0)
    (line,) = replace(presenter_of(["identifier"], [[one]], [[other]]), signs=signs).card((0, 0), [0]).lines
    assert line.agreement == agreement and bool(line.values[0].marks) == (agreement != "compatible")


def test_two_whole_people_show_every_value_that_each_has():
    people = [["Mia"], ["Mi"], ["Mia"], ["Mya"], ["Mi"]]
    presenter = presenter_of(["given-name"], people, people)
    (line,) = presenter.with_people(presenter.card((0, 3)), ([0, 1, 2], [3, 4])).lines
    sides = [[(one.text, one.count) for one in (line.values[at], *line.others[at])] for at in (0, 1)]
    assert sides == [[("Mia", 2), ("Mi", 1)], [("Mya", 1), ("Mi", 1)]] and line.agreement == "same"


def housemates(presenter):
    rows = side_by_side(presenter, ((), ()), (0, 0)).rows
    return [tuple(member and member.values[0].text for member in row) for row in rows]


def test_housemates_are_found_despite_a_slip_and_set_beside_their_like():
    presenter = presenter_of(
        ["given-name", "house-number", "street"],
        [
            ["ANN", "4", "MILL LANE"],
            ["ROBERT", "4", "MILL LAME"],
            ["EVE", "4", "MILL LANE"],
            ["JO", "4", "ELM ST"],
        ],
        [["ANNE", "4", "MILL LANE"], ["TOM", "5", "MILL LANE"], ["ROBERTO", "4", "MILL LANE"]],
    )
    assert housemates(presenter) == [("ROBERT", "ROBERTO"), ("EVE", None)]


def test_relatives_are_not_taken_for_one_person():
    presenter = presenter_of(
        ["given-name", "surname", "house-number"],
        [["ANN", "FEATHERSTONEHAUGH", "4"], ["EVE", "FEATHERSTONEHAUGH", "4"]],
        [["ANN", "FEATHERSTONEHAUGH", "4"], ["TOM", "FEATHERSTONEHAUGH", "4"]],
    )
    assert housemates(presenter) == [("EVE", None), (None, "TOM")]


@given(st.lists(st.integers(0, 3), max_size=20), st.randoms(use_true_random=False))
def test_each_record_keeps_its_heaviest_pairs(records, random):
    records = np.array(records, int)
    weight = np.array(random.sample(range(100), len(records)), np.float32)
    heavier = [
        np.sum((records == record) & (weight > own)) for record, own in zip(records, weight, strict=True)
    ]
    assert best_few(records, weight, 2).tolist() == [count < 2 for count in heavier]


@pytest.mark.parametrize(
    ("kind", "one", "other", "agreement"),
    [
        ("sex", "Male", "m", "same"),
        ("sex", "Female", "M", "differs"),
        ("date", "1979-10-26", "26.10.1979", "same"),
        ("date", "1979-10-26", "26 Oct 1979", "same"),
        ("date", "1999-08-04", "04.08.1999", "close"),  # or the 8th of April
        ("date", "1999-08-04", "26.10.1979", "differs"),
        ("date", "unknown", "refused", "differs"),
    ],
)
def test_a_pair_that_the_model_never_compared_is_not_faulted_for_spelling(kind, one, other, agreement):
    presenter = presenter_of([kind], [[one]], [[other]])
    assert presenter.card((0, 0)).lines[0].agreement == agreement
    assert bool(marked_alone(presenter.card((0, 0)).lines[0].values[0], agreement).marks) == (
        agreement in ("close", "differs")
    )


@pytest.mark.parametrize(
    ("field", "one", "other", "agreement"),
    [
        (Field("x", "year", "number", Recipe(("x",)), cuts=(1, 2)), "1902", "1909", "differs"),
        (Field("x", "age", "number", Recipe(("x",), offset=10), Recipe(("x",))), "31", "41", "same"),
        (Field("x", "age", "number", Recipe(("x",), offset=10), Recipe(("x",))), "31", "31", "differs"),
        (
            Field("x", "surname", "surname", Recipe(("x",), missing=("unknown",))),
            "Unknown",
            "Mann",
            "ignored",
        ),
    ],
)
def test_the_sign_is_the_models_although_the_pair_is_no_candidate(field, one, other, agreement):
    tables = records(x=[one]), records(x=[other])
    presenter = Presenter(tables, lines_for((field,), *tables), ReviewSettings(), (field,))
    assert presenter.card((0, 0)).lines[0].agreement == agreement


def test_a_name_that_only_lacks_letters_is_marked_in_a_list():
    card = presenter_of(["surname"], [["mann"]], [["manson"]]).card((0, 0))
    assert marked_alone(card.lines[0].values[0], card.lines[0].agreement).marks == ((0, 4),)


def test_a_whole_name_shows_only_what_its_parts_lack():
    table = records(full=["john paul hinds"], first=["john"], last=["hinds"])
    fields = (
        Field("first", "given-name", "given-name", Recipe(("first",))),
        Field("middle", "given-name", "given-name", Recipe(("full", "first", "last"), "remainder")),
        Field("last", "surname", "surname", Recipe(("last",))),
    )
    card = Presenter((table, table), lines_for(fields, table, table), ReviewSettings(), fields).card((0, 0))
    assert [line.values[0].text for line in card.lines] == ["john", "paul", "hinds"]


def test_an_institution_and_a_missing_address_are_named_as_such():
    presenter = presenter_of(["given-name", "street"], [["Ana", "Fort Road"]] * 317, [["Ana", ""]])
    assert side_by_side(presenter, ((), ()), (0, 0)).remarks == ("317 people at this address", "No address")


def test_a_card_gives_a_distance_and_marks_the_values_that_a_list_lacks():
    a = records(lat=["60"], lon=["10"], home=["212-555-0100"], cell=["305-555-0199"])
    b = records(at=["10.001, 60"], phones=["305-555-0199; 617-555-0123"])
    fields = (
        Field(
            "phone",
            "phone",
            "exact",
            Recipe(("home",), also=(Recipe(("cell",)),)),
            Recipe(("phones",), separators=(";",)),
        ),
        Field(
            "site",
            "coordinates",
            "distance",
            Recipe(("lat", "lon"), "point"),
            Recipe(("at",), longitude_first=True),
        ),
    )
    phone, site = Presenter((a, b), lines_for(fields, a, b), ReviewSettings()).card((0, 0), (3, 3)).lines
    marked = [value.text[slice(*span)] for value in phone.values for span in value.marks]
    assert marked == ["212-555-0100", "617-555-0123"]
    assert site.values[1].text.split()[-3:] == [
        "(56",
        "m",
        "away)",
    ]  # a thousandth of a degree, times cos 60°


def test_a_name_in_a_list_leaves_out_the_surname_at_birth():
    table = records(first=["Ann"], last=["Lee"], born=["Cox"])
    fields = (
        Field("first", "given-name", "exact", Recipe(("first",))),
        Field("last", "surname", "exact", Recipe(("last",), also=(Recipe(("born",)),))),
        Field("born", "surname", "exact", Recipe(("born",))),
    )
    assert (
        Presenter((table, table), lines_for(fields, table, table), ReviewSettings()).name(0, 0) == "Ann Lee"
    )


def test_a_name_of_several_columns_shows_each_word_once():
    table = records(first=["Ivan"], last=["de Toney"], known=["Toney"])
    fields = (Field("name", "full-name", "name-words", Recipe(("first", "last", "known"), "words")),)
    presenter = Presenter((table, table), lines_for(fields, table, table), ReviewSettings())
    assert presenter.brief(0, 0) == "Ivan de Toney"
