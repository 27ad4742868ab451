"""Regions' histograms side by side, as in Winkler's Figure 2."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from engine.decide.histogram import Histogram
from engine.pipeline.results.figures import weights_figure
from engine.pipeline.results.paper import MOST_REGIONS_SHOWN, Regions, divide_by_region
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, boxed, column, row
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.paper.saving import SAVE_TIP, ask_to_save, screen_palette
from reviewer.widgets.plot import Plot
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_COLUMNS = (
    Column("Region", lambda region: region.name, stretch=True),
    Column("Records", lambda region: formats.count(region.records), True, "In the first file."),
    Column("Matches", lambda region: formats.count(region.expected_matches), True, "As the model expects."),
    Column("Review", lambda region: formats.count(region.uncertain), True, "Pairs left for review."),
    Column("Fit", lambda region: region.parameters, tip="Whose parameters score the region's pairs."),
)


class RegionsPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.shown: dict[str, Histogram] = {}
        self._regions: Regions | None = None
        self._modelled: str | None = None
        self.by = Choice("Region column", tip="A column of the first file, such as a county or a source.")
        self.by.chosen.connect(self._divide)
        self.note, self.notice = Text(look="muted", wrap=True), Notice()
        self.save = button("Save figure…", self._save, tip=SAVE_TIP)
        self.table, self.plot = Table("Regions", _COLUMNS), Plot("Weights by region")
        self.table.setFixedWidth(theme.scaled(440))
        self.table.selected.connect(self._bring_into_view)
        advice = "Choose a column of the first file to see each region's weights side by side."
        self._pages = QStackedWidget()
        self._pages.addWidget(EmptyState("Are some regions harder to link?", advice))
        self._pages.addWidget(boxed(row(self.table, self.plot, grow=self.plot)))
        controls = row(Text("Divide by"), self.by, self.note, STRETCH, self.save)
        controls.setStretch(2, 100)
        self.setLayout(column(Card("", controls, self.notice, self._pages, grow=self._pages)))

    def refresh(self) -> None:
        names = self.analysis.a.columns.column_names
        self.by.set_options([(None, "Choose a column"), *((name, name) for name in names)])
        if self.analysis.spec.model.region != self._modelled:
            self._modelled = self.analysis.spec.model.region
            self.by.set_value(self._modelled or self.by.value())
        self._divide()

    def _divide(self) -> None:
        analysis, name = self.analysis, self.by.value()

        def work() -> tuple[Regions, dict[str, Histogram]] | None:
            regions = None if name is None else divide_by_region(analysis, name)
            return (regions, regions.histograms()) if regions else None

        self.notice.clear()
        self.workspace.fetch(self, work, self._show, self.notice.error)

    def _show(self, divided: tuple[Regions, dict[str, Histogram]] | None) -> None:
        self._pages.setCurrentIndex(int(divided is not None))
        self.save.setEnabled(divided is not None)
        self.note.clear()
        if divided is None:
            return
        self._regions, histograms = divided
        regions = self._regions.regions
        self.table.show_rows(regions)
        notes = ["Click a region to draw it."] if len(regions) > MOST_REGIONS_SHOWN else []
        if self.by.value() != self._modelled and self.analysis.family.compares_fields:
            notes.append("Winkler's models can fit each region separately: see the model's settings.")
        self.note.setText(" ".join(notes))
        self._draw(histograms)

    def _bring_into_view(self) -> None:
        region = self.table.current()
        if self._regions is not None and region is not None and region.name not in self.shown:
            names = [region.name, *self.shown][:MOST_REGIONS_SHOWN]
            self.workspace.fetch((self, "draw"), partial(self._regions.histograms, names), self._draw)

    def _draw(self, histograms: dict[str, Histogram]) -> None:
        self.shown = histograms
        self.plot.show_figure(weights_figure(self.analysis, histograms, screen_palette()))

    def _save(self) -> None:
        paint = weights_figure(self.analysis, self.shown)
        ask_to_save(self, self.workspace, paint, "weights by region")
