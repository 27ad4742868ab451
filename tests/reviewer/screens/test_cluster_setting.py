import pytest
from PySide6.QtCore import Qt

from engine.distributed import cluster
from engine.simulation.census import simulate, write_simulation
from reviewer.screens.files import FilesScreen
from tests.linked import link_files

pytest.importorskip("distributed")


def test_local_in_the_options_links_on_a_cluster(workspace, show, settle, qtbot, tmp_path, monkeypatch):
    addresses, connect = [], cluster.connect
    monkeypatch.setattr(cluster, "connect", lambda *given: addresses.append(given[0]) or connect(*given))
    monkeypatch.setattr("engine.distributed.cluster.core_count", lambda: 1)
    write_simulation(simulate(200, seed=1), tmp_path)
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    screen = show(FilesScreen(workspace))
    screen.receive(files)
    settle(workspace)
    screen.tabs.setCurrentWidget(screen.details)
    screen.details.turn_to(screen.options)
    qtbot.keyClicks(screen.options.scheduler, "local")
    qtbot.mouseClick(screen.link, Qt.MouseButton.LeftButton)
    settle(workspace)

    assert addresses == ["local"]
    found = workspace.analysis
    expected = link_files(*files, found.spec, tmp_path / "here")
    assert (found.state.run, found.state.fit) == (expected.state.run, expected.state.fit)
