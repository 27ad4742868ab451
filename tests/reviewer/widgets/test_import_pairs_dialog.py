import pytest
from PySide6.QtCore import Qt

from reviewer.widgets.import_pairs import ask_for_scored_pairs


def test_scored_pairs_open_as_an_ordinary_project(qtbot, open_window, settle, sample_files, truth, tmp_path):
    rows = [f"{id_a},{id_b},{at / 100}" for at, (id_a, id_b) in enumerate(sorted(truth)[:100])]
    (tmp_path / "scores.csv").write_text("\n".join(["left,right,score", *rows]))
    window = open_window()
    workspace = window.workspace
    dialog = ask_for_scored_pairs(window, workspace)

    def press_open():
        qtbot.mouseClick(dialog.start, Qt.MouseButton.LeftButton)
        settle(workspace)

    press_open()
    assert "Choose the scored pairs" in dialog.notice.text()
    paths = (tmp_path / "scores.csv", sample_files / "a.csv", sample_files / "b.csv")
    for box, path in zip((dialog.pairs, *dialog.files), paths, strict=True):
        qtbot.keyClicks(box.edit, f'"{path}"')
        qtbot.keyClick(box.edit, Qt.Key.Key_Return)
        settle(workspace)
    assert [one.value() for one in (dialog.id_a, dialog.id_b, dialog.score)] == ["left", "right", "score"]
    press_open()
    assert "what the score is" in dialog.notice.text()
    qtbot.keyClick(dialog.scale, Qt.Key.Key_Down)
    press_open()

    assert not dialog.isVisible() and workspace.path == tmp_path / "scores project"
    assert workspace.analysis.scores.probability.sum() == pytest.approx(49.5)
    model = window.screen_named("model")
    assert model.isVisible()
    for page in range(model.pages.count()):  # a slot that raises fails the test
        model.pages.setCurrentIndex(page)
        settle(workspace)
