"""The Check screen's pages: where the check stands, the analyst's name, and the questions."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from reviewer.screens.check.asking import Asking
from reviewer.screens.check.outcome import CheckOutcome
from reviewer.screens.check.session import Session
from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import MARGIN, column
from reviewer.widgets.notice import Notice
from reviewer.widgets.reviewer_name import NamePrompt, saved_name
from reviewer.widgets.screen import AnalysisScreen


class CheckScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.session, self.notice = Session(workspace, self), Notice(closable=True)
        self.outcome, self.prompt = CheckOutcome(workspace, self._start), NamePrompt(workspace)
        self.asking = Asking(self.session, workspace.settings)
        self._records = self._present_records()
        self._pages = self.outcome, self.prompt, self.asking
        self.setLayout(column(self.notice, *self._pages, margin=MARGIN))
        self._turn_to(self.outcome)
        self.prompt.named.connect(lambda: self._start(None))
        self.session.changed.connect(self._follow)
        self.session.failed.connect(self.notice.error)

    @property
    def idle(self) -> bool:
        return not self.session.is_saving

    def refresh(self) -> None:
        if self._records != self._present_records():  # the questions' rows belong to the old files
            self._records = self._present_records()
            self._leave()

    def receive(self, request: object) -> None:
        """A word on how these links came to be."""
        self.notice.say(str(request))

    def shut_down(self) -> None:
        self.session.shut_down()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # another screen's turn, where these pairs may get answers too
            self._leave()
            self.notice.clear()

    def _present_records(self) -> object:
        return self.analysis.state.records_a, self.analysis.state.records_b

    def _leave(self) -> None:
        self.session.stop()
        self._turn_to(self.outcome)

    def _start(self, done_at: int | None) -> None:
        self.notice.clear()
        if saved_name(self.workspace.settings):
            self.asking.keymap.reload()
            self.asking.notice.clear()
            self.session.start(done_at)
        else:
            self._turn_to(self.prompt)

    def _follow(self) -> None:
        session = self.session
        if session.questions or session.is_drawing:
            self.asking.show_session(self.analysis)
            self._turn_to(self.asking)
        elif not self.asking.isHidden():
            self.outcome.invalidate()
            self._turn_to(self.outcome)

    def _turn_to(self, page: QWidget) -> None:
        if self.focusProxy() is page:
            return
        for one in self._pages:
            one.setVisible(one is page)
        self.setFocusProxy(page)
        if self.isVisible():
            page.setFocus()
