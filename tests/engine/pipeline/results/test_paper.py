import re
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from engine.cli.main import app
from engine.errors import PairdeskError
from engine.export.figures import FORMATS, draw_regions, figure_bytes
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.paper import compare_models, divide_by_region, residuals
from engine.simulation.census import Simulation, simulate, write_simulation
from engine.spec.blocking import Pass
from engine.spec.linkage import Spec, read_spec
from engine.spec.model import ModelSpec
from tests.benchmarks.winkler import BLOCKING, FIELDS
from tests.linked import link_files

AREAS = ["North", " NORTH "] * 400 + ["pay_$_2020_$"] * 500 + ["East"] * 100 + [""] * 100


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("files"), simulate(1_500)
    write_simulation(Simulation(made.a.append_column("area", pa.array(AREAS)), made.b, made.truth), folder)
    return folder


@pytest.fixture
def analysis(files, tmp_path):
    spec = Spec(1, FIELDS, (BLOCKING, Pass(BLOCKING.keys[:1])))
    return link_files(files / "a.csv", files / "b.csv", spec, tmp_path / "project")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_models_are_compared_without_changing_the_project(analysis, files, tmp_path):
    figure = tmp_path / "fits.svg"
    arguments = ["--truth", files / "truth.csv", "--model", "i1", "--base", 5, "--figure", figure]
    output = run("compare-models", analysis.project.folder, *arguments)
    current, i1 = compare_models(analysis, ["i1"], files / "truth.csv", 5).results
    assert current.efficacy[-1].share_of_matches > 0.97 and i1.fit.model.states == 5
    assert f"{i1.efficacy[0].links:,} ({i1.efficacy[0].share_of_matches:.3f})" in output
    assert figure.read_text().startswith("<?xml")
    assert open_analysis(analysis.project.folder).state == analysis.state


def test_weighted_labels_stand_in_for_the_truth(analysis, files):
    assert compare_models(analysis, ["i1"]).curves == {}
    truth = {tuple(line.split(",")) for line in (files / "truth.csv").read_text().splitlines()}
    drawn = [(draw.id_a, draw.id_b) for draw in draw_sample(analysis, 400)]
    verdicts = [(*ids, "match" if ids in truth else "nonmatch") for ids in drawn]
    record_labels(analysis.project.folder, "simulated", verdicts)
    labelled = open_analysis(analysis.project.folder)
    by_labels, by_truth = (compare_models(labelled, ["i1"], path) for path in (None, files / "truth.csv"))
    assert "each standing for" in by_labels.basis and by_labels.results[1].fit.label_weight == 0
    estimated, true = (one.results[0].efficacy[-1].share_of_matches for one in (by_labels, by_truth))
    assert estimated == pytest.approx(true, abs=0.02)


def test_a_truth_with_no_candidate_in_it_is_refused(analysis, tmp_path):
    (tmp_path / "truth.csv").write_text("id_a,id_b\n")
    with pytest.raises(PairdeskError, match="no candidate pair"):
        compare_models(analysis, [], tmp_path / "truth.csv")


def test_the_anchored_models_residuals_name_households_only_when_it_leaves_them_out(analysis):
    assert not any(one.dependent for one in residuals(analysis) if one.among == "nonmatches")
    without = refit(analysis, ModelSpec(classes=2, frequencies=False))  # which would count combinations
    dependent = {(one.among, one.fields) for one in residuals(without) if one.dependent}
    assert ("nonmatches", ("street_name", "block")) in dependent
    assert ("matches", ("marital_status", "sex")) not in dependent
    assert "street_name and block" in run("residuals", analysis.project.folder)


def test_regions_add_up_to_the_whole_and_say_whose_parameters_they_have(analysis):
    fitted = refit(analysis, ModelSpec("i1", region="area"))
    divided = divide_by_region(fitted, "area")
    assert [(one.name, one.records, one.parameters) for one in divided.regions] == [
        ("North", 800, "its own"),
        ("pay_$_2020_$", 500, "its own"),
        ("(blank)", 100, "whole file"),
        ("East", 100, "whole file"),
    ]
    histograms = divided.histograms()
    assert np.sum([one.pairs for one in histograms.values()], axis=0) == pytest.approx(fitted.histogram.pairs)
    assert list(divided.histograms(["east"])) == ["East"]


@pytest.mark.parametrize(
    ("file_format", "start"), list(zip(FORMATS, (b"\x89PNG", b"<?xml", b"%PDF"), strict=True))
)
def test_the_same_figure_is_the_same_file(analysis, tmp_path, file_format, start):
    path = tmp_path / f"regions.{file_format}"
    run("histogram", analysis.project.folder, "--by", "area", "--region", AREAS[900], "--out", path)
    regions = divide_by_region(analysis, "area").histograms([AREAS[900]])
    again = figure_bytes(partial(draw_regions, regions=regions, cutoffs=analysis.cutoffs), file_format)
    assert path.read_bytes() == again and again.startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["histogram", "--out", "weights.jpg"], r"must end in \.png"),
        (["histogram", "--out", "w.png", "--by", "county"], 'no column "county"'),
        (["histogram", "--out", "w.png", "--by", "area", "--region", "West"], 'no region "West"'),
        (["compare-models", "--model", "g2"], "not a model"),
        (["compare-models", "--figure", "fits.png"], "needs a truth file"),
    ],
)
def test_mistakes_are_named(analysis, arguments, message):
    with pytest.raises(PairdeskError, match=message):
        run(*arguments, analysis.project.folder)


def test_the_manual_names_real_functions_and_its_spec_fits(analysis, tmp_path):
    root = Path(__file__).parents[4]
    page = (root / "docs" / "methods.md").read_text(encoding="utf-8")
    named = re.findall(r"`(\S+\.py)`: `(\w+)`", page)
    assert len(named) > 10
    for module, function in named:
        assert f"def {function}(" in (root / "engine" / module).read_text(encoding="utf-8")
    (tmp_path / "spec.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    fit = refit(analysis, replace(read_spec(tmp_path / "spec.toml").model, iterations=5)).fit
    assert fit.model.name == "g1" and fit.fields[0].household[-1] <= 0.05
