"""Rules' tests between two records, against every day that a partial date allows."""

import calendar
import datetime
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from engine.compare.pair_tests import PreparedTests
from engine.compare.rule_book import RuleBook
from engine.errors import PairdeskError
from engine.records.sources import stack
from engine.records.table import RecordTable
from engine.spec.fields import Field, Recipe
from engine.spec.files import NamedSource, Source
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.spec.pair_tests import PairTest, parse_tests
from engine.spec.rules import NO_RULE, row_filter


def table(name, /, **columns):
    ids = pa.chunked_array([[f"{name}{at}" for at in range(len(next(iter(columns.values()))))]])
    return RecordTable(name, ids, pa.table(columns), Source("id"), name)


def holding(text, a, b, fields=()):
    x, y = np.array(list(product(range(len(a)), range(len(b))))).T
    found = PreparedTests(parse_tests(text), fields, a, b).hold(x, y)
    return set(zip(x[found].tolist(), y[found].tolist(), strict=True))


DATES = [
    (2020, 2, 29),
    (2020, 3, 1),
    (2020, 3, 30),
    (2021, 3, 1),
    (2021, 3, 2),
    (2020, 3),
    (2020, 2),
    (2021,),
    (),
]
SEEN = table("registry", seen=["-".join(f"{part:02}" for part in date) for date in DATES])
DIED = table(
    "deaths", **{name: [str((*date, "", "", "")[at]) for date in DATES] for at, name in enumerate("YMD")}
)


def allowed(date):
    if not date:
        return [datetime.date(1000, 1, 1), datetime.date(3000, 1, 1)]
    months = date[1:2] or range(1, 13)
    return [
        datetime.date(date[0], month, day)
        for month in months
        for day in date[2:] or range(1, calendar.monthrange(date[0], month)[1] + 1)
    ]


def a_year_on(day):
    return day.replace(year=day.year + 1, day=1) + datetime.timedelta(day.day - 1)


@pytest.mark.parametrize(
    ("words", "holds"),
    [
        ("before", lambda died, seen: died < seen),
        ("is after", lambda died, seen: died > seen),
        ("equals", lambda died, seen: died == seen),
        ("differs from", lambda died, seen: died != seen),
        ("within 30 days of", lambda died, seen: abs((died - seen).days) <= 30),
        ("more than 29 days from", lambda died, seen: abs((died - seen).days) > 29),
        ("more than 1 day before", lambda died, seen: (seen - died).days > 1),
        ("more than 1 year after", lambda died, seen: died > a_year_on(seen)),
    ],
)
def test_a_test_holds_only_if_it_does_for_every_day_allowed(words, holds):
    expected = {
        (a, b)
        for (a, seen), (b, died) in product(enumerate(DATES), repeat=2)
        if seen and died and all(holds(*days) for days in product(allowed(died), allowed(seen)))
    }
    assert holding(f"Y+M+D {words} seen", SEEN, DIED) == expected != set()
    assert holding(f"Y+M+D {words} seen", DIED, SEEN) == {(b, a) for a, b in expected}
    both = stack([SEEN, DIED], [NamedSource("a"), NamedSource("b")])
    assert {pair for pair in holding(f"Y+M+D {words} seen", both, both) if pair[0] < pair[1]} == {
        (a, b + len(DATES)) for a, b in expected
    }


def test_in_one_file_all_the_tests_must_hold_the_same_way_round():
    visits = table(
        "a", came=["2020-01-01", "2020-06-01", "2020-02-01"], left=["2020-03-01", "2020-07-01", "2020-09-01"]
    )
    assert holding("came before came and left before left", visits, visits) == {
        (0, 1),
        (1, 0),
        (0, 2),
        (2, 0),
    }


def test_the_sides_of_a_field_are_read_as_it_is_and_a_part_of_a_name_is_no_difference():
    a = table("a", first=["Ann", "A", "Ann Marie", "Zoe", ""], sex=["2", "1", "9", "2", "2"])
    b = table("b", name=["LEE, ANN"], gender=["F"])
    coded = Recipe(("sex",), missing=("9",), recode=(("1", "M"), ("2", "F")))
    fields = [
        Field("given", "given-name", "exact", Recipe(("first",)), Recipe(("name",), "split", part="first")),
        Field("s", "category", "exact", coded, Recipe(("gender",))),
    ]
    assert holding("first different name", a, b, fields) == holding("given differs", a, b, fields) == {(3, 0)}
    assert holding("gender != sex", a, b, fields) == {(1, 0)}
    assert holding("s equal and given equal", a, b, fields) == {(0, 0)}


def test_the_last_digits_of_a_number_are_neither_equal_to_it_nor_different():
    numbers = table("a", ssn=["312333374", "3374", "XXX-XX-5778"])
    others = table("b", ssn=["312333374", "3374"])
    fields = [Field("ssn", "identifier", "identifier", Recipe(("ssn",)))]
    assert holding("ssn equal", numbers, others, fields) == {(0, 0)}
    assert holding("ssn different", numbers, others, fields) == {(2, 0), (2, 1)}


def test_a_date_that_stands_for_none_decides_nothing():
    alive = table("a", seen=["9999-12-31", "2022-01-01", "2019-05-04"])
    assert holding("died before seen", alive, table("b", died=["2020-01-01"])) == {(1, 0)}


@pytest.mark.parametrize(
    ("test", "passing"), [("at least 2015-01-15", [1, 2, 3, 5]), ("at most 2015-01-15", [0, 1, 3, 4])]
)
def test_a_filter_fails_a_partial_date_only_if_every_day_of_it_fails(test, passing):
    cases = table("a", date=["201312", "201501", "20160304", "2015", "20140825", "20150299", ""])
    book = RuleBook(Spec(SPEC_VERSION, rules=(row_filter(f"date is {test}"),)), cases, cases)
    assert [row for row in range(len(cases)) if book.filtering(0, row) == NO_RULE] == passing


def test_rules_are_parsed_as_typed_and_as_shown():
    tests = parse_tests('date of birth is within 2 years of "born and bred"  AND Y + M same as "a+b"')
    assert tests == (
        PairTest(("date of birth",), "within", ("born and bred",), 2, "years"),
        PairTest(("Y", "M"), "equal", ("a+b",)),
    )
    for relation, span in [
        *product(["before", "after", "within", "from"], [0, 1]),
        ("equal", 0),
        ("different", 0),
    ]:
        test = PairTest(("x",), relation, ("y",), span)
        assert parse_tests(str(test)) == (test,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seen", "is not a rule"),
        ("seen is not before Y+M+D", "is not a rule"),
        ("__import__('os').getcwd() before seen", "no column or field. Columns: seen, Y, M, D"),
        ("Y before M", "both sides are of deaths"),
        ("M+D+Y before seen", "put the year first"),
        ("M before seen", "M holds no dates"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(PairdeskError, match=message):
        holding(text, SEEN, DIED)
