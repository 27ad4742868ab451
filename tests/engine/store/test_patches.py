"""A delivery's parts are saved as patches, and read as if they were whole."""

import numpy as np
import pytest

from engine.pipeline.linking.deliveries import add_delivery, undo_delivery
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.check import check_project
from engine.store import patches
from tests.engine.exported import SPEC, rows, write_rows
from tests.linked import link_files


def size(folder):
    return sum(
        path.stat().st_size for kind in ("records", "runs", "fits") for path in (folder / kind).rglob("*")
    )


def assert_same(opened, held):
    for name in ("patterns", "counts", "a", "b", "pattern", "found_by", "share_a", "share_b"):
        assert np.array_equal(getattr(opened.pairs, name), getattr(held.pairs, name)), name
    assert list(opened.scores.terms) == list(held.scores.terms)
    for ours, theirs in zip(
        *([one.scores.weight, *one.scores.terms.values()] for one in (opened, held)), strict=True
    ):
        assert np.array_equal(ours, theirs)
    for ours, theirs in ((opened.a, held.a), (opened.b, held.b)):
        assert ours.ids.equals(theirs.ids) and ours.columns.equals(theirs.columns)
        assert ours.fingerprint == theirs.fingerprint


@pytest.fixture(params=["two files", "one file"])
def delivered(request, census, tmp_path, monkeypatch):
    """The project after each of four small deliveries, which also correct a record, and its sizes."""
    monkeypatch.setattr(patches, "LONGEST_CHAIN", 2)
    people, first = rows(census / "b.csv"), [census / "a.csv"] * (request.param == "two files")
    files = [*first, write_rows(tmp_path / "b.csv", people[:400]), None][:2]
    states = [link_files(*files, SPEC, tmp_path / "p")]
    sizes = [size(tmp_path / "p")]
    for at in range(4):
        some = [*people[400 + 3 * at : 403 + 3 * at], people[at] | {"phone": "5550000"}]
        states.append(add_delivery(states[-1], write_rows(tmp_path / "more.csv", some), "b"))
        assert_same(open_analysis(tmp_path / "p"), states[-1])
        sizes.append(size(tmp_path / "p"))
    return files, states, sizes


def test_deliveries_add_little_and_are_undone_in_turn(delivered):
    _, states, sizes = delivered
    assert [growth < sizes[0] / 3 for growth in np.diff(sizes)] == [True, True, False, True]
    analysis = states[-1]
    for earlier in reversed(states[:-1]):
        assert_same(analysis := undo_delivery(analysis), earlier)


def test_linking_again_mends_a_project_whose_patches_have_lost_their_base(delivered):
    files, states, _ = delivered
    project, base = states[0].project, states[3].state
    for path in (
        project.folder / "runs" / base.run / "arrays.npz",
        project.records_path(base.records_b or base.records_a),
    ):
        path.write_bytes(path.read_bytes()[:100])
    assert check_project(project.folder).problems
    assert any("Damaged parts" in warning for warning in link_files(*files, SPEC, project.folder).warnings)
    assert not check_project(project.folder).problems
    assert not (project.folder / "runs" / states[4].state.run).exists()
