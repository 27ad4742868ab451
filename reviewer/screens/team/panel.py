"""What the Team screen's tabs have in common."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal

from engine.pipeline.clerical.team import TeamOverview
from engine.pipeline.project.analysis import Analysis, with_latest_labels
from engine.progress import Progress
from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import Compact
from reviewer.widgets.notice import Notice
from reviewer.widgets.reviewer_name import saved_name

T = TypeVar("T")


class Panel(Compact):
    acted = Signal()  # whether it worked or not

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.notice = Notice(closable=True)

    @property
    def analysis(self) -> Analysis:
        assert self.workspace.analysis is not None
        return self.workspace.analysis

    def show_overview(self, overview: TeamOverview) -> None:
        raise NotImplementedError

    def act(
        self, title: str, work: Callable[[Analysis, str], T], outcome: Callable[[T], str] = lambda _: ""
    ) -> None:
        """Run `work` with the analysis and the analyst's name, then say the outcome."""
        analyst = saved_name(self.workspace.settings)
        results: list[T] = []

        def run(analysis: Analysis, _: Progress) -> Analysis:
            results.append(work(analysis, analyst))
            return with_latest_labels(results[0] if isinstance(results[0], Analysis) else analysis)

        def done(_: Analysis) -> None:
            self.notice.say(outcome(results[0]), "success")

        self.workspace.change(title, run, done, self.notice.error, on_end=self.acted.emit)
