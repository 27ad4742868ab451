"""One clerk's every verdict, and what a supervisor can do about them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent

from engine.pipeline.clerical.supervision import (
    ClerkWork,
    GivenVerdict,
    clerk_work,
    put_back,
    send_for_second_reading,
    withdraw,
)
from engine.pipeline.clerical.team import TeamOverview
from engine.review.view import VERDICT_WORDS
from reviewer.screens.team.panel import Panel
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import GAP, Card, boxed, column
from reviewer.widgets.moments import moment
from reviewer.widgets.notice import Notice
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column
from reviewer.widgets.text import Text

_KINDS: dict[str, Callable[[GivenVerdict], bool]] = {
    "Every verdict": lambda one: True,
    "Misses on known pairs": lambda one: one.missed_known,
    "Disagreements": lambda one: bool(one.disagrees_with),
    "Under a second": lambda one: one.is_quick,
    "Withdrawn": lambda one: one.standing == "withdrawn",
}


def _remarks(one: GivenVerdict) -> str:
    parts = (
        "Missed a known pair" * one.missed_known,
        one.disagrees_with and f"{one.disagrees_with} says otherwise",
    )
    return "; ".join(
        filter(
            None, (*parts, "Quick" * one.is_quick, one.standing.capitalize() * (one.standing != "standing"))
        )
    )


_COLUMNS = [
    Column("When", lambda one: moment(one.label.time)),
    Column("Batch", lambda one: str(one.batch or ""), True),
    Column("Verdict", lambda one: VERDICT_WORDS[one.label.verdict]),
    Column("Seconds", lambda one: f"{one.label.seconds:.1f}" if one.label.seconds else "", True),
    Column("Remarks", _remarks, stretch=True),
]


class ClerkPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._work = ClerkWork([], [])
        self.clerk, self.kind, self.batch = Choice("Clerk"), Choice("Which verdicts"), Choice("Batch")
        for choice in (self.clerk, self.kind, self.batch):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.verdicts, self.pair = (
            PickingTable(
                "Verdicts", [Column("Who", self._names, stretch=True), *_COLUMNS], empty="No such verdicts."
            ),
            PairView(),
        )
        self.withdrawn, self.scope = Notice(), Text(look="muted", wrap=True)
        self.reread = button(
            "Send for a second reading", self._reread, tip="As batches that this clerk cannot take."
        )
        self.withdraw = button(
            "Withdraw…",
            self._withdraw,
            tip="They stop counting until you put them back. The audit trail records both.",
        )
        listing = Card(
            "",
            boxed(Flow([self.clerk, self.kind, self.batch], [])),
            self.verdicts,
            self.scope,
            boxed(Flow([self.reread, self.withdraw], [])),
            grow=self.verdicts,
        )
        halves = Splitter(
            workspace.settings, "clerk", Qt.Orientation.Horizontal, (listing, 58), (Card("", self.pair), 42)
        )
        self.setLayout(column(self.notice, self.withdrawn, halves, grow=halves))
        self.setContentsMargins(0, GAP, 0, 0)
        self.clerk.chosen.connect(lambda _: self._fetch())
        for choice in (self.kind, self.batch):
            choice.chosen.connect(lambda _: self._show_verdicts())
        self.verdicts.picked_changed.connect(self._show_picked)

    def show_overview(self, overview: TeamOverview) -> None:
        if (names := [clerk.name for clerk in overview.clerks]) != [
            self.clerk.itemText(at) for at in range(self.clerk.count())
        ]:
            self.clerk.set_options((name, name) for name in names)
        if self.isVisible():
            self._fetch()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fetch()

    def _fetch(self) -> None:
        if name := self.clerk.value():
            self.workspace.fetch(
                self, partial(clerk_work, self.analysis, name), self._show_work, self.notice.error
            )
        self._show_picked()

    def _show_work(self, work: ClerkWork) -> None:
        if work == self._work:
            return
        self._work = work
        self.kind.set_options(
            (name, f"{name} ({sum(map(test, work.verdicts)):,})") for name, test in _KINDS.items()
        )
        numbers = sorted({one.batch for one in work.verdicts if one.batch})
        self.batch.set_options([(None, "All batches"), *((number, f"Batch {number}") for number in numbers)])
        self.batch.setVisible(bool(numbers))
        self.withdrawn.clear()
        if work.withdrawals:
            last = work.withdrawals[-1]
            message = (
                f"{last.reviewer} withdrew {formats.counted(len(last.undoes), 'verdict')}, "
                f"{moment(last.time)}."
            )
            back = partial(
                self.act, "Putting back", lambda analysis, analyst: put_back(analysis, analyst, last)
            )
            self.withdrawn.say(message, "warning", ("Put them back", back))
        self._show_verdicts()

    def _show_verdicts(self) -> None:
        test, batch = _KINDS[self.kind.value()], self.batch.value()
        listed = [one for one in self._work.verdicts if test(one) and batch in (None, one.batch)]
        self.verdicts.update_rows(listed, key=lambda one: one.label.id)
        self._show_picked()

    def _names(self, one: GivenVerdict) -> str:
        if one.rows is None or self._work.presenter is None:
            return f"{one.label.id_a} – {one.label.id_b}"
        names = self._work.presenter.name(0, one.rows[0]), self._work.presenter.name(1, one.rows[1])
        return max(names, key=len)

    def _chosen(self) -> list[GivenVerdict]:
        return self.verdicts.picked() or list(self.verdicts.rows)

    def _show_picked(self) -> None:
        picked, chosen = self.verdicts.picked(), self._chosen()
        if chosen and chosen[0].rows is not None:
            self.pair.show_pair(self.analysis, *chosen[0].rows)
        else:
            self.pair.clear()
        which = (
            "selected"
            if picked
            else "listed. For a stretch of time, click its first and Shift-click its last"
        )
        self.scope.setText(f"The buttons act on the {len(chosen):,} {which}." if chosen else "")
        for control in (self.reread, self.withdraw):
            control.setEnabled(bool(chosen))

    def _reread(self) -> None:
        chosen = self._chosen()
        self.act(
            "Cutting batches",
            lambda analysis, analyst: send_for_second_reading(analysis, analyst, chosen),
            lambda made: (
                "Another clerk will read "
                f"{formats.counted(sum(len(one.pairs) for one in made), 'pair')} again."
            ),
        )

    def _withdraw(self) -> None:
        chosen = self._chosen()
        question = (
            f"Withdraw {formats.counted(len(chosen), 'verdict')} of {self.clerk.value()}? You can put them "
            "back."
        )
        if dialogs.confirm(self, question, "Withdraw"):
            self.act(
                "Withdrawing",
                lambda analysis, analyst: withdraw(analysis, analyst, chosen),
                lambda _: "Those pairs wait for another reader. Refit, if the model has learnt from them.",
            )
