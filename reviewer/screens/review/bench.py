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
from reviewer.screens.review.context import HouseholdsPane, MatesPane, RivalsPane
from reviewer.screens.review.driver import DeskDriver
from reviewer.screens.review.finders import SearchPanel, VerdictHistoryPanel
from reviewer.screens.review.keys import NUMBERS
from reviewer.screens.review.notes import NoteBar
from reviewer.screens.review.verdicts import VerdictBar
from reviewer.widgets.layout import GAP, Card, boxed, column
from reviewer.widgets.notice import EmptyState, Notice, Offer
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.review_keys import Keymap
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.text import Text, literal


class Bench(QWidget):
    def __init__(self, driver: DeskDriver, keymap: Keymap, analyst: bool, when_finished: list[Offer]) -> None:
        super().__init__()
        self._driver, self._keymap, self._analyst = driver, keymap, analyst
        self._asked: IdPair | None = None
        self._to_confirm: Callable[[], object] | None = None
        self.question = Notice()
        self.pair, self.occasion, self.note_bar = PairView(large=True), Notice(), NoteBar()
        self.footnotes, self.last = Text(wrap=True), Text("", "muted")
        self.last.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.finished = EmptyState("Nothing is waiting for you", "", *when_finished)
        self.finished.advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.pair)
        self.pages.addWidget(self.finished)
        self.verdicts = VerdictBar(keymap)
        # What comes and goes stands under the records, so that they never move.
        records = Card(
            "", self.pages, self.footnotes, self.occasion, self.question, self.note_bar, grow=self.pages
        )
        sides = Splitter(
            keymap.settings, "review", Qt.Orientation.Horizontal, (records, 56), (self._beside(), 44)
        )
        self.setLayout(column(sides, self.last, self.verdicts, grow=sides))
        self.setFocusProxy(self.pair)
        self._bind_keys()
        self._show_keys()
        driver.viewed.connect(self._show_view)
        keymap.changed.connect(self._show_keys)

    def _beside(self) -> QWidget:
        self.rivals, self.households = RivalsPane(), HouseholdsPane()
        self.search, self.history = SearchPanel(self._driver), VerdictHistoryPanel(self._driver)
        self._homes = boxed(column(Text("Households", "strong"), self.households, grow=self.households))
        hint = Text(
            "Press a rival's number to try it in place of the left or the right record.", "muted", wrap=True
        )
        self.mates = MatesPane()
        self._clusters = boxed(column(Text("In their clusters", "strong"), self.mates, grow=self.mates))
        self._context = boxed(column(self._clusters, hint, self.rivals, self._homes))
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Beside the pair")
        self.tabs.tabBar().setAccessibleName("Beside the pair")
        for page in (
            self._context,
            self.search,
            boxed(column(self.history, Text("Enter opens a pair for correction.", "muted"))),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.tabs.addTab(page, "")
        self.tabs.currentChanged.connect(self._tab_changed)
        self.rivals.link_chosen.connect(lambda link: self._try_rival(int(link) + 1))
        self.history.chosen.connect(self._to_context)
        self.search.finished.connect(self.pair.setFocus)
        return Card("", self.tabs)

    def _bind_keys(self) -> None:
        driver, bind = self._driver, partial(self._keymap.bind, owner=self)
        for verdict in VERDICT_WORDS:
            bind(verdict, partial(self._decide, verdict))
        bind("both", self._decide_both)
        self._confirm = command(
            self, "Confirm", lambda: self._to_confirm and self._to_confirm(), "Return", "Enter"
        )
        self._confirm.setEnabled(False)  # or it would take Enter from the boxes
        bind("undo", self._undo)
        bind("skip", lambda: driver.answer(lambda desk: desk.skip()))
        bind("reveal", lambda: driver.answer(lambda desk: desk.reveal()))
        bind("previous", lambda: driver.act(lambda desk: desk.step_back()))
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
            self._ask("", None)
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
        for panel in (self.rivals, self.households, self.mates, self.search):
            panel.show_view(view)
        self._context.setEnabled(view.card is not None)
        self._clusters.setVisible(any(view.mates))
        self._homes.setVisible(view.households is not None and not any(view.mates))
        self.note_bar.set_presets(view.settings.preset_notes)
        self.verdicts.show_view(view, view.settings.allow_reveal or self._analyst)

    def _show_remarks(self, view: DeskView) -> None:
        message = " ".join(
            filter(
                None,
                (view.news, view.clash or view.remark, wording.occasion(view, self._keymap.shown("match"))),
            )
        )
        if message != self.occasion.text():
            self.occasion.say(message, "warning" if view.clash else "info")
        self.footnotes.setText(wording.footnotes(view))
        self.footnotes.setVisible(bool(self.footnotes.text()))
        self.last.setText(wording.last_verdict(view))

    def _start_afresh(self) -> None:
        self.note_bar.finish()
        if self.search.edit.text():
            self.search.reset()
        if self.tabs.currentIndex() == 2:
            self.history.reload()
        else:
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
        """Enter confirms, and not the key again, so that two quick presses cannot."""
        if self._driver.acting:
            return
        self._ask(concern, partial(self._answer, "", action) if concern else None)
        if not concern:
            self._driver.answer(action)

    def _ask(self, concern: str, then: Callable[[], object] | None) -> None:
        self._to_confirm = then
        self._confirm.setEnabled(then is not None)
        message = concern and wording.confirmation(concern, self._analyst)
        self.question.say(message, "warning", ("I am sure", then) if then else None)

    def _undo(self) -> None:
        self._driver.act(lambda desk: desk.undo())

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
        if self._to_confirm is not None:
            self._ask("", None)
        elif self.note_bar.isVisible():
            self._end_note()
        else:
            self._to_context()
            self._driver.act(lambda desk: desk.go_back())

    def _to_context(self) -> None:
        self.tabs.setCurrentIndex(0)
        if self.isVisible():
            (self.pair if self._asked else self.pages).setFocus()

    def _open_tab(self, at: int, control: QWidget) -> None:
        self._ask("", None)
        self.tabs.setCurrentIndex(at)
        control.setFocus()

    def _tab_changed(self, at: int) -> None:
        if at == 2:
            self.history.reload()
