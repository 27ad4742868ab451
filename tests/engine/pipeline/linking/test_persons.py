"""Files that hold one person in many rows."""

import warnings

import numpy as np
import pandas as pd
import pytest

import engine
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.records.clean.standardise import standard_text
from engine.records.persons import ROW_IDS, Rows, latest
from engine.records.read.files import read_records
from engine.spec.fields import Recipe
from engine.spec.files import Source
from tests.engine.exported import run
from tests.visits import visits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KEYS = {"id_column": ["patient_id+visit", "id"], "person": "patient_id"}


@pytest.fixture(scope="module")
def files():
    return visits()


@pytest.fixture(scope="module")
def linked(files, tmp_path_factory):
    with warnings.catch_warnings(action="ignore"):
        engine.link(*files[:2], project=(folder := tmp_path_factory.mktemp("visits") / "p"), **KEYS)
    return folder


def read(tmp_path, text, **settings):
    (path := tmp_path / "rows.csv").write_text(text)
    return read_records(path, Source(**settings))


def test_folding_loses_no_row_whatever_their_order(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.choice(["", "x", "x | y", " z"], 300) for name in "uv"})
    rows = rows.assign(id=range(300), who=rng.choice(["", *map(str, range(80))], 300)).astype(str)
    tables = [
        read(tmp_path, some.to_csv(index=False), person_column="WHO") for some in (rows, rows.sample(frac=1))
    ]
    assert len(tables[0]) == rows.who[rows.who != ""].nunique() + (rows.who == "").sum()
    again = Rows.of(tables[0]).table.columns.to_pandas().rename(columns={ROW_IDS: "id"})
    assert again.set_index("id").loc[rows.id].to_numpy().tolist() == rows.set_index("id").to_numpy().tolist()
    first, second = (one.columns.take(one.rows_of(tables[0].ids)) for one in tables)
    assert first.equals(second)


def test_a_field_takes_the_last_value_or_pools_them_all(tmp_path):
    text = "id,who,town\n10,a,unknown\n9,a,York\n1,a,Bath\n11,a,\n2,b,Ely\n"
    table, recipe = read(tmp_path, text, person_column="who"), {"columns": ("town",), "missing": ("unknown",)}
    assert latest(table.columns["town"]).to_pylist() == ["unknown", "Ely"]
    assert standard_text(table, Recipe(**recipe), "text", [1, 0]) == ["ELY", "YORK"]
    assert standard_text(table, Recipe(**recipe, pooled=True), "text", [0, 1]) == ["YORK | BATH", "ELY"]


def test_ids_of_several_columns(tmp_path):
    text = "p,t,a+b,name\n1,1,x,Jo\n1,2,y,Jo\n"
    assert read(tmp_path, text, id_column="P + t").ids.to_pylist() == ["1+1", "1+2"]
    assert read(tmp_path, text, id_column="a+b").ids.to_pylist() == ["x", "y"]
    assert read(tmp_path, text, person_column="p").ids.to_pylist() == ["1"]
    for wrong, message in (("p+name", r'"1\+Jo" is repeated'), ("p+q", 'no column "q"'), ("p", "--person")):
        with pytest.raises(PairdeskError, match=message):
            read(tmp_path, text, id_column=wrong)


def test_all_of_a_person_s_rows_are_linked_and_numbered_together(files, linked):
    rows, _, truth = files
    found = engine.results(linked, trial=True)
    people = found.links.drop_duplicates("person_a")
    assert (people.person_a.map(truth) == people.id_b).mean() > 0.98
    assert len(people) > 0.95 * len(truth)
    ids = rows.patient_id + "+" + rows.visit
    assert sorted(found.links.id_a) == sorted(ids[rows.patient_id.isin(people.person_a)])
    numbers = found.entities.set_index("id").entity
    assert (ids.map(numbers).groupby(rows.patient_id).agg(["count", "nunique"]).prod(axis=1)).sum() == len(
        rows
    )


def test_an_earlier_row_s_value_is_evidence(files, linked):
    rows, others, truth = files
    phones = others.set_index("id").phone
    first = rows.drop_duplicates("patient_id").set_index("patient_id").phone
    last = rows.drop_duplicates("patient_id", keep="last").set_index("patient_id").phone
    moved = [one for one, other in truth.items() if phones[other] == first[one] != last[one] and first[one]]
    levels = engine.results(linked, evidence=True, trial=True).links.set_index("person_a").level_phone
    assert len(moved) > 20
    assert levels[levels.index.isin(moved)].str.contains("agrees|shares").all()


def test_an_export_gives_each_row_its_own_values(files, linked, tmp_path):
    run("export", linked, "--out", tmp_path / "out", "--column-a", "seen", "--trial")
    seen = files[0].set_index(files[0].patient_id + "+" + files[0].visit).seen
    links, rest = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv", dtype=str) for name in ("links", "unlinked_a")
    )
    exported = dict(zip([*links.id_a, *rest.id], [*links.a_seen, *rest.a_seen], strict=True))
    assert exported == seen.to_dict()


def test_any_row_s_id_names_the_person_in_a_label_or_a_question(files, tmp_path):
    engine.link(*files[:2], project=tmp_path, **KEYS)
    links = engine.results(tmp_path, trial=True).links
    row = links[links.id_a.str.endswith("+2")].iloc[0]
    for name in (row.id_a, row.person_a):
        assert engine.explain(tmp_path, name).id_b[0] == row.id_b
    label = pd.DataFrame({"id_a": [row.id_a], "id_b": [row.id_b], "label": ["nonmatch"]})
    engine.import_labels(tmp_path, label, reviewer="simulated")
    assert row.person_a not in set(engine.results(tmp_path, trial=True).links.person_a)


