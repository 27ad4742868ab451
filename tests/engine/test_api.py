import dataclasses
import inspect
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import engine
from engine.cli.main import app

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Notebooks depend on these. Add to them if need be; never change or remove one.
SIGNATURES = {
    "link": "(a, b=None, *more, project, id_column=None, person=None, encoding=(), spec=None, "
    "cardinality=None, date_order=None, seed=None, duplicates=(), model=None, fresh=False, scheduler=None)",
    "add": "(project, records, *, source=None, encoding=None)",
    "undo_add": "(project)",
    "rules": "(project, *, always=(), never=(), only=(), never_if=(), review_if=(), remove=())",
    "choose_values": "(project, rules, *, dated_by=None)",
    "explain": "(project, id, other=None)",
    "diff": "(old, new)",
    "import_pairs": "(pairs, a, b=None, *, project, id_column=None, id_a=None, id_b=None, score=None, "
    "scale=None, first_dataset=None, cardinality=None)",
    "sample": "(project, *, size)",
    "import_labels": "(project, labels, *, reviewer, known=False)",
    "refit": "(project, *, label_weight=None)",
    "results": "(project, *, rule='cutoffs', false_match_rate=None, evidence=False, trial=False, to=None, "
    "overwrite=False)",
    "token_key": "(out, *, spec=None)",
    "tokens": "(records, *, key, id_column=None, person=None, crosswalk=None, columns=None, date_order=None)",
    "release": "(project, *, study, source=None, columns=(), month=(), year=(), insist=(), linkages=0, "
    "rule='cutoffs')",
    "crosswalk": "(project, *, study)",
    "erase": "(project, ids, *, analyst, person=False, dry_run=False)",
    "changed": "(project, *, same=(), different=(), reviewer='')",
    "simulate": "(*, records, seed=0)",
}
PAIR_COLUMNS = ["id_a", "id_b", "weight", "probability", "decided_by"]


def run(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def assert_same(frame, path):
    written = read(path).astype({name: float for name in ("weight", "probability") if name in frame})
    pd.testing.assert_frame_equal(frame.astype(written.dtypes), written)


@pytest.fixture(scope="module")
def people():
    return engine.simulate(records=400, seed=3)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_names_and_signatures_never_change():
    assert set(engine.__all__) == {*SIGNATURES, "Release", "Results", "PairdeskError"} == set(dir(engine))
    for name, pinned in SIGNATURES.items():
        parameters = inspect.signature(getattr(engine, name)).parameters.values()
        assert str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters])) == pinned
    assert [one.name for one in dataclasses.fields(engine.Results)] == [
        "links",
        "review",
        "clusters",
        "summary",
        "household_links",
        "entities",
        "people",
        "entity_changes",
    ]


