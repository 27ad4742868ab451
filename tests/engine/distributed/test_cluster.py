"""A real scheduler and two worker processes, on loopback."""

import gc
import operator
import re
import shutil
import socket

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import pytest
from distributed import Client, WorkerPlugin
from msgspec.structs import replace
from typer.testing import CliRunner

import engine
from engine.cli.main import app
from engine.compare import excerpts, record_groups
from engine.compare import pruning as pruner
from engine.distributed import by_file, cluster, comparing, housemates, partitions, standard
from engine.errors import Cancelled, PairdeskError
from engine.model import pruning
from engine.model.anchored import in_parts
from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.project.analysis import open_analysis
from engine.simulation.census import simulate, write_simulation
from engine.spec.blocking import Key, Pass
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.store import runs
from tests.linked import link_files, link_on_cluster, link_several
from tests.scenarios.files import make_files, write_files
from tests.scenarios.hazards.recording import SeveralEmails
from tests.scenarios.scenario import Scenario

pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

AUTOMATIC = Spec(SPEC_VERSION)
# The last pass has two huge blocks, and so many pairs that the hopeless ones are only counted.
SKEWED = replace(
    AUTOMATIC,
    passes=(
        Pass((Key("last_name", "soundex"), Key("first_name", "prefix", 1))),
        Pass((Key("phone"),)),
        Pass((Key("sex"),)),
    ),
)


IN_WORKERS = (
    (record_groups, "PART_PAIRS", 3000),
    (excerpts, "SAMPLED_RECORDS", (1200, 300)),
    (excerpts, "_WITHIN_ONE_TABLE", 1),
    (pruner, "ALWAYS_RETAINED", 100_000),
)


class SmallParts(WorkerPlugin):
    """Also for a worker that replaces a killed one."""

    def setup(self, worker):
        for setting in IN_WORKERS:
            setattr(*setting)


@pytest.fixture(scope="module")
def running():
    with cluster.local_cluster(workers=2) as started:
        with Client(started, set_as_default=False) as client:
            client.register_plugin(SmallParts())
        yield started


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_simulation(simulate(700, seed=3), folder)
    return folder / "a.csv", folder / "b.csv"


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 17_000)
    monkeypatch.setattr(standard, "PART_RECORDS", 400)
    monkeypatch.setattr(comparing, "TASK_PAIRS", 90_000)
    monkeypatch.setattr(pruner, "THINNED_ABOVE", 500)
    monkeypatch.setattr(by_file, "LARGEST_SENT", 500)
    monkeypatch.setattr(housemates, "TASK_HOUSEHOLDS", 120)
    for setting in IN_WORKERS:
        monkeypatch.setattr(*setting)


def assert_same(found, expected):
    assert found.spec == expected.spec
    assert found.warnings == expected.warnings
    assert found.state.blocking_loss == expected.state.blocking_loss
    for ours, theirs in ((found.a, expected.a), (found.b, expected.b)):
        assert ours.ids.equals(theirs.ids)
        assert ours.columns.equals(theirs.columns)
        assert (ours.source, ours.fingerprint) == (theirs.source, theirs.fingerprint)
    assert found.comparisons.fields == expected.comparisons.fields
    assert found.state.look_alikes == expected.state.look_alikes is not None  # named by their content
    for name in ("patterns", "counts", "a", "b", "pattern", "found_by", "share_a", "share_b"):
        assert np.array_equal(getattr(found.comparisons, name), getattr(expected.comparisons, name)), name
    links, local_links = (one.ranking.linkage(one.cutoffs).links for one in (found, expected))
    assert len(links) > 300
    assert np.array_equal(
        [links.a, links.b, links.weight], [local_links.a, local_links.b, local_links.weight]
    )


def killing_a_worker(running, in_stage):
    """A progress callback, and the list in which it notes the deed."""
    with Client(running, set_as_default=False) as client:
        client.wait_for_workers(2)
        victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
    killed = []

    def kill_midway(stage, done):
        if stage == in_stage and done and not killed:
            victim.kill()
            killed.append(done)

    return kill_midway, killed


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_WHOLE", 0)
    monkeypatch.setattr(pruning, "MANY_PAIRS", 0)
    monkeypatch.setattr(pruning, "MANY_RECORDS", 0)
    monkeypatch.setattr(runs, "LARGEST_IN_MEMORY", 1000)


def test_a_large_linkage_is_scored_by_the_workers_as_by_one_machine(
    running, files, tmp_path, monkeypatch, as_if_large
):
    expected = link_files(*files, Spec(SPEC_VERSION), tmp_path / "local")
    assert expected.comparisons.pruned
    assert "housemates" in expected.scores.terms

    monkeypatch.setattr(in_parts, "score_anchored", None)  # the client scores nothing
    kill_midway, killed = killing_a_worker(running, "Scoring the pairs")
    found = link_on_cluster(
        *files, expected.spec, tmp_path / "cluster", running.scheduler_address, kill_midway
    )
    assert killed
    assert_same(found, expected)
    assert isinstance(found.comparisons.a.base, np.memmap)
    assert not found.project.leftovers()


