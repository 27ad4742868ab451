"""The Results screen's pages, beside the rule that they all follow."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget

from reviewer.screens.results.export import ExportPage
from reviewer.screens.results.findings import LiveFindings
from reviewer.screens.results.links import ChangesPage, LinksPage
from reviewer.screens.results.noise import NoisePage
from reviewer.screens.results.population import PopulationPage
from reviewer.screens.results.report import ReportPage
from reviewer.screens.results.rule import RuleOutcomePanel, RulePanel
from reviewer.screens.results.sampler import SamplerPage
from reviewer.state.workspace import Workspace
from reviewer.widgets.formats import counted
from reviewer.widgets.layout import GAP, MARGIN, STRETCH, column, row
from reviewer.widgets.lazy import Lazy
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen


class ResultsScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.notice = Notice(closable=True)
        self.warning = Notice()
        self.live = live = LiveFindings(workspace, self.notice)
        self.rule, self.outcome = RulePanel(live), RuleOutcomePanel(workspace, live)
        self.report = ReportPage(workspace, live)
        self.export = ExportPage(workspace, live, self.report)
        self.population = PopulationPage(workspace, live)
        self.sampler, self.noise = SamplerPage(workspace, live), NoisePage(workspace, live)
        self.links, self.changes = (
            Lazy(partial(LinksPage, workspace, live)),
            Lazy(partial(ChangesPage, workspace, live)),
        )
        self.pages = QTabWidget()
        for widget in (self.pages, self.pages.tabBar()):
            widget.setAccessibleName("Pages")
        for page, title in (
            (self.export, "Export"),
            (self.links, "All links"),
            (self.changes, "What changed"),
            (self.population, "Population"),
            (self.sampler, "Sampler"),
            (self.noise, "Noise"),
            (self.report, "Report"),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        body = row(column(self.rule, self.outcome, STRETCH), self.pages, gap=MARGIN)
        body.setStretch(0, 1)
        body.setStretch(1, 3)
        self.setLayout(column(body, self.warning, self.notice, grow=body, margin=MARGIN))
        self.setFocusProxy(self.rule.choice)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()  # the command line may have made draws, which is no change to the analysis

    def refresh(self) -> None:
        self.live.update()
        first, *others = self.analysis.warnings or ("",)
        more = f" The Model screen has {counted(len(others), 'more warning')}." if others else ""
        self.warning.say(first + more, "warning")