def test_importing_the_engine_and_its_commands_loads_nothing_heavy():
    script = "import sys, engine.cli.main; print({'pandas', 'pyarrow', 'scipy', 'numba'} & set(sys.modules))"
    root = Path(engine.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "set()"


def test_the_whole_loop_equals_the_command_lines(people):
    a, b, truth = people
    run("simulate", "--records", 400, "--seed", 3, "--out", ".")
    run("link", "a.csv", "b.csv", "--project", "commands", "--seed", 5)
    run("sample", "commands", "--size", 60, "--out", "sample.csv")
    engine.link(a, b, project="notebook", seed=np.int64(5))
    pairs = engine.sample("notebook", size=60)
    assert pairs[["id_a", "id_b"]].equals(read("sample.csv")[["id_a", "id_b"]])

    pairs["label"] = pairs["id_a"].map(truth.set_index("id_a")["id_b"]) == pairs["id_b"]
    pairs.to_csv("labels.csv", index=False)
    run("import-labels", "commands", "labels.csv", "--reviewer", "simulated")
    run("refit", "commands", "--lambda", 0.9)
    assert engine.import_labels("notebook", pairs, reviewer="simulated") == 60
    engine.refit("notebook", label_weight=0.9)

    for name, value in (("false_match_rate", 0.001), ("rule", "f-score")):
        run("export", "commands", "--out", name, "--" + name.replace("_", "-"), value)
        results = engine.results("notebook", **{name: value})
        assert list(results.links) == list(results.review) == PAIR_COLUMNS and results.clusters is None
        assert len(results.links) > 250
        assert_same(results.links, f"{name}/links.csv")
        assert_same(results.review, f"{name}/review.csv")
        written = json.loads(Path(name, "summary.json").read_text())
        assert results.summary | {"files": None} == written | {"files": None}


def test_one_table_is_deduplicated(people):
    both = pd.concat(people[:2])
    both.to_csv("a.csv", index=False)
    run("link", "a.csv", "--project", "commands")
    run("export", "commands", "--out", "out")
    engine.link(both, project="notebook")
    assert_same(engine.results("notebook").clusters, "out/clusters.csv")


def test_a_register_is_kept_from_a_notebook(people):
    a, b, _ = people
    engine.link(a, b[:200], b[100:300], project="register")
    before = engine.results("register")
    assert set(before.entities["source"]) == {"a", "b", "c"} and before.entity_changes is None
    assert engine.add("register", b[300:], source="c")["new"] == 100
    engine.choose_values("register", {"age": "omit"})
    assert engine.rules("register", never="sex")["rule"].tolist() == ["Never link where sex differs"]
    after = engine.results("register")
    assert len(after.entities) == len(before.entities) + 100 and "age" not in after.people
    link = after.links.iloc[0]
    named = f"{link['source_a']}:{link['id_a']}", f"{link['source_b']}:{link['id_b']}"
    assert engine.explain("register", *named)["weight"][0] == pytest.approx(link["weight"], abs=1e-3)
    run("export", "register", "--out", "with")
    engine.undo_add("register")
    run("export", "register", "--out", "without")
    assert len(engine.results("register").entities) == len(before.entities)
    assert (engine.diff("with", "without")["change"] == "lost").sum() > 50


def test_a_frames_types_and_a_spec_made_for_files_change_nothing(people):
    a, b, _ = people
    engine.link(a, b, project="text")
    typed = a.replace("", None).astype({"age": float, "sex": "category"}).set_index("id")
    typed["house_number"] = [int(one) if at % 2 else one for at, one in enumerate(a["house_number"])]
    b.to_csv("b.csv", index=False)
    Path("spec.toml").write_text('version = 1\n[a]\nformat = "delimited"\nheader_line = 3')
    engine.link(typed, "b.csv", project="typed", spec="spec.toml")
    assert engine.results("typed").links.equals(engine.results("text").links)


def test_row_numbers_are_not_taken_for_ids_in_silence(people):
    with pytest.warns(UserWarning, match="row numbers from 1") as caught:
        engine.link(people[0].drop(columns="id"), people[1], project="census")
    assert caught[0].filename == __file__


def test_scored_pairs_are_imported_and_no_copy_of_a_frame_is_left(people, tmp_path, monkeypatch):
    a, b, truth = people
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.warns(UserWarning, match="no labels have checked"):
        engine.import_pairs(truth.assign(bits=10.0), a, b, project="checked", scale="log2-odds")
    links = engine.results("checked").links
    assert len(links) == len(truth) and links["probability"].tolist() == pytest.approx([1024 / 1025] * 300)
    assert [path.name for path in tmp_path.iterdir()] == ["checked"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: engine.link(a, project="p", cardinality="1:1"), "one of one-to-one"),
        (lambda a: engine.link(a, project="p", id_column="case"), 'no column "case"'),
        (lambda a: engine.link(a[:0], project="p"), "no records"),
        (lambda a: engine.link(a, project="p", seed=-1), "cannot be negative"),
        (lambda a: engine.import_pairs(a, a, project="p", scale="bits"), "one of probability"),
        (lambda a: engine.refit("p", label_weight=float("nan")), "from 0 to 1"),
        (lambda a: engine.sample("p", size=0), "at least 1"),
        (lambda a: engine.results("p", rule="best"), "one of cutoffs"),
        (lambda a: engine.results("p", rule="count", false_match_rate=0.1), "goes with"),
        (lambda a: engine.results("p"), "no Pairdesk project"),
    ],
)
def test_mistakes_are_named(people, call, message):
    with pytest.raises(engine.PairdeskError, match=message):
        call(people[0])
    assert not Path("p").exists()


def test_the_manuals_examples_run():
    page = Path(__file__).parents[2] / "docs" / "scripts.md"
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)), names)
    assert names["found"].summary["labels"] == 100 and len(names["joined"]) == len(names["found"].links)
