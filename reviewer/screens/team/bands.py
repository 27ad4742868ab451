"""Acceptance sampling: settling a band of weights by reading a sample of it."""

import math

from PySide6.QtWidgets import QCheckBox

from engine.pipeline.clerical.bands import (
    Band,
    BandTest,
    SamplingPlan,
    cutoffs_if_accepted,
    decide_band,
    plan_band,
    sample_band,
    withdraw_sample,
)
from engine.pipeline.clerical.team import TeamOverview
from reviewer import theme
from reviewer.screens.team.panel import Panel
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, Number, WeightBox, button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, form, row, scrolling
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.table import Column
from reviewer.widgets.text import Text

_CLAIMS = {"match": "Matches", "nonmatch": "Not matches"}
_OUTCOMES = {"waiting": "Being read", "passes": "Passes: yours to accept", "fails": "Fails: yours to reject"}


def _state(test: BandTest) -> str:
    if test.decision is None:
        return _OUTCOMES[test.outcome]
    return f"{'✓ Accepted' if test.decision.accepted else '✗ Rejected'} by {test.decision.reviewer}"


_COLUMNS = [
    Column(
        "Weights", lambda test: f"{formats.weight(test.sample.low)} to {formats.weight(test.sample.high)}"
    ),
    Column("Taken for", lambda test: _CLAIMS[test.sample.claim]),
    Column("Pairs", lambda test: formats.count(test.sample.band_size), numeric=True),
    Column("Read", lambda test: f"{test.read:,} of {len(test.sample.pairs):,}", numeric=True),
    Column("Errors", lambda test: f"{test.errors:,} ({test.sample.allowed_errors:,} allowed)", numeric=True),
    Column(
        "Risk",
        lambda test: formats.percent(test.sample.risk),
        numeric=True,
        tip="The chance of accepting a band that is worse than the tolerance.",
    ),
    Column("State", _state),
]


def _promise(band: Band, plan: SamplingPlan) -> str:
    if plan.sample_size == plan.band_size:
        return f"A band this small must be read whole: {formats.counted(plan.band_size, 'pair')}."
    return (
        f"Read {plan.sample_size:,} of the band's {formats.counted(plan.band_size, 'pair')}, and accept it "
        f"if at most {plan.allowed_errors:,} of them are wrong.\n\n"
        f"A band with {band.tolerance * 100:g}% wrong or more has at most a {formats.percent(plan.risk)} "
        f"chance of passing. One with {band.tolerance * 20:g}% wrong has a "
        f"{formats.percent(plan.risk_to_good_band)} chance of failing."
    )


class BandsPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._suggested_for: object = None
        empty = (
            "Where nearly all pairs of a band of weights go one way, reading a sample can spare clerks the "
            "rest (acceptance sampling)."
        )
        self.tests = PickingTable("Sampled bands", _COLUMNS, empty=empty)
        self.tests.setSelectionMode(PickingTable.SelectionMode.SingleSelection)
        self.tests.picked_changed.connect(self._show_test)
        self.effect, self.move_cutoff = Text("", wrap=True), QCheckBox()
        self.move_cutoff.setChecked(True)
        self.decide = button("Accept the band", self._decide)
        self.withdraw = button("Withdraw", self._withdraw, tip="Drop the test. The labels given so far stay.")
        controls = boxed(Flow([self.move_cutoff], [self.withdraw, self.decide]))
        listing = Card("", self.tests, self.effect, controls, grow=self.tests)
        both = row(self._planning(), listing, grow=listing)
        self.setLayout(column(self.notice, both, grow=both))
        self.setContentsMargins(0, GAP, 0, 0)

    def _planning(self) -> Card:
        usual = Band(0, 0, "match")
        self.claim = Choice("Its pairs should be", _CLAIMS.items())
        self.low, self.high = (WeightBox(name, 999, step=0.25) for name in ("From weight", "To weight"))
        tip = "The share of wrong pairs at which you want the band rejected."
        self.tolerance = Number(
            "Too many wrong", 0.1, 50, usual.tolerance * 100, decimals=1, suffix="%", tip=tip
        )
        tip = "The chance that you will bear of accepting such a band all the same."
        self.risk = Number("Risk of missing that", 0.1, 50, usual.risk * 100, decimals=1, suffix="%", tip=tip)
        tip = "Allowing more errors needs a larger sample, but rejects fewer good bands."
        self.allowed = Number("Errors allowed", 0, 50, usual.allowed_errors, tip=tip)
        boxes = self.low, self.high, self.tolerance, self.risk, self.allowed
        for box in boxes:
            box.valueChanged.connect(self._plan)
        self.claim.chosen.connect(self._suggest)
        self.promise = Text("", wrap=True)
        self.draw = button("Draw the sample", self._draw, "primary")
        settings = scrolling(
            column(
                form(*((box.accessibleName(), box) for box in (self.claim, *boxes))), self.promise, STRETCH
            )
        )
        for part in filter(None, (settings.viewport(), settings.widget())):
            part.setAutoFillBackground(False)
        card = Card("Test a band of weights", settings, self.draw, grow=settings)
        card.setFixedWidth(theme.scaled(240) + 150)
        return card

    def show_overview(self, overview: TeamOverview) -> None:
        self.tests.update_rows(overview.bands[::-1], key=lambda test: test.sample.id)
        if not self.tests.picked():
            self.tests.pick([0])
        if self._suggested_for != self.analysis.cutoffs:
            self._suggest()
        else:
            self._plan()
        self._show_test()

    def _band(self) -> Band:
        shares = self.tolerance.value() / 100, self.risk.value() / 100
        return Band(
            self.low.value(), self.high.value(), self.claim.value(), *shares, round(self.allowed.value())
        )

    def _suggest(self) -> None:
        """The third of the review region that lies next to the cutoff."""
        cutoffs = self._suggested_for = self.analysis.cutoffs
        third = max((cutoffs.upper - cutoffs.lower) / 3, 0.5)
        low = cutoffs.upper - third if self.claim.value() == "match" else cutoffs.lower
        # Rounded outwards, or a cutoff between two hundredths would be just out of the band's reach.
        self.low.show_value(math.floor(round(low * 100, 6)) / 100)
        self.high.show_value(math.ceil(round((low + third) * 100, 6)) / 100)
        self._plan()

    def _plan(self) -> None:
        analysis, band = self.analysis, self._band()

        def show(text: str, possible: bool = False) -> None:
            self.promise.setText(text)
            self.draw.setEnabled(possible)

        self.workspace.fetch(
            self, lambda: _promise(band, plan_band(analysis, band)), lambda text: show(text, True), show
        )

    def _show_test(self) -> None:
        test = next(iter(self.tests.picked()), None)
        is_open = test is not None and test.decision is None
        self.withdraw.setEnabled(is_open)
        self.decide.setEnabled(is_open and test is not None and test.outcome != "waiting")
        self.decide.setText("Reject the band" if test and test.outcome == "fails" else "Accept the band")
        moved = (
            cutoffs_if_accepted(self.analysis, test.sample)
            if test and is_open and test.outcome != "fails"
            else None
        )
        self.move_cutoff.setVisible(moved is not None)
        if moved is not None:
            self.move_cutoff.setText(
                f"Move the cutoffs to {formats.weight(moved.lower)} and {formats.weight(moved.upper)}"
            )
        self.effect.setText(self._effect(test, moved is not None) if test and is_open else "")

    def _effect(self, test: BandTest, moves: bool) -> str:
        if test.outcome == "fails":
            return "The sample has too many errors. Rejecting the band records that; the cutoffs stay."
        waiting = "The sample is in the clerks' queue. " * (test.outcome == "waiting")
        if moves:
            fate = "links them" if test.sample.claim == "match" else "drops them from review"
            return f"{waiting}Moving the cutoff past the band's unread pairs {fate}."
        refitted = test.sample.fit != self.analysis.state.fit
        why = (
            "The model has been refitted since, so the weights have changed"
            if refitted
            else "The band does not lie just inside a cutoff"
        )
        return f"{waiting}{why}: accepting it is recorded, and moves no cutoff."

    def _draw(self) -> None:
        band = self._band()
        self.act(
            "Drawing the sample",
            lambda analysis, analyst: sample_band(analysis, analyst, band),
            lambda sample: f"Put {formats.counted(len(sample.pairs), 'pair')} before the clerks' other work.",
        )

    def _decide(self) -> None:
        sample, move = self.tests.picked()[0].sample.id, self.move_cutoff.isChecked()
        self.act(
            "Recording the decision",
            lambda analysis, analyst: decide_band(analysis, analyst, sample, move_cutoff=move),
            lambda _: "The decision and its risk are on record for the audit.",
        )

    def _withdraw(self) -> None:
        sample = self.tests.picked()[0].sample.id
        self.act(
            "Withdrawing the sample", lambda analysis, analyst: withdraw_sample(analysis, analyst, sample)
        )
