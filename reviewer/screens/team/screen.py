"""The Team screen: how the review stands, with a tab for each thing that an analyst does about it."""

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from engine.pipeline.clerical.team import TeamOverview, team_overview
from engine.pipeline.project.queue import renew_queue
from engine.pipeline.results.audit import audit_paths, export_audit
from reviewer.screens.team.adjudication import AdjudicationPanel
from reviewer.screens.team.arrivals import ArrivalsPanel
from reviewer.screens.team.bands import BandsPanel
from reviewer.screens.team.batches import KAPPA_TIP, BatchesPanel, kappa_text
from reviewer.screens.team.clerk_work import ClerkPanel
from reviewer.screens.team.settings import SettingsPanel
from reviewer.state.projects import RULINGS
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Stat, button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, Compact, boxed, column, is_narrow, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.reviewer_name import NamePrompt, saved_name
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text


class TeamScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.overview: TeamOverview | None = None
        self._fetching = self._outdated = False
        self.stats = {
            "done": Stat("Labels", "Pairs whose verdict is settled. One answer can settle several."),
            "left": Stat("Left to read", "In batches and in the open queue, second readings included."),
            "time": Stat("Time left", "At the team's pace so far, for one person."),
            "kappa": Stat("Agreement", KAPPA_TIP),
            "cases": Stat("To adjudicate", "Until you rule on them, their verdicts change no link."),
        }
        tip = "For each link, who or what decided it, when and under which fit; and every verdict ever given."
        self.audit = button("Export audit trail…", self._export_audit, tip=tip)
        self.batches, self.adjudication = BatchesPanel(workspace), AdjudicationPanel(workspace)
        self.bands, self.settings = BandsPanel(workspace), SettingsPanel(workspace)
        self.arrivals, self.clerk = ArrivalsPanel(workspace), ClerkPanel(workspace)
        self.batches.clerks.opened.connect(self._open_clerk)
        self._panels = {
            self.batches: "Batches",
            self.adjudication: "Adjudication",
            self.clerk: "A clerk's work",
            self.bands: "Settle by sample",
            self.settings: "What clerks see",
            self.arrivals: "Import",
        }
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Team tasks")
        self.tabs.tabBar().setAccessibleName("Team tasks")
        for panel, title in self._panels.items():
            self.tabs.addTab(panel, title)
            panel.acted.connect(self._fetch)
        self.notice, self.damage = Notice(closable=True), Notice()
        headline = self._headline = Card("", row(*self.stats.values(), STRETCH, self.audit, gap=28))
        self._summary = Text(look="muted", wrap=True)
        self._brief = boxed(
            row(
                self._summary,
                button("Audit trail…", self._export_audit, "quiet", tip=tip),
                grow=self._summary,
            )
        )
        self._brief.hide()
        self._working = Compact()
        self._working.setLayout(
            column(headline, self._brief, self.damage, self.notice, self.tabs, grow=self.tabs)
        )
        self.prompt, self._pages = NamePrompt(workspace), QStackedWidget()
        self._pages.addWidget(self._working)
        self._pages.addWidget(self.prompt)
        self.prompt.named.connect(self._choose_page)
        self.setLayout(column(self._pages, margin=MARGIN))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._choose_page()
        self.refresh()  # pairs may have been drawn, which is no change to the analysis

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._headline.setVisible(not is_narrow(self))
        self._brief.setVisible(is_narrow(self))

    @property
    def idle(self) -> bool:
        return not self.adjudication.saves.jobs

    def refresh(self) -> None:
        """Labels may arrive faster than an overview is made, so one that is under way is left to finish."""
        if self._fetching:
            self._outdated = True
        else:
            self._fetch()

    def shut_down(self) -> None:
        self.adjudication.saves.drain()

    def _fetch(self) -> None:
        if (analysis := self.workspace.analysis) is None:
            return
        self._fetching, self._outdated = True, False
        self.workspace.fetch(self, lambda: team_overview(analysis), self._fetched, self._fetched)
        self.workspace.fetch((self, "queue"), lambda: renew_queue(analysis), lambda _: None, lambda _: None)

    def _fetched(self, overview: TeamOverview | str) -> None:
        self._fetching = False
        if isinstance(overview, str):
            self.damage.error(overview)
        else:
            self._show_overview(overview)
        if self._outdated:
            self._fetch()

    def receive(self, request: object) -> None:
        """RULINGS, or answers files that were dropped on the window."""
        if request == RULINGS:
            self.tabs.setCurrentWidget(self.adjudication)
            self.adjudication.setFocus()
            return
        assert isinstance(request, list)
        self.tabs.setCurrentWidget(self.arrivals)
        self.arrivals.merge_files(request)

    def instructions(self) -> str:
        return self.overview.settings.instructions if self.overview and self.overview.settings else ""

    def _open_clerk(self) -> None:
        self.clerk.clerk.set_value(self.batches.clerks.current().name)
        self.tabs.setCurrentWidget(self.clerk)

    def _choose_page(self) -> None:
        named = bool(saved_name(self.workspace.settings))
        self._pages.setCurrentWidget(self._working if named else self.prompt)
        self.setFocusProxy(self.tabs if named else self.prompt)
        self.setFocus()

    def _show_overview(self, overview: TeamOverview) -> None:
        self.overview, effort, stats = overview, overview.effort, self.stats
        stats["done"].show_value(
            formats.count(overview.backlog.labels),
            f"by {formats.counted(effort.reviewers, 'person', 'people')}",
        )
        beyond = (
            f"; the queue is full, and {overview.beyond_queue:,} more wait" if overview.beyond_queue else ""
        )
        stats["left"].show_value(
            formats.count(overview.waiting), f"{overview.unbatched:,} in no batch{beyond}"
        )
        if pace := overview.backlog.seconds_per_pair:
            stats["time"].show_value(
                formats.duration(overview.waiting * pace), f"at {formats.count(3600 / pace)} pairs an hour"
            )
        else:
            stats["time"].show_value(formats.UNKNOWN, "no pace yet")
        stats["kappa"].show_value(
            kappa_text(effort.kappa), f"beyond chance, on {formats.counted(effort.double_read, 'pair')}"
        )
        stats["cases"].show_value(
            formats.count(len(overview.cases)), f"{formats.counted(effort.rulings, 'ruling')} so far"
        )
        self._summary.setText(
            f"{formats.counted(overview.backlog.labels, 'label')}  ·  {overview.waiting:,} left to read  ·  "
            f"agreement {kappa_text(effort.kappa)}"
        )
        self.tabs.setTabText(
            1, f"Adjudication ({len(overview.cases):,})" if overview.cases else "Adjudication"
        )
        more = (
            f" So were {len(overview.damage) - 1:,} more; the command “pairdesk check” lists them."
            if len(overview.damage) > 1
            else ""
        )
        self.damage.say("".join(overview.damage[:1]) + more, "warning")
        for panel in self._panels:
            panel.show_overview(overview)

    def _export_audit(self) -> None:
        if (folder := dialogs.choose_folder(self, "Folder for the audit trail")) is None:
            return
        there = [path.name for path in audit_paths(folder, "csv") if path.exists()]
        if there and not dialogs.confirm(self, f"Replace {', '.join(there)} in {folder}?", "Replace"):
            return
        analysis = self.analysis
        self.workspace.run(
            "Exporting the audit trail",
            lambda progress: export_audit(analysis, folder, "csv", progress),
            lambda links: self.notice.say(
                f"Saved the audit trail of {formats.counted(links, 'link')} in {folder}.", "success"
            ),
            self.notice.error,
        )
