"""Brings in other people's labels and changes while the analyst works."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from engine.progress import Progress
from reviewer.state.workspace import Workspace

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_MILLISECONDS_BETWEEN_LOOKS = 3000  # network shares do not report changes, so we ask


class Watcher(QObject):
    trouble = Signal(str)  # why the project cannot be read; empty once it can again
    overtaken = Signal()  # someone else has changed the cutoffs, the fit or the set-up

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._trouble = ""
        self._revision = 0  # when the last look began
        self.timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self.timer.timeout.connect(self._look_if_free)
        workspace.project_changed.connect(self._recover)

    def look(self) -> None:
        if self._workspace.analysis is not None:
            self._workspace.change("", self._latest, self._arrived, self._report, key="latest")

    def _look_if_free(self) -> None:
        if not self._workspace.writes.jobs:
            self.look()

    def _latest(self, analysis: Analysis, progress: Progress) -> Analysis:
        from engine.pipeline.project.analysis import with_latest_labels

        self._revision = analysis.state.revision
        return with_latest_labels(analysis)

    def _arrived(self, analysis: Analysis) -> None:
        self._recover()
        if analysis.state.revision != self._revision:
            self.overtaken.emit()

    def _recover(self) -> None:
        self._report("")

    def _report(self, trouble: str) -> None:
        if trouble or self._trouble:  # again each time, since a save may have failed in between
            self._trouble = trouble
            self.trouble.emit(trouble)
