"""The main area of the Review screen: the pair, its rivals and households, and the verdict keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabWidget, QWidget

from engine.pipeline.clerical.desk import Desk
from engine.review.events import IdPair, Verdict
from engine.review.view import VERDICT_WORDS, DeskView
from reviewer.commands import command
from reviewer.screens.review import wording
from reviewer.screens.review.context import ContextPane
from reviewer.screens.review.driver import DeskDriver
from reviewer.screens.review.finders import SearchPanel, VerdictHistoryPanel
from reviewer.screens.review.keys import NUMBERS
from reviewer.screens.review.notes import NoteBar
from reviewer.screens.review.question import Question
from reviewer.screens.review.verdicts import VerdictBar
from reviewer.widgets.layout import GAP, Card, Compact, boxed, column
from reviewer.widgets.notice import EmptyState, Notice, Offer
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.review_keys import Keymap
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.text import Text, literal


class Bench(Compact):
    def __init__(self, driver: DeskDriver, keymap: Keymap, analyst: bool, when_finished: list[Offer]) -> None:
        super().__init__()
        self._driver, self._keymap, self._analyst = driver, keymap, analyst
        self._asked: IdPair | None = None
        self.pair, self.occasion, self.note_bar = PairView(large=True), Notice(), NoteBar()
        self.question, self.too_soon = Question(self.pair), Notice()
        self.footnotes, self.last, self.outcome = Text(wrap=True), Text("", "muted"), Notice()
        self.last.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.finished = EmptyState("Nothing is waiting for you", "", *when_finished)
        self.finished.advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.pair)
        self.pages.addWidget(self.finished)
        self.verdicts = VerdictBar(keymap)
        # What comes and goes stands under the records, so that they never move.
        records = Card("", self.pages, self.footnotes, self.occasion, grow=self.pages)
        sides = Splitter(
            keymap.settings, "review", Qt.Orientation.Horizontal, (records, 57), (self._beside(), 43)
        )
        self.setLayout(
            column(
                sides,
                self.question,
                self.note_bar,
                self.too_soon,
                self.last,
                self.outcome,
                self.verdicts,
                grow=sides,
                gap=4,
            )
        )
        self.setFocusProxy(self.pair)
        self._bind_keys()
        self._show_keys()
        driver.viewed.connect(self._show_view)
        driver.too_soon.connect(lambda refused: self.too_soon.say(wording.TOO_SOON * refused, "warning"))
        keymap.changed.connect(self._show_keys)

    def _beside(self) -> QWidget:
        self.context = ContextPane()
        self.search, self.history = SearchPanel(self._driver), VerdictHistoryPanel(self._driver)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Beside the pair")
        self.tabs.tabBar().setAccessibleName("Beside the pair")
        for page in (
            boxed(column(self.context)),
            self.search,
            boxed(
                column(
                    self.history,
                    Text("↑ and ↓ show each pair. A verdict corrects the one shown.", "muted", wrap=True),
                )
            ),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.tabs.addTab(page, "")
        self.tabs.currentChanged.connect(self._tab_changed)
        self.context.link_chosen.connect(lambda link: self._try_rival(int(link) + 1))
        self.history.chosen.connect(self._to_context)
        self.search.finished.connect(self.pair.setFocus)
        return Card("", self.tabs)

    def _bind_keys(self) -> None:
        driver, bind = self._driver, partial(self._keymap.bind, owner=self)
        for verdict in VERDICT_WORDS:
            bind(verdict, partial(self._decide, verdict))
        bind("both", self._decide_both)
        bind("undo", self._undo)
        bind("skip", lambda: self._answer("", Desk.skip))
        bind("reveal", lambda: driver.answer(lambda desk: desk.reveal()))
        bind("previous", self._step_back)
        bind("note", lambda: self.note_bar.start() if self._asked else None)
        bind("search", lambda: self._open_tab(1, self.search) if self._asked else None)
        bind("history", lambda: self._open_tab(2, self.history))
        command(self, "Go back", self._go_back, "Esc")
        for number in NUMBERS:  # not commands, which would each take a line of the Edit menu
            for key, run in ((f"{number}", self._try_rival), (f"Alt+{number}", self.note_bar.use_preset)):
                QShortcut(QKeySequence(key), self, autoRepeat=False).activated.connect(partial(run, number))
        self.note_bar.noted.connect(self._note)

    def _show_keys(self) -> None:
        shown = self._keymap.shown
        for at, caption in enumerate(
            ("Rivals", f"Search  [{shown('search')}]", f"History  [{shown('history')}]")
        ):
            self.tabs.setTabText(at, literal(caption))

    def _show_view(self) -> None:
        view = self._driver.view
        assert view is not None
        asked = view.card.ids if view.card else None
        if view.card != self.pair.card:
            self.question.drop()
        if view.occasion not in ("rival", "search") and asked != self._asked:
            self._asked = asked
            self._start_afresh()
        self.pair.show_card(view.card)
        self.pages.setCurrentWidget(self.pair if view.card else self.finished)
        if view.card is None:
            self.finished.title.setText(
                "All done" if view.standing.done or view.answers_file else "Nothing is waiting for you"
            )
            self.finished.advice.setText(wording.finished(view, self._analyst))
        self._show_remarks(view)
        for panel in (self.context, self.search):
            panel.show_view(view)
        self.note_bar.set_presets(view.settings.preset_notes)
        self.verdicts.show_view(view, view.settings.allow_reveal or self._analyst)

    def _show_remarks(self, view: DeskView) -> None:
        message = " ".join(filter(None, (view.remark, wording.occasion(view, self._keymap.shown("match")))))
        if message != self.occasion.text():
            self.occasion.say(message)
        self.footnotes.setText(wording.footnotes(view))
        self.footnotes.setVisible(bool(self.footnotes.text()))
        last, is_notable = wording.last_verdict(view), bool(view.last and view.last.remark)
        self.last.setText(last)
        if last * is_notable != self.outcome.text():
            self.outcome.say(last * is_notable, "warning")
        self.last.setVisible(not is_notable)

    def _start_afresh(self) -> None:
        self.note_bar.finish()
        if self.search.edit.text():
            self.search.reset()
        if self.tabs.currentIndex() != 2:
            self._to_context()

    def _decide(self, verdict: Verdict) -> None:
        typed = self.note_bar.edit.text()  # and not yet entered, as when a button is clicked

        def decide(desk: Desk) -> None:
            desk.note(typed)
            desk.decide(verdict)

        view = self._driver.view
        self._answer(view.concern if view and verdict == "match" else "", decide)

    def _decide_both(self) -> None:
        self._answer(self._driver.view.concern_about_both if self._driver.view else "", Desk.decide_both)

    def _answer(self, concern: str, action: Callable[[Desk], object]) -> None:
        if not self._driver.takes_key():
            return
        if concern:
            is_ruling = self._driver.view is not None and self._driver.view.is_ruling
            self.question.ask(
                concern if is_ruling else wording.held(concern, self._analyst),
                partial(self._answer, "", action),
            )
        else:
            self.question.drop()
            self._leave_history()
            self._driver.answer(action)

    def _undo(self) -> None:
        self._leave_history()
        self._driver.act(lambda desk: desk.undo())

    def _step_back(self) -> None:
        self._leave_history()
        self._driver.act(Desk.step_back)

    def _leave_history(self) -> None:
        if self.tabs.currentIndex() == 2:
            self._to_context()

    def _note(self, text: str) -> None:
        if self._asked:
            self._driver.act(lambda desk: desk.note(text), self._end_note)

    def _end_note(self) -> None:
        self.note_bar.finish()
        self.setFocus()

    def _try_rival(self, number: int) -> None:
        view = self._driver.view
        if view is None or number > len(view.rivals):
            return
        if view.chosen_rival == number - 1:
            self._go_back()
        else:
            rival = view.rivals[number - 1][0]
            self._driver.answer(lambda desk: desk.try_record(rival.side, rival.row, "rival"))

    def _go_back(self) -> None:
        if self.question.drop():
            return
        if self.note_bar.isVisible():
            self._end_note()
        else:
            self._to_context()
            self._driver.act(lambda desk: desk.go_back())

    def _to_context(self) -> None:
        self.tabs.setCurrentIndex(0)
        if self.isVisible():
            (self.pair if self._asked else self.pages).setFocus()

    def _open_tab(self, at: int, control: QWidget) -> None:
        self.question.drop()
        self.tabs.setCurrentIndex(at)
        control.setFocus()

    def _tab_changed(self, at: int) -> None:
        if at == 2:
            self.history.reload()
