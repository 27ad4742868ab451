import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import binomtest

from engine.errors import PairdeskError
from engine.export.groups import BLANK, POOLED, GroupRate, link_rates
from engine.records.table import RecordTable
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source


def rates_by(values, linked=(), kind=None, derive=None, spelt="x"):
    ids = pa.chunked_array([list(map(str, range(len(values))))])
    records = RecordTable("a.csv", ids, pa.table({"x": values}), Source(), "")
    fields = [Field("x", kind, "exact", Recipe((spelt,), derive))] if kind else []
    return link_rates(records, "x", np.isin(np.arange(len(values)), linked), fields, False)


def test_groups_ignore_case_and_small_ones_are_pooled():
    rates = rates_by(["f", " F"] * 50 + ["M"] * 100 + [""] * 20 + ["x"] * 19 + ["y"], range(130))
    assert rates.groups == (
        GroupRate("F", 100, 100), GroupRate("M", 100, 30), GroupRate(BLANK, 20, 0), GroupRate(POOLED, 20, 0),
    )  # fmt: skip
    assert [rates.standing(group) for group in (*rates.groups[:2], rates.overall)] == ["higher", "lower", ""]


def test_a_few_odd_values_are_left_out_and_take_no_large_group_with_them():
    assert [group.group for group in rates_by(["F"] * 30 + ["M"] * 30 + ["?"]).groups] == ["F", "M"]


def test_ages_and_years_go_by_decade_but_codes_do_not():
    values = ["105", "7", "07", "37", "30.0", "1987"] * 20
    assert [group.group for group in rates_by(values, kind="age").groups] == [
        "0–9",
        "30–39",
        "100–109",
        "1980–1989",
    ]
    assert len(rates_by(values, kind="category").groups) == 6


@pytest.mark.parametrize("linked", [0, 7, 40])
def test_the_interval_is_wilsons(linked):
    expected = binomtest(linked, 40).proportion_ci(method="wilson")
    assert GroupRate("", 40, linked).interval == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("values", "kind", "derive"),
    [
        (["SMITH"] * 50, "surname", None),
        (["ANNA"] * 50, "initial", "initial"),
        (["1980-02-03"] * 50, "year", "year-of-date"),
        ([f"name {at % 10}" for at in range(100)], None, None),
        ([f"name {at % 200}" for at in range(5000)], None, None),
    ],
)
def test_columns_that_could_identify_people_are_refused(values, kind, derive):
    with pytest.raises(PairdeskError, match="could identify people"):
        rates_by(values, kind=kind, derive=derive)


def test_names_are_refused_however_the_spec_spells_their_column():
    with pytest.raises(PairdeskError, match="holds names"):
        rates_by(["SMITH"] * 50, kind="surname", spelt="X")