def test_rules_see_every_row(files, tmp_path):
    rows, others, _ = files
    engine.link(rows, others.assign(closed="2020-06-15"), project=tmp_path, **KEYS)
    everyone = set(engine.results(tmp_path, trial=True).links.person_a)
    engine.rules(tmp_path, never_if=["closed before seen"], only=["visit is 2"])
    late, twice = (set(rows.patient_id[some]) for some in (rows.seen > "2020-06-15", rows.visit == "2"))
    assert (
        set(engine.results(tmp_path, trial=True).links.person_a) & everyone
        == everyone & twice - late
        != set()
    )


@pytest.mark.parametrize("row_id", ["patient_id+visit", ""])
def test_a_delivery_adds_rows_to_the_people_that_have_some(files, tmp_path, row_id):
    rows, others, _ = files
    late = (rows.visit == "3") | (rows.index >= len(rows) - 30)
    engine.link(rows[~late], others, project=tmp_path, id_column=[row_id, "id"], person="patient_id")
    before = engine.results(tmp_path).entities.query("person != ''").groupby("person").entity.first()
    counts = engine.add(tmp_path, rows[late])
    assert counts["new"] == rows.patient_id.nunique() - len(before)
    after = engine.results(tmp_path).entities.query("person != ''")
    assert after.id.is_unique
    assert after.groupby("person").size().to_dict() == rows.groupby("patient_id").size().to_dict()
    assert (after.groupby("person").entity.first()[before.index] == before).mean() > 0.99


def test_a_delivery_cannot_move_a_row_to_another_person(files, tmp_path):
    rows = files[0].assign(id=lambda one: one.index.astype(str))
    engine.link(rows, files[1], project=tmp_path, person="patient_id")
    with pytest.raises(PairdeskError, match="cannot move a row"):
        engine.add(tmp_path, rows[:1].assign(patient_id="other"), source="a")


def test_erasing_one_row_s_id_erases_every_row_of_the_person(files, tmp_path):
    rows = files[0]
    engine.link(*files[:2], project=tmp_path, **KEYS)
    own = rows[rows.patient_id == rows.patient_id[(rows.visit == "3") & (rows.phone != "")].iloc[0]]
    run("erase", tmp_path, f"{own.patient_id.iloc[0]}+2", "--analyst", "Ada", "--yes")
    assert len(engine.results(tmp_path).entities.query("source == 'a'")) == len(rows) - len(own)
    saved = (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(own.patient_id.iloc[0].encode() in content for content in saved)


@pytest.mark.parametrize("is_same_file", [True, False])
def test_a_project_that_takes_up_a_key_keeps_its_labels_and_merges_its_numbers(files, tmp_path, is_same_file):
    rows, others, _ = files
    engine.link(rows, others, project=tmp_path, id_column=KEYS["id_column"], cardinality="many-to-one")
    before = engine.results(tmp_path)
    labels = before.links[:40][["id_a", "id_b"]].assign(label="match")
    engine.import_labels(tmp_path, labels, reviewer="simulated")
    engine.link(
        rows if is_same_file else rows[::-1], others, project=tmp_path, cardinality="one-to-one", **KEYS
    )
    after = engine.results(tmp_path)
    assert set(after.links.query("decided_by == 'label'").id_b) == set(labels.id_b)
    assert not any("not used" in warning for warning in after.summary["warnings"])
    assert "merge" in set(after.entity_changes.change) <= {"merge", "split"}
    old, new = (one.entities.set_index("id").entity for one in (before, after))
    changes = set(zip(after.entity_changes.old_entity, after.entity_changes.new_entity, strict=True))
    assert {(was, new[id]) for id, was in old.items() if was != new[id]} <= changes


def test_a_key_that_no_file_has_is_refused(files, tmp_path):
    with pytest.raises(PairdeskError, match='no column "patient"'):
        engine.link(*files[:2], project=tmp_path, person="patient")


@pytest.mark.parametrize("duplicates", [(), ["a"]])
def test_a_plain_key_is_proposed(files, tmp_path, duplicates):
    engine.link(*files[:2], project=tmp_path, duplicates=duplicates)
    entities = engine.results(tmp_path).entities.query("source == 'a'")
    assert entities.id.tolist() == [f"row-{at + 1}" for at in range(len(files[0]))]
    assert entities.person.tolist() == files[0].patient_id.tolist()


def test_a_family_s_number_is_no_key_and_many_to_one_is_proposed_unless_ruled_out(files, tmp_path):
    rows = files[0].assign(patient_id=lambda one: one.patient_id.str[:-1])
    for asked, expected in ((None, "many-to-one"), ("one-to-one", "one-to-one")):
        engine.link(rows, files[1], project=tmp_path / expected, cardinality=asked)
        spec = open_analysis(tmp_path / expected).spec
        assert (spec.cardinality, spec.a.person_column) == (expected, None)


def test_two_exports_of_people_differ_in_nothing_and_neither_looks_edited(linked, tmp_path):
    for name in ("old", "new"):
        run("export", linked, "--out", tmp_path / name, "--trial")
    assert "Warning" not in run("diff", tmp_path / "old", tmp_path / "new")
    links = pd.read_csv(tmp_path / "new" / "links.csv")
    links[links.person_a != links.person_a[0]].to_csv(tmp_path / "new" / "links.csv", index=False)
    assert "It has been edited." in run("diff", tmp_path / "old", tmp_path / "new")
