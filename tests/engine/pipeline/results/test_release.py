"""A release for a researcher: its rows, its numbers, what it refuses, and its plausible linkages."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import engine
from engine.errors import PairdeskError
from engine.pipeline.project.labels import record_labels
from tests.engine.exported import pairs, rows, run, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def study_numbers(folder, study):
    engine.release(folder, study=study)
    return engine.crosswalk(folder, study=study).set_index("id")["study_number"].to_dict()


def test_a_release_has_a_row_for_each_person_and_no_identifier(two_files, census, tmp_path):
    folder, out = two_files.project.folder, tmp_path / "hearts.csv"
    said = run("export", folder, "--release", "--out", out, "--column", "age", "--column-a", "sex")
    released, records = rows(out), {row["id"]: row for name in "ab" for row in rows(census / f"{name}.csv")}
    assert list(released[0]) == [
        "study_number",
        "records_a",
        "a_age",
        "a_sex",
        "records_b",
        "probability_b",
        "b_age",
    ]
    assert [row["study_number"] for row in released] == sorted({row["study_number"] for row in released})
    run("export", folder, "--release", "--crosswalk", "--study", "Hearts", "--out", tmp_path / "key.csv")
    id_of = {row["study_number"]: row["id"] for row in rows(tmp_path / "key.csv")}
    links = engine.results(folder).links.set_index("id_a")
    assert len(released) == len(two_files.a) > len(links)
    for row in released:
        id = id_of[row["study_number"]]
        assert row["a_age"] == records[id]["age"] and row["records_b"] == str(int(id in links.index))
        if id in links.index:
            assert row["b_age"] == records[links["id_b"][id]]["age"]
            assert float(row["probability_b"]) == links["probability"][id]
        else:
            assert row["b_age"] == row["probability_b"] == ""
    sizes = Counter((row["a_age"], row["a_sex"], row["b_age"]) for row in released)
    assert f"of which {list(sizes.values()).count(1)} (" in said


def test_numbers_last_in_a_study_and_are_unrelated_between_studies(two_files, census, tmp_path):
    folder = two_files.project.folder
    first, other = study_numbers(folder, "hearts"), study_numbers(folder, "lungs")
    assert set(first.values()).isdisjoint(other.values())
    for against in (other.values(), range(len(first))):
        assert abs(np.corrcoef(list(first.values()), list(against))[0, 1]) < 0.25
    record_labels(
        folder, "simulated", [(*pair, "nonmatch") for pair in sorted(pairs(census / "truth.csv"))[:30]]
    )
    records = rows(census / "a.csv")
    newcomer = dict.fromkeys(records[0], "") | {"id": "new", "last_name": "ZYX"}
    engine.link(write_rows(tmp_path / "a.csv", [newcomer, *records[:4:-1]]), census / "b.csv", project=folder)
    later = study_numbers(folder, "hearts")
    assert later.pop("new") not in first.values() and later == {id: first[id] for id in later}
    engine.link(census / "a.csv", census / "b.csv", project=folder)
    assert study_numbers(folder, "hearts") == first


def test_identifiers_are_refused_whether_compared_or_not_and_dates_are_cut(census, tmp_path):
    rng, records = np.random.default_rng(0), rows(census / "a.csv")[:200]
    for at, row in enumerate(records):
        row |= {
            "next_of_kin": f"{records[at - 1]['first_name']} {records[at - 2]['last_name']}",
            "x1": f"p{at}@example.org",
            "x2": f"Q{rng.integers(10**8)}",
            "caseIdNumber": str(5000 + at * 2 // 3),
            "remarks": f"Seen on ward {at} with a cough",
            "seen": "unknown" if at == 0 else f"{at % 28 + 1}/{at % 12 + 1}/{2000 + at % 20}",
            "weight": f"{rng.normal(70, 9):.2f}",
        }
    engine.link(write_rows(tmp_path / "a.csv", records), census / "b.csv", project=(folder := tmp_path / "p"))
    identifying = [
        "first_name",
        "last_name",
        "street_name",
        "house_number",
        "phone",
        "next_of_kin",
        "x1",
        "x2",
        "remarks",
        "caseIdNumber",
    ]
    for name in identifying:
        with pytest.raises(PairdeskError, match=f"would identify people: a:{name}"):
            engine.release(folder, study="s", columns=[name, "sex"], insist=["b:last_name"])
    made = engine.release(
        folder, study="s", columns=["weight", "a:marital_status"], month="seen", insist="a:last_name"
    )
    assert set(made.table["a_seen"]) == {"", *(f"{2000 + at % 20}-{at % 12 + 1:02}" for at in range(1, 200))}
    assert "b_last_name" not in made.table and "as you insisted, by a:last_name" in made.remarks[-1]
    assert "first release" in made.remarks[0] and any("blank in 1 record" in one for one in made.remarks)
    assert all(
        re.fullmatch(r"(\d{4})?", cell)
        for cell in engine.release(folder, study="s", year="seen").table["a_seen"]
    )
    with pytest.raises(PairdeskError, match="holds no dates"):
        engine.release(folder, study="s", year="last_name")


def test_the_records_of_one_person_are_one_row(one_file):
    table = engine.release(one_file.project.folder, study="s", columns="sex").table
    people = engine.results(one_file.project.folder).people
    assert Counter(table["records_one"]) == Counter(people["records"])
    assert table["probability_one"].notna().equals(table["records_one"] > 1)


@pytest.mark.parametrize("cardinality", ["one-to-one", "many-to-one"])
def test_plausible_linkages_cover_a_mortality_rate_more_often_than_one_linkage(tmp_path, cardinality):
    """Forty simulated cohorts of 150 people, each of whom dies with a chance of 0.3, and weak identifiers."""
    rng, size, rate = np.random.default_rng(0), 6000, 0.3
    values = {"given": 60, "family": 300, "born": 80, "town": 30, "job": 12}

    def people(count):
        return pd.DataFrame({name: rng.integers(kinds, size=count) for name, kinds in values.items()})

    cohort = people(size)
    dead = cohort[rng.random(size) < rate]
    deaths = pd.concat([dead.mask(rng.random(dead.shape) < 0.15, people(size)), people(1500)]).astype(int)
    spec = tmp_path / "spec.toml"
    spec.write_text(
        "version = 1\n"
        + "".join(
            f'[[fields]]\nname = "{name}"\nkind = "category"\ncomparator = "exact"\na.columns = ["{name}"]\n'
            for name in values
        )
    )
    engine.link(
        cohort.assign(group=np.arange(size) % 40),
        deaths,
        project=tmp_path / "p",
        spec=spec,
        cardinality=cardinality,
    )
    made = engine.release(tmp_path / "p", study="s", columns="group", linkages=20)

    def covered(estimate, variance):
        return int((np.abs(estimate - rate) < 1.96 * np.sqrt(variance)).sum())

    one = made.table.groupby("a_group")["records_b"].mean()
    each = made.linkages.groupby(["a_group", "linkage"])["linked_b"].mean().unstack()
    within, between = (each * (1 - each) / 150).mean(axis=1), each.var(axis=1)
    alone, combined = covered(one, one * (1 - one) / 150), covered(each.mean(axis=1), within + 1.05 * between)
    assert combined >= 34 and alone <= combined - 8
