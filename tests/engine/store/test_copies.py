"""Copies of a project's records: who can read them, and what a kill leaves of them."""

import os
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from engine.pipeline.clerical.offline import write_batch_file
from engine.pipeline.clerical.sampling import write_sample
from engine.pipeline.clerical.team import cut_batches
from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.backups import back_up, restore
from engine.pipeline.project.check import check_project
from engine.pipeline.results.audit import export_audit
from engine.pipeline.results.export import export
from engine.records.read.files import read_records
from engine.review.batches import BatchPlan
from engine.simulation.census import simulate, write_simulation
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.store.access import guard_project
from engine.store.files import clear_stages, staging
from tests.office import answer, desk_of, office  # noqa: F401

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.parent.name != "receipts"]
    return {stat.S_IMODE(path.stat().st_mode) & 0o777 for path in paths if path.is_file()}


def copies_of(project, out):
    analysis = open_analysis(project)
    cut_batches(analysis, "lead", BatchPlan(5, 0))
    write_batch_file(analysis, "lead", 1, "away", out / "one.pairbatch")
    answer(desk_of(out / "one.pairbatch", "away"), 1)
    write_sample(analysis, 5, out / "sample.csv")
    export_audit(analysis, out / "audit", "csv")
    export(analysis, out / "export")
    back_up(project, out / "backup.zip")
    restore(out / "backup.zip", out / "restored")
    return out


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_no_copy_is_more_open_than_the_file(office, tmp_path, mode):  # noqa: F811
    (source := tmp_path / "a.csv").touch(mode)
    guard_project(office, [source])
    answer(desk_of(office), 1)
    assert modes(office, copies_of(office, tmp_path / "out")) == {mode}


@posix
@pytest.mark.parametrize("way", ["path", "table"])
@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_a_project_is_as_open_as_the_files_that_it_links(tmp_path, way, mode):
    write_simulation(simulate(60), tmp_path)
    (tmp_path / "b.csv").chmod(mode)
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    sources = paths if way == "path" else list(map(read_records, paths))
    run(plan_link(sources, Spec(SPEC_VERSION), tmp_path / "project"))
    assert modes(tmp_path / "project") == {mode} and (tmp_path / "project").stat().st_mode & 0o666 == mode


@posix
def test_a_closed_folder_guards_its_files_too(office, tmp_path):  # noqa: F811
    (tmp_path / "home").mkdir(0o700)
    (source := tmp_path / "home" / "a.csv").touch(0o644)
    guard_project(office, [source])
    assert modes(office) == {0o600}


@posix
def test_a_teams_project_stays_the_teams_whatever_the_umask(office, tmp_path):  # noqa: F811
    back_up(office, tmp_path / "backup.zip")
    (tmp_path / "backup.zip").chmod(0o600)
    (tmp_path / "share").mkdir()
    (tmp_path / "share").chmod(0o2770)
    os.umask(0o077)
    restore(tmp_path / "backup.zip", project := tmp_path / "share" / "project")
    answer(desk_of(project), 1)
    cut_batches(open_analysis(project), "lead", BatchPlan(5, 0))
    assert modes(project) == {0o640}
    assert {one.stat().st_mode & 0o777 for one in (project, *project.rglob("*")) if one.is_dir()} == {0o770}


_KILLED = """
import os, sys
from pathlib import Path
from engine.pipeline.project import backups
getattr(backups, sys.argv[1])(*map(Path, sys.argv[2:]), lambda _, share: share > 0.6 and os._exit(9))
"""


def test_a_kill_leaves_nothing_hidden_and_the_next_try_clears_it(office, tmp_path):  # noqa: F811
    out = tmp_path / "out"
    for command, paths in ((back_up, (office, out / "b.zip")), (restore, (out / "b.zip", out / "again"))):
        assert subprocess.run([sys.executable, "-c", _KILLED, command.__name__, *paths]).returncode == 9
        assert list(out.rglob("*unfinished*")) and not list(out.rglob(".unfinished*"))
        command(*paths)
        assert not list(out.rglob("*unfinished*"))
    assert not check_project(out / "again").problems


def test_a_stage_in_use_is_left_alone(tmp_path):
    with staging(tmp_path) as stage:
        clear_stages(tmp_path)
        assert stage.is_dir()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("way", ["contents", "folder", "backslashes"])
def test_a_backup_that_was_zipped_again_restores_and_mends(office, tmp_path, monkeypatch, way):  # noqa: F811
    pairs = answer(desk_of(office), 2)
    root, base = (office, ".") if way == "contents" else (office.parent, office.name)
    backup = Path(shutil.make_archive(tmp_path / "zips" / "again", "zip", root, base))
    if way == "backslashes":
        with zipfile.ZipFile(backup) as old, zipfile.ZipFile(backup := tmp_path / "b.zip", "w") as new:
            for name in old.namelist():
                new.writestr(name.replace("/", "\\"), old.read(name))
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    restore(backup, Path())
    assert Path("pairdesk.json").exists() and len(open_analysis(here).labels) == len(pairs)
    shutil.rmtree(here / "records")
    assert "records/" in restore(backup, Path())
    assert not check_project(here).problems
