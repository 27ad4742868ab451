import datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import PairdeskError
from engine.records.clean.dates import parse, parse_all
from engine.records.clean.standardise import standard_text, standardise
from engine.spec.fields import Field, Recipe
from tests.engine.records.examples import records


def standard(kind, *cells, **recipe):
    table = records(**{f"c{at}": [cell] for at, cell in enumerate(cells)})
    return standard_text(table, Recipe(tuple(table.columns.column_names), **recipe), kind, [0])[0]


@pytest.mark.parametrize(
    ("kind", "typed", "compared"),
    [
        ("surname", "  o’Brien-de  la Peña ", "OBRIEN DE LA PENA"),
        ("surname", "Pen\u0303a", "PENA"),
        ("surname", "Иванов", "IVANOV"),
        ("surname", "Smith, Jr.", "SMITH"),
        ("surname", "Lord", "LORD"),
        ("surname", "NULL", "NULL"),
        ("given-name", "Prof. Dr. Anne", "ANNE"),
        ("given-name", "Mrs", ""),
        ("initial", " j.", "J"),
        ("street", "North Main Street.", "N MAIN ST"),
        ("house-number", "1,955", "1955"),
        ("house-number", "012.0", "12"),
        ("postcode", "sw1a 2aa", "SW1A2AA"),
        ("postcode", "01234", "1234"),
        ("phone", "+1 (201) 466-5791 ext. 12", "2014665791"),
        ("phone", "+44 (0)20 7946 0018", "2079460018"),
        ("phone", "020 7946 0018", "2079460018"),
        ("phone", "2.01467E+09", ""),
        ("identifier", "１２３-45-6789", "123456789"),
        ("email", " Ann.Lee@Example.org", "ANN.LEE@EXAMPLE.ORG"),
        ("sex", "weiblich", "F"),
        ("sex", "1", "M"),
        ("age", "041.0", "41"),
        ("age", "41 years", "41"),
        ("age", "S6", ""),
        ("number", "1.234,50", "1234.5"),
        ("number", "−1,234", "-1234"),
        ("postcode", "02134-1000", "2134"),
        ("organisation", "The Lee & Wu Co. Ltd", "LEE WU"),
        ("street", "Hauptstraße", "HAUPTSTR"),
        ("text", "https://www.example.org", "EXAMPLE ORG"),
        ("text", "---", ""),
    ],
)
def test_each_kind_has_its_standard_form(kind, typed, compared):
    assert standard(kind, typed) == compared


@given(
    st.dates(datetime.date(1930, 1, 1), datetime.date(2029, 1, 1)),
    st.sampled_from(
        [
            ("%Y-%m-%d", "dmy"), ("%Y%m%d", "ymd"), ("%Y/%m/%d %H:%M", "ymd"), ("%Y-%m-%dT%H:%M:%SZ", "ymd"),
            ("%d/%m/%Y", "dmy"), ("%d.%m.%y", "dmy"), ("%d%m%Y", "dmy"), ("%m-%d-%Y", "mdy"),
            ("%d %B %Y", "mdy"), ("%b %d, %Y", "dmy"), ("%d-%b-%y", "ymd"), ("%d%b%Y", "ymd"),
            ("%A, %B %d, %Y", "ymd"), ("%y%m%d", "ymd"), ("%Y年%m月%d日", "ymd"),
        ]
    ),
)  # fmt: skip
def test_dates_come_back_from_any_usual_spelling(date, spelling):
    assert standard("date", date.strftime(spelling[0]), date_order=spelling[1]) == date.isoformat()


@pytest.mark.parametrize(
    ("typed", "order", "compared"),
    [
        ("1950", "dmy", "1950-00-00"),
        ("abt 1950", "dmy", "1950-00-00"),
        ("03/1950", "dmy", "1950-03-00"),
        ("März 1950", "dmy", "1950-03-00"),
        ("1st May 1950", "mdy", "1950-05-01"),
        ("??/03/1950", "dmy", "1950-03-00"),
        ("1854-02-56", "ymd", "1854-02-56"),
        ("O8/2l/1958", "mdy", "1958-08-21"),
        ("18295", "excel", "1950-02-01"),
        ("no idea", "ymd", ""),
        ("193808", "ymd", "1938-08-00"),
        ("19380899", "ymd", "1938-08-00"),
        ("19389999", "dmy", "1938-00-00"),
        ("99/99/1938", "mdy", "1938-00-00"),
        ("99/99/99", "mdy", ""),
        ("200112", "ymd", "2020-01-12"),
        ("200112", None, "2001-12-00"),
    ],
)
def test_partial_and_mistyped_dates_keep_what_is_known(typed, order, compared):
    assert standard("date", typed, date_order=order) == compared


