"""A project of format 1 stays as it is until something is saved to it."""

from pathlib import Path
from zipfile import ZipFile

import pytest

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.review.events import Label, signed
from engine.store.format import FORMAT_VERSION, MARKER, format_of
from engine.store.workplace import Workplace
from tests.engine.exported import run


@pytest.fixture
def old(tmp_path):
    with ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "project"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unlabelled_pair(analysis):
    pair = analysis.ranking.linked(analysis.cutoffs)[0]
    return analysis.a.ids[analysis.pairs.a[pair]].as_py(), analysis.b.ids[analysis.pairs.b[pair]].as_py()


def test_reading_changes_nothing(old):
    before = contents(old)
    open_analysis(old)
    run("check", old)
    run("audit", old, "--out", old.parent / "out")
    Workplace(old, "clerk").read_all()
    assert contents(old) == before


def save_cutoffs(analysis):
    set_cutoffs(analysis, Cutoffs(1.0, 9.0))


def import_a_label(analysis):
    record_labels(analysis.project.folder, "analyst", [(*unlabelled_pair(analysis), "unsure")])


def label_at_a_desk(analysis):
    id_a, id_b = unlabelled_pair(analysis)
    label = Label(**signed("clerk"), id_a=id_a, id_b=id_b, verdict="unsure")
    Workplace(analysis.project.folder, "clerk").writer.write([label])


@pytest.mark.parametrize("change", [save_cutoffs, import_a_label, label_at_a_desk])
def test_the_first_change_migrates_it_and_loses_nothing(old, change):
    analysis, before = open_analysis(old), contents(old)
    assert format_of(old) == analysis.state.format == 1
    change(analysis)
    assert format_of(old) == FORMAT_VERSION
    after = contents(old)
    assert {path.name for path in before if after[path] != before[path]} <= {MARKER, "queue.npz"}
    assert len(open_analysis(old).labels) == len(analysis.labels)


def test_a_newer_format_is_neither_read_nor_lowered(old):
    analysis = open_analysis(old)
    (old / MARKER).write_text(f'{{"format": {FORMAT_VERSION + 1}}}')
    before = contents(old)
    for attempt in (lambda: open_analysis(old), lambda: save_cutoffs(analysis)):
        with pytest.raises(PairdeskError, match="newer Pairdesk"):
            attempt()
    assert contents(old) == before
