"""Both households side by side, decided together from the keyboard."""

import time
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.whole_households import Member, TwoHouseholds, household_concerns
from reviewer.commands import command
from reviewer.screens.review import wording
from reviewer.screens.review.driver import DeskDriver
from reviewer.widgets.controls import button
from reviewer.widgets.layout import Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_HINT = "↑ and ↓ choose a person on the left. A number gives them that person on the right, and 0 no one."
_SECONDS_BETWEEN_DIGITS = 0.7  # within which 1 and 2 mean 12


class HouseholdView(QWidget):
    finished = Signal()

    def __init__(self, driver: DeskDriver, keymap: Keymap, analyst: bool) -> None:
        super().__init__()
        self._driver, self._analyst = driver, analyst
        self.homes: TwoHouseholds | None = None
        self.chosen: dict[int, int] = {}
        self._asked = False
        self._typed = (0, 0.0)
        self.left = Table("Left household", self._columns(0))
        self.right = Table("Right household", self._columns(1))
        self.right.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.headings, self.question = [Text(look="strong", wrap=True) for _ in range(2)], Notice()
        halves = row(
            *(
                Card("", heading, table, grow=table)
                for heading, table in zip(self.headings, (self.left, self.right), strict=True)
            )
        )
        for at in (0, 1):
            halves.setStretch(at, 1)
        keymap.bind("match", self._decide, self)
        self.save = KeyButton(keymap, "match", "match")
        self.save.set_caption("Save these matches")
        back = button("Back, with no change  [Esc]", self.finished.emit)
        hint = Text(_HINT, "muted", wrap=True)
        self.setLayout(column(halves, self.question, row(self.save, hint, back, grow=hint), grow=halves))
        self.setFocusProxy(self.left)
        command(self, "Go back", self.finished.emit, "Esc")
        command(self, "Confirm", lambda: self._save() if self._asked else None, "Return", "Enter")
        for digit in range(10):
            QShortcut(QKeySequence(str(digit)), self, autoRepeat=False).activated.connect(
                partial(self._type, digit)
            )
        self.right.clicked.connect(lambda index: self._choose(index.row() + 1))
        self.left.selected.connect(self._show_partner)

    def show_homes(self, homes: TwoHouseholds) -> None:
        self.homes, self.chosen = homes, dict(homes.proposed)
        for heading, text in zip(self.headings, homes.headings, strict=True):
            heading.setText(text)
        self._show_choices(0)

    def _columns(self, side: int) -> list[Column]:
        person = Column("Person", lambda one: one.text, stretch=True)
        now = Column("Linked now", partial(self._linked, side), tip="The link that the project has already.")
        if side:
            return [Column("", lambda one: str(self._number(1, one.row)), True), person, now]
        return [person, now, Column("Same person as", self._choice)]

    def _number(self, side: int, row: int) -> int:
        assert self.homes is not None
        return next((at for at, one in enumerate(self.homes.members[side], 1) if one.row == row), 0)

    def _linked(self, side: int, member: Member) -> str:
        if member.elsewhere:
            return f"{member.elsewhere}, elsewhere"
        numbers = ", ".join(str(self._number(1 - side, row)) for row in member.partners)
        return numbers and ("yes" if side else f"to {numbers}")

    def _choice(self, member: Member) -> str:
        return f"→ {self._number(1, self.chosen[member.row])}" if member.row in self.chosen else "no one"

    def _show_choices(self, at: int) -> None:
        assert self.homes is not None
        self._asked = False
        self.question.clear()
        self.right.show_rows(self.homes.members[1])
        self.left.show_rows(self.homes.members[0])
        self.left.selectRow(at)

    def _show_partner(self) -> None:
        self._typed = (0, 0.0)
        self.right.clearSelection()
        if (member := self.left.current()) is not None and member.row in self.chosen:
            self.right.selectRow(self._number(1, self.chosen[member.row]) - 1)

    def _type(self, digit: int) -> None:
        before, when = self._typed
        joined = before * 10 + digit
        goes_on = time.monotonic() - when < _SECONDS_BETWEEN_DIGITS and joined <= len(self.right.rows)
        self._choose(joined if goes_on else digit)
        self._typed = (digit, time.monotonic())

    def _choose(self, number: int) -> None:
        if (member := self.left.current()) is None or number > len(self.right.rows):
            return
        partner = self.right.rows[number - 1].row if number else None
        self.chosen = {
            one: other for one, other in self.chosen.items() if one != member.row and other != partner
        }
        if partner is not None:
            self.chosen[member.row] = partner
        self._show_choices(self.left.currentIndex().row())

    def _decide(self) -> None:
        def ask_or_save(concerns: dict[tuple[int, int], str]) -> None:
            if not concerns:
                self._save()
                return
            self._asked = True
            self.question.say(
                wording.confirmation(" ".join(dict.fromkeys(concerns.values())), self._analyst), "warning"
            )

        if (homes := self.homes) is not None and not self._driver.acting:
            self._driver.ask(lambda desk: household_concerns(desk.work, homes, self.chosen), ask_or_save)

    def _save(self) -> None:
        if (homes := self.homes) is not None:
            self._asked = False
            self._driver.act(
                partial(Desk.decide_households, homes=homes, chosen=dict(self.chosen)), self.finished.emit
            )
