"""Saving a figure from the application. matplotlib is loaded only when one is saved."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from engine.progress import Progress
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from engine.pipeline.results.figures import Palette

_KINDS = "Figures (*.png *.svg *.pdf)"
SAVE_TIP = "Save this figure on white. End its name in .png, .svg or .pdf to choose the format."


def screen_palette() -> Palette:
    from engine.pipeline.results.figures import Palette

    c = theme.colours()
    return Palette(c.match, c.nonmatch, c.review, c.good, c.bars, c.muted)


def ask_to_save(parent: QWidget, workspace: Workspace, paint: Callable[[Figure], object], name: str) -> None:
    path = dialogs.choose_destination(parent, "Save as PNG, SVG or PDF", f"{name}.png", _KINDS)
    if path is None:
        return
    if not path.suffix:  # the dialog asked about replacing another name than this one
        path = path.with_suffix(".png")
        if path.exists() and not dialogs.confirm(parent, f"Replace {path.name}?", "Replace"):
            return

    def save(progress: Progress, path: Path = path) -> None:
        from engine.pipeline.results.figures import save_figure

        save_figure(paint, path)

    workspace.run("Saving the figure", save, lambda _: workspace.announced.emit(f"Saved {path}"))


def save_histogram(parent: QWidget, workspace: Workspace) -> None:
    if (analysis := workspace.analysis) is None:
        return

    def paint(figure: Figure) -> None:
        from engine.pipeline.results.figures import weights_figure

        weights_figure(analysis)(figure)

    ask_to_save(parent, workspace, paint, "weights")