def test_links_equal_the_local_run_although_a_worker_is_killed(running, files, tmp_path):
    kill_midway, killed = killing_a_worker(running, "Comparing pairs")
    link_on_cluster(*files, SKEWED, tmp_path / "cluster", running.scheduler_address, kill_midway)
    assert killed
    found = open_analysis(tmp_path / "cluster")
    assert found.comparisons.dropped.any()
    assert_same(found, link_files(*files, SKEWED, tmp_path / "local"))
    assert not found.project.leftovers()

    allocated = pa.total_allocated_bytes()
    desk = Desk(Reviewing(tmp_path / "cluster", "clerk"))
    assert desk.view().card
    assert pa.total_allocated_bytes() - allocated < found.a.columns.nbytes / 10  # the records stay on disk


def test_rare_words_are_refused_if_asked_for_and_replaced_aloud_if_proposed(running, tmp_path):
    write_files(
        make_files(Scenario(records=100, records_b=100, fields=("company",), subject="companies")), tmp_path
    )

    def link(spec):
        paths = tmp_path / "a.csv", tmp_path / "b.csv"
        return link_on_cluster(*paths, spec, tmp_path / "project", running.scheduler_address)

    found = link(AUTOMATIC)
    (field,) = found.spec.fields
    assert field.comparator == "bigram"
    assert any("does not work on a cluster" in warning for warning in found.warnings)
    for spec in (
        replace(AUTOMATIC, fields=(replace(field, comparator="rare-words", cuts=()),)),
        replace(AUTOMATIC, fields=(field,), passes=(Pass((Key("company", "nearest", 5),)),)),
    ):
        with pytest.raises(PairdeskError, match="does not work on a cluster"):
            link(spec)


def test_distances_work_but_lists_and_grids_are_refused_or_replaced_aloud(running, tmp_path):
    fields, hazards = ("given", "surname", "email", "coordinates"), (SeveralEmails(0.5),)
    write_files(make_files(Scenario(records=100, records_b=100, fields=fields, hazards=hazards)), tmp_path)
    paths = tmp_path / "a.csv", tmp_path / "b.csv"

    def link(spec):
        return link_on_cluster(*paths, spec, tmp_path / "project", running.scheduler_address)

    found = link(AUTOMATIC)
    assert any("a list as one text" in warning for warning in found.warnings)
    assert found.comparisons.fields == link_files(*paths, found.spec, tmp_path / "local").comparisons.fields
    site, email = (
        next(one for one in found.spec.fields if one.kind == kind) for kind in ("coordinates", "email")
    )
    for spec in (
        replace(AUTOMATIC, fields=(replace(email, a=replace(email.a, separators=(";",))),)),
        replace(AUTOMATIC, fields=(site,), passes=(Pass((Key(site.name, "grid", 50),)),)),
    ):
        with pytest.raises(PairdeskError, match="does not work on a cluster"):
            link(spec)


def test_a_persons_earlier_values_are_left_out_aloud(running, tmp_path):
    simulation = simulate(100, seed=4)
    visits = simulation.a.to_pandas().rename(columns={"id": "patient"})
    pd.concat([visits[:20].assign(last_name="FORMER"), visits]).to_csv(tmp_path / "a.csv", index=False)
    pyarrow.csv.write_csv(simulation.b, tmp_path / "b.csv")
    paths, reading = [tmp_path / "a.csv", tmp_path / "b.csv"], {"person_column": ["patient"]}
    found = link_several(paths, tmp_path / "project", scheduler=running.scheduler_address, reading=reading)
    assert any("only each person's last value is compared for last_name." in one for one in found.warnings)


def test_one_large_parquet_file_without_ids_is_deduplicated_as_it_is_locally(running, tmp_path, as_if_large):
    simulation = simulate(500, seed=4)
    path = tmp_path / "people.parquet"
    people = pa.concat_tables([simulation.a, simulation.b]).drop_columns("id")
    pyarrow.parquet.write_table(people, path, row_group_size=300)
    flags = "--project", str(tmp_path / "cluster"), "--scheduler", running.scheduler_address
    tasks_before = running.scheduler.n_tasks
    assert CliRunner().invoke(app, ["link", str(path), *flags], catch_exceptions=False).exit_code == 0
    assert running.scheduler.n_tasks > tasks_before
    expected = link_files(path, None, AUTOMATIC, tmp_path / "local")
    assert expected.comparisons.pruned
    assert_same(open_analysis(tmp_path / "cluster"), expected)


