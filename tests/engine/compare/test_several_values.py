"""Distances and lists: their levels and u probabilities, against every pair worked out by hand."""

import itertools
from collections import Counter

import numpy as np
import pytest

from engine.compare.candidates import compare
from engine.compare.chance import measure_fields
from engine.compare.comparer import comparer_for
from engine.errors import PairdeskError
from engine.progress import silent
from engine.records.clean.standardise import standard_text, standardise
from engine.spec.blocking import Pass
from engine.spec.fields import Field, Recipe
from tests.engine.blocking.test_overlap import haversine
from tests.engine.records.examples import records


def labels(field, a, b):
    """The level of each record against the one in the same row of the other file."""
    found = compare(standardise(records(**a), records(**b), [field]), [Pass(())], keep_all=True)
    return [found.fields[0].levels[at] for at in found.patterns[found.pattern[found.a == found.b], 0]]


def test_coordinates_are_read_however_they_are_typed():
    typed = {
        "41.25, -87.5": "41.25 -87.5", "(+41.25,-87.50)": "41.25 -87.5", "41,25; -87,5": "41.25 -87.5",
        "POINT (-87.5 41.25)": "41.25 -87.5", "41°15'00\"N 87°30'W": "41.25 -87.5",
        "41.25°, -87.5°": "41.25 -87.5", "W 87.5, N 41.25": "41.25 -87.5", "41.25 272.5": "41.25 -87.5",
        "0, 9.5": "0 9.5", "1.5, -180": "1.5 180", "0, 0": "", "0.000,0.000": "",
        "91.0, 10.0": "", "41.25": "", "41,25": "", "N/A": "", "": "", "4N 5N": "",
    }  # fmt: skip
    read = standard_text(records(at=list(typed)), Recipe(("at",)), "coordinates", range(len(typed)))
    assert dict(zip(typed, read, strict=True)) == typed


def test_distances_are_graded_in_metres_across_the_date_line():
    field = Field(
        "at", "coordinates", "distance", Recipe(("y", "x"), "point"), Recipe(("at",), longitude_first=True)
    )
    a = {"y": ["60", "0.0000001", "10", "10", "0"], "x": ["179.9999", "5", "20", "20", "0"]}
    b = {"at": ["-179.9999, 60", "5, 0.005", "20.0, 10.0", "21, 10", "0, 0"]}
    assert labels(field, a, b) == ["within 30 m", "within 1 km", "exact", "different", "blank"]


def test_a_shared_value_is_graded_by_how_many_hold_it():
    field = Field(
        "phone",
        "phone",
        "edit-distance",
        Recipe(("home",), also=(Recipe(("cell",)),)),
        Recipe(("all",), separators=("/",)),
    )
    office, others = "212 555 0100", [f"305{n:07}" for n in range(1, 9_000_000, 1_111_111)]
    a = {
        "home": ["617-555-0001", "", "4155550003", "7735550004", "", *others],
        "cell": ["6175550002", "6175559999", "4150000000", "", "", *[office] * len(others)],
    }
    b = {
        "all": [
            "6175550002 / (617) 555-0001",
            "9998887777/6175559999",
            "4155550008",
            "1112223333",
            "1112223333",
            *[office] * len(others),
        ]
    }
    found = labels(field, a, b)
    assert found[:2] + found[3:6] == [
        "exact",
        "shares a value (rare)",
        "different",
        "blank",
        "shares a value (uncommon)",
    ]
    assert "typing error" in found[2]


def test_a_maiden_name_counts_for_the_surname_and_leaves_equal_surnames_exact():
    also = (Recipe(("maiden",)), Recipe(("aka",), "split", part="last"))
    field = Field("surname", "surname", "surname", Recipe(("last",), also=also), Recipe(("last",)))
    a = {
        "last": ["Jones", "Hall", "Ward", "", "Cole"],
        "maiden": ["Smith", "Okafor", "", "Diaz", "Lund"],
        "aka": ["", "", "Jo Kowalski", "", ""],
    }
    b = {"last": ["Jones", "Okafor", "Kowalsky", "Diaz", "Price"]}
    assert labels(field, a, b) == [
        "exact",
        "an alternative agrees (rare)",
        "similarity above 0.94",
        "exact",
        "different",
    ]


@pytest.mark.parametrize("kind", ["category", "coordinates"])
def test_u_of_rare_levels_is_that_of_all_pairs(kind):
    rng = np.random.default_rng(0)
    if kind == "category":
        cells = [
            ";".join(f"C{int(9000**power)}" for power in rng.random(rng.integers(1, 4))) for _ in range(1500)
        ]
        field = Field("x", kind, "exact", Recipe(("x",), separators=(";",)))
    else:
        cells = [f"{north:.6f} {east:.6f}" for north, east in rng.normal((52, 5), 0.012, (1500, 2))]
        field = Field("x", kind, "distance", Recipe(("x",)))
    encoded = standardise(records(x=cells), None, [field])
    comparer, (levels,) = comparer_for(encoded, encoded.fields[0]), measure_fields(encoded, 0, silent)
    counts = np.bincount(comparer.levels(*np.triu_indices(len(cells), 1)), minlength=len(levels.u))
    seen = counts > 20
    assert (counts[seen] / counts.sum()).min() < 1e-3
    assert np.allclose(np.array(levels.u)[seen], counts[seen] / counts.sum(), rtol=0.15)


def test_the_levels_of_distances_are_those_of_the_haversine():
    places = np.random.default_rng(1).normal((70, 25), (0.004, 0.01), (60, 2)).round(6)
    field = Field("x", "coordinates", "distance", Recipe(("x",)), cuts=(200, 600))
    found = compare(standardise(records(x=[f"{y} {x}" for y, x in places]), None, [field]), [Pass(())])
    gaps = [haversine(*two) for two in itertools.combinations(places, 2)]
    wanted = Counter(
        "within 200 m" if gap <= 200 else "within 600 m" if gap <= 600 else "different" for gap in gaps
    )
    assert Counter(found.fields[0].levels[at] for at in found.patterns[found.pattern, 0]) == wanted


def test_separators_need_one_column():
    field = Field("x", "text", "exact", Recipe(("x", "y"), "join", separators=(";",)))
    with pytest.raises(PairdeskError, match="single column"):
        standardise(records(x=["a"], y=["b"]), None, [field])