@pytest.mark.parametrize(
    ("kind", "cells", "recipe", "compared"),
    [
        ("given-name", ["Dr Mary-Ann Lou van Dyke Jr"], {"derive": "split", "part": "first"}, "MARY ANN"),
        ("given-name", ["Dr Mary-Ann Lou van Dyke Jr"], {"derive": "split", "part": "middle"}, "LOU"),
        ("surname", ["Dr Mary-Ann Lou van Dyke Jr"], {"derive": "split", "part": "last"}, "VAN DYKE"),
        ("surname", ["Smith-Lee, Ann B."], {"derive": "split", "part": "last"}, "SMITH LEE"),
        ("house-number", ["12b High Street"], {"derive": "split", "part": "number"}, "12B"),
        ("street", ["Königsweg 5"], {"derive": "split", "part": "street"}, "KONIGSWEG"),
        ("full-name", ["Ann", "", "Lee"], {"derive": "join"}, "ANN LEE"),
        ("given-name", ["Ann May Lee", "ann", "lee"], {"derive": "remainder"}, "MAY"),
        ("initial", ["Émile"], {"derive": "initial"}, "E"),
        ("date", ["1950", "Feb", ""], {"derive": "date-from-parts"}, "1950-02-00"),
        ("year", ["1 Feb 1950"], {"derive": "year-of-date"}, "1950"),
        ("date", ["1950", "02", "99"], {"derive": "date-from-parts"}, "1950-02-00"),
        ("date", ["19509999"], {"missing": ("1950-99-99",)}, ""),
        ("date", ["2019-08-16", "34"], {"derive": "date-minus-age"}, "1984-08-17/1985-08-16"),
        ("date", ["2019", "0"], {"derive": "date-minus-age"}, "2018-01-02/2019-12-31"),
        ("date", ["2019-08-16", ""], {"derive": "date-minus-age"}, ""),
        ("date", ["2e27db83b0b51278"], {"derive": "hashed"}, "2E27DB83B0B51278"),
        ("event-date", ["2025-01-01"], {"offset": -3}, "2024-12-29"),
        ("full-name", ["Marc", "Guéhi", "M. Guéhi"], {"derive": "words"}, "MARC GUEHI M"),
        ("number", ["1:02:03"], {"derive": "duration"}, "3723"),
        ("number", ["2m 52sec"], {"derive": "duration"}, "172"),
        ("number", ["3.45"], {"scale": 60}, "207"),
        ("year", ["'87"], {"century_ends": 2029}, "1987"),
        ("year", ["1990", "40"], {"derive": "year-minus-age"}, "1950"),
        ("year", ["40"], {"derive": "year-minus-age", "offset": 1990}, "1950"),
        ("year", ["1990", ""], {"derive": "year-minus-age"}, ""),
        ("age", ["40"], {"offset": -10}, "30"),
        ("category", ["2"], {"recode": (("2", "Married"),)}, "MARRIED"),
        ("surname", [" Unknown"], {"missing": ("unknown",)}, ""),
        ("date", ["1 Jan 1900"], {"missing": ("1900-01-01",)}, ""),
        ("date", ["01/02/25"], {"date_order": "dmy", "century_ends": 2000}, "1925-02-01"),
    ],
)
def test_derived_fields(kind, cells, recipe, compared):
    assert standard(kind, *cells, **recipe) == compared


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("Flat 2, 12 High St, Leeds LS1 4AB", ["12", "HIGH ST", "LEEDS", "LS1 4AB"]),
        ("12345 Main St Apt. 4B, Dayton, OH 45402-1234", ["12345", "MAIN ST", "DAYTON", "45402 1234"]),
        ("Calle Mayor, 12, 28013 Madrid", ["12", "CALLE MAYOR", "MADRID", "28013"]),
        ("3, rue Haute\n75001 Paris", ["3", "RUE HAUTE", "PARIS", "75001"]),
        ("12345 Flatbush Ave", ["12345", "FLATBUSH AVE", "", ""]),
        ("Rose Cottage", ["", "ROSE COTTAGE", "", ""]),
    ],
)
def test_an_address_line_is_cut_into_its_parts(line, parts):
    wanted = ("number", "street", "town", "postcode")
    assert [standard("text", line, derive="split", part=part) for part in wanted] == parts


@pytest.mark.parametrize(
    ("name", "turned"),
    [
        ("Ann May van Lee", False),
        ("van Lee^Ann^May", False),
        ("van Lee, Ann May", True),
        ("VAN LEE Ann May", True),
    ],
)
def test_a_name_is_cut_whichever_way_round_it_is(name, turned):
    cut = {"derive": "split", "surname_first": turned}
    parts = [standard("text", name, part=part, **cut) for part in ("first", "middle", "last")]
    assert parts == ["ANN", "MAY", "VAN LEE"]


@given(
    st.text(max_size=12),
    st.sampled_from(["surname", "date", "number", "phone", "email", "street", "postcode"]),
)
def test_any_text_becomes_trimmed_upper_case_ascii(typed, kind):
    compared = standard(kind, typed, date_order="dmy")
    assert compared.isascii()
    assert compared == " ".join(compared.upper().split())


