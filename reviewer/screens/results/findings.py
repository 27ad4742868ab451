"""The chosen rule's links and the posterior's estimates, kept up to date for every page of Results."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QApplication

from engine.bayes.posterior import SamplerSettings
from engine.decide.rules import Rule
from engine.pipeline.project.analysis import Analysis, with_latest_labels
from engine.pipeline.results.findings import Findings, findings
from engine.pipeline.results.population import run_sampler
from engine.progress import Progress
from reviewer.state.workspace import Workspace
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen

T = TypeVar("T")


def finish_typing() -> None:
    """Apply a number that is still being typed.

    A click on a button leaves the focus where it is, so a number may be typed but not yet entered.
    """
    if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
        box.interpretText()


class LiveFindings(QObject):
    changed = Signal()
    rule_changed = Signal()  # `changed` follows once its findings are worked out
    working_changed = Signal()

    def __init__(self, workspace: Workspace, notice: Notice) -> None:
        super().__init__(notice)
        self._workspace, self.notice = workspace, notice
        self.rule = Rule()
        self._sampler: SamplerSettings | None = None
        self.value: Findings | None = None  # None until the first are worked out
        self.working = False

    @property
    def sampler(self) -> SamplerSettings:
        """The settings chosen here, or else those of the project's draws."""
        draws = self.value and self.value.draws
        return self._sampler or (draws.posterior.settings if draws else SamplerSettings())

    def choose_sampler(self, settings: SamplerSettings) -> None:
        self._sampler = settings

    def set_rule(self, rule: Rule) -> None:
        self.rule = rule
        self.rule_changed.emit()
        self.update()

    def update(self) -> None:
        if (analysis := self._workspace.analysis) is not None:
            self._workspace.fetch(
                self, partial(findings, analysis, self.rule), self._adopt, self.notice.error
            )

    def run_sampler(self) -> None:
        finish_typing()
        settings = self.sampler
        self.act("Running the sampler", lambda analysis, progress: run_sampler(analysis, settings, progress))

    def act(
        self,
        title: str,
        work: Callable[[Analysis, Progress], T],
        on_done: Callable[[T], object] | None = None,
    ) -> None:
        """Do one long job at a time, on the project with every label given so far."""
        if self.working:
            return
        results: list[T] = []

        def on_latest(analysis: Analysis, progress: Progress) -> Analysis:
            analysis = with_latest_labels(analysis)
            results.append(work(analysis, progress))
            return analysis

        self.notice.clear()
        self._set_working(True)
        self._workspace.change(
            title,
            on_latest,
            lambda _: on_done and on_done(results[0]),
            self.notice.error,
            on_end=self._finish,
        )

    def _finish(self) -> None:
        self._set_working(False)
        self.update()  # any of the jobs may have run the sampler

    def _set_working(self, working: bool) -> None:
        self.working = working
        self.working_changed.emit()

    def _adopt(self, found: Findings) -> None:
        self.value = found
        self.changed.emit()


class FindingsPage(AnalysisScreen):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace)
        self.live = live
        # The findings follow the workspace, and carry the analysis that they belong to.
        workspace.changed.disconnect(self.invalidate)
        live.changed.connect(self.invalidate)

    def refresh(self) -> None:
        if self.live.value is not None:
            self.show_findings(self.live.value)

    def show_findings(self, found: Findings) -> None:
        raise NotImplementedError
