import csv
import logging

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from msgspec.structs import replace
from scipy.special import expit, logit
from typer.testing import CliRunner

from engine.cli.main import app
from engine.errors import PairdeskError
from engine.model.imported.score_scales import as_log_odds
from engine.pipeline.linking.fitting import refit
from engine.pipeline.linking.import_pairs import import_pairs
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.records.read.pair_table import PairColumns, read_pair_table
from engine.review.ids import pair_ids
from engine.simulation.census import simulate, write_simulation
from engine.spec.linkage import Spec

NAMES = ["ANNA,BERG", "CARL,DIAZ", "EVE,FORD", "GUS,HALE"]
WORKED_OUT = PairColumns()


def scored(analysis):
    ids = pair_ids(analysis.a, analysis.b, analysis.pairs.a, analysis.pairs.b)
    return dict(zip(ids, analysis.scores.probability.tolist(), strict=True))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def opened(tmp_path):
    """Imports a table typed as text, over files whose ids are a0 to a3 and b0 to b3."""

    def open_pairs(text, columns=WORKED_OUT, prefixes="ab", id_column="id"):
        paths = [tmp_path / name for name in ("a.csv", "b.csv")[: len(prefixes)]]
        for path, prefix, names in zip(paths, prefixes, (NAMES, NAMES[::-1]), strict=False):
            rows = [f"{prefix}{at},{name}" for at, name in enumerate(names)]
            path.write_text("\n".join([f"{id_column},first_name,surname", *rows]))
        (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
        table = read_pair_table(tmp_path / "pairs.csv")
        return import_pairs(table, columns, *[*paths, None][:2], Spec(1), tmp_path / "project")

    return open_pairs


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id_a,id_b,probability\na0,b3,0.8\na1,b1,0.2", WORKED_OUT),
        ("\ufeffProbability;ID B;ID A\r\n0,8; b3 ;a0\r\n20%;b1;a1\r\n", WORKED_OUT),
        ("x,y,prob\nb3,a0,0.8\na1,b1,2e-1", WORKED_OUT),
        ("x,y,score\na0,b3,2\na1,b1,−2", PairColumns(scale="log2-odds")),
        (f"note,x,y,z\nhi,a0,b3,{np.log(4)}\nho,a1,b1,{-np.log(4)}", PairColumns("x", "y", "z", "log-odds")),
        ("match_weight,match_probability,id_l,id_r\n2,0.8,a0,b3\n-2,0.2,a1,b1", WORKED_OUT),
        ("AGE_L,AGE_R,ID_R,ID_L,Match Weight\n30,31,b3,a0,2\n5,50,b1,a1,-2", WORKED_OUT),
    ],
)
def test_every_way_of_writing_the_same_pairs_gives_the_same_project(opened, text, columns):
    assert scored(opened(text, columns).analysis) == pytest.approx({("a0", "b3"): 0.8, ("a1", "b1"): 0.2})


def test_repeats_and_pairs_of_one_record_are_left_out_with_a_note(opened):
    imported = opened("x,y,probability\na1,a0,0.4\na0,a1,0.7\na2,a2,1\na2,a3,1", prefixes="a")
    assert scored(imported.analysis) == pytest.approx({("a0", "a1"): 0.7, ("a2", "a3"): 1.0})
    assert "with itself: 1" in imported.notes[-2] and "highest score: 1" in imported.notes[-1]
    assert "no labels have checked" in imported.analysis.fit.warnings[0]


def test_the_pairs_can_name_the_id_column(opened):
    analysis = opened("match_weight,case_l,case_r\n0,a0,b3", id_column="case").analysis
    assert scored(analysis) == {("a0", "b3"): 0.5}


def test_data_sets_that_cannot_be_told_apart_are_asked_about(opened):
    text = "match_weight,source_dataset_l,source_dataset_r,id_l,id_r\n0,new,old,n3,n0\n0,old,old,n1,n2"
    with pytest.raises(PairdeskError, match="calls its data sets new and old"):
        opened(text, prefixes="nn")
    imported = opened(text, PairColumns(first_dataset="old"), prefixes="nn")
    assert scored(imported.analysis) == {("n0", "n3"): 0.5} and "within one file: 1" in imported.notes[-1]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("x,y,score\na0,b3,0.9", {}, 'what scale "score" is on'),
        ("x,y,z,w\na0,b3,0.9,1", {}, "which column of pairs.csv holds the score"),
        ("x,y,prob\na0,b3,0.9\na1,b9,0.2", {}, 'Line 3 of pairs.csv names "b9"'),
        ("x,y,prob\na0,b3,0.9\na1,b1,", {}, "Line 3 .* not a number"),
        ("x,y,prob\na0,b3,90", {}, "not a probability"),
        ("x;y;z\na0;b3;1,200\na1;b1;900", {"columns": PairColumns(scale="other")}, "decimal or thousands"),
        ("x,y,prob\n", {}, "no pairs"),
        ("x,y\na0,b3", {}, "three columns"),
        ("x,y,prob\na0,a1,0.5", {}, "only pairs within one file"),
        ("x,y,prob\na0,b3,0.5", {"id_column": "case"}, "which column of a.csv holds the ids"),
        ("x,y,prob\na0,b3,0.5", {"columns": PairColumns(score="p")}, 'no column "p"'),
    ],
)
def test_bad_tables_are_named_and_leave_no_project(opened, tmp_path, text, settings, message):
    with pytest.raises(PairdeskError, match=message):
        opened(text, **settings)
    assert not (tmp_path / "project").exists()