def test_both_files_share_one_list_of_values():
    a, b = records(name_a=["Lee", "", "wu"]), records("b.csv", NAME_B=["WU ", "-", "Ng"])
    (field,) = standardise(
        a, b, [Field("name", "surname", "exact", Recipe(("name_a",)), Recipe(("Name B",)))]
    ).fields
    assert (field.values.to_pylist(), list(field.a), list(field.b)) == (
        ["LEE", "WU", "NG"],
        [0, -1, 1],
        [1, -1, 2],
    )


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (Recipe(("birth",)), 'no column "birth". Its columns: born, either'),
        (Recipe(("born", "either")), "takes one column, not 2"),
        (Recipe(("either",)), "day first or month first"),
        (Recipe(("born",), date_order="mdy"), "plainly day first"),
    ],
)
def test_a_recipe_that_does_not_fit_the_file_is_refused(recipe, message):
    table = records(born=["25/12/1950", "30/01/1960"], either=["01/02/1950", "03/04/1960"])
    with pytest.raises(PairdeskError, match=message):
        standardise(table, None, [Field("born", "date", "date", recipe)])


@pytest.mark.parametrize(
    ("kind", "part", "typed", "compared"),
    [
        ("name-suffix", "suffix", "Cox Sr.", "SR"),
        ("name-suffix", "suffix", "Cox Jnr, Alan", "JR"),
        ("name-suffix", "suffix", "Alan Cox, III", "III"),
        ("name-suffix", "suffix", "Sr. Ivo Costa", ""),
        ("flat", "flat", "Flat c, 64 Scott Road", "C"),
        ("flat", "flat", "FLAT 6 61 ELM RD", "6"),
        ("flat", "flat", "12 Elm St Apt. #04, Troy", "4"),
        ("flat", "flat", "12 Flatbush Ave", ""),
        ("flat", None, "apartment no 2r", "2R"),
    ],
)
def test_suffixes_and_flats(kind, part, typed, compared):
    assert standard(kind, typed, derive=part and "split", part=part) == compared


def test_parts_are_joined_to_meet_a_name_without_spaces():
    joined = standard("full-name", "Zhang", "Xiu Lan", derive="concatenate")
    assert joined == standard("full-name", "张秀兰") == "ZHANGXIULAN"


def test_a_value_is_blank_only_in_records_that_have_a_whole_set():
    table = records(first=["John", " john", "John", "Ann"], last=["Doe", "DOE", "Lee", "Doe"])
    recipe = Recipe(("first",), missing_when=((("first", "JOHN"), ("Last", "doe")),))
    assert standard_text(table, recipe, "given-name", range(4)) == ["", "", "JOHN", "ANN"]
    with pytest.raises(PairdeskError, match='no column "surname"'):
        standard_text(table, Recipe(("first",), missing_when=((("surname", "Doe"),),)), "given-name", [0])


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Torres Gonzalez, Ana M.", ["ANA", "M", "TORRES GONZALEZ"]),
        ("Dr. Hunt Sr, William", ["WILLIAM", "", "HUNT"]),
        ("Lloyd-Webber Cox^Ann-Marie", ["ANN MARIE", "", "LLOYD WEBBER COX"]),
        ("Ann May Lee,", ["ANN", "MAY", "LEE"]),
        ("Alan Cox, Jr.", ["ALAN", "", "COX"]),
    ],
)
def test_all_that_is_before_a_comma_is_the_surname(name, parts):
    assert [standard("text", name, derive="split", part=one) for one in ("first", "middle", "last")] == parts


_PART = st.sampled_from(["0", "7", "03", "12", "31", "99", "019", "1812", "1999", "2019", "9999", "MAY", ""])


@given(
    st.lists(st.builds(str.join, st.sampled_from(["", "-", "/", ".", " "]), st.tuples(_PART, _PART, _PART))),
    st.sampled_from(["ymd", "dmy", "mdy", "excel"]),
)
def test_dates_read_together_are_as_if_read_one_by_one(texts, order):
    together = parse_all(pa.array(texts, pa.string()), order)
    assert list(map(tuple, together.T.tolist())) == [parse(text, order) for text in texts]


def test_a_year_may_be_cited_in_brackets_but_an_amount_in_brackets_is_not_guessed():
    typed = ["(1995).", "[1994]", "(1996b)", "1993,", "1995.", "(250)", "1,995"]
    assert [standard("number", one) for one in typed] == ["1995", "1994", "1996", "1993", "1995", "", "1995"]


def test_the_entities_of_web_pages_are_read_as_their_letters():
    typed = ["K&#246;nig", "M&uuml;ller &amp; Sohn", "R&D; AT&T", "Smith&notes"]
    assert [standard("text", one) for one in typed] == ["KONIG", "MULLER SOHN", "R D AT T", "SMITH NOTES"]
