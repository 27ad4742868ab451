"""The Files screen holds only the first records of a very large file, and links all of them."""

import pyarrow.csv
import pyarrow.parquet
import pytest
from PySide6.QtCore import Qt

from engine.records.read import first_records
from engine.simulation.census import simulate, write_simulation
from engine.spec.linkage import SPEC_VERSION, Spec
from reviewer.screens.files import FilesScreen
from tests.linked import link_files


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(first_records, "LARGEST_READ_WHOLE", 10_000)
    monkeypatch.setattr(first_records, "FIRST_BYTES", 30_000)
    monkeypatch.setattr(first_records, "FIRST_ROWS", 400)
    write_simulation(simulate(650, seed=1), tmp_path)
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(tmp_path / "b.csv"), tmp_path / "b.parquet")
    return [tmp_path / "a.csv", tmp_path / "b.parquet"]


def test_the_screen_shows_a_sample_and_links_as_the_command_does(
    workspace, show, settle, qtbot, files, tmp_path
):
    screen = show(FilesScreen(workspace))
    screen.receive(files)
    settle(workspace)
    first, second = screen.draft.tables
    assert 300 < len(first) < 600
    assert len(second) == 400
    assert screen.panes[1].extent.text().startswith("The first 400 records, ")
    assert "Linking reads every record" in screen.summary.text()
    screen.tabs.setCurrentWidget(screen.details)
    screen.details.turn_to(screen.details.pages[2])
    settle(workspace)
    assert "first records only" in screen.blocking.notice.text()

    qtbot.mouseClick(screen.link, Qt.MouseButton.LeftButton)
    settle(workspace)
    found, expected = workspace.analysis, link_files(*files, Spec(SPEC_VERSION), tmp_path / "command")
    assert (len(found.a), len(found.b)) == (650, 650)
    assert (found.state.run, found.state.fit) == (expected.state.run, expected.state.fit)
    assert first.columns.equals(found.a.columns[: len(first)])

    screen.refresh()
    settle(workspace)
    assert list(map(len, screen.draft.tables)) == [400, 400]
    qtbot.mouseClick(screen.link, Qt.MouseButton.LeftButton)
    settle(workspace)
    assert workspace.analysis.state.revision > found.state.revision
    assert workspace.analysis.state.run == expected.state.run
