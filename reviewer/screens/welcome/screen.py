"""Ways to begin, for an analyst and for a clerk."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QPushButton

from reviewer import theme
from reviewer.state.projects import open_project, open_sample, recent_projects
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import button
from reviewer.widgets.icons import icon
from reviewer.widgets.layout import MARGIN, STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.opening import ask_for_batch, ask_for_project, ask_for_scores
from reviewer.widgets.screen import Screen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_RECENT_COLUMNS = (
    Column("Name", lambda recent: recent.path.name),
    Column("Opened as", lambda recent: "Clerk" if recent.as_clerk else "Analyst"),
    Column("In", lambda recent: str(recent.path.parent), stretch=True),
)


class WelcomeScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.new = button("New project", lambda: workspace.show_screen("files"), "primary")
        self.setFocusProxy(self.new)
        self.sample = button("Try a sample", lambda: open_sample(workspace))
        self.recent = Table("Recent projects", _RECENT_COLUMNS, fitted=True)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.opened.connect(self._open_recent)
        self.recent.clicked.connect(self._open_recent)
        self._recent_card = Card("Recent", self.recent)
        scored = row(
            Text("Already have pairs scored by Splink or another tool?", "muted"),
            button("Open scored pairs…", lambda: ask_for_scores(self, workspace), "quiet"),
            STRETCH,
        )
        self._ways = boxed(column(self._ways_to_begin(), scored, self._recent_card, gap=MARGIN))
        page = boxed(column(_masthead(), self._ways, gap=28))
        page.setMaximumWidth(theme.scaled(940))
        centred = row(STRETCH, page, STRETCH)
        centred.setStretch(1, 20)
        self.setLayout(column(scrolling(column(STRETCH, centred, STRETCH, STRETCH, margin=MARGIN))))
        workspace.writes.changed.connect(self._follow_work)

    def refresh(self) -> None:
        self.recent.show_rows(recent_projects(self.workspace.settings))
        self._recent_card.setVisible(bool(self.recent.rows))

    def _ways_to_begin(self) -> QBoxLayout:
        workspace = self.workspace
        ways = row(
            _way(
                "Link your files",
                "Find the same people in two files, or the duplicates in one. You can also drop the files "
                "on this window.",
                self.new,
                button("Open project…", lambda: ask_for_project(self, workspace)),
            ),
            _way(
                "See how it works",
                "Pairdesk simulates two census files, with households and typing errors, and links them "
                "for you to explore.",
                self.sample,
            ),
            _way(
                "Review as a clerk",
                "Say which pairs of records are the same person, in a shared project or in a batch file "
                "that you were sent.",
                button("Join project…", lambda: ask_for_project(self, workspace, as_clerk=True)),
                button("Open batch…", lambda: ask_for_batch(self, workspace)),
            ),
            gap=MARGIN,
        )
        for at in range(ways.count()):
            ways.setStretch(at, 1)
        return ways

    def _open_recent(self) -> None:
        if (recent := self.recent.current()) and self._ways.isEnabled():
            open_project(self.workspace, recent.path, as_clerk=recent.as_clerk)

    def _follow_work(self) -> None:
        self._ways.setEnabled(not self.workspace.busy)


def _masthead() -> QBoxLayout:
    logo = Text()
    logo.setPixmap(icon("pairdesk").pixmap(theme.scaled(56)))
    words = column(
        Text("Pairdesk", "title"),
        Text("Record linkage with clerical review. Your data stays where you keep it.", "muted"),
        gap=0,
    )
    return row(logo, words, STRETCH, gap=16)


def _way(title: str, explanation: str, *buttons: QPushButton) -> Card:
    return Card(title, Text(explanation, "muted", wrap=True), STRETCH, row(*buttons, STRETCH))
