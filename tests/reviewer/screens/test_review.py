import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAccessible, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollBar, QWidget

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.offline import write_batch_file
from engine.pipeline.clerical.record_sample import next_records
from engine.pipeline.clerical.team import change_settings, cut_batches
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.saving import set_cutoffs
from engine.review.batches import BatchPlan
from engine.review.cards import MASK, CardLine, PairCard, Value
from engine.review.layout import ReviewSettings
from reviewer import theme
from reviewer.widgets.notice import Notice
from reviewer.widgets.pair_view import PairView


def statuses(folder):
    return read_ledger(folder, False).statuses("one-to-one")


def test_a_new_clerk_gives_a_name_once_and_sees_only_review(seat, office):
    clerk = seat(office, "first", named=False)
    assert clerk.review.prompt.isVisible() and not clerk.window.rail.isVisible()
    clerk.press("Return")
    assert "Give a name" in clerk.review.prompt.notice.text()
    clerk.type("mnu <b>")
    clerk.press("Return", "M")
    assert [label.reviewer for label in read_ledger(office, False).events.values()] == ["mnu <b>"]
    clerk.window.workspace.close_project()
    clerk.open(office)
    assert clerk.review.bench.pair.isVisible() and "1 done today" in clerk.review.standing.text()


def test_each_verdict_has_a_key_and_so_have_skip_and_undo(seat, office):
    clerk, wanted = seat(office, "clerk"), {}
    for key, status in (("M", "match"), ("N", "nonmatch"), ("U", "unsure"), ("R", "referred"), ("S", None)):
        wanted[clerk.pair] = status
        clerk.press(key)
    assert statuses(office) == {pair: status for pair, status in wanted.items() if status}
    clerk.press("Z", "Ctrl+Z")
    assert list(statuses(office).values()) == ["match", "nonmatch"]
    assert clerk.pair == list(wanted)[2]


def test_a_clerk_says_which_record_matches_a_sampled_one_or_that_none_does(seat, office):
    first, second = next_records(open_analysis(office), 2)
    clerk = seat(office, "clerk")
    button = clerk.review.bench.verdicts.buttons["nonmatch"]
    assert "if any" in clerk.review.bench.occasion.text() and "None of these" in button.text()
    clerk.press("N", "2")
    assert "Not a match" in button.text()
    clerk.press("M")
    assert statuses(office) == dict.fromkeys([*first, second[0]], "nonmatch") | {second[2]: "match"}
    assert "Not a match" in button.text()
    clerk.press("Z", "Z")
    assert not statuses(office) and clerk.pair == first[0]


def test_a_held_key_or_a_double_click_labels_one_pair(seat, office):
    clerk = seat(office, "clerk")
    target, plain = clerk.review.bench.pair, Qt.KeyboardModifier.NoModifier
    QTest.keyPress(target, Qt.Key.Key_M)
    for _ in range(3):
        clerk.settle()
        QApplication.sendEvent(target, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_M, plain, "m", True))
    QTest.keyRelease(target, Qt.Key.Key_M)
    clerk.settle()
    assert len(statuses(office)) == 1
    button = clerk.review.bench.verdicts.buttons["nonmatch"]
    clerk.click(button)
    QTest.mouseDClick(button, Qt.MouseButton.LeftButton)
    clerk.settle()
    assert len(statuses(office)) == 2


