"""The Model screen's main page: the histogram, with its figures beside it and a pair below."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence

from engine.decide.histogram import Histogram
from engine.pipeline.results.by_source import SourcePairTally, figures_between, source_pairs
from reviewer.commands import command
from reviewer.screens.model.label_weight import LabelWeightPanel
from reviewer.screens.model.outcome import CutoffsPanel, OutcomePanel
from reviewer.screens.model.pairs import PairsPanel
from reviewer.state.cutoffs import CutoffName, LiveCutoffs
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.histogram import HistogramView
from reviewer.widgets.layout import STRETCH, Card, SideColumn, boxed, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.paper.saving import save_histogram
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.text import Text

_MILLISECONDS_AT_REST = 80


class WeightsPage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.cutoffs = cutoffs = LiveCutoffs(workspace, self)
        self.histogram, self.problem = HistogramView(), Notice(closable=True)
        self.outcome, self.numbers = OutcomePanel(workspace, cutoffs), CutoffsPanel(workspace, cutoffs)
        self.label_weight = LabelWeightPanel(workspace)
        self.pairs = PairsPanel(workspace, cutoffs)
        tip = "Save the histogram as PNG, SVG or PDF."
        self.save_figure = button("Save…", lambda: save_histogram(self, workspace), "quiet", tip=tip)
        self.histogram.setLayout(column(STRETCH, row(STRETCH, self.save_figure)))
        self.between = Choice(
            "Sources", tip="Show only the pairs between two sources. The cutoffs hold for all."
        )
        self.between.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._of_sources = Text(look="muted")
        self._filter = boxed(row(self.between, self._of_sources, STRETCH))
        self.between.chosen.connect(lambda _: self.refresh())
        self._arrange()
        self._resting = QTimer(self, singleShot=True, interval=_MILLISECONDS_AT_REST)
        self._resting.timeout.connect(lambda: self.pairs.look_at(self.histogram.side))

        self.histogram.moved.connect(cutoffs.move)
        self.histogram.moved.connect(self._follow_drag)
        self.histogram.released.connect(self._release)
        self.histogram.bar_chosen.connect(self._choose_bar)
        self.pairs.bar_changed.connect(self.histogram.show_bar)
        cutoffs.changed.connect(self._follow_cutoffs)
        cutoffs.refused.connect(self.problem.error)
        command(self, "Undo the cutoffs' last move", cutoffs.undo, QKeySequence.StandardKey.Undo)
        command(self, "Redo the cutoffs' last move", cutoffs.redo, QKeySequence.StandardKey.Redo)
        self.setFocusProxy(self.histogram)

    def refresh(self) -> None:
        analysis = self.analysis
        pairs = source_pairs(analysis)
        self.between.set_options([(None, "All sources"), *((two, formats.two_sources(two)) for two in pairs)])
        self._filter.setVisible(len(pairs) > 1)
        self.pairs.show_only(between := self.between.value())
        if between is None:
            self.workspace.fetch(self.histogram, dict, lambda _: None)  # in place of one that is under way
            self.histogram.show_histogram(analysis.histogram)
            self._of_sources.clear()
        else:
            self.workspace.fetch(
                self.histogram, partial(figures_between, analysis, between), self._show_sources
            )
        self._follow_cutoffs()

    def _show_sources(self, figures: tuple[Histogram, SourcePairTally]) -> None:
        histogram, tally = figures
        self.histogram.show_histogram(histogram)
        self._of_sources.setText(
            f"{formats.counted(tally.links, 'link')}, about {formats.estimate(tally.expected_false)} false; "
            f"{tally.undecided:,} to review"
        )

    def show_suspects(self, check: str) -> None:
        """List the pairs behind a failed check."""
        self.pairs.look_at(check)
        self.pairs.table.setFocus()

    def _arrange(self) -> None:
        details = Card("", self.pairs)
        details.body.setContentsMargins(8, 6, 8, 6)
        chart = Card("", self.problem, self._filter, self.histogram, grow=self.histogram)
        chart.body.setContentsMargins(8, 6, 8, 2)
        self.splitter = Splitter(
            self.workspace.settings, "model", Qt.Orientation.Vertical, (chart, 50), (details, 50)
        )
        settings = Card("", self.numbers, self.label_weight, STRETCH)
        side = SideColumn(self.outcome, settings, grow=settings)
        self.setLayout(row(self.splitter, side, grow=self.splitter))

    def _follow_drag(self) -> None:
        """The pair under the cutoff that is being moved shows as soon as the pointer rests."""
        self._resting.start()

    def _follow_cutoffs(self) -> None:
        self.histogram.show_cutoffs(self.cutoffs.value)

    def _release(self, side: CutoffName) -> None:
        self._resting.stop()
        self.problem.clear()
        self.cutoffs.commit()
        self.pairs.look_at(side)

    def _choose_bar(self, bar: int) -> None:
        self.pairs.look_at_bar(bar)
