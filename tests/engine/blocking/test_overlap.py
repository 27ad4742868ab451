"""Windows, grids and keys on lists, against every pair tried one by one."""

import itertools
import math

import jellyfish
import numpy as np
import pytest

from engine.blocking import overlap_join
from engine.blocking.passes import candidate_pairs, count_passes, pass_finds
from engine.errors import PairdeskError
from engine.records.clean.standardise import standardise
from engine.spec.blocking import Key, Pass
from engine.spec.fields import Field, Recipe
from tests.engine.records.examples import records as table_of


def haversine(one, other):
    (north, east), (north2, east2) = np.radians([one, other])
    half = math.sin((north - north2) / 2) ** 2
    half += math.cos(north) * math.cos(north2) * math.sin((east - east2) / 2) ** 2
    return 2 * 6_371_008.8 * math.asin(math.sqrt(half))


def check(columns, fields, keys, agree):
    """Both as one file and as two halves, the pass gives just the pairs of rows that `agree`."""
    size = len(next(iter(columns.values())))
    half = size // 2
    halves = [
        table_of(**{name: cells[rows] for name, cells in columns.items()}) for rows in np.s_[:half, half:]
    ]
    for tables, first, pairs in (
        ((table_of(**columns), None), 0, list(itertools.combinations(range(size), 2))),
        (halves, half, list(itertools.product(range(half), range(size - half)))),
    ):
        records, wanted = standardise(*tables, fields), [agree(a, first + b) for a, b in pairs]
        assert 0 < sum(wanted) < len(pairs)
        a, b, _ = candidate_pairs(records, [Pass(keys)]).pairs(range(records.size_a))
        assert list(zip(a.tolist(), b.tolist(), strict=True)) == list(itertools.compress(pairs, wanted))
        assert pass_finds(records, Pass(keys), *np.array(pairs).T).tolist() == wanted
        assert count_passes(records, [Pass(keys)])[0].pairs == sum(wanted)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(overlap_join, "CHUNK_PAIRS", 50)


@pytest.mark.parametrize(
    ("north", "east", "wide"),
    [
        (41.9, -87.6, 0.01),
        (-16.5, 180, 0.01),
        (0, 0, 0.01),
        (78.2, 180, 0.04),
        (89.997, 0, 180),
        (-89.997, 0, 180),
    ],
)
def test_a_grid_loses_no_pair_at_an_edge_the_date_line_or_a_pole(north, east, wide):
    rng = np.random.default_rng(0)
    norths = north + rng.uniform(-0.003, 0.003, 120)
    places = np.column_stack([norths, (east + rng.uniform(-wide, wide, 120) + 180) % 360 - 180]).round(6)
    cells = [f"{place[0]:.6f}, {place[1]:.6f}" if at % 10 else "0, 0" for at, place in enumerate(places)]
    check(
        {"at": cells},
        [Field("at", "coordinates", "distance", Recipe(("at",)))],
        (Key("at", "grid", 200),),
        lambda a, b: bool(a % 10 and b % 10) and haversine(places[a], places[b]) <= 200,
    )


def test_windows_include_their_ends_and_combine_with_other_keys():
    rng = np.random.default_rng(1)
    years, tenths, sexes = (
        rng.integers(1950, 1965, 80),
        rng.integers(-40, 40, 80),
        rng.choice(["M", "F", ""], 80),
    )
    check(
        {
            "born": [f"{year}-03-17" for year in years],
            "sum": [str(n / 10) for n in tenths],
            "sex": list(sexes),
        },
        [
            Field("born", "date", "date", Recipe(("born",))),
            Field("sum", "number", "number", Recipe(("sum",))),
            Field("sex", "sex", "exact", Recipe(("sex",))),
        ],
        (Key("born", "year-window", 3), Key("sex"), Key("sum", "window", 2)),
        lambda a, b: (
            abs(years[a] - years[b]) <= 3 and abs(tenths[a] - tenths[b]) <= 20 and sexes[a] == sexes[b] != ""
        ),
    )


@pytest.mark.parametrize("sound", ["nysiis", "metaphone"])
def test_a_key_on_several_values_agrees_on_any(sound):
    rng, code = np.random.default_rng(2), getattr(jellyfish, sound)
    names = ["KNIGHT", "NIGHT", "PHILIPS", "FILIPS", "MC DONALD", "MCDONALD", "BROWN", "BRAUN", "LEE", ""]
    own, maiden = rng.choice(names, (2, 60)).tolist()
    tags = [rng.choice(list("ABCDEFG"), rng.integers(4), replace=False).tolist() for _ in own]
    sounds = [
        {code(name.replace(" ", "")) for name in both if name} for both in zip(own, maiden, strict=True)
    ]
    check(
        {"own": own, "maiden": maiden, "tags": ["; ".join(some) for some in tags]},
        [
            Field("surname", "surname", "surname", Recipe(("own",), also=(Recipe(("maiden",)),))),
            Field("tags", "category", "exact", Recipe(("tags",), separators=(";",))),
        ],
        (Key("surname", sound), Key("tags")),
        lambda a, b: bool(sounds[a] & sounds[b] and set(tags[a]) & set(tags[b])),
    )


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (Key("x", "grid", 5), "not coordinates"),
        (Key("x", "year-window", 1), "not a date"),
        (Key("x", "window"), "needs a length"),
    ],
)
def test_a_window_that_cannot_work_is_refused(key, message):
    records = standardise(
        table_of(**{"x": ["1", "2"]}), None, [Field("x", "number", "number", Recipe(("x",)))]
    )
    with pytest.raises(PairdeskError, match=message):
        candidate_pairs(records, [Pass((key,))])


def test_a_field_that_is_always_blank_gives_no_pairs():
    fields = [Field("x", "coordinates", "distance", Recipe(("x",), separators=("|",)))]
    records = standardise(table_of(**{"x": ["", "0, 0"]}), None, fields)
    assert count_passes(records, [Pass((Key("x", "grid", 5),)), Pass((Key("x"),))])[0].pairs == 0
