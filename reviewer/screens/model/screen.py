"""The Model screen's pages, under whatever is wrong with the fit."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from engine.pipeline.clerical.second_looks import second_looks
from engine.pipeline.project.analysis import Alarm, Analysis
from reviewer.screens.model import deferred
from reviewer.screens.model.weights import WeightsPage
from reviewer.state.projects import TOUR
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.layout import GAP, MARGIN, column
from reviewer.widgets.notice import Notice, Offer
from reviewer.widgets.paper.base import model_title
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text

_NO_MATCHES = "The model finds no matches. If you expect some, check the fields and the blocking under Files."
_THINGS_TO_TRY = (
    "Two simulated censuses, now linked. The hill on the right is the matches. Try dragging the cutoffs L "
    "and U, and clicking a bar to see why its pairs weigh what they do. Then label some pairs under Review, "
    "press Refit here, and export under Results. F1 explains the words."
)


class ModelScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._warned: tuple[str, ...] = ()
        self.warnings, self.tour = Notice(closable=True), Notice(closable=True)
        self.weights = WeightsPage(workspace)
        self.fit_summary = Text(look="muted", tip="The model in use, and why its fitting stopped.")
        self.fit_summary.setContentsMargins(0, 0, 4, 6)
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Pages")
        self.pages.setCornerWidget(self.fit_summary)
        for page, title in (
            (self.weights, "Weights and cutoffs"),
            (deferred.Deferred(workspace, deferred.model_options), "Model settings"),
            (deferred.Deferred(workspace, deferred.comparison), "Compare models"),
            (deferred.Deferred(workspace, deferred.regions), "Regions"),
            (deferred.Deferred(workspace, deferred.residuals), "Dependent fields"),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        layout = column(self.pages, self.tour, self.warnings, grow=self.pages)
        layout.setContentsMargins(MARGIN, 2, MARGIN, GAP)
        self.setLayout(layout)
        self.setFocusProxy(self.weights)

    def refresh(self) -> None:
        analysis = self.analysis
        self.fit_summary.setText(_describe(analysis))
        unexplained = analysis.ranking.expected_matches < 0.5 and not analysis.checks.alarms
        warnings = ((_NO_MATCHES,) if unexplained else ()) + analysis.warnings
        if warnings != self._warned:
            self._warned = warnings
            self._warn(0)

    def receive(self, request: object) -> None:
        """TOUR, or a word on what linking again has kept."""
        self.tour.say(_THINGS_TO_TRY if request == TOUR else str(request))

    def _warn(self, at: int) -> None:
        """One warning at a time, so that several never crowd out the histogram."""
        count = len(self._warned)
        more = (f"Next ({at + 1} of {count})", lambda: self._warn((at + 1) % count)) if count > 1 else None
        message = self._warned[at] if count else ""
        alarm = next((one for one in self.analysis.checks.alarms if one.message == message), None)
        show: Offer | None = (
            ("Show the pairs", lambda: self._show_suspects(alarm)) if alarm and len(alarm.a) else None
        )
        if self.analysis.answers.strays.changed and message == self.analysis.answers.strays.warnings[0]:
            show = "Look at them again", self._look_again
        self.warnings.say(message, "warning", show or more, show and more)

    def _look_again(self) -> None:
        self.workspace.fetch(
            self, partial(second_looks, self.analysis), partial(self.workspace.show_screen, "review")
        )

    def _show_suspects(self, alarm: Alarm) -> None:
        self.pages.setCurrentWidget(self.weights)
        self.weights.show_suspects(alarm.check.name)


def _describe(analysis: Analysis) -> str:
    fit = analysis.fit
    if not analysis.family.compares_fields:
        return "Scores from another tool"
    iterations = formats.counted(fit.iterations, "iteration")
    ending = {
        "converged": f"settled in {iterations}",
        "iteration limit": f"stopped at the limit of {iterations}",
        "nothing to fit": "no pairs to fit",
    }[fit.stop_reason]
    return f"Model: {model_title(fit.model.name)}; {ending}"
