"""What the window expects of a screen, and of any panel that follows the workspace."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent

from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import Compact

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis


class Screen(Compact):
    """A panel that follows the workspace, but only while in view."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._stale = True
        workspace.changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Show the workspace as it now is. Called on first showing, and after each change."""

    def receive(self, request: object) -> None:
        """Act on what another screen sent with `Workspace.show_screen`."""

    def unsaved(self) -> str:
        """A sentence on what would be lost if the project closed now, or nothing."""
        return ""

    def instructions(self) -> str:
        """What the supervisor has written for those who work here. F1 shows it."""
        return ""

    def shut_down(self) -> None:
        """The project or the window is closing: let go of files and threads."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def invalidate(self) -> None:
        """Refresh now if in view, or else on next being shown."""
        self._stale = True
        if self.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._stale:
            self._stale = False
            self.refresh()


class AnalysisScreen(Screen):
    """A panel that exists only while an analyst has a project open."""

    @property
    def analysis(self) -> Analysis:
        assert self.workspace.analysis is not None
        return self.workspace.analysis
