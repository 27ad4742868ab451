"""Noticing lost labels, repairing damaged parts, and backups."""

import shutil
import zipfile

import pytest

from engine.errors import PairdeskError
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.linking.fitting import fit_history
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.backups import back_up, restore
from engine.pipeline.project.check import check_project
from engine.pipeline.project.labels import record_labels
from tests.engine.exported import SPEC, pairs
from tests.linked import link_files


def halve(path):
    content = path.read_bytes()
    path.unlink()  # on Windows, a mapped file cannot be shortened
    path.write_bytes(content[: len(content) // 2])


@pytest.fixture
def folder(census, tmp_path):
    folder = shutil.copytree(census / "two", tmp_path / "two")
    record_labels(
        folder, "simulated", [(*pair, "match") for pair in sorted(pairs(census / "truth.csv"))[:10]]
    )
    return folder


@pytest.mark.parametrize("harm", [halve, lambda path: path.unlink()])
def test_lost_labels_are_noticed_and_a_backup_gives_them_back(folder, census, tmp_path, harm):
    back_up(folder, tmp_path / "backup.zip")
    harm(next(folder.glob("labels/*.jsonl")))
    record_labels(folder, "simulated", [(*max(pairs(census / "truth.csv")), "match")])
    assert "Labels are missing" in check_project(folder).problems[0]
    assert any("Labels are missing" in warning for warning in open_analysis(folder).warnings)
    assert "labels/" in restore(tmp_path / "backup.zip", folder)
    assert not check_project(folder).problems
    assert len(open_analysis(folder).labels) == 11


@pytest.mark.parametrize(
    "part", ["runs/*/arrays.npz", "fits/*/manifest.json", "records/*.arrow", "samples/*.json"]
)
def test_linking_again_repairs_a_damaged_part(folder, census, part):
    if part.startswith("samples"):
        draw_sample(open_analysis(folder), 5)
    halve(next(folder.glob(part)))
    assert check_project(folder).problems
    analysis = link_files(census / "a.csv", census / "b.csv", SPEC, folder)
    assert any("Damaged parts" in warning for warning in analysis.warnings)
    assert not check_project(folder).problems
    assert len(analysis.labels) == 10 and fit_history(analysis)[-1].current


def test_a_backup_restores_whole_and_only_to_its_own_place(folder, census, tmp_path):
    back_up(folder, backup := tmp_path / "backup.zip")
    restore(backup, tmp_path / "restored")
    restored = open_analysis(tmp_path / "restored")
    assert restored.state == open_analysis(folder).state and len(restored.labels) == 10
    with pytest.raises(PairdeskError, match="another project"):
        restore(backup, shutil.copytree(census / "one", tmp_path / "one"))
    with pytest.raises(PairdeskError, match="holds other files"):
        restore(backup, tmp_path)
    halve(backup)
    assert not zipfile.is_zipfile(backup)
    with pytest.raises(PairdeskError, match="is damaged"):
        restore(backup, tmp_path / "other")
    assert not (tmp_path / "other").exists()
