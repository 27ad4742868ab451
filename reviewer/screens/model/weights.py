"""The Model screen's main page: the histogram, with its figures beside it and its details below."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTabWidget

from engine.decide.histogram import Histogram
from engine.pipeline.results.by_source import SourcePairTally, figures_between, source_pairs
from engine.pipeline.results.listing import contradictions, doubted_pairs
from reviewer import theme
from reviewer.commands import command
from reviewer.screens.model import deferred
from reviewer.screens.model.doubted import DoubtedPanel
from reviewer.screens.model.error_rates import ErrorRatesPanel
from reviewer.screens.model.fields import FieldsPanel
from reviewer.screens.model.history import FitHistoryPanel
from reviewer.screens.model.label_weight import LabelWeightPanel
from reviewer.screens.model.outcome import CutoffsPanel, OutcomePanel
from reviewer.screens.model.pairs import PairsPanel
from reviewer.state.cutoffs import CutoffName, LiveCutoffs
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.histogram import HistogramView
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.paper.saving import save_histogram
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.text import Text


class WeightsPage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.cutoffs = cutoffs = LiveCutoffs(workspace, self)
        self.histogram, self.problem = HistogramView(), Notice(closable=True)
        self.outcome, self.numbers = OutcomePanel(workspace, cutoffs), CutoffsPanel(workspace, cutoffs)
        self.label_weight = LabelWeightPanel(workspace)
        self.pairs, self.error_rates = PairsPanel(workspace, cutoffs), ErrorRatesPanel(workspace, cutoffs)
        self.fields, self.doubted = FieldsPanel(workspace), DoubtedPanel(workspace)
        self.held_out = deferred.Deferred(workspace, deferred.held_out)
        self.history = FitHistoryPanel(workspace)
        self.details = QTabWidget()
        self.details.setAccessibleName("Details")
        for panel, title in (
            (self.pairs, "Pairs"),
            (self.fields, "Fields (m and u)"),
            (self.error_rates, "Error rates"),
            (self.held_out, "Choice of λ"),
            (self.doubted, "Doubted labels"),
            (self.history, "Fit history"),
        ):
            panel.setContentsMargins(0, GAP, 0, 0)
            self.details.addTab(panel, title)
        tip = "Save the histogram as PNG, SVG or PDF."
        self.save_figure = button("Save figure…", lambda: save_histogram(self, workspace), "quiet", tip=tip)
        self.histogram.setLayout(column(STRETCH, row(STRETCH, self.save_figure)))
        self.between = Choice(
            "Sources", tip="Show only the pairs between two sources. The cutoffs hold for all."
        )
        self.between.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._of_sources = Text(look="muted")
        self._filter = boxed(row(self.between, self._of_sources, STRETCH))
        self.between.chosen.connect(lambda _: self.refresh())
        self._arrange()

        self.histogram.moved.connect(cutoffs.move)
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
        self.workspace.fetch(
            self,
            lambda: (len(doubted_pairs(analysis)), len(contradictions(analysis))),
            lambda counts: self._count_doubted(*counts),
            lambda message: None,  # the window already says when the labels cannot be read
        )

    def _show_sources(self, figures: tuple[Histogram, SourcePairTally]) -> None:
        histogram, tally = figures
        self.histogram.show_histogram(histogram)
        self._of_sources.setText(
            f"{formats.counted(tally.links, 'link')}, about {formats.estimate(tally.expected_false)} false; "
            f"{tally.undecided:,} to review"
        )

    def show_suspects(self, check: str) -> None:
        """List the pairs behind a failed check."""
        self.details.setCurrentWidget(self.pairs)
        self.pairs.look_at(check)
        self.pairs.table.setFocus()

    def _arrange(self) -> None:
        details = Card("", self.details)
        details.body.setContentsMargins(12, 2, 12, 10)
        chart = Card("", self.problem, self._filter, self.histogram, grow=self.histogram)
        self.splitter = Splitter(
            self.workspace.settings, "model", Qt.Orientation.Vertical, (chart, 50), (details, 50)
        )
        self._side = scrolling(column(self.outcome, self.numbers, self.label_weight, grow=self.label_weight))
        self._side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(row(self.splitter, self._side, grow=self.splitter))
        theme.current().changed.connect(self._fit_side)
        self._fit_side()

    def _fit_side(self) -> None:
        self._side.setFixedWidth(theme.scaled(300))  # so that changing figures never resize the histogram

    def _follow_cutoffs(self) -> None:
        self.histogram.show_cutoffs(self.cutoffs.value)

    def _release(self, side: CutoffName) -> None:
        self.problem.clear()
        self.cutoffs.commit()
        self.pairs.look_at(side)

    def _choose_bar(self, bar: int) -> None:
        self.details.setCurrentWidget(self.pairs)
        self.pairs.look_at_bar(bar)

    def _count_doubted(self, doubted: int, contradictory: int) -> None:
        title = "Doubted labels" + (f" ({doubted:,})" if doubted else "") + (" ⚠" if contradictory else "")
        self.details.setTabText(self.details.indexOf(self.doubted), title)
