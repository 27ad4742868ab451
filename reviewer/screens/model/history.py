"""Every fit so far, and the way back to each."""

from functools import partial

from engine.pipeline.linking.fitting import PastFit, fit_history
from reviewer.screens.model.label_weight import go_back_to
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import column
from reviewer.widgets.moments import moment
from reviewer.widgets.paper.base import model_title
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table


def _label_weight(past: PastFit) -> str:
    return f"{past.fit.label_weight:g}{' (auto)' if past.fit.model.label_weight is None else ''}"


_COLUMNS = (
    Column("Fitted", lambda past: moment(past.saved_at)),
    Column("Model", lambda past: model_title(past.fit.model.name)),
    Column("λ", _label_weight, tip="The weight of labels in the fit."),
    Column("Labels", lambda past: formats.count(past.fit.label_count), True, "How many labels the fit saw."),
    Column("What moved", lambda past: " ".join(past.moved), stretch=True),
    Column("In use now", lambda past: "✓ In use" if past.current else ""),
)


class FitHistoryPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table = Table("Fits so far", _COLUMNS)
        self.table.opened.connect(lambda: go_back_to(workspace, self.table.current().fit_id))
        self.setLayout(column(self.table))
        self._fit = ""

    def refresh(self) -> None:
        if self.analysis.state.fit != self._fit:
            self._fit = self.analysis.state.fit
            self.workspace.fetch(self, partial(fit_history, self.analysis), self._show)

    def _show(self, history: list[PastFit]) -> None:
        self.table.show_rows(history[::-1])
        for at, past in enumerate(self.table.rows):
            if not past.current:
                tip = "Use this fit again, with the set-up and cutoffs that it last had. Every label stays."
                go_back = button(
                    "Go back", partial(go_back_to, self.workspace, past.fit_id), "quiet", tip=tip
                )
                self.table.setIndexWidget(self.table.model().index(at, len(_COLUMNS) - 1), go_back)
