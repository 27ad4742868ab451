"""The button, at the foot of every screen, that leads on along the path."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from reviewer.commands import NEXT_KEYS, command
from reviewer.state.projects import RULINGS
from reviewer.state.workspace import ScreenName, Workspace
from reviewer.widgets.controls import Button
from reviewer.widgets.formats import counted
from reviewer.widgets.text import explain, set_look

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis
    from engine.pipeline.results.standing import Standing


class NextStep(Button):
    register_found = Signal(bool)  # whether the project has anything for the Register screen

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._place: ScreenName = "welcome"
        self._target: ScreenName = "welcome"
        self._standing: Standing | None = None
        self._check_offered = self._was_busy = False
        explain(self, "Ctrl+Enter")
        self.hide()
        self.clicked.connect(
            lambda: workspace.show_screen(self._target, RULINGS if self._target == "team" else None)
        )
        command(self, "Next step", self.click, *NEXT_KEYS)
        workspace.project_changed.connect(self._forget)
        workspace.changed.connect(self._look)
        workspace.writes.changed.connect(self._follow_work)

    def show_place(self, place: ScreenName) -> None:
        self._place = place
        self._check_offered |= place == "check"
        self._show_step()

    def _forget(self) -> None:
        self._standing, self._check_offered = None, False
        self.register_found.emit(False)

    def _follow_work(self) -> None:
        """An export or a drawn sample changes the folder, and not the analysis."""
        was_busy, self._was_busy = self._was_busy, self._workspace.busy
        if was_busy and not self._was_busy:
            self._look()

    def _look(self) -> None:
        if (analysis := self._workspace.analysis) is not None:
            # The window already says when the labels cannot be read.
            self._workspace.fetch(self, partial(_standing, analysis), self._adopt, lambda _: None)

    def _adopt(self, standing: Standing) -> None:
        self._standing = standing
        self.register_found.emit(standing.is_register)
        self._show_step()

    def _show_step(self) -> None:
        """Files and Results end in a button of their own. A check that was skipped is not urged again."""
        standing, place = self._standing, self._place
        self.setVisible(standing is not None and place not in ("welcome", "files", "results"))
        if standing is None:
            return
        is_due = True
        if place == "check":
            self._target, is_due = "model", False
            caption = "Next: the cutoffs" if standing.is_checked else "Skip to the cutoffs"
        elif not standing.is_checked and not self._check_offered and place != "review":
            self._target, caption = "check", "Next: check a few pairs"
        elif standing.to_review and place not in ("review", "team"):
            self._target, caption = "review", f"Next: review {counted(standing.to_review, 'pair')}"
        elif standing.to_rule_on and place != "team":
            self._target, caption = "team", f"Next: rule on {counted(standing.to_rule_on, 'pair')}"
            is_due = not standing.to_review
        else:
            self._target, caption = "results", "Next: export"
            is_due = not standing.to_review and not standing.to_rule_on
        self.setText(caption)
        set_look(self, "primary" if is_due else "plain")


def _standing(analysis: Analysis) -> Standing:
    from engine.pipeline.results.standing import standing  # it loads the engine

    return standing(analysis)
