"""The Results screen's pages, which all follow one decision rule."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget

from reviewer.screens.results.counting import CountingPage
from reviewer.screens.results.export import ExportPage
from reviewer.screens.results.findings import LiveFindings
from reviewer.screens.results.links import ChangesPage, LinksPage
from reviewer.screens.results.noise import NoisePage
from reviewer.screens.results.population import PopulationPage
from reviewer.screens.results.release import ReleasePage
from reviewer.screens.results.report import ReportPage
from reviewer.screens.results.rule import RuleOutcomePanel, RulePanel
from reviewer.screens.results.sampler import SamplerPage
from reviewer.state.workspace import Workspace
from reviewer.widgets.formats import counted
from reviewer.widgets.layout import GAP, MARGIN, column
from reviewer.widgets.lazy import Lazy
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen


class ResultsScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.notice = Notice(closable=True, brief=True)
        self.warning, self._warned = Notice(closable=True, brief=True), ""
        self.live = live = LiveFindings(workspace, self.notice)
        self.rule, self.outcome = RulePanel(live), RuleOutcomePanel(workspace, live)
        self.report = ReportPage(workspace, live)
        self.export = ExportPage(workspace, live, self.report, self.rule, self.outcome)
        self.population = PopulationPage(workspace, live)
        self.sampler, self.noise = SamplerPage(workspace, live), NoisePage(workspace, live)
        self.counting = CountingPage(self.population, self.sampler, self.noise)
        self.links, self.changes = (
            Lazy(partial(LinksPage, workspace, live)),
            Lazy(partial(ChangesPage, workspace, live)),
        )
        self.release = Lazy(partial(ReleasePage, workspace, live))
        self.pages = QTabWidget()
        for widget in (self.pages, self.pages.tabBar()):
            widget.setAccessibleName("Pages")
        for page, title in (
            (self.export, "Export"),
            (self.links, "All links"),
            (self.changes, "What changed"),
            (self.counting, "Population"),
            (self.report, "Report"),
            (self.release, "Release"),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        layout = column(self.pages, self.warning, self.notice, grow=self.pages, gap=6)
        layout.setContentsMargins(MARGIN, 2, MARGIN, GAP)
        self.setLayout(layout)
        self.setFocusProxy(self.export.export)
        self.pages.currentChanged.connect(lambda: self.notice.clear())
        self._told_of = self._outcome()
        live.rule_changed.connect(self.notice.clear)
        live.working_changed.connect(self._note_outcome)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()  # the command line may have made draws, which is no change to the analysis

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # another screen's turn, and not a minimised window
            self.notice.clear()

    def _outcome(self) -> object:
        return self.analysis.ranking, self.analysis.cutoffs

    def _note_outcome(self) -> None:
        self._told_of = self._outcome()

    def refresh(self) -> None:
        if self._told_of != self._outcome() and not self.live.working:
            self._note_outcome()
            self.notice.clear()  # it was about other links
        self.live.update()
        first, *others = self.analysis.warnings or ("",)
        more = f" The Model screen has {counted(len(others), 'more warning')}." if others else ""
        if (first + more) != self._warned:  # once dismissed, it stays so
            self._warned = first + more
            self.warning.say(first + more, "warning")
