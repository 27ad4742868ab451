"""The Model screen's pages, under whatever is wrong with the fit."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from engine.pipeline.clerical.second_looks import second_looks
from engine.pipeline.project.analysis import Alarm, Analysis
from engine.pipeline.results.listing import contradictions, doubted_pairs
from reviewer import theme
from reviewer.screens.model.doubted import DoubtedPanel
from reviewer.screens.model.error_rates import ErrorRatesPanel
from reviewer.screens.model.methods import MethodsPage
from reviewer.screens.model.weights import WeightsPage
from reviewer.state.projects import ERROR_RATES
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.layout import GAP, MARGIN, STRETCH, Card, boxed, column, scrolling
from reviewer.widgets.notice import Notice, Offer
from reviewer.widgets.paper.base import model_title
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text

_NO_MATCHES = "The model finds no matches. If you expect some, look at what is compared, under Files."


class ModelScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._warned: tuple[str, ...] = ()
        self.warnings = Notice(closable=True, brief=True)
        self.weights = WeightsPage(workspace)
        self.error_rates = ErrorRatesPanel(workspace, self.weights.cutoffs)
        self.doubted, self.methods = DoubtedPanel(workspace), MethodsPage(workspace)
        self._doubts = Card("Labels that the model doubts", self.doubted, grow=self.doubted)
        self._doubts.setMinimumHeight(theme.scaled(260))
        self._doubts.hide()
        self.rates = scrolling(column(Card("", self.error_rates), self._doubts, STRETCH))
        self.fit_summary = Text(look="muted", tip="The model in use, and why its fitting stopped.")
        self.fit_summary.setContentsMargins(0, 0, 4, 6)
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Pages")
        self.pages.setCornerWidget(self.fit_summary)
        self.fit_summary.hide()
        self.pages.currentChanged.connect(lambda _: self.fit_summary.setVisible(self.methods.isVisible()))
        for page, title in (
            (self.weights, "Cutoffs"),
            (boxed(column(self.rates)), "Error rates"),
            (self.methods, "For methodologists"),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        layout = column(self.pages, self.warnings, grow=self.pages)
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
        self.workspace.fetch(
            self._doubts,
            lambda: (len(doubted_pairs(analysis)), len(contradictions(analysis))),
            lambda counts: self._count_doubted(*counts),
            lambda message: None,  # the window already says when the labels cannot be read
        )

    def receive(self, request: object) -> None:
        assert request == ERROR_RATES
        self.pages.setCurrentIndex(1)

    def _count_doubted(self, doubted: int, contradictory: int) -> None:
        self._doubts.setVisible(bool(doubted or contradictory))
        doubts = f" ({formats.counted(doubted, 'doubted label')})" * bool(doubted) + " ⚠" * bool(
            contradictory
        )
        self.pages.setTabText(1, f"Error rates{doubts}")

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
    return f"{model_title(fit.model.name)} model; {ending}"
