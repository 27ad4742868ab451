"""A list of pairs, beside the chosen pair's records and the terms of its weight."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from engine.model.fit import WaterfallStep
from engine.pipeline.results.listing import ListedPair, list_rows, pairs_in_bar, pairs_near, weight_steps
from reviewer import theme
from reviewer.state.cutoffs import LiveCutoffs
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.histogram import bar_of, describe_bar
from reviewer.widgets.layout import boxed, column, is_narrow, row
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column, Table
from reviewer.widgets.waterfall import RecordsAndTerms, Waterfall

_MOST_LISTED = 200
_IN_BRIEF = {  # or the narrow column would cut two of them short alike
    "Labelled match": "Label: match",
    "Labelled nonmatch": "Label: not",
    "Settled without review": "Not asked",
}
_COLUMNS = (
    Column(
        "Weight",
        lambda one: formats.weight(one.weight),
        True,
        "The evidence for a match, as on the histogram.",
    ),
    Column(
        "Chance",
        lambda one: formats.percent(one.probability),
        True,
        "The model's probability that the pair is a match.",
    ),
    Column(
        "Outcome",
        lambda one: _IN_BRIEF.get(one.fate, one.fate),
        tip="What becomes of the pair at these cutoffs.",
        stretch=True,
    ),
)


class PairBrowser(AnalysisScreen):
    def __init__(self, workspace: Workspace, empty: str) -> None:
        super().__init__(workspace)
        self.table = Table("Pairs", _COLUMNS, empty=empty)
        self.records, self.waterfall = PairView(), Waterfall()
        self.table.selected.connect(self._show_pair)
        self.table.opened.connect(self._review_chosen)

    def _arrange(self, listing: QBoxLayout, *above: QWidget) -> None:
        self.table.setMinimumWidth(theme.scaled(185))
        parts = (
            (boxed(listing), 32),
            (RecordsAndTerms(self.workspace.settings, self.records, self.waterfall), 68),
        )
        splitter = Splitter(self.workspace.settings, "pair list", Qt.Orientation.Horizontal, *parts)
        self.setLayout(column(*above, splitter, grow=splitter))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.setColumnHidden(1, is_narrow(self))

    def _show_list(self, pairs: list[ListedPair], start: int = 0) -> None:
        """The chosen pair stays chosen if it is still there."""
        chosen = self.table.current()
        self.table.show_rows(pairs)
        at = next((at for at, one in enumerate(pairs) if chosen and one.ids == chosen.ids), start)
        self.table.selectRow(at)
        self.table.scrollTo(self.table.currentIndex(), Table.ScrollHint.PositionAtCenter)
        if not pairs:
            self._show_pair()

    def _show_pair(self) -> None:
        analysis, chosen = self.analysis, self.table.current()
        if chosen is None or chosen.run != analysis.state.run:
            self.records.clear()
            self.waterfall.show_terms((), analysis.cutoffs)
            return
        self.records.show_pair(analysis, *chosen.rows)
        terms = weight_steps(analysis, chosen.pair, reasons=False) if chosen.pair >= 0 else []
        self.waterfall.show_terms(terms, analysis.cutoffs)
        if terms and analysis.fit.trees:
            self.workspace.fetch(
                self.waterfall, partial(weight_steps, analysis, chosen.pair), partial(self._explain, terms)
            )

    def _explain(self, shown: list[WaterfallStep], with_reasons: list[WaterfallStep]) -> None:
        if self.waterfall.terms is shown:
            self.waterfall.show_terms(with_reasons, self.analysis.cutoffs)

    def _review_chosen(self) -> None:
        if chosen := self.table.current():
            self.workspace.show_screen("review", [chosen.ids])


class PairsPanel(PairBrowser):
    """The pairs at a cutoff, in a bar of the histogram, or behind a failed check."""

    bar_changed = Signal(object)

    def __init__(self, workspace: Workspace, cutoffs: LiveCutoffs) -> None:
        super().__init__(workspace, "No pair to show here. Pairs with no chance of a match are only counted.")
        self._cutoffs = cutoffs
        self._fit = ""
        self._between: tuple[str, str] | None = None
        self._bar_weight: float | None = None  # a refit moves the bars, so the weight is what is kept
        self.place = Choice("Which pairs")
        self.place.chosen.connect(self._look_afresh)
        self.review = button("Label", self._review_chosen, "quiet", tip="Open this pair in Review (Enter).")
        self._arrange(column(row(self.place, self.review, grow=self.place), self.table, gap=6))

    def look_at(self, place: str) -> None:
        """`place` is the name of a cutoff or of a failed check."""
        self._offer_places()
        self.place.set_value(place)
        self._look_afresh()

    def show_only(self, between: tuple[str, str] | None) -> None:
        if between != self._between:
            self._between = between
            self.invalidate()

    def look_at_bar(self, bar: int) -> None:
        self._bar_weight = float(self.analysis.histogram.edges[bar : bar + 2].mean())
        self._offer_places()
        self.place.set_value("bar")
        self._look_afresh()

    def refresh(self) -> None:
        analysis, cutoffs, bar = self.analysis, self._cutoffs.value, self._offer_places()
        if self._fit != analysis.state.fit:  # the chosen pair may now be far from this place
            self._fit = analysis.state.fit
            self.table.setCurrentIndex(QModelIndex())
        if self.place.value() == "bar" and bar is not None:
            self.bar_changed.emit(bar)
            self.workspace.fetch(
                self, partial(pairs_in_bar, analysis, bar, _MOST_LISTED, self._between), self._show_list
            )
            return
        self.bar_changed.emit(None)
        if alarm := next(
            (one for one in analysis.checks.alarms if one.check.name == self.place.value()), None
        ):
            self.workspace.fetch(self, partial(list_rows, analysis, alarm.a, alarm.b), self._show_list)
        else:
            weight = getattr(cutoffs, self.place.value())
            near = partial(pairs_near, analysis, weight, _MOST_LISTED, self._between)
            self.workspace.fetch(self, near, partial(self._show_around, weight))

    def _offer_places(self) -> int | None:
        places = [("upper", "At the upper cutoff"), ("lower", "At the lower cutoff")]
        places += [
            (one.check.name, f"⚠ {one.check.title}") for one in self.analysis.checks.alarms if len(one.a)
        ]
        bar = None
        if self._bar_weight is not None:
            bar = bar_of(self.analysis.histogram, self._bar_weight)
            places.append(("bar", describe_bar(self.analysis.histogram, bar)))
        self.place.set_options(places)
        return bar

    def _look_afresh(self) -> None:
        self.table.setCurrentIndex(QModelIndex())
        self.refresh()

    def _show_around(self, weight: float, pairs: list[ListedPair]) -> None:
        self._show_list(
            pairs, min(range(len(pairs)), key=lambda at: abs(pairs[at].weight - weight), default=0)
        )
