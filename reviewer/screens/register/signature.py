"""The name under which an analyst's decision about records is kept."""

from PySide6.QtWidgets import QLineEdit

from engine.review.events import MAX_NAME_LENGTH
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets.reviewer_name import saved_name


def signature(workspace: Workspace) -> QLineEdit:
    edit = QLineEdit(saved_name(workspace.settings), placeholderText="Your name", maxLength=MAX_NAME_LENGTH)
    edit.setAccessibleName("Your name")
    edit.setMaximumWidth(theme.scaled(200))
    return edit
