"""A pytest plugin: small linked projects, and reading back what is exported from them."""

import csv
import json
import shutil

import pyarrow as pa
import pytest
from typer.testing import CliRunner

from engine.cli.main import app
from engine.pipeline.project.analysis import open_analysis
from engine.simulation.census import Simulation, simulate, write_simulation
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_files

RECORDS = 600
SPEC = Spec(SPEC_VERSION, a=Source(id_column="id"), b=Source(id_column="id"))
HOSTILE = "<b>a&b $_x_$"  # a column's name


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, records):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def pairs(path):
    return {(row["id_a"], row["id_b"]) for row in rows(path)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture(scope="session")
def census(tmp_path_factory):
    """A folder with a.csv, b.csv, truth.csv, and one.csv with the records of both."""
    folder = tmp_path_factory.mktemp("census")
    made = simulate(RECORDS, difficulty="rural")
    notes = ["=1+1", "<i>north</i>", "007"] * (RECORDS // 3)
    write_simulation(Simulation(made.a.append_column(HOSTILE, pa.array(notes)), made.b, made.truth), folder)
    link_files(folder / "a.csv", folder / "b.csv", SPEC, folder / "two")
    second = (folder / "b.csv").read_text(encoding="utf-8").splitlines()
    with (folder / "one.csv").open("w", encoding="utf-8", newline="") as file:
        both = csv.DictWriter(file, next(csv.reader(second)), extrasaction="ignore")
        both.writeheader()
        both.writerows(rows(folder / "a.csv") + rows(folder / "b.csv"))
    link_files(folder / "one.csv", None, SPEC, folder / "one")
    return folder


@pytest.fixture
def two_files(census, tmp_path):
    return open_analysis(shutil.copytree(census / "two", tmp_path / "two"))


@pytest.fixture
def one_file(census, tmp_path):
    return open_analysis(shutil.copytree(census / "one", tmp_path / "one"))
