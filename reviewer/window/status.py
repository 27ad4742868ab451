"""The status bar: what is open, what is being done, a way to stop it, and the next step."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from reviewer.jobs import Job
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import boxed, row
from reviewer.widgets.text import ShortText
from reviewer.window.next_step import NextStep

_STEPS = 1000
_MILLISECONDS_OF_NEWS = 6000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._job: Job | None = None
        self.summary, self.stage, self._bar = ShortText(look="muted"), ShortText(), QProgressBar()
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(120)
        self.cancel = button("Cancel", workspace.writes.cancel, "quiet", tip="Stop; nothing is lost")
        self._work = boxed(row(self.stage, self._bar, self.cancel))
        self.setMinimumHeight(self._work.sizeHint().height() + 6)
        self._work.hide()
        self.setContentsMargins(8, 0, 4, 0)
        self.setSizeGripEnabled(False)
        self.next_step = NextStep(workspace)
        self.addWidget(boxed(row(self.summary, self._work, self.next_step, grow=self.summary)), 1)
        self._news = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_NEWS)
        self._news.timeout.connect(self._describe_project)
        workspace.changed.connect(self._describe_project)
        workspace.announced.connect(self._announce)
        workspace.writes.changed.connect(self._follow_work)
        workspace.writes.progressed.connect(self._show_progress)

    def _announce(self, news: str) -> None:
        self.summary.setText(news)
        self._news.start()

    def _describe_project(self) -> None:
        analysis = self._workspace.analysis
        if self._news.isActive():
            return
        if analysis is None:
            self.summary.setText(str(self._workspace.path or ""))
            return
        tables = [analysis.a] if analysis.deduplicating else [analysis.a, analysis.b]
        files = " and ".join(f"{one.name} ({formats.counted(len(one), 'record')})" for one in tables)
        kind = (
            "People in"
            if analysis.a.stacked
            else "Duplicates in"
            if analysis.deduplicating
            else "Links between"
        )
        self.summary.setText(f"{kind} {files}")

    def _follow_work(self) -> None:
        job = next((job for job in self._workspace.writes.jobs if job.title), None)
        self._work.setVisible(job is not None)
        if job is not self._job:
            self._job = job
            self._show_progress("", None)

    def _show_progress(self, stage: str, done: float | None) -> None:
        self.stage.setText(f"{stage or self._job.title}…" if self._job else "")
        self._bar.setRange(0, 0 if done is None and self._job else _STEPS)
        self._bar.setValue(round(_STEPS * (done or 0)))
