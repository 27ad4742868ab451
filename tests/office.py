"""Small simulated projects with a queue to review, and clerks who work them without a window."""

import shutil
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.saving import set_cutoffs
from engine.simulation.census import simulate, write_simulation
from engine.spec.blocking import Key, Pass
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_files

QUEUED = 120  # at least
_BY_ID = Source(id_column="id")
_PASSES = (Pass((Key("block"),)),)


@cache
def _two_files(root):
    write_simulation(simulate(400), root / "files")
    spec = Spec(SPEC_VERSION, a=_BY_ID, b=_BY_ID, passes=_PASSES)
    analysis = link_files(root / "files" / "a.csv", root / "files" / "b.csv", spec, root / "office")
    weights = np.sort(analysis.scores.weight[analysis.ranking.linked(analysis.cutoffs)])
    return set_cutoffs(analysis, Cutoffs(analysis.cutoffs.upper, float(weights[QUEUED]))).project.folder


@cache
def _copied(root):
    people, paths = simulate(400), [root / "once.csv", root / "twice.csv"]
    first = people.b.slice(0, 40)
    copies = first.set_column(0, "id", pa.array([f"C{id[1:]}" for id in first["id"].to_pylist()]))
    for table, path in zip((people.a, pa.concat_tables([people.b, copies])), paths, strict=True):
        pyarrow.csv.write_csv(table, path)
    return link_files(*paths, open_analysis(_two_files(root)).spec, root / "rivalry").project.folder


@pytest.fixture
def rivalry(tmp_path_factory, tmp_path):
    """A linkage in which some records of the second file come twice, and so are each other's rivals."""
    return shutil.copytree(_copied(tmp_path_factory.getbasetemp()), tmp_path / "rivalry")


@cache
def _one_file(root):
    simulated = simulate(200)
    pyarrow.csv.write_csv(pa.concat_tables([simulated.a, simulated.b]), root / "people.csv")
    spec = Spec(SPEC_VERSION, a=_BY_ID, passes=_PASSES)
    return link_files(root / "people.csv", None, spec, root / "duplicates").project.folder


@pytest.fixture
def office(tmp_path_factory, tmp_path):
    """The folder of a private linkage of two files."""
    return shutil.copytree(_two_files(tmp_path_factory.getbasetemp()), tmp_path / "office")


@pytest.fixture
def duplicates(tmp_path_factory, tmp_path):
    """The folder of a private deduplication."""
    return shutil.copytree(_one_file(tmp_path_factory.getbasetemp()), tmp_path / "duplicates")


def desk_of(path, name="clerk", analyst=False):
    return Desk(Reviewing(path, name, analyst=analyst))


def shown(desk):
    card = desk.view().card
    return card and card.ids


def answer(desk, count, verdict="match"):
    """Give up to `count` pairs this verdict, as the screen would, and return them."""
    pairs = []
    while len(pairs) < count and (pair := shown(desk)):
        pairs.append(pair)
        desk.decide(verdict)
        desk.prepare_next()
    return pairs


def links_of(folder):
    analysis = open_analysis(folder)
    links = analysis.ranking.linkage(analysis.cutoffs).links
    ids = analysis.a.ids.take(links.a).to_pylist(), analysis.b.ids.take(links.b).to_pylist()
    return set(zip(*ids, strict=True))
