"""Coordinates, lists and other names are proposed from their values, and their look-alikes are not."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from engine.records.propose.profile import folded_tally
from engine.records.propose.separators import find_separators
from engine.records.propose.suggest import suggest_fields
from tests.engine.records.examples import records, with_columns
from tests.engine.records.test_hazards import tables
from tests.scenarios.hazards import further_values, recording
from tests.scenarios.scenario import Scenario

PLAIN = Scenario(
    records=500, records_b=500, overlap=0.8, fields=("given", "surname", "birth_date", "address")
)


@pytest.mark.parametrize("headings", ["plain", "cryptic"])
@pytest.mark.parametrize("records_b", [500, None])
def test_further_columns_join_the_field_that_they_stand_in_for(headings, records_b):
    more = ("email", "phone", "mobile", "maiden", "nickname", "latitude", "longitude")
    hazards = (
        recording.SeveralEmails(0.4), further_values.SecondPhones(0.6), further_values.MaidenNames(0.8),
        further_values.Nicknames(0.25), further_values.PointsInTwoColumns(0.1),
    )  # fmt: skip
    scenario = replace(
        PLAIN, records_b=records_b, fields=PLAIN.fields + more, headings=headings, hazards=hazards
    )
    proposal = suggest_fields(*tables(scenario))
    several = {field.kind: len(field.a.all_columns) for field in proposal.fields if field.has_several}
    assert several == {"given-name": 2, "surname": 2, "phone": 2, "email": 1}
    kinds = [field.kind for field in proposal.fields]
    assert [kinds.count(kind) for kind in ("given-name", "surname", "phone", "coordinates")] == [1] * 4
    assert not proposal.left_out


def test_points_meet_whichever_way_round_and_in_however_many_columns():
    rng = np.random.default_rng(0)
    north, east = (rng.normal(centre, 0.05, 200).round(5).astype(str).tolist() for centre in (48.8, 2.3))
    a, b = (
        records(lat=north, lon=east),
        records("b.csv", v1=[f"[{x}, {y}]" for y, x in zip(north, east, strict=True)]),
    )
    (field,) = suggest_fields(a, b).fields
    assert (field.comparator, field.a.columns, field.a.longitude_first) == ("distance", ("lat", "lon"), False)
    assert field.b.longitude_first


def test_scores_a_mothers_maiden_name_and_a_fax_stay_apart():
    a, _ = tables(replace(PLAIN, records_b=None, fields=(*PLAIN.fields, "phone")))
    rng, (surnames, phones) = np.random.default_rng(0), (a.columns.column(at).to_pylist() for at in (1, 4))
    scores = {name: rng.random(len(a)).round(6).astype(str).tolist() for name in ("p", "q")}
    fields = suggest_fields(
        with_columns(a, mothers_maiden_name=surnames[::-1], fax=phones[::-1], **scores), None
    ).fields
    assert not any(field.has_several or field.kind == "coordinates" for field in fields)


@pytest.mark.parametrize(
    ("cells", "separators"),
    [
        (["a{n}@x.org, b{n}@x.org", "c{n}@x.org d{n}@x.org", "e{n}@x.org"], (",", " ")),
        (["212-555-01{n}0 / 212-555-02{n}0", "(305) 555-01{n}0"], ("/",)),
        (["1{n} High St; 4 Low Rd", "2{n} Mill Lane"], (";",)),
        (["G0{n}F**H01L", "H01L", "H01L**A61K**G0{n}F"], ("**",)),
        (["Ann Lee, Bo Ray", "Bo Ray", "Cy Fox, Ann Lee, Bo Ray", "Cy Fox, Bo Ray"], (",",)),
        (["Smith, Ann{n}", "Ann{n}, Smith"], ()),
        (["1{n} High St; Leeds", "2{n} Mill Lane; York"], ()),
        (["0{n}/03/1990", "1,23{n},456"], ()),
        (["41.21566{n}, 87.79926{n}"], ()),
    ],
)
def test_lists_are_told_from_values_that_have_parts(cells, separators):
    column = pa.chunked_array([[cell.format(n=n) for cell in cells for n in range(1, 10)]])
    assert find_separators(folded_tally(column)) == separators
