from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.records.table import RecordTable
from engine.review.cards import Presenter, Value, differences, marked_alone
from engine.review.docket import best_few
from engine.review.households import side_by_side
from engine.review.layout import Line, ReviewSettings, lines_for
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
        ("given-name", "LAURA", "SARAH", 2, "differs"),
        ("given-name", "L", "LAURA", 2, "close"),
        ("given-name", "Ann ", "ANN", 4, "same"),
        ("given-name", "UNKNOWN", "UNKNOWN", 0, "ignored"),
    ],
)
def test_agreement_follows_the_comparison_but_hides_no_slip(kind, one, other, grade, agreement):
    (line,) = presenter_of([kind], [[one]], [[other]]).card((0, 0), [grade]).lines
    assert line.agreement == agreement
    assert bool(line.values[0].marks) == (agreement in ("close", "differs"))


def test_a_cell_that_is_split_into_fields_shows_once_beside_its_parts():
    presenter = presenter_of(["name", "first", "last"], [["Ng, Al", "", ""]], [["", "Al", "Ng"]])
    fields = tuple(
        Field(part, "text", "jaro", Recipe(("name",), "split", part=part), Recipe((part,)))
        for part in ("first", "last")
    )
    presenter = replace(presenter, all_lines=lines_for(fields, *presenter.records)[:1])
    (line,) = presenter.card((0, 0), [4, 4]).lines
    assert (line.name, line.values) == ("name", (Value("Ng, Al"), Value("Al Ng")))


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
    lines = side_by_side(presenter, ((), ()), (0, 0))
    assert [(line.texts, line.alike) for line in lines] == [
        (("ROBERT", "ROBERTO"), True),
        (("EVE", ""), False),
    ]


def test_relatives_are_not_taken_for_one_person():
    presenter = presenter_of(
        ["given-name", "surname", "house-number"],
        [["ANN", "FEATHERSTONEHAUGH", "4"], ["EVE", "FEATHERSTONEHAUGH", "4"]],
        [["ANN", "FEATHERSTONEHAUGH", "4"], ["TOM", "FEATHERSTONEHAUGH", "4"]],
    )
    assert [line.alike for line in side_by_side(presenter, ((), ()), (0, 0))] == [False]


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
    assert bool(marked_alone(presenter.card((0, 0)).lines[0], 0).marks) == (agreement in ("close", "differs"))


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
    assert marked_alone(card.lines[0], 0).marks == ((0, 4),)


def test_a_whole_name_shows_once_beside_its_parts():
    table = records(full=["john paul hinds"], first=["john"], last=["hinds"])
    fields = (
        Field("first", "given-name", "given-name", Recipe(("first",))),
        Field("middle", "given-name", "given-name", Recipe(("full", "first", "last"), "remainder")),
        Field("last", "surname", "surname", Recipe(("last",))),
    )
    card = Presenter((table, table), lines_for(fields, table, table), ReviewSettings(), fields).card((0, 0))
    assert [line.values[0].text for line in card.lines] == ["john", "john paul hinds", "hinds"]


def test_an_institution_and_a_missing_address_are_named_as_such():
    presenter = presenter_of(["given-name", "street"], [["Ana", "Fort Road"]] * 317, [["Ana", ""]])
    assert side_by_side(presenter, ((), ()), (0, 0))[0].texts == (
        "(317 people at this address)",
        "(No address)",
    )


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
