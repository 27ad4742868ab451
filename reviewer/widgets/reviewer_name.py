"""Asking once for the name that goes on this person's labels."""

from functools import partial

from PySide6.QtCore import QSettings, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import PairdeskError
from engine.pipeline.clerical.reviewing import known_names
from engine.review.events import MAX_NAME_LENGTH, reviewer_name, same_person
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import Text

_SETTING = "reviewer/name"
_WHY = "It goes on each label that you give. This computer remembers it; use the same one on others."


def saved_name(settings: QSettings) -> str:
    return str(settings.value(_SETTING, "", str))


class NamePrompt(QWidget):
    named = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._known, self._only_those = workspace, list[str](), False
        self._doubted = ""  # a name that was asked about once
        self.edit, self.notice = QLineEdit(saved_name(workspace.settings)), Notice()
        self.edit.setAccessibleName("Your name")
        self.edit.setMaxLength(MAX_NAME_LENGTH)
        self.edit.returnPressed.connect(self._accept)
        self.names = Choice("Names in this project")
        self.names.chosen.connect(self.edit.setText)
        self.names.hide()
        self.setFocusProxy(self.edit)
        entry = row(self.edit, button("Start", self._accept, "primary"), grow=self.edit)
        card = Card("What is your name?", Text(_WHY, "muted", wrap=True), self.names, entry, self.notice)
        card.setFixedWidth(theme.scaled(460))
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if (path := self._workspace.path) is not None:
            # A project that cannot be read says so as soon as it is opened for review.
            self._workspace.fetch(self, partial(known_names, path), self._offer, lambda _: None)

    def _offer(self, found: tuple[list[str], bool]) -> None:
        self._known, self._only_those = found[0], found[1] and self._workspace.clerk_only
        self.names.set_options([("", "Pick your name…"), *((name, name) for name in self._known)])
        self.names.setVisible(bool(self._known))
        self.edit.setPlaceholderText("" if self._only_those or not self._known else "Or type a new one")

    def _accept(self) -> None:
        try:
            name = reviewer_name(self.edit.text())
        except PairdeskError as error:
            self.notice.error(str(error))
            return
        words = set(name.casefold().split())
        alike = [one for one in self._known if words <= (own := set(one.casefold().split())) or own <= words]
        if same := [one for one in alike if same_person(one, name)]:
            self._start(same[0])
        elif self._only_those:
            self.notice.error("That name is not on the roster. Pick yours, or ask the supervisor to add it.")
        elif alike and name != self._doubted:
            self._doubted = name
            offer = f"I am {alike[0]}", partial(self._start, alike[0])
            self.notice.say(
                f"{alike[0]} works here already. If you are someone else, press Start again.",
                "warning",
                offer,
            )
        else:
            self._start(name)

    def _start(self, name: str) -> None:
        self._workspace.settings.setValue(_SETTING, name)
        self.notice.clear()
        self.named.emit()
