"""The Register screen's pages."""

from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from reviewer.screens.register.changed import ChangedPage
from reviewer.screens.register.deliveries import DeliveriesPage
from reviewer.screens.register.erase import ErasePage
from reviewer.screens.register.people import PeoplePage
from reviewer.screens.register.rules import RulesPage
from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import GAP, MARGIN, column
from reviewer.widgets.screen import AnalysisScreen


class RegisterScreen(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.deliveries, self.rules, self.people = (
            DeliveriesPage(workspace),
            RulesPage(workspace),
            PeoplePage(workspace),
        )
        self.changed, self.erase = ChangedPage(workspace), ErasePage(workspace)
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Pages")
        for page, title in (
            (self.deliveries, "Deliveries"),
            (self.rules, "Rules"),
            (self.people, "People"),
            (self.changed, "Changed records"),
            (self.erase, "Erase"),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        layout = column(self.pages)
        layout.setContentsMargins(MARGIN, 2, MARGIN, GAP)
        self.setLayout(layout)

    def receive(self, request: object) -> None:
        """A file that was dropped on the screen, or the name of a record to erase."""
        if isinstance(request, str):
            self.pages.setCurrentWidget(self.erase)
            self.erase.ask_about(request)
            return
        assert isinstance(request, Path)
        self.pages.setCurrentWidget(self.deliveries)
        self.deliveries.add_file(request)
