"""Ruling on the pairs that clerks could not settle."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from engine.pipeline.clerical.team import Case, TeamOverview, rule, undo_events
from engine.pipeline.project.analysis import Analysis
from engine.review.events import IdPair, Verdict
from engine.review.view import VERDICT_WORDS
from reviewer.jobs import Job, JobQueue
from reviewer.screens.team.panel import Panel
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import GAP, Card, boxed, column, row
from reviewer.widgets.moments import moment
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.reviewer_name import saved_name
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column
from reviewer.widgets.text import Text, explain

T = TypeVar("T")

_REASONS = {
    "conflict": "Two matches",
    "disagreement": "Disagreement",
    "referred": "Referred",
    "unsure": "Unsure",
}
_RULINGS: tuple[Verdict, ...] = ("match", "nonmatch", "unsure")


def _account(case: Case) -> str:
    lines = [
        f"{label.reviewer}: {VERDICT_WORDS[label.verdict]}, {moment(label.time)}" for label in case.verdicts
    ]
    lines += [f"Held for you: {label.concern}" for label in case.verdicts if label.concern][:1]
    lines += [f"Note by {note.reviewer}: {note.text}" for note in case.notes]
    return "\n".join(lines)


class AdjudicationPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rulings: list[tuple[list[str], IdPair]] = []
        self._return_to: IdPair | None = None
        self.saves = JobQueue(self)  # of its own, so that a ruling never waits for a large project's figures
        columns = [
            Column(
                "Why",
                lambda case: (
                    "Held back" if any(one.concern for one in case.verdicts) else _REASONS[case.status]
                ),
            ),
            Column("Who", lambda case: max(case.names, key=len), stretch=True),
        ]
        self.cases = PickingTable("Pairs to rule on", columns)
        self.cases.setSelectionMode(PickingTable.SelectionMode.SingleSelection)
        self.pair, self.account = PairView(), Text(wrap=True)
        self.other, self.other_title = PairView(), Text(look="strong", wrap=True)
        self._against = Card("", self.other_title, self.other, grow=self.other)
        self._own_title = Text("The pair to rule on", "strong")
        pairs = row(Card("", self._own_title, self.pair, grow=self.pair), self._against)
        for at in (0, 1):
            pairs.setStretch(at, 1)
        parts = (Card("", self.cases, self.account, grow=self.cases), 28), (boxed(pairs), 72)
        self._work = Splitter(workspace.settings, "adjudication", Qt.Orientation.Horizontal, *parts)
        advice = (
            "Disagreements, referrals, unsure pairs and doubtful matches come here. Until you rule, their "
            "verdicts change no link and teach the model nothing."
        )
        self._empty = EmptyState("Nothing to adjudicate", advice)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._work)
        self._keymap = Keymap(self, workspace.settings)
        for verdict in _RULINGS:
            self._keymap.bind(verdict, partial(self._rule, verdict), self)
        self._keymap.bind("undo", self._undo, self)
        self.buttons = [KeyButton(self._keymap, verdict, verdict) for verdict in _RULINGS]
        explain(
            self.buttons[2], "No one can tell. The pair leaves this list, and the model's weight decides it."
        )
        self.undo = KeyButton(self._keymap, "undo")
        self.in_review = button(
            "See rivals and households",
            self._open_in_review,
            tip="A verdict that you give there is a ruling too.",
        )
        controls = boxed(Flow([*self.buttons], [self.in_review, self.undo]))
        self.setLayout(column(self.notice, self._pages, controls, grow=self._pages))
        self.setContentsMargins(0, GAP, 0, 0)
        self.setFocusProxy(self.cases)
        self.cases.picked_changed.connect(self._show_case)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._keymap.reload()

    def show_overview(self, overview: TeamOverview) -> None:
        self._show_cases(overview.cases)

    def _show_cases(self, cases: list[Case]) -> None:
        at = max(self.cases.currentIndex().row(), 0)
        self.cases.update_rows(cases, key=lambda case: case.pair)
        if back := [place for place, case in enumerate(cases) if case.pair == self._return_to]:
            self.cases.pick(back)
            self._return_to = None
        if cases and not self.cases.picked():
            self.cases.pick([min(at, len(cases) - 1)])
        self._pages.setCurrentWidget(self._work if cases else self._empty)
        self._show_case()

    def _show_case(self) -> None:
        picked = self.cases.picked()
        for control in (*self.buttons, self.in_review):
            control.setEnabled(bool(picked))
        self.undo.setEnabled(bool(self._rulings))
        self.account.setText(_account(picked[0]) if picked else "")
        if picked:
            self.pair.show_pair(self.analysis, *picked[0].rows)
        else:
            self.pair.clear()
        displaced = picked[0].displaces if picked else []
        self._against.setVisible(bool(displaced))
        if displaced:
            more = f", and {len(displaced) - 1:,} more" if displaced[1:] else ""
            self.other_title.setText(f"A match would undo this one{more}")
            self.other.show_pair(self.analysis, *displaced[0])

    def _rule(self, verdict: Verdict) -> None:
        if not self.cases.picked():
            return
        case = self.cases.picked()[0]
        settled = {case.pair, *(case.conflicts_with if verdict == "match" else ())}

        def move_on(rulings: list[str]) -> None:
            self._rulings.append((rulings, case.pair))
            self._show_cases([other for other in self.cases.rows if other.pair not in settled])

        self._save(lambda analysis, analyst: rule(analysis, analyst, case.pair, verdict), move_on)

    def _undo(self) -> None:
        def forget(_: None) -> None:
            self._return_to = self._rulings.pop()[1]

        if self._rulings:
            rulings = self._rulings[-1][0]
            self._save(lambda analysis, analyst: undo_events(analysis, analyst, rulings), forget)

    def _save(self, work: Callable[[Analysis, str], T], on_done: Callable[[T], None]) -> None:
        """Keys are refused meanwhile, so that none falls on a pair that has not been seen."""
        if self.saves.jobs:
            self.notice.say(
                "A key came before the next pair was on the screen, and was not counted.", "warning"
            )
        else:
            analysis, analyst = self.analysis, saved_name(self.workspace.settings)
            self.notice.clear()
            self.saves.submit(
                Job("", lambda _: work(analysis, analyst), on_done, self.notice.error, self.acted.emit)
            )

    def _open_in_review(self) -> None:
        case = self.cases.picked()[0]
        self.workspace.show_screen("review", [case.pair, *case.conflicts_with])
