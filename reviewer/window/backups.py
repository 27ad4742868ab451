"""Asking where to back a project up, and where to restore one."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from reviewer.state.projects import open_project
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs

_KINDS = "Backups (*.zip)"


def ask_to_back_up(parent: QWidget, workspace: Workspace) -> None:
    from engine.pipeline.project.backups import back_up

    folder = workspace.path
    assert folder is not None
    if path := dialogs.choose_destination(
        parent, "Back up the project", f"{folder.name} {datetime.now():%Y-%m-%d}.zip", _KINDS
    ):
        workspace.run("Backing up", partial(back_up, folder, path), workspace.announced.emit)


def ask_to_restore(parent: QWidget, workspace: Workspace) -> None:
    from engine.pipeline.project.backups import restore

    def show(said: str) -> None:
        workspace.announced.emit(said)
        open_project(workspace, folder)

    path = dialogs.choose_file(parent, "Choose the backup", _KINDS)
    if path and (
        chosen := dialogs.choose_folder(parent, "An empty folder, or the project itself to mend it")
    ):
        folder = chosen
        workspace.run("Restoring", partial(restore, path, folder), show, key="open")
