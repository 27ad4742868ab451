"""Asking which project to open, for the menu and the Welcome screen alike."""

from PySide6.QtWidgets import QWidget

from reviewer.state.projects import BATCH_SUFFIX, open_project
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs


def ask_for_project(parent: QWidget, workspace: Workspace, *, as_clerk: bool = False) -> None:
    if folder := dialogs.choose_folder(parent, "Choose the project's folder"):
        open_project(workspace, folder, as_clerk=as_clerk)


def ask_for_scores(parent: QWidget, workspace: Workspace) -> None:
    from reviewer.widgets.import_pairs import ask_for_scored_pairs  # loads the engine

    if workspace.may_leave():
        ask_for_scored_pairs(parent, workspace)


def ask_for_tokens(parent: QWidget, workspace: Workspace) -> None:
    from reviewer.widgets.tokens import TokensDialog  # loads the engine

    TokensDialog(parent, workspace).show()


def ask_for_batch(parent: QWidget, workspace: Workspace) -> None:
    if file := dialogs.choose_file(parent, "Choose your batch", f"Batches (*{BATCH_SUFFIX})"):
        open_project(workspace, file, as_clerk=True)
