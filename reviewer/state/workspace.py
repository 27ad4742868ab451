"""The open project, shared by every screen, and the only way to do long work on it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from engine.errors import Cancelled
from engine.progress import Progress
from reviewer.jobs import Job, JobQueue

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

T = TypeVar("T")
ScreenName = Literal["welcome", "files", "check", "model", "review", "team", "results", "register"]
OnError = Callable[[str], object] | None
OnEnd = Callable[[], object] | None


class Workspace(QObject):
    """The current Analysis, and the queues of background work on it.

    Work runs on another thread and must not touch widgets; callbacks run on the interface's thread.
    """

    changed = Signal()  # `analysis` is a new snapshot, or `path` is another project
    leaving = Signal()  # the project is about to close
    project_changed = Signal()  # just before `changed`, when `path` is another project
    screen_requested = Signal(str, object)
    failed = Signal(str)  # an error that no screen took
    announced = Signal(str)  # a passing word for the status bar

    def __init__(self, settings: QSettings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = settings  # this user's, on this computer
        self.path: Path | None = None  # the project's folder, or a batch file
        self.analysis: Analysis | None = None  # None for a clerk, too
        self.writes = JobQueue(self)
        self.reads = JobQueue(self)
        self.may_leave: Callable[[], bool] = lambda: True  # the window asks, if work would be lost

    @property
    def clerk_only(self) -> bool:
        return self.path is not None and self.analysis is None

    @property
    def busy(self) -> bool:
        """Whether work that the user can see is under way."""
        return any(job.title for job in self.writes.jobs)

    @property
    def idle(self) -> bool:
        return not self.writes.jobs and not self.reads.jobs

    def set_analysis(self, analysis: Analysis) -> None:
        if analysis is not self.analysis:
            self._replace(analysis.project.folder, analysis)

    def open_as_clerk(self, path: Path) -> None:
        self.close_project()
        self._replace(path, None)

    def close_project(self) -> None:
        self.leaving.emit()
        self.shut_down()
        self._replace(None, None, afresh=True)  # a set-up that was never linked has no path either

    def show_screen(self, name: ScreenName, request: object = None) -> None:
        """Go to a screen, whose `receive` gets the request if there is one."""
        self.screen_requested.emit(name, request)

    def run(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        on_error: OnError = None,
        *,
        on_end: OnEnd = None,
        key: Hashable = None,
    ) -> None:
        """Queue work that writes or takes long. With a title it shows progress and can be cancelled."""
        self.writes.submit(Job(title, work, on_done, on_error or self.failed.emit, on_end, key))

    def change(
        self,
        title: str,
        work: Callable[[Analysis, Progress], Analysis],
        on_done: Callable[[Analysis], object] | None = None,
        on_error: OnError = None,
        *,
        on_end: OnEnd = None,
        key: Hashable = None,
    ) -> None:
        """Like `run`, for work that gets the analysis as it is by then, and gives the next one."""

        def on_latest(progress: Progress) -> Analysis:
            if self.analysis is None:
                raise Cancelled
            return work(self.analysis, progress)

        def adopt(analysis: Analysis) -> None:
            self.set_analysis(analysis)
            if on_done is not None:
                on_done(analysis)

        self.run(title, on_latest, adopt, on_error, on_end=on_end, key=key)

    def fetch(
        self, key: Hashable, work: Callable[[], T], on_done: Callable[[T], object], on_error: OnError = None
    ) -> None:
        """Work out something to show, without waiting for writes. Only a key's newest fetch answers."""
        for job in self.reads.jobs:
            job.abandoned |= job.key == key
        self.reads.submit(Job("", lambda _: work(), on_done, on_error or self.failed.emit, key=key))

    def shut_down(self) -> None:
        self.writes.drain()
        self.reads.abandon()
        self.reads.drain()

    def _replace(self, path: Path | None, analysis: Analysis | None, afresh: bool = False) -> None:
        moved = afresh or path != self.path or (analysis is None) != (self.analysis is None)
        if moved:
            self.leaving.emit()
        self.path, self.analysis = path, analysis
        if moved:
            self.reads.abandon()
            self.writes.abandon()
            self.project_changed.emit()
        self.changed.emit()
