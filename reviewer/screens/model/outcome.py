"""What the cutoffs lead to, and the controls that set them by number."""

from functools import partial

from PySide6.QtWidgets import QGridLayout

from engine.pipeline.clerical.team import seconds_per_pair
from engine.pipeline.results.cutoffs import cutoffs_for_targets, usual_cutoffs
from reviewer.state.cutoffs import CutoffName, LiveCutoffs, moved_to
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, Stat, WeightBox, button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text, explain

_ASSUMED_SECONDS_A_PAIR = 10.0
_FARTHEST_CUTOFF = 9999


class OutcomePanel(AnalysisScreen):
    def __init__(self, workspace: Workspace, cutoffs: LiveCutoffs) -> None:
        super().__init__(workspace)
        self._cutoffs = cutoffs
        self._pace = _ASSUMED_SECONDS_A_PAIR
        self.links = Stat(
            "Links",
            "Pairs above the upper cutoff, and labelled matches. Where a record may link only once, only its "
            "best pair counts.",
        )
        self.to_review = Stat("To review")
        self.false = Stat(
            "False matches",
            "How many of the links the model expects to be wrong. The Error rates tab checks this against a "
            "random sample of labels.",
        )
        self.missed = Stat(
            "Missed after review",
            "How many true matches the model expects among the compared pairs that are neither linked nor "
            "left for review. Until the review is done, the links lack more: see Results. Matches lost in "
            "blocking are in the Error rates tab.",
        )
        grid = QGridLayout()
        for at, stat in enumerate((self.links, self.to_review, self.false, self.missed)):
            grid.addWidget(stat, *divmod(at, 2))
            grid.setColumnStretch(at % 2, 1)
        self.setLayout(column(Card("", grid)))
        cutoffs.changed.connect(self._show_tally)

    def refresh(self) -> None:
        self._show_tally()
        self.workspace.fetch(self, partial(seconds_per_pair, self.analysis), self._show_pace, _ignore)

    def _show_pace(self, seconds: float | None) -> None:
        self._pace = seconds or _ASSUMED_SECONDS_A_PAIR
        source = "this project's pace so far" if seconds else "assumed until clerks have set a pace"
        explain(
            self.to_review,
            "Pairs between the cutoffs, and tied rivals, that nobody has settled yet. The time allows "
            f"{formats.duration(self._pace)} a pair ({source}).",
        )
        self._show_tally()

    def _show_tally(self) -> None:
        analysis = self.analysis
        tally = analysis.ranking.tally(self._cutoffs.value)
        hours = f"about {formats.duration(tally.undecided * self._pace)}" if tally.undecided else "none left"
        self.links.show_value(
            formats.count(tally.links),
            f"{analysis.ranking.labelled_matches:,} by label{' or rule' * bool(analysis.spec.rules)}",
        )
        self.to_review.show_value(formats.count(tally.undecided), hours)
        false = formats.expected_rate(tally.false_match_rate, "links", analysis.doubt)
        missed = formats.expected_rate(tally.missed_match_rate, "matches", analysis.doubt)
        self.false.show_value(f"≈ {formats.estimate(tally.expected_false)}", false)
        self.missed.show_value(f"≈ {formats.estimate(tally.expected_missed)}", missed)


def _ignore(message: str) -> None:
    """The window already says when the labels cannot be read."""


class CutoffsPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace, cutoffs: LiveCutoffs) -> None:
        super().__init__(workspace)
        self._cutoffs = cutoffs
        self.lower_box = self._cutoff_box("lower", "Pairs that weigh less than this are not links.")
        self.upper_box = self._cutoff_box("upper", "Pairs that weigh more than this are links.")
        self.missed_target = _target_box("Target for missed matches", "matches to miss", "lower")
        self.false_target = _target_box("Target for false matches", "links that are false", "upper")
        self.aim = button(
            "Aim at these targets",
            self._aim,
            tip="Choose the narrowest review region in which the model expects to meet both targets.",
        )
        self.reset = button(
            "Reset",
            lambda: cutoffs.set(usual_cutoffs(self.analysis)),
            "quiet",
            tip="Review the pairs whose probability of a match is between 10% and 90%.",
        )
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        cells = (
            *(Text("Lower, L", "muted"), Text("Upper, U", "muted"), self.lower_box, self.upper_box),
            *(Text("Target: missed", "muted"), Text("Target: false", "muted")),
            *(self.missed_target, self.false_target),
        )
        for at, cell in enumerate(cells):
            grid.addWidget(cell, *divmod(at, 2))
            grid.setColumnStretch(at % 2, 1)
        self.setLayout(column(Card("", row(Text("Cutoffs", "heading"), STRETCH, self.reset), grid, self.aim)))
        cutoffs.changed.connect(self.refresh)

    def refresh(self) -> None:
        for box, value in (
            (self.lower_box, self._cutoffs.value.lower),
            (self.upper_box, self._cutoffs.value.upper),
        ):
            if box.value() != value:  # or new labels would wipe what is being typed
                box.show_value(value)

    def _cutoff_box(self, side: CutoffName, tip: str) -> Number:
        name = f"{side.capitalize()} cutoff"
        box = WeightBox(name, _FARTHEST_CUTOFF, tip=tip)
        box.valueChanged.connect(
            lambda weight: self._cutoffs.set(moved_to(self._cutoffs.value, side, weight))
        )
        return box

    def _aim(self) -> None:
        for target in (self.false_target, self.missed_target):
            target.interpretText()
        rates = self.false_target.value() / 100, self.missed_target.value() / 100
        self.workspace.fetch(self, partial(cutoffs_for_targets, self.analysis, *rates), self._cutoffs.set)


def _target_box(name: str, share: str, side: CutoffName) -> Number:
    tip = (
        f"The share of {share}, as the model expects it. It sets the {side} cutoff, and is no guarantee: "
        "the Error rates tab measures the true rate."
    )
    return Number(name, 0, 100, 0.5, decimals=3, step=0.1, suffix="%", tip=tip, trimmed=True)
