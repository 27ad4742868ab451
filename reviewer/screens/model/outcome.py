"""What the cutoffs lead to, and the controls that set them by number."""

from functools import partial

from PySide6.QtWidgets import QDialog, QGridLayout

from engine.pipeline.clerical.sampling import never_compared
from engine.pipeline.project.backlog import Backlog, backlog
from engine.pipeline.results.cutoffs import cutoffs_for_targets, usual_cutoffs
from engine.pipeline.results.standing import KnownRate, known_rates, model_rates
from reviewer.state.cutoffs import CutoffName, LiveCutoffs, moved_to
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, Stat, WeightBox, button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, column, form, row
from reviewer.widgets.rates import WAYS_OF_KNOWING, how_both_are_known, show_rate
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text, explain

_ASSUMED_SECONDS_A_PAIR = 10.0
_FARTHEST_CUTOFF = 9999


class OutcomePanel(AnalysisScreen):
    def __init__(self, workspace: Workspace, cutoffs: LiveCutoffs) -> None:
        super().__init__(workspace)
        self._cutoffs = cutoffs
        self._lost, self._beside_tally, self._is_measured = 0.0, 0, False
        self.links = Stat(
            "Links",
            "Pairs above the upper cutoff, and labelled matches. Where a record may link only once, only its "
            "best pair counts.",
        )
        self.to_review = Stat("To review")
        self.false = Stat(
            "False matches",
            "How many of the links are expected to be wrong. The line below says how that is known.",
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
        self.to_review.note.setWordWrap(True)
        self.known = Text(look="muted", wrap=True, tip=WAYS_OF_KNOWING)
        self.setLayout(column(Card("", grid, self.known)))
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
        self._show_rates(model_rates(analysis, cutoffs, self._lost), is_final=False)
        self.workspace.fetch(self.known, partial(known_rates, analysis, cutoffs), self._show_rates, _ignore)

    def _show_rates(self, rates: tuple[KnownRate, KnownRate], is_final: bool = True) -> None:
        """The model's figures follow a drag at once, unless a sample's stand in their place."""
        if is_final:
            self._is_measured = any(one.is_measured for one in rates)
            self.known.setText(how_both_are_known(*rates))
        elif self._is_measured:
            return
        for stat, rate, whole in zip((self.false, self.missed), rates, ("links", "matches"), strict=True):
            show_rate(stat, rate, whole, self.analysis.doubt)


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
            "Move the cutoffs there",
            self._aim,
            "primary",
            tip="Choose the narrowest review region in which the model expects to meet both targets.",
        )
        self.reset = button(
            "Reset",
            lambda: cutoffs.set(usual_cutoffs(self.analysis)),
            "quiet",
            tip="Review the pairs whose probability of a match is between 10% and 90%.",
        )
        targets = form(
            ("Matches to miss, at most", self.missed_target), ("False links, at most", self.false_target)
        )
        self._targets = QDialog(self)
        self._targets.setWindowTitle("Aim at error rates")
        advice = Text(
            "The model's own estimates place the cutoffs, so they are no guarantee.", "muted", wrap=True
        )
        ways = row(STRETCH, button("Cancel", self._targets.reject), self.aim)
        self._targets.setLayout(column(advice, targets, ways, margin=MARGIN))
        self.more = button("Aim at rates…", self._targets.open, "quiet")
        boxes = row(Text("Lower"), self.lower_box, Text("Upper"), self.upper_box, gap=6)
        for at in (1, 3):
            boxes.setStretch(at, 1)
        heading = row(Text("Cutoffs", "heading"), STRETCH, self.more, self.reset, gap=0)
        self.setLayout(column(heading, boxes, gap=4))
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
        box.setMinimumWidth(60)
        box.valueChanged.connect(
            lambda weight: self._cutoffs.set(moved_to(self._cutoffs.value, side, weight))
        )
        return box

    def _aim(self) -> None:
        for target in (self.false_target, self.missed_target):
            target.interpretText()
        self._targets.accept()
        rates = self.false_target.value() / 100, self.missed_target.value() / 100
        self.workspace.fetch(self, partial(cutoffs_for_targets, self.analysis, *rates), self._cutoffs.set)


def _target_box(name: str, share: str, side: CutoffName) -> Number:
    tip = (
        f"The share of {share}, as the model expects it. It sets the {side} cutoff, and is no guarantee: "
        "the Error rates tab measures the true rate."
    )
    return Number(name, 0, 100, 0.5, decimals=3, step=0.1, suffix="%", tip=tip, trimmed=True)
