"""Any two records, with the terms of their weight and the blocking passes that found or missed them."""

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.explain import PairExplained, explain_pair, record_at
from engine.spec.blocking import Pass
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import column, row
from reviewer.widgets.pair_view import PairView
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text
from reviewer.widgets.waterfall import RecordsAndTerms, Waterfall


class PairDetail(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.shown: PairExplained | None = None
        self.records, self.waterfall = PairView(), Waterfall()
        self.fate, self.passes = Text(look="strong", wrap=True), Text(look="muted", wrap=True)
        self.review = button("Label", self._review, "quiet", tip="Open this pair in Review.")
        self._halves = halves = RecordsAndTerms(workspace.settings, self.records, self.waterfall)
        heading = row(self.fate, self.review, grow=self.fate)
        self.setLayout(column(heading, halves, self.passes, grow=halves, gap=4))
        self.show_pair(None)

    def show_rows(self, analysis: Analysis, rows: tuple[int, int] | None) -> None:
        def explained() -> PairExplained | None:
            return rows and explain_pair(
                analysis,
                record_at(analysis, 0, rows[0]),
                record_at(analysis, 0 if analysis.deduplicating else 1, rows[1]),
            )

        self.workspace.fetch(self, explained, self.show_pair)

    def show_pair(self, pair: PairExplained | None) -> None:
        self.shown = pair
        for part in (self.review, self._halves):
            part.setVisible(pair is not None)
        self.records.show_card(pair.card if pair else None)
        self.waterfall.show_terms(pair.steps if pair else (), self.analysis.cutoffs)
        self.fate.setText(_fate(pair) if pair else "")
        self.passes.setText(_passes(pair) if pair else "")

    def _review(self) -> None:
        if self.shown is not None:
            self.workspace.show_screen("review", [self.shown.listed.ids])


def _fate(pair: PairExplained) -> str:
    listed = pair.listed
    weighed = f"  ·  weight {formats.weight(listed.weight)}  ·  chance {formats.percent(listed.probability)}"
    return listed.fate + (weighed if pair.steps else "")


def _passes(pair: PairExplained) -> str:
    if list(pair.found_by) == [str(Pass(()))]:
        return "Every pair was compared."
    if pair.found_by:
        others = len(pair.found_by) - 1
        return f"Found by the pass on {pair.found_by[0]}" + (f", and by {others} more." if others else ".")
    missed = ["No pass (blocking) finds this pair:", *pair.missed_by] if pair.missed_by else []
    return "\n".join(filter(None, [*missed, pair.note]))
