"""Opening projects, and remembering the recent ones."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

from engine.progress import Progress
from reviewer.state.workspace import ScreenName, Workspace

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

# Repeated from the engine's store, which is too slow to import before the window shows.
_MARKER = "pairdesk.json"
BATCH_SUFFIX = ".pairbatch"
_MOST_RECENT = 8
ERROR_RATES = "error rates"  # asks the Model screen for that page
RULINGS = "rulings"  # asks the Team screen for the pairs that await one
_ABOUT_THE_SAMPLE = "Two simulated censuses of one town, with nicknames, twins and typing errors, now linked."


@dataclass(frozen=True)
class Recent:
    path: Path
    as_clerk: bool


def is_openable(path: Path) -> bool:
    """Whether it looks like a project or a batch, rather than a file of records."""
    return path.is_dir() or path.name == _MARKER or path.suffix.lower() == BATCH_SUFFIX


def open_project(workspace: Workspace, path: Path, *, as_clerk: bool = False) -> None:
    """Open a project's folder, its marker file, or a clerk's batch. A clerk's window stays a clerk's."""
    path = path.resolve()
    if path.name == _MARKER:
        path = path.parent
    if not path.exists():
        from engine.pipeline.clerical.reviewing import waiting_labels

        waiting = waiting_labels(path)
        safe = (
            f" Your labels for it are safe on this computer ({waiting:,}), and are sent when you next open "
            "it."
        )
        workspace.failed.emit(
            f"{path} does not exist. If it is on a shared drive, check the connection.{safe * bool(waiting)}"
        )
    elif not is_openable(path):
        workspace.failed.emit(f"{path.name} is not a project or a batch. To link it, start a new project.")
    elif path.is_dir() and not (path / _MARKER).exists():
        workspace.failed.emit(f"There is no Pairdesk project in {path}.")
    elif not workspace.may_leave():
        return
    elif as_clerk or workspace.clerk_only or path.is_file():
        workspace.open_as_clerk(path)
        workspace.show_screen("review")
    else:

        def load(progress: Progress) -> Analysis:
            from engine.pipeline.project.analysis import open_analysis

            return open_analysis(path, progress)

        workspace.run(f"Opening {path.name}", load, lambda opened: _begin(workspace, opened), key="open")


def open_sample(workspace: Workspace, parent: Path | None = None) -> None:
    folder = parent or user_data_path("Pairdesk", appauthor=False) / "samples"

    def link(progress: Progress) -> Analysis:
        from engine.pipeline.linking.example import link_example

        return link_example(folder, progress)

    if workspace.may_leave():
        workspace.run(
            "Making a sample",
            link,
            lambda linked: _begin(workspace, linked, "check", _ABOUT_THE_SAMPLE),
            key="open",
        )


def _begin(
    workspace: Workspace, analysis: Analysis, place: ScreenName = "model", request: object = None
) -> None:
    workspace.set_analysis(analysis)
    workspace.show_screen(place, request)


def recent_projects(settings: QSettings) -> list[Recent]:
    recent = []
    for at in range(settings.beginReadArray("recent")):
        settings.setArrayIndex(at)
        recent.append(Recent(Path(str(settings.value("path"))), bool(settings.value("clerk", False, bool))))
    settings.endArray()
    return recent


def remember(settings: QSettings, latest: Recent) -> None:
    recent = [latest, *(one for one in recent_projects(settings) if one.path != latest.path)]
    settings.beginWriteArray("recent")
    for at, one in enumerate(recent[:_MOST_RECENT]):
        settings.setArrayIndex(at)
        settings.setValue("path", str(one.path))
        settings.setValue("clerk", one.as_clerk)
    settings.endArray()