@pytest.mark.parametrize(("lifted_for", "labels"), [(0, 0), (60, 1)])
def test_a_press_at_the_moment_of_a_release_is_a_repeat_though_unflagged(seat, office, lifted_for, labels):
    clerk = seat(office, "clerk")
    for kind, when in ((QEvent.Type.KeyRelease, 1000), (QEvent.Type.ShortcutOverride, 1000 + lifted_for)):
        event = QKeyEvent(kind, Qt.Key.Key_M, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(when)
        QApplication.sendEvent(clerk.window.windowHandle(), event)
    clerk.review.keymap.press("match")  # as the shortcut then does
    clerk.settle()
    assert len(statuses(office)) == labels


def test_typing_a_note_gives_no_verdict(seat, office):
    clerk = seat(office, "clerk")
    pair = clerk.pair
    clerk.press("T")
    clerk.type("mum 2 <b>")
    clerk.press("Return", "Alt+1")
    assert [note.text for note in read_ledger(office, False).notes(pair)] == [
        "mum 2 <b>",
        "Twins or siblings",
    ]
    assert "mum 2 <b>" in clerk.review.bench.footnotes.text() and not statuses(office)
    clerk.press("R")
    assert statuses(office) == {pair: "referred"}


def test_a_rival_a_search_and_the_history_are_worked_by_key(seat, rivalry):
    clerk = seat(rivalry, "clerk")
    while not clerk.review.view.rivals:
        clerk.press("S")
    first = clerk.pair
    clerk.press("1")
    rival = clerk.pair
    clerk.press("Esc")
    assert clerk.pair == first != rival
    clerk.press("1", "M")
    second = clerk.pair
    clerk.press("F")
    clerk.type("b0000398")
    clerk.press("Return", "Tab", "M", "Return")  # a stranger, so it asks, and holds the verdict back
    found = (second[0], "B0000398")
    assert statuses(rivalry) == {first: "nonmatch", rival: "match", second: "referred", found: "referred"}
    third = clerk.pair
    clerk.press("H", "Return")
    assert clerk.pair == found
    clerk.press("N")
    assert (statuses(rivalry)[found], clerk.pair) == ("nonmatch", third)


def test_keys_are_changed_without_the_mouse_and_clashes_are_refused(seat, office):
    clerk = seat(office, "clerk")
    clerk.press("K", "Esc", "K", "N", "Return")
    assert "cannot both" in clerk.review.keys_dialog.notice.text()
    clerk.press("Y", "Return", "M")
    assert not statuses(office)
    clerk.press("Y")
    assert list(statuses(office).values()) == ["match"]
    assert "[Y]" in clerk.review.bench.verdicts.buttons["match"].text()


def test_a_mask_lifts_for_one_pair_on_a_key(seat, office):
    change_settings(office, ReviewSettings(), ReviewSettings(masked=((0, "last_name"),)))
    clerk = seat(office, "clerk")
    for key, masked in (("V", False), ("M", True)):
        clerk.press(key)
        assert (MASK in clerk.review.bench.pair.toPlainText()) == masked


def test_the_clerk_is_told_how_many_labels_wait_for_the_share(seat, office):
    clerk = seat(office, "clerk")
    away = office.rename(office.with_name("away"))
    clerk.press("M", "N")
    assert "cannot be reached. 2 labels wait" in clerk.review.safety.text()
    away.rename(office)
    clerk.poll()
    assert not clerk.review.safety.isVisible() and len(statuses(office)) == 2


def test_a_batch_file_ends_by_naming_the_file_to_send_back(seat, office, tmp_path):
    cut_batches(open_analysis(office), "lead", BatchPlan(2, 0))
    write_batch_file(open_analysis(office), "lead", 1, "clerk", tmp_path / "one.pairbatch")
    clerk = seat(tmp_path / "one.pairbatch", "clerk")
    clerk.press("M", "N", "M")
    finished = clerk.review.bench.finished
    assert finished.isVisible() and "one.answers.jsonl" in finished.advice.text()
    clerk.press("Z")
    assert "1 left of 2" in clerk.review.standing.text()


def test_an_empty_queue_is_a_finished_job_and_an_analyst_can_add_to_it(seat, office):
    set_cutoffs(open_analysis(office), Cutoffs(999, 999))
    analyst = seat(office, "lead", clerk=False)
    finished = analyst.go_to("review").bench.finished
    analyst.press("M")
    assert finished.isVisible() and not statuses(office)
    analyst.click(finished.buttons[1])
    analyst.press("M")
    assert len(statuses(office)) == 1


def test_strangers_are_not_joined_without_a_confirmation_and_a_ruling(seat, duplicates):
    clerk = seat(duplicates, "clerk")
    view = clerk.review.clusters
    clerk.press("C", "Ctrl+End", "Shift+Up", "M", "M")
    assert len(view.members.rows) == sum(len(cluster.rows) for cluster in view.list.picked())
    assert "different people" in view.question.text() and not read_ledger(duplicates, True).events
    clerk.press("Return")
    assert list(read_ledger(duplicates, True).statuses("many-to-many").values()) == ["referred"]


def test_a_person_is_parted_and_joined_again_with_the_usual_keys(seat, duplicates):
    clerk = seat(duplicates, "clerk")
    view = clerk.review.clusters
    clerk.press("C", "Ctrl+End")
    (person,) = view.list.picked()
    clerk.press("Tab", "Down", "N")
    assert sorted(len(cluster.rows) for cluster in view.list.picked()) == [1, len(person.rows) - 1]
    clerk.press("M", "Return")
    assert [cluster.rows for cluster in view.list.picked()] == [person.rows]
    clerk.press("Z", "Z")
    assert not read_ledger(duplicates, True).statuses("many-to-many")


def test_a_verdict_in_the_history_corrects_the_highlighted_pair(seat, office):
    clerk = seat(office, "clerk")
    first = clerk.pair
    clerk.press("M", "M")
    waiting = clerk.pair
    clerk.press("H", "Down", "N")
    assert statuses(office)[first] == "nonmatch" and len(statuses(office)) == 2 and clerk.pair == waiting


def rush(clerk, *keys):
    """Type while the desk is still busy."""
    busy = threading.Event()
    clerk.review.driver.quietly(lambda _: busy.wait())
    for key in keys:
        QTest.keyClick(clerk.window.focusWidget(), QKeySequence(key)[0].key())
    busy.set()
    clerk.settle()


def test_keys_typed_ahead_open_the_right_pair_or_are_refused_aloud(seat, office):
    clerk = seat(office, "clerk")
    clerk.press("M", "H", "Esc")
    second = clerk.pair
    rush(clerk, "N", "H", "Return")
    assert clerk.pair == second
    clerk.press("Esc")
    rush(clerk, "M", "M")
    assert len(statuses(office)) == 3 and "not counted" in clerk.review.bench.too_soon.text()
    clerk.press("M")
    assert not clerk.review.bench.too_soon.isVisible()


def test_a_key_typed_while_review_opens_is_refused_aloud(seat, office):
    clerk, busy = seat(office, "clerk"), threading.Event()
    clerk.review.driver.quietly(lambda _: busy.wait())
    clerk.review.prompt.named.emit()  # opens the desk again
    QTest.keyClick(clerk.window, Qt.Key.Key_M)
    busy.set()
    clerk.settle()
    assert not statuses(office) and "not counted" in clerk.review.bench.too_soon.text()


def test_enter_presses_the_focused_button(seat, office):
    clerk = seat(office, "clerk")
    clerk.review.bench.verdicts.buttons["unsure"].setFocus()
    clerk.press("Return")
    assert list(statuses(office).values()) == ["unsure"]


@pytest.mark.parametrize("is_clerk", [True, False])
def test_all_that_a_verdict_needs_is_in_view_at_150_percent(seat, office, request, is_clerk):
    request.addfinalizer(lambda: theme.current().apply("light", 1.0))
    theme.current().apply("light", 1.5)
    clerk = seat(office, "someone", clerk=is_clerk)
    bench, window = clerk.go_to("review").bench, clerk.window
    clerk.press("M", "F")
    clerk.type("b0000398")
    clerk.press("Return", "Tab", "T")
    bench.pair.setFocus()
    clerk.press("M")
    buttons = [one for one in bench.verdicts.buttons.values() if one.isVisible()]
    assert (window.width(), window.height()) == (1366, 768) and len(buttons) > 7
    for control in (*buttons, bench.question.button, bench.note_bar.edit, bench.pair):
        assert control.visibleRegion().boundingRect() == control.rect()


@pytest.mark.parametrize("name", ["review", "team"])
def test_every_control_has_a_name_for_a_screen_reader(seat, office, name):
    analyst = seat(office, "lead", clerk=False)
    screen = analyst.go_to(name)
    controls = [
        widget
        for widget in screen.findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not (widget.focusProxy() or isinstance(widget, QScrollBar) or widget.isHidden())
        and not isinstance(widget.parent(), Notice)  # its button has a caption whenever it shows
        and widget.window() is analyst.window
    ]
    unnamed = [
        one for one in controls if not QAccessible.queryAccessibleInterface(one).text(QAccessible.Text.Name)
    ]
    assert len(controls) > 15 and not unnamed


def test_long_marked_up_and_right_to_left_values_are_shown_whole(show):
    values = ["Flat <B> 12 &amp;", "x" * 300, "רחוב הרצל 12", "two\nlines"]
    lines = tuple(
        CardLine("<i>", (Value(text, ((1, 3),)), Value("")), "close", True, False) for text in values
    )
    view = show(PairView(large=True))
    view.show_card(PairCard(("<1>", "2"), ("a", "b"), lines))
    assert all(text in view.toPlainText() for text in (*values, "<i>", "<1>"))
    assert view.horizontalScrollBar().maximum() == 0
