"""Tables of a database, and columns of fixed width, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

import engine
from reviewer.widgets import dialogs
from reviewer.widgets.database import DatabaseDialog
from tests.databases import PASSWORD, execute, put
from tests.gui import LEFT


def answer(window, control, url):
    QTest.mouseClick(control, LEFT)
    dialog = next(one for one in window.findChildren(DatabaseDialog) if one.isVisible())
    QTest.keyClicks(dialog.address, url.replace(f":{PASSWORD}", ""))
    QTest.keyClicks(dialog.password, PASSWORD)
    QTest.keyClick(dialog.password, Qt.Key.Key_Return)
    return dialog


def test_a_table_is_chosen_linked_and_its_links_written_back(open_window, settle, url, tmp_path, monkeypatch):
    a, b, _ = engine.simulate(records=200)
    put(url, "a", a)
    put(url, "b", b)
    window = open_window()
    workspace = window.workspace
    workspace.show_screen("files")
    screen = window.screen_named("files")
    for line, name in zip(screen.card.lines, "ab", strict=True):
        dialog = answer(window, line.database, url)
        settle(workspace)
        QTest.keyClicks(dialog.tables, name)
        QTest.mouseClick(dialog.go, LEFT)
        settle(workspace)
        assert line.title.text() == name
    screen.folder.setText(str(tmp_path / "project"))
    QTest.mouseClick(screen.link, LEFT)
    settle(workspace)
    workspace.show_screen("results")
    settle(workspace)
    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda _, question, *__: asked.append(question) or True)
    for _ in range(2):
        answer(window, window.screen_named("results").export.to_database, url)
        settle(workspace)
    links = workspace.analysis.ranking.tally(workspace.analysis.cutoffs).links
    assert execute(url, "SELECT count(*) FROM links") == [(links,)]
    assert len(asked) == 1


def test_the_columns_of_a_fixed_width_file_are_marked_on_its_first_lines(open_window, settle, tmp_path):
    (tmp_path / "deaths.dat").write_text("01LEE     FANN  \n02DIAZ    MBO   \n03NG      MCYRIL\n")
    window = open_window()
    window.workspace.show_screen("files", [tmp_path / "deaths.dat"])
    settle(window.workspace)
    screen = window.screen_named("files")
    QTest.mouseClick(screen.card.lines[0].notice.button, LEFT)
    raw = screen.panes[0].raw
    assert raw.isVisible()
    assert raw.columns.toPlainText() == "column_1 1-2\ncolumn_3 3-10\ncolumn_11 11-16"

    def click(position):
        cursor = QTextCursor(raw.lines.document().findBlockByNumber(3))
        cursor.movePosition(cursor.MoveOperation.Right, n=4 + position)
        left = raw.lines.cursorRect(cursor).center()
        cursor.movePosition(cursor.MoveOperation.Right)
        QTest.mouseClick(raw.lines.viewport(), LEFT, pos=(left + raw.lines.cursorRect(cursor).center()) / 2)

    for position in (12, 5, 5):
        click(position)
    QTest.mouseClick(raw.apply, LEFT)
    settle(window.workspace)
    assert list(screen.draft.files[0].table.columns.to_pylist()[2].values()) == ["03", "NG", "M", "CYRIL"]
