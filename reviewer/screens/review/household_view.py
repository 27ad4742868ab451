"""Both households in aligned rows, decided together from the keyboard."""

import time
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut

from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.whole_households import Rows, TwoHouseholds, household_concerns, household_rows
from engine.review.events import Verdict
from engine.review.view import Housemates, Listed
from reviewer import theme
from reviewer.commands import command
from reviewer.screens.review import wording
from reviewer.screens.review.driver import DeskDriver
from reviewer.screens.review.question import Question
from reviewer.widgets.controls import button, is_enter
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import Card, Compact, boxed, column
from reviewer.widgets.notice import Notice
from reviewer.widgets.record_grid import Entry, in_rows
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.rich_text import RichText, muted, plain
from reviewer.widgets.text import Text

_HINT = (
    "↑ and ↓ choose a person of the left household. A number matches them with that person of the right one. "
    "Only what you answer is saved."
)
_SECONDS_BETWEEN_DIGITS = 0.7  # within which 1 and 2 mean 12


class HouseholdGrid(RichText):
    """Each member of the left household above whoever stands beside them, with the verdict so far."""

    entered = Signal()

    def __init__(self) -> None:
        super().__init__("Both households")
        self.homes: TwoHouseholds | None = None
        self.shown = Housemates((), [])
        self.verdicts: dict[Rows, Verdict] = {}
        self.at = 0
        self.link_chosen.connect(lambda link: self.go_to(int(link)))

    def go_to(self, at: int) -> None:
        if self.homes is not None:
            self.at = min(max(at, 0), len(self.homes.members[0]) - 1)
            self.redraw()
            self.scrollToAnchor(str(max(self.at - 1, 0)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.go_to(self.at + step)
        elif is_enter(event):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def markup(self) -> str:
        if (homes := self.homes) is None:
            return ""
        entries = []
        for at, (left, right) in enumerate(self.shown.rows):
            if left is not None:
                style = f"text-decoration:none; color:{theme.colours().accent}"
                title = f'<a name="{at}" href="#{at}" style="{style}">left</a>'
                state = self._state(homes, left, right) + _elsewhere(homes, left)
                entries.append(Entry(title, left.values, state, at == self.at, right is not None))
            if right is not None:
                title = f"{muted('right')} <b>{homes.members[1].index(right.row) + 1}</b>"
                entries.append(Entry(title, right.values, _elsewhere(homes, right), at == self.at))
        return in_rows(self.shown.headings, entries, 4)

    def _state(self, homes: TwoHouseholds, left: Listed, right: Listed | None) -> str:
        if right is None:
            return ""
        rows, colours = (left.row, right.row), theme.colours()
        if verdict := self.verdicts.get(rows):
            ink, words = (
                (colours.match, "✓ Match") if verdict == "match" else (colours.nonmatch, "✗ Not a match")
            )
            return f'<b style="color:{ink}">{words}</b> '
        if rows == homes.rows:
            return f'<b style="color:{colours.review}">? Yours to answer</b> '
        return muted("linked already " if rows in homes.links else "not linked ")


def _elsewhere(homes: TwoHouseholds, member: Listed) -> str:
    ids = homes.elsewhere.get((member.side, member.row))
    return (
        f'<span style="color:{theme.colours().nonmatch}">linked to {plain(ids)}, elsewhere</span>'
        if ids
        else ""
    )


class HouseholdView(Compact):
    finished = Signal()

    def __init__(self, driver: DeskDriver, keymap: Keymap, analyst: bool) -> None:
        super().__init__()
        self._driver, self._analyst = driver, analyst
        self.paired: dict[int, int] = {}
        self._typed = (0, 0.0)
        self.grid, self.addresses, self.notice = HouseholdGrid(), Text(look="strong", wrap=True), Notice()
        self.question = Question(self.grid)
        keymap.bind("match", partial(self._answer, "match"), self)
        keymap.bind("nonmatch", partial(self._answer, "nonmatch"), self)
        self.save = button("Save  [Enter]", self._decide, "primary")
        controls = Flow(
            [KeyButton(keymap, name, name) for name in ("match", "nonmatch")],
            [button("Back, with no change  [Esc]", self.finished.emit), self.save],
        )
        hint = Text(_HINT, "muted", wrap=True)
        card = Card("", self.addresses, self.grid, hint, self.notice, self.question, grow=self.grid)
        self.setLayout(column(card, boxed(controls), grow=card))
        self.setFocusProxy(self.grid)
        self.grid.entered.connect(self._decide)
        command(self, "Go back", lambda: None if self.question.drop() else self.finished.emit(), "Esc")
        for digit in range(10):
            QShortcut(QKeySequence(str(digit)), self, autoRepeat=False).activated.connect(
                partial(self._type, digit)
            )

    def show_homes(self, homes: TwoHouseholds, shown: Housemates) -> None:
        self.grid.homes, self.grid.shown, self.grid.verdicts = homes, shown, {}
        self.paired = dict(homes.paired)
        self.addresses.setText(f"Left: {homes.addresses[0]}\nRight: {homes.addresses[1]}")
        self._move(0)

    def _move(self, at: int) -> None:
        self.question.drop()
        self.notice.clear()
        self.grid.go_to(at)

    def _answer(self, verdict: Verdict) -> None:
        assert self.grid.homes is not None
        row = self.grid.homes.members[0][self.grid.at]
        if row in self.paired:
            self.grid.verdicts[row, self.paired[row]] = verdict
        elif verdict == "match":
            self.notice.say("No one stands beside this person. Press the number of their match.")
            return
        self._move(self.grid.at + 1)

    def _type(self, digit: int) -> None:
        assert self.grid.homes is not None
        before, when = self._typed
        joined, size = before * 10 + digit, len(self.grid.homes.members[1])
        goes_on = time.monotonic() - when < _SECONDS_BETWEEN_DIGITS and joined <= size
        if 0 < (number := joined if goes_on else digit) <= size:
            self._choose(self.grid.homes, self.grid.homes.members[1][number - 1])
        self._typed = (digit, time.monotonic())

    def _choose(self, homes: TwoHouseholds, partner: int) -> None:
        """Whoever either of them stood beside loses their place, and any link or match with it."""

        def show(shown: Housemates) -> None:
            self.grid.shown = shown
            self._move(self.grid.at)

        row, verdicts = homes.members[0][self.grid.at], self.grid.verdicts
        for rows in [rows for rows in self.paired.items() if rows[0] == row or rows[1] == partner]:
            del self.paired[rows[0]]
            if rows == homes.rows or rows in homes.links:
                verdicts[rows] = "nonmatch"
            elif verdicts.get(rows) == "match":
                del verdicts[rows]
        self.paired[row], verdicts[row, partner] = partner, "match"
        paired = dict(self.paired)
        self._driver.ask(lambda desk: household_rows(desk.work, homes, paired), show)

    def _decide(self) -> None:
        homes, verdicts = self.grid.homes, dict(self.grid.verdicts)
        assert homes is not None

        def save() -> None:
            self._driver.act(
                partial(Desk.decide_households, homes=homes, verdicts=verdicts), self.finished.emit
            )

        def ask_or_save(concerns: dict[Rows, str]) -> None:
            if concerns:
                self.question.ask(
                    wording.held(" ".join(dict.fromkeys(concerns.values())), self._analyst), save
                )
            else:
                save()

        if homes.rows not in verdicts:
            self._move(0)
            self.notice.say("Answer for the first two, who are the pair under review.", "warning")
        else:
            self._driver.ask(lambda desk: household_concerns(desk.work, homes, verdicts), ask_or_save)
