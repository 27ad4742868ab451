from dataclasses import replace

import pyarrow as pa
import pytest

from engine.errors import PairdeskError
from engine.records.clean.standardise import standard_text
from engine.records.sources import default_names, in_common_layout, origins, stack, unstacked
from engine.records.table import RecordTable
from engine.spec.fields import Recipe
from engine.spec.files import NamedSource, Source


def table(file, ids, **columns):
    return RecordTable(file, pa.chunked_array([ids]), pa.table(columns), Source(id_column="id"), file)


CLINIC = table("clinic.csv", ["1", "2"], name=["Ann", "Bo"], born=["31/01/1990", "02/03/1985"])
SCHOOL = table("school.csv", ["s1"], first=["Cy"], name=["Lee"], dob=["12/25/2001"])
SOURCES = NamedSource("clinic"), NamedSource("school")


def test_every_project_gives_each_record_its_source_and_own_id():
    both = {"id": ["1", "2", "s1"], "source": ["clinic", "clinic", "school"]}
    assert origins(CLINIC, SCHOOL).to_pydict() == both
    assert origins(stack([SCHOOL, CLINIC], SOURCES[::-1])).to_pydict() == both
    assert origins(CLINIC, CLINIC).to_pydict() == {"id": ["1", "2"], "source": ["clinic"] * 2}


def test_files_of_one_name_get_different_source_names():
    files = ["2020/people.csv", "2021/people.csv", "tax.csv", "tax.xlsx", "deaths.csv"]
    assert default_names(files) == ["2020 people", "2021 people", "tax.csv", "tax.xlsx", "deaths"]
    assert default_names(["a.csv", "a.csv"]) == ["a (1)", "a (2)"]


def test_a_stack_gives_its_files_back():
    back = unstacked(stack([CLINIC, SCHOOL], SOURCES), "school")
    assert (back.name, back.ids, back.columns) == (SCHOOL.name, SCHOOL.ids, SCHOOL.columns)


def test_each_source_is_standardised_by_its_own_recipe():
    stacked = stack([CLINIC, SCHOOL], SOURCES)
    given = Recipe(("name",), sources=(Recipe(("first",), source="school"),))
    born = Recipe(("born",), date_order="dmy", sources=(Recipe(("dob",), date_order="mdy", source="school"),))
    surname = Recipe(("name",), sources=(Recipe((), source="clinic"),))
    assert standard_text(stacked, given, "given-name", [2, 0]) == ["CY", "ANN"]
    assert standard_text(stacked, born, "date", [1, 2]) == ["1985-03-02", "2001-12-25"]
    assert standard_text(stacked, surname, "surname", [0, 1, 2]) == ["", "", "LEE"]


def test_ids_that_two_files_share_name_their_source_and_earlier_ids_last():
    clashing = replace(SCHOOL, ids=pa.chunked_array([["2"]]))
    assert stack([CLINIC, clashing], SOURCES).ids.to_pylist() == ["clinic:1", "clinic:2", "school:2"]
    earlier = stack([CLINIC, SCHOOL], SOURCES)
    assert stack([CLINIC, clashing], SOURCES, earlier).ids.to_pylist() == ["1", "2", "school:2"]


def test_a_further_file_takes_the_common_layout():
    stacked = stack([CLINIC, SCHOOL], SOURCES)
    more = table("june.csv", ["s1", "1", "s2"], DOB=["", "", ""], Name=["Li", "Ng", "Ra"], first=list("CDE"))
    laid_out = in_common_layout(stacked, more, "school")
    assert laid_out.columns.schema == stacked.columns.schema
    assert laid_out.ids.to_pylist() == ["s1", "school:1", "s2"]
    assert laid_out.columns["name"].to_pylist() == ["Li", "Ng", "Ra"]
    with pytest.raises(PairdeskError, match='no column "born"'):
        in_common_layout(stacked, more, "clinic")