def test_linking_again_with_a_column_gone_gives_the_same_links_and_warnings(running, files, tmp_path):
    (folder := tmp_path / "fewer").mkdir()
    fewer = [folder / path.name for path in files]
    for path, copy in zip(files, fewer, strict=True):
        pd.read_csv(path, dtype=str).drop(columns="phone").to_csv(copy, index=False)
    link_files(*files, SKEWED, tmp_path / "local")
    shutil.copytree(tmp_path / "local", tmp_path / "cluster")
    said = []
    for name, scheduler in (("local", None), ("cluster", running.scheduler_address)):
        with pytest.warns() as caught:
            engine.link(*fewer, project=tmp_path / name, scheduler=scheduler)
        said.append([str(one.message) for one in caught])
    assert said[0] == said[1]
    assert any("the files lack their columns: phone" in message for message in said[1])
    assert_same(open_analysis(tmp_path / "cluster"), open_analysis(tmp_path / "local"))


def test_three_large_files_are_linked_as_they_are_locally(running, files, tmp_path, as_if_large):
    second = pd.read_csv(files[1], dtype=str)
    second[:400].to_csv(tmp_path / "b.csv", index=False)
    second[300:].rename(columns={"last_name": "surname"}).to_csv(tmp_path / "c.csv", index=False)
    paths = files[0], tmp_path / "b.csv", tmp_path / "c.csv"
    found, expected = (
        link_several(paths, tmp_path / name, duplicates=("c",), scheduler=scheduler)
        for name, scheduler in (("cluster", running.scheduler_address), ("local", None))
    )
    assert expected.comparisons.pruned
    assert {"housemates", "sources"} <= set(expected.scores.terms)
    assert_same(found, expected)


def test_a_scratch_file_lasts_as_long_as_the_last_array_that_is_mapped_from_it(running, tmp_path):
    with cluster.connect(running.scheduler_address, print) as client:
        workers = cluster.Cluster(client=client, scratch=tmp_path)
        whole = workers.run("", np.arange, 1000)
        part = workers.run("", operator.getitem, whole, slice(500, None))[100:]
        del whole
        gc.collect()
        assert workers.run("", np.sum, part) == sum(range(600, 1000))
        assert len(list(tmp_path.iterdir())) == 1
        del part
        gc.collect()
        assert not list(tmp_path.iterdir())


def test_a_title_line_breaks_in_cells_and_a_late_accent_survive_partitioning(running, tmp_path):
    people = simulate(900, seed=5).a
    people = people.append_column("address", pc.binary_join_element_wise(people["block"], "Flat, 1", "\n"))
    pyarrow.csv.write_csv(people, text := pa.BufferOutputStream())
    path = tmp_path / "people.csv"
    path.write_bytes(
        b"Spring extract\n" + text.getvalue().to_pybytes() + "Z1,José,Muñoz,,,,,,,,\n".encode("cp1252")
    )
    with cluster.connect(running.scheduler_address, print) as client:
        found = partitions.read_in_parts(
            cluster.Cluster(print, client=client, scratch=tmp_path), path, AUTOMATIC.a, "a"
        )
    expected = partitions.read_records(path)
    assert found.ids.num_chunks > 2
    assert found.columns.equals(expected.columns)
    assert (found.source, found.notes) == (expected.source, expected.notes)


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("A0000001,JO,LEE,,,,,,,", 'id "A0000001" is repeated'),
        ("A9,JO,LEE", r"Line (\d+) .* ragged.*Add ([\d,]+)"),
    ],
)
def test_a_mistake_in_a_late_part_is_named(running, files, tmp_path, last_line, message):
    path = tmp_path / "a.csv"
    path.write_text(files[0].read_text() + last_line + "\n")
    with pytest.raises(PairdeskError, match=message) as refusal:
        link_on_cluster(path, files[1], AUTOMATIC, tmp_path / "project", running.scheduler_address)
    if numbers := re.search(message, str(refusal.value)).groups():
        assert sum(int(number.replace(",", "")) for number in numbers) == 702


def test_too_many_pairs_are_refused_before_comparing(running, files, tmp_path, monkeypatch):
    monkeypatch.setattr(comparing, "MAX_CANDIDATES", 1000)
    with pytest.raises(PairdeskError, match='pass "sex" gives'):
        link_on_cluster(*files, SKEWED, tmp_path / "project", running.scheduler_address)


def test_cancelling_leaves_no_scratch_files(running, files, tmp_path):
    def cancel(stage, done):
        if stage == "Pairing the columns":
            raise Cancelled

    with pytest.raises(Cancelled):
        link_on_cluster(*files, AUTOMATIC, tmp_path / "project", running.scheduler_address, cancel)
    assert not list((tmp_path / "project").glob(".*"))


def test_a_local_cluster_listens_on_loopback_only(running):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [one for process in processes for one in process.net_connections()]
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}


def test_an_unreachable_scheduler_gets_a_plain_message(files, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(PairdeskError, match=f"No Dask scheduler answers at {address}"):
            link_on_cluster(*files, AUTOMATIC, tmp_path / "project", address)
    assert not (tmp_path / "project").exists()
