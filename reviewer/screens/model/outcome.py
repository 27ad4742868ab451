"""What the cutoffs lead to, and the controls that set them by number."""

from functools import partial

from PySide6.QtWidgets import QGridLayout

from engine.pipeline.clerical.sampling import never_compared
from engine.pipeline.project.backlog import Backlog, backlog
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
        self._lost, self._beside_tally = 0.0, 0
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
            "How many true matches are expected to be neither linked nor left for review, those lost in "
            "blocking included. Until the review is done, the links lack more: see Results.",
        )
        grid = QGridLayout()
        for at, stat in enumerate((self.links, self.to_review, self.false, self.missed)):
            grid.addWidget(stat, *divmod(at, 2))
            grid.setColumnStretch(at % 2, 1)
        self.setLayout(column(Card("", grid)))
        cutoffs.changed.connect(self._show_tally)

    def refresh(self) -> None:
        self._show_tally()
        self.workspace.fetch((self, "lost"), partial(never_compared, self.analysis), self._show_lost, _ignore)

    def _show_lost(self, lost: float) -> None:
        self._lost = lost
        self._show_tally()

    def _show_backlog(self, between_cutoffs: int, work: Backlog) -> None:
        self._beside_tally = work.left - between_cutoffs
        pace = work.seconds_per_pair or _ASSUMED_SECONDS_A_PAIR
        source = (
            "this project's pace so far" if work.seconds_per_pair else "assumed until clerks have set a pace"
        )
        explain(
            self.to_review,
            "The questions that wait in Review: those between the cutoffs, tied rivals, and any samples. The "
            f"time allows {formats.duration(pace)} for each ({source}).",
        )
        details = (
            f"about {formats.duration(work.left * pace)}" if work.left else "none left",
            f"{work.sampled:,} sampled" * bool(work.sampled),
            f"{work.awaiting_ruling:,} to rule on" * bool(work.awaiting_ruling),
        )
        self.to_review.show_value(formats.count(work.left), ", ".join(filter(None, details)))

    def _show_tally(self) -> None:
        analysis, cutoffs = self.analysis, self._cutoffs.value
        tally = analysis.ranking.tally(cutoffs)
        if not analysis.deduplicating:  # follows a drag at once; counting people takes a moment
            self.to_review.figure.setText(formats.count(tally.undecided + self._beside_tally))
        self.workspace.fetch(
            self, partial(backlog, analysis, cutoffs), partial(self._show_backlog, tally.undecided), _ignore
        )
        self.links.show_value(
            formats.count(tally.links),
            f"{analysis.ranking.labelled_matches:,} by label{' or rule' * bool(analysis.spec.rules)}",
        )
        false = formats.expected_rate(tally.false_match_rate, "links", analysis.doubt)
        self.false.show_value(f"≈ {formats.estimate(tally.expected_false)}", false)
        missed = tally.expected_missed + self._lost
        rate = missed / (tally.expected_matches + self._lost) if missed else 0.0
        self.missed.show_value(
            f"≈ {formats.estimate(missed)}", formats.expected_rate(rate, "matches", analysis.doubt)
        )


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
