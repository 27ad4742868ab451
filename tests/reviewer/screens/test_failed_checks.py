"""A failed check on the Model and Results screens."""

from PySide6.QtCore import Qt

from tests.engine.checks.troubled import MOVERS, linked
from tests.gui import LEFT


def test_the_warning_lists_its_pairs_and_no_rate_stands_bare(open_window, settle, qtbot, tmp_path):
    analysis, _ = linked(MOVERS, tmp_path, "street")
    (alarm,) = analysis.checks.alarms
    window = open_window(analysis.project.folder)
    workspace = window.workspace
    workspace.show_screen("model")
    settle(workspace)
    model = window.screen_named("model")
    assert model.warnings.text() == alarm.message
    assert "in doubt" in model.weights.outcome.false.note.text()

    qtbot.mouseClick(model.warnings.button, LEFT)
    settle(workspace)
    listed = model.weights.pairs.table
    assert [one.rows for one in listed.rows] == list(zip(alarm.a, alarm.b, strict=True))
    assert {one.fate for one in listed.rows} == {"Not a candidate"}

    qtbot.keyClick(listed, Qt.Key.Key_Return)
    review = window.screen_named("review")
    qtbot.waitUntil(lambda: review.idle and review.view is not None, timeout=60_000)
    assert review.view.card.ids == listed.rows[0].ids
    qtbot.keyClick(window.focusWidget(), "m")
    qtbot.waitUntil(lambda: review.idle, timeout=60_000)
    workspace.show_screen("model")
    qtbot.waitUntil(lambda: model.warnings.text().startswith(f"{len(alarm.a) - 1} pairs"), timeout=20_000)

    workspace.show_screen("results")
    settle(workspace)
    assert "in doubt" in window.screen_named("results").outcome.false.note.text()
