from functools import cache

import pytest

from engine.errors import PairdeskError
from engine.records.read.files import read_grid
from engine.simulation.census import simulate, write_simulation
from tests.table_2 import TABLE_2


@cache
def matched(difficulty):
    made = simulate(12_000, seed=1, difficulty=difficulty)
    truth = made.truth.to_pandas()
    return [
        table.to_pandas().set_index("id").loc[truth[ids]].reset_index(drop=True)
        for table, ids in ((made.a, "id_a"), (made.b, "id_b"))
    ]


def test_urban_files_have_the_papers_rates():
    a, b = matched("urban")
    blank = ((a == "") | (b == "")).mean()
    aged = (a.age != "") & (b.age != "")
    assert (a.first_name != b.first_name).mean() == pytest.approx(0.20, abs=0.02)
    assert (a.last_name != b.last_name).mean() == pytest.approx(0.15, abs=0.02)
    assert ((a.age[aged].astype(int) - b.age[aged].astype(int)).abs() > 1).mean() == pytest.approx(
        0.15, abs=0.02
    )
    assert (blank.age, blank.phone) == pytest.approx((0.15, 0.35), abs=0.02)


def test_suburbs_are_easiest_and_the_country_hardest():
    errors = [(a != b).to_numpy().mean() for a, b in map(matched, ("suburban", "urban", "rural"))]
    assert errors == sorted(errors)


def test_names_are_skewed_and_housemates_alike():
    people = matched("suburban")[0]
    surnames = people.last_name.value_counts()
    assert surnames.index[0] == "SMITH"
    assert surnames.iloc[0] > 20 * surnames.median()
    home = ["block", "house_number", "last_name"]
    children = people[people.age.isin(map(str, range(18)))]
    assert people.duplicated([*home, "first_name"]).sum() > 30  # juniors
    assert children.duplicated([*home, "age"]).sum() > 20  # twins


def test_the_sizes_of_table_2():
    made = simulate(**TABLE_2["B"])
    assert (len(made.a), len(made.b), len(made.truth)) == (5022, 5212, 3623)
    a, b = (
        (table.block + table.last_name.str[0]).value_counts()
        for table in (made.a.to_pandas(), made.b.to_pandas())
    )
    assert (a * b).sum() == pytest.approx(37_327, rel=0.1)
    assert len({*made.a["id"].to_pylist(), *made.b["id"].to_pylist()}) == 5022 + 5212


def test_the_seed_decides_the_files(tmp_path):
    write_simulation(simulate(50, seed=4), tmp_path)
    assert read_grid(tmp_path / "b.csv").table == simulate(50, seed=4).b != simulate(50, seed=5).b


@pytest.mark.parametrize("records", [1, 2, 3])
def test_the_smallest_files(records):
    assert len(simulate(records, matches=records).truth) == records


@pytest.mark.parametrize(
    "settings",
    [
        {"records": 0},
        {"records": 5, "matches": 6},
        {"records": 5, "seed": -1},
        {"records": 5, "households_per_block": float("nan")},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(PairdeskError):
        simulate(**settings)
