"""Leaving a set-up or a project: nothing is lost unasked, and a clerk stays a clerk."""

from PySide6.QtCore import Qt

from engine.spec.kinds import KINDS
from reviewer.screens.files.captions import DERIVATIONS
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice
from reviewer.widgets.layout import STRETCH, boxed, column
from tests.gui import drop

CONTROL = Qt.KeyboardModifier.ControlModifier


def answer_with(monkeypatch, agrees, folder=None):
    asked = []
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: folder)
    monkeypatch.setattr(dialogs, "confirm", lambda _, question, *__: asked.append(question) or agrees)
    return asked


def test_an_unlinked_set_up_is_left_only_if_the_analyst_agrees(
    open_window, office, qtbot, settle, monkeypatch, tmp_path
):
    (path := tmp_path / "people.csv").write_text("name,town\nAda,Leeds\nBo,York\n")
    window = open_window()
    drop(window, path)
    settle(window.workspace)
    files = window.screen_named("files")
    files.tabs.setCurrentIndex(1)
    asked = answer_with(monkeypatch, False, office)
    for key in "ONWQ":
        qtbot.keyClick(window, key, CONTROL)
        settle(window.workspace)
    assert len(asked) == 4 and all("not linked yet" in question for question in asked)
    assert window.screen_named("files") is files and files.isVisible()

    answer_with(monkeypatch, True)
    qtbot.keyClick(window, "N", CONTROL)
    settle(window.workspace)
    files = window.screen_named("files")
    assert files.isVisible() and files.tabs.currentIndex() == 0 and not files.draft.files[0].chosen


def test_a_projects_set_up_is_asked_about_only_once_it_is_changed(open_window, office, settle, monkeypatch):
    window, asked = open_window(office), answer_with(monkeypatch, False)
    window.go_to("files")
    settle(window.workspace)
    assert window.workspace.may_leave() and not asked
    window.screen_named("files").options.seed.stepUp()
    settle(window.workspace)
    assert not window.close() and "link again" in asked[0]


def test_a_clerk_who_opens_another_project_is_still_a_clerk(seat, office, duplicates, monkeypatch):
    clerk = seat(office, "clerk")
    answer_with(monkeypatch, False, duplicates)
    clerk.press("Ctrl+O")
    assert clerk.window.workspace.path == duplicates
    assert clerk.window.workspace.clerk_only and not clerk.window.rail.isVisible()


def test_a_drop_down_list_shows_every_choice_or_a_scroll_bar(show):
    short, long = Choice("Use", DERIVATIONS.items()), Choice("Read as", ((kind, kind) for kind in KINDS))
    show(boxed(column(short, long, STRETCH)))
    for choice in (short, long):
        choice.showPopup()
        view = choice.view()
        last = view.visualRect(view.model().index(choice.count() - 1, 0))
        assert view.viewport().rect().contains(last.center()) == (choice is short)
        assert view.verticalScrollBar().isVisible() == (choice is long)
        choice.hidePopup()
