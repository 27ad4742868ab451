"""One pair, one question, and a key for each answer."""

from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.checking import SAMPLE
from engine.review.events import Verdict
from reviewer.screens.check.session import Session
from reviewer.widgets.formats import counted
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.text import ShortText, Text

_VERDICTS: tuple[Verdict, ...] = "match", "nonmatch", "unsure"
_TELLING = "These are the pairs that the model can learn most from. It is refitted as you go."
_SAMPLED = "The pairs are now drawn at random to measure the error rate, so most are easy."
_TOO_SOON = "That key was not counted: the next pair was not on the screen yet."


class Asking(QWidget):
    def __init__(self, session: Session, settings: QSettings) -> None:
        super().__init__()
        self._session = session
        self.question, self.place = Text(look="large"), ShortText(look="muted")
        self.pair, self.news, self.notice = PairView(large=True), Text(look="muted", wrap=True), Notice()
        self.keymap = keymap = Keymap(self, settings)
        self.buttons = {name: KeyButton(keymap, name, name) for name in _VERDICTS}
        self.undo = KeyButton(keymap, "undo")
        for verdict in _VERDICTS:
            keymap.bind(verdict, partial(self._answer, verdict), self)
        keymap.bind("undo", self._undo, self)
        session.doubted.connect(self._ask_again)
        card = Card("", self.pair)
        answers = row(*self.buttons.values(), STRETCH, self.undo)
        heading = row(self.question, STRETCH, self.place)
        self.setLayout(column(heading, card, self.news, self.notice, answers, grow=card, gap=6))
        self.setFocusProxy(self.pair)

    def show_session(self, analysis: Analysis) -> None:
        session = self._session
        self.undo.setEnabled(bool(session.given))
        if not session.questions:
            self.question.setText("Choosing the next pairs…")
            self.pair.clear()
            return
        question = session.questions[0]
        self.question.setText("Are these two records the same?")
        self.pair.show_pair(analysis, *question.rows)
        self.place.setText(
            f"Part 2 of 2: {counted(len(session.questions), 'pair')} to go"
            if question.is_sampled
            else f"Part 1 of 2: {session.answered:,} answered. A sample of {SAMPLE} follows."
        )
        self.news.setText(
            f"{session.effect} {_SAMPLED}".strip() if question.is_sampled else session.effect or _TELLING
        )

    def _answer(self, verdict: Verdict) -> None:
        if self._session.is_saving or not self._session.questions:
            self.notice.say(_TOO_SOON, "warning")
        else:
            self.notice.clear()
            self._session.answer(verdict)

    def _ask_again(self, concern: str) -> None:
        again = f"Press {self.keymap.shown('match')} again if you are sure"
        self.notice.say(f"{concern} {again}: it will wait for your ruling, under Team.", "warning")

    def _undo(self) -> None:
        if self._session.is_saving:
            self.notice.say(_TOO_SOON, "warning")
        elif self._session.given:
            self.notice.clear()
            self._session.undo()
