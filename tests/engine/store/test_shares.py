"""What Windows, shares and full disks do to a project, imitated so that it runs anywhere."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.check import check_project
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.export import ExportOptions, export
from engine.store import disk
from engine.store.files import write_atomically
from engine.store.team import load_docket, queue_path
from tests.engine.exported import pairs, run


@pytest.fixture
def folder(census, tmp_path):
    return shutil.copytree(census / "two", tmp_path / "two")


def hold_open(monkeypatch, path, tries):
    """Windows refuses to replace a file that a reader has open."""
    replace, refusals = Path.replace, iter(range(tries))

    def refusing(source, target):
        if target == path and next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    return refusals


def test_a_save_waits_for_a_reader(folder, monkeypatch):
    refusals = hold_open(monkeypatch, queue_path(folder), 5)
    saved = set_cutoffs(open_analysis(folder), Cutoffs(1, 2))
    assert list(refusals) == []
    assert load_docket(saved.project).heading.revision == saved.state.revision


def test_a_reader_who_never_lets_go_costs_no_later_save(folder, monkeypatch):
    monkeypatch.setattr(disk, "SECONDS_OF_PATIENCE", 0.05)
    hold_open(monkeypatch, queue_path(folder), 10**9)
    saved = set_cutoffs(set_cutoffs(open_analysis(folder), Cutoffs(1, 2)), Cutoffs(1, 3))
    assert open_analysis(folder).cutoffs == Cutoffs(1, 3)
    assert any("queue" in warning for warning in saved.warnings)


def test_saves_succeed_beside_a_polling_reader(folder):
    analysis, saving = open_analysis(folder), [True]

    def poll():
        while saving:
            load_docket(analysis.project)

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(poll)
        try:
            for upper in range(2, 12):
                analysis = set_cutoffs(analysis, Cutoffs(1, upper))
        finally:
            saving.clear()
    reader.result()
    assert load_docket(analysis.project).heading.revision == analysis.state.revision


def test_a_project_that_has_gone_is_not_begun_again(folder, tmp_path):
    analysis = open_analysis(folder)
    folder.rename(tmp_path / "away")
    with pytest.raises(PairdeskError):
        set_cutoffs(analysis, Cutoffs(1, 2))
    assert not folder.exists()
    (tmp_path / "away").rename(folder)
    set_cutoffs(analysis, Cutoffs(1, 2))
    assert open_analysis(folder).cutoffs == Cutoffs(1, 2)


def test_a_file_is_flushed_before_its_rename_and_its_name_after(tmp_path, monkeypatch):
    path, flushes = tmp_path / "file", []

    def note(descriptor):
        flushes.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), path.exists()))

    monkeypatch.setattr(disk, "flush", note)
    write_atomically(path, b"content")
    assert flushes == [(False, False), (os.name != "nt", True)]


def test_macos_is_asked_to_empty_the_drives_cache(monkeypatch):
    asked = []
    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="darwin"))
    mac = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda *call: asked.append(call))
    monkeypatch.setattr(disk, "fcntl", mac, raising=False)
    disk.flush(7)
    assert asked == [(7, 51)]


def test_redirected_output_keeps_its_letters():
    command = [sys.executable, "-c", "from engine.cli.main import main; main()", "check", "λ×"]
    done = subprocess.run(command, env={**os.environ, "PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert "λ×" in done.stderr.decode()


def test_a_workbook_on_a_full_disk_gives_a_message(folder, tmp_path, monkeypatch):
    def fill(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "write", fill)
    with pytest.raises(PairdeskError, match="the disk is full"):
        run("export", folder, "--format", "xlsx", "--out", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_two_exports_to_one_folder_take_turns(folder, tmp_path):
    analysis, out = open_analysis(folder), tmp_path / "out"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: export(analysis, out, ExportOptions(overwrite=True)), range(2)))
    export(analysis, tmp_path / "alone", ExportOptions())
    assert pairs(out / "links.csv") == pairs(tmp_path / "alone" / "links.csv")


def test_names_that_differ_in_case_or_are_reserved_keep_their_labels(folder, census):
    names = ["Ann", "ANN", "CON", "nul", "com1.txt", "trailing. "]
    for name, pair in zip(names, sorted(pairs(census / "truth.csv")), strict=False):
        record_labels(folder, name, [(*pair, "match")])
    assert len({path.name.casefold() for path in folder.glob("labels/*.jsonl")}) == len(names)
    assert len(open_analysis(folder).labels) == len(names)


def test_a_project_works_past_260_characters(census, tmp_path):
    deep = tmp_path.joinpath(*["a long name for a folder"] * 11)
    run("link", census / "a.csv", census / "b.csv", "--project", deep / "project")
    run("export", deep / "project", "--out", deep / "out")
    assert pairs(deep / "out" / "links.csv") and not check_project(deep / "project").problems
