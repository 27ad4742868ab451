"""Linking without names."""

import base64
import hmac
import json
import os
import re

import pandas as pd
import pytest

import engine
from engine.compare.comparer import comparer_for
from engine.errors import PairdeskError
from engine.pipeline.linking.tokens import read_key
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.queue import pair_card
from engine.records.clean.standardise import standardise
from engine.records.propose.of_tokens import fields_of_tokens
from engine.records.read.files import read_records
from tests.engine.exported import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SPEC = """version = 1
fields = [
    { name = "given", kind = "given-name", comparator = "exact", a = { columns = ["given"] } },
    { name = "born", kind = "date", comparator = "exact", a = { columns = ["born"] } },
    { name = "number", kind = "identifier", comparator = "exact", a = { columns = ["number"] } },
    { name = "surname", kind = "surname", comparator = "exact", a = { columns = ["surname"] } },
]
"""


@pytest.fixture
def key(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    run("tokens", "key", "--spec", tmp_path / "spec.toml", "--out", tmp_path / "study.key")
    return tmp_path / "study.key"


def people(**columns):
    size = len(next(iter(columns.values())))
    return pd.DataFrame({"id": [f"p{at}" for at in range(size)], **columns})


def f1(project, truth):
    found = engine.results(project, rule="f-score", trial=True).links
    return 2 * len(found.merge(truth, on=["id_a", "id_b"])) / (len(found) + len(truth))


def test_tokens_link_nearly_as_well_as_names_and_neither_name_nor_key_leaves(tmp_path):
    a, b, truth = engine.simulate(records=600)
    engine.link(a, b, project=tmp_path / "clear")
    key, project = tmp_path / "study.key", tmp_path / "project"
    engine.token_key(key, spec=tmp_path / "clear" / "spec.toml")
    b = b.rename(columns={"first_name": "FORENAME", "last_name": "Family name", "id": "MRN"}).iloc[:, ::-1]
    for name, frame, id_column in (("a", a, "id"), ("b", b, "MRN")):
        frame.to_csv(file := tmp_path / "own.csv", index=False)
        run("tokens", "make", file, "--key", key, "--id", id_column, "--out", tmp_path / f"{name}.csv")
    run("link", tmp_path / "a.csv", tmp_path / "b.csv", "--project", project)
    assert f1(project, truth) > f1(tmp_path / "clear", truth) - 0.02

    sent = pd.read_csv(tmp_path / "a.csv", dtype=str, keep_default_na=False)
    assert sent["id"].equals(a["id"].astype(sent["id"].dtype))
    assert all(re.fullmatch(r"(T[0-9A-F]{15})?[0-9A-FT.;]*", cell) for cell in sent.iloc[:, 1:].stack())
    secret = read_key(key).secret
    for path in [tmp_path / "a.csv", *filter(os.path.isfile, project.rglob("*"))]:
        assert not any(one in path.read_bytes() for one in (secret, base64.b64encode(secret)))

    analysis = open_analysis(project)
    link = analysis.ranking.linked(analysis.cutoffs)[0]
    row = int(analysis.pairs.a[link])
    lines = {line.name: line for line in pair_card(analysis, row, int(analysis.pairs.b[link])).lines}
    sexes = pd.concat([a["sex"], b["sex"]])
    assert lines["sex"].note == "agree"
    assert (
        lines["sex"]
        .values[0]
        .text.startswith(f"1 in {round((sexes != '').sum() / (sexes == a['sex'][row]).sum())} (")
    )
    assert "differ" in {line.note for line in pair_card(analysis, row, int(analysis.pairs.b[link]) - 9).lines}


def test_a_token_is_the_hmac_of_the_standard_value_under_its_own_field_s_key(key):
    made = engine.tokens(people(given=[" Zoë ", ""], surname=["ZOE", "Lee"]), key=key)
    secret = base64.b64decode(json.loads(key.read_text())["secret"])
    for column, name in enumerate(("given", "surname"), 1):
        own = hmac.digest(secret, f'["field","{name}"]'.encode(), "sha256")
        assert made.iat[0, column][1:16] == hmac.digest(own, b"whole:ZOE", "sha256").hex()[:15].upper()
    assert made.iat[1, 1] == ""


@pytest.mark.parametrize(
    ("field", "pairs"),
    [
        (
            "given",
            [
                ("Robert", "ROBERT", "exact"),
                ("Robert", "Bob", "a nickname, or part of a double name"),
                ("Catherine", "Katherine", "sound alike"),
                ("Margaret", "Margwaret", "begin and end alike"),
                ("Robert", "R", "the initial agrees"),
                ("R", "R.", "the initial agrees"),
                ("Robert", "Roy", "the same initial"),
                ("Robert", "Ann", "different"),
                ("Robert", "", "blank"),
            ],
        ),
        (
            "born",
            [
                ("1938-08-25", "25 Aug 1938", "exact"),
                ("1938-08-05", "1938-05-08", "day and month swapped"),
                ("1938-08-25", "1938-08-26", "only the day differs"),
                ("1938-08-25", "1983-08-25", "only the year differs"),
                ("1938-08-25", "1938-08", "agree as far as known"),
                ("1938-08-25", "1938", "agree to the year, which is all that is known"),
                ("1938-08-25", "1938-07", "the same year"),
                ("1938-08-25", "1950-01-13", "different"),
            ],
        ),
        (
            "number",
            [
                ("312-33-3374", "XXX-XX-3374", "the last four digits agree"),
                ("312-33-3374", "312333375", "differ only in the last four"),
                ("312-33-3374", "3375", "different"),
            ],
        ),
    ],
)
def test_near_agreement_survives(key, tmp_path, field, pairs):
    tables = []
    for side in (0, 1):
        engine.tokens(people(**{field: [one[side] for one in pairs]}), key=key).to_parquet(tmp_path / "t.pq")
        tables.append(read_records(tmp_path / "t.pq"))
    records = standardise(*tables, fields_of_tokens(*tables))
    comparer, rows = comparer_for(records, records.fields[0]), pd.RangeIndex(len(pairs)).to_numpy()
    assert [comparer.scale[at].label for at in comparer.levels(rows, rows)] == [one[2] for one in pairs]


def test_a_whole_name_and_other_headings_give_the_same_tokens(key):
    a = engine.simulate(records=100)[0].query("first_name.str.isalpha() and last_name.str.isalpha()")
    parts = engine.tokens(people(given=a["first_name"].tolist(), surname=a["last_name"].tolist()), key=key)
    whole = people(patient_name=(a["last_name"] + ", " + a["first_name"]).tolist())
    assert (engine.tokens(whole, key=key) == parts).mean().min() > 0.95
    odd = people(x=a["last_name"].tolist(), y=a["first_name"].tolist())
    assert engine.tokens(odd, key=key, columns={"given": "y", "surname": "x"}).equals(parts)


def test_a_person_s_rows_leave_as_one_with_all_their_values(key):
    rows = people(patient=["7", "7", "8"], surname=["Lee", "Diaz", "Roth"])
    each, one = engine.tokens(rows, key=key), engine.tokens(rows, key=key, person="patient")
    assert one.to_numpy().tolist() == [["7", each.iat[1, 1], each.iat[0, 1]], ["8", each.iat[2, 1], ""]]


def test_stand_ins_hide_the_ids_and_their_order_and_last_from_file_to_file(key, tmp_path):
    records, crosswalk = people(surname=[f"Lee{'a' * at}" for at in range(30)]), tmp_path / "crosswalk.csv"
    first = engine.tokens(records[:20], key=key, crosswalk=crosswalk)
    later = engine.tokens(records, key=key, crosswalk=crosswalk)
    own = later["id"].map(pd.read_csv(crosswalk).set_index("stand_in")["id"])
    assert len(first.merge(later)) == 20
    assert own.tolist() != records["id"].tolist()
    assert len(later.assign(id=own).merge(engine.tokens(records, key=key))) == 30
    if os.name != "nt":
        assert key.stat().st_mode & 0o077 == crosswalk.stat().st_mode & 0o077 == 0


def test_tokens_of_another_key_or_values_are_refused(key, tmp_path):
    a, b, _ = engine.simulate(records=100)
    engine.token_key(other := tmp_path / "other.key")
    ours, project = engine.tokens(a, key=key), tmp_path / "project"
    with pytest.raises(PairdeskError, match=f"different keys: a with {read_key(key).fingerprint}"):
        engine.link(ours, engine.tokens(b, key=other), project=project)
    with pytest.raises(PairdeskError, match="values of b"):
        engine.link(ours, b, project=project)
    engine.link(ours, engine.tokens(b[:80], key=key), project=project)
    with pytest.raises(PairdeskError, match="different keys"):
        engine.add(project, engine.tokens(b[80:], key=other), source="b")
    assert engine.add(project, engine.tokens(b[80:], key=key), source="b")["new"] == len(b) - 80
    assert len(engine.rules(project, review_if="surname equal and given different")) == 1
    for wrong, message in ((key, "never replaced"), (project / "study.key", "outside any project")):
        with pytest.raises(PairdeskError, match=message):
            engine.token_key(wrong)
    with pytest.raises(PairdeskError, match="not a key"):
        engine.tokens(a, key=tmp_path / "spec.toml")
