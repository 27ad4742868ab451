"""The cutoffs as the analyst sees them, which run ahead of the saved ones during a drag."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Signal

from engine.decide.linkage import Cutoffs
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.saving import set_cutoffs
from engine.progress import Progress
from reviewer.state.workspace import Workspace

CutoffName = Literal["lower", "upper"]


def moved_to(cutoffs: Cutoffs, side: CutoffName, weight: float) -> Cutoffs:
    """Move one cutoff to the nearest hundredth. If it passes the other, it takes that along."""
    weight = round(weight, 2)
    if side == "lower":
        return Cutoffs(weight, max(weight, cutoffs.upper))
    return Cutoffs(min(weight, cutoffs.lower), weight)


class LiveCutoffs(QObject):
    changed = Signal()
    refused = Signal(str)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._unsaved: Cutoffs | None = None
        self._seen = self._saved  # what the analyst was looking at when they began to move a cutoff
        self._earlier: list[Cutoffs] = []
        self._later: list[Cutoffs] = []

    @property
    def value(self) -> Cutoffs:
        return self._unsaved or self._saved

    @property
    def _saved(self) -> Cutoffs:
        assert self._workspace.analysis is not None
        return self._workspace.analysis.cutoffs

    def move(self, cutoffs: Cutoffs) -> None:
        if self._unsaved is None:
            self._seen = self._saved
        self._unsaved = cutoffs
        self.changed.emit()

    def commit(self) -> None:
        if self._unsaved is not None:
            if self._unsaved != self._seen:
                self._earlier.append(self._seen)
                self._later.clear()
            self._save()

    def set(self, cutoffs: Cutoffs) -> None:
        self.move(cutoffs)
        self.commit()

    def undo(self) -> None:
        self._step(self._earlier, self._later)

    def redo(self) -> None:
        self._step(self._later, self._earlier)

    def _step(self, source: list[Cutoffs], destination: list[Cutoffs]) -> None:
        if source:
            destination.append(self.value)
            self.move(source.pop())
            self._save()

    def _save(self) -> None:
        cutoffs = self._seen = self.value

        def save(analysis: Analysis, progress: Progress) -> Analysis:
            return analysis if cutoffs == analysis.cutoffs else set_cutoffs(analysis, cutoffs)

        finish = partial(self._finish, cutoffs)
        self._workspace.change("", save, None, self.refused.emit, on_end=finish, key="cutoffs")

    def _finish(self, cutoffs: Cutoffs) -> None:
        if self._unsaved is cutoffs:
            self._unsaved = None
            self.changed.emit()