def test_a_score_on_any_scale_gets_the_log_odds_of_two_normal_classes():
    rng = np.random.default_rng(0)
    score = np.concatenate([rng.normal(40, 10, 40_000), rng.normal(70, 10, 10_000)])
    assert expit(as_log_odds(score, "other")) == pytest.approx(
        expit(0.3 * (score - 55) + logit(0.2)), abs=0.03
    )
    assert as_log_odds(np.ones(3), "other").tolist() == [0, 0, 0]
    assert (np.diff(as_log_odds(np.array([0, 1e-30, 0.5, 1 - 1e-15, 1]), "probability")) > 0).all()


def test_labels_correct_imported_scores_and_the_links_export(tmp_path):
    made, rng = simulate(800), np.random.default_rng(0)
    write_simulation(made, tmp_path)
    id_a, id_b = (made.truth[name].to_numpy() for name in ("id_a", "id_b"))
    true_log_odds = rng.normal(0, 3, len(id_a))
    is_match = rng.random(len(id_a)) < expit(true_log_odds)
    too_sure = expit(true_log_odds + 3)
    pyarrow.csv.write_csv(
        pa.table({"id_a": id_a, "id_b": id_b, "probability": too_sure}), tmp_path / "pairs.csv"
    )
    project = tmp_path / "project"
    run("import-pairs", *(tmp_path / name for name in ("pairs.csv", "a.csv", "b.csv")), "--project", project)

    verdicts = np.where(is_match, "match", "nonmatch").tolist()
    record_labels(project, "simulated", list(zip(id_a, id_b, verdicts, strict=True))[:300])
    before = open_analysis(project)
    after = refit(before, replace(before.spec.model, label_weight=None))
    assert before.scores.probability.sum() > 1.4 * is_match.sum()
    assert after.scores.probability.sum() == pytest.approx(is_match.sum(), rel=0.12)
    assert after.fit.warnings == ()

    run("export", project, "--out", tmp_path / "out")
    with (tmp_path / "out" / "links.csv").open(encoding="utf-8-sig") as file:
        assert set(id_a[:300][is_match[:300]]) < {row["id_a"] for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    ("link_type", "suffix"), [("link_only", "parquet"), ("link_and_dedupe", "csv"), ("dedupe_only", "csv")]
)
def test_splinks_own_predictions(tmp_path, link_type, suffix):
    """Both files number their records from 1, and Splink puts the second first."""
    import splink
    from splink import comparison_library

    made, database, frames = simulate(300), splink.DuckDBAPI(), []
    files = {"zulu": made.a} if link_type == "dedupe_only" else {"zulu": made.a, "alpha": made.b}
    paths = [tmp_path / name for name in ("a.csv", "b.csv")[: len(files)]]
    for path, (name, table) in zip(paths, files.items(), strict=True):
        table = table.drop_columns("id").append_column("person", pa.array(np.arange(1, 301)))
        pyarrow.csv.write_csv(table, path)
        frames.append(database.register(table, dataset_display_name=name))
    settings = splink.SettingsCreator(
        link_type=link_type,
        unique_id_column_name="person",
        comparisons=[
            comparison_library.JaroWinklerAtThresholds("first_name"),
            comparison_library.ExactMatch("age"),
        ],
        blocking_rules_to_generate_predictions=[splink.block_on("last_name")],
        probability_two_random_records_match=0.01,
    )
    predictions = splink.Linker(frames, settings, log_level=logging.ERROR).inference.predict()
    getattr(predictions, f"to_{suffix}")(str(tmp_path / f"predictions.{suffix}"))

    run("import-pairs", tmp_path / f"predictions.{suffix}", *paths, "--project", tmp_path / "project")
    expected = {}
    for row in predictions.as_record_list():
        ids = str(row["person_l"]), str(row["person_r"])
        if link_type == "dedupe_only":
            expected[ids] = row["match_probability"]
        elif row["source_dataset_l"] != row["source_dataset_r"]:
            expected[ids if row["source_dataset_l"] == "zulu" else ids[::-1]] = row["match_probability"]
    assert len(expected) > 100
    assert scored(open_analysis(tmp_path / "project")) == pytest.approx(expected, rel=1e-4)
