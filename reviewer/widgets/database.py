"""Naming a table in a database, to read or to write. Nothing that is typed here is saved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from engine.errors import PairdeskError
from engine.pipeline.linking.files import tables_at, with_password
from engine.spec.origins import DatabaseTable
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import MARGIN, STRETCH, boxed, column, form, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import Text

_READING = "The table is only read. The project keeps a copy of its rows, but neither address nor password."
_WRITING = "The links go into a table of their own, whole or not at all. Address and password are not saved."


class DatabaseDialog(QDialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, use: Callable[[DatabaseTable], object], *, writing: bool
    ) -> None:
        super().__init__(parent.window())
        self.workspace, self._use, self._writing = workspace, use, writing
        self.setWindowTitle("Write the links to a database" if writing else "Read from a database")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.address = QLineEdit(placeholderText="postgresql://user@host/registry")
        self.password = QLineEdit(placeholderText="If it needs one", echoMode=QLineEdit.EchoMode.Password)
        self.tables, self.name, self.notice = Choice("Table or view"), QLineEdit("links"), Notice()
        self.address.setAccessibleName("Address")
        self.go = button("", self._go, "primary")
        self.go.setDefault(True)
        address = row(self.address, button("SQLite file…", self._choose_file), grow=self.address)
        table = ("New table", self.name) if writing else ("Table or view", self.tables)
        entries = form(("Address", boxed(address)), ("Password", self.password), table)
        about = Text(_WRITING if writing else _READING, "muted", wrap=True)
        footer = row(STRETCH, button("Cancel", self.reject), self.go)
        self.setLayout(column(about, entries, self.notice, STRETCH, footer, margin=MARGIN))
        self.resize(theme.scaled(620), theme.scaled(260))
        for edit in (self.address, self.password):
            edit.textChanged.connect(lambda: self._offer([]))
        self._offer([])

    def _choose_file(self) -> None:
        if path := dialogs.choose_file(self, "Choose an SQLite database"):
            self.address.setText(f"sqlite:///{path}")
            if not self._writing:
                self._go()

    def _offer(self, names: list[str]) -> None:
        self.notice.clear()
        self.tables.set_options((name, name) for name in names)
        self.tables.setEnabled(bool(names))
        self.go.setText("Write the links" if self._writing else "Read it" if names else "Connect")

    def _connected(self, names: list[str]) -> None:
        self._offer(names)
        self.tables.setFocus()
        self.notice.say("" if names else "This database has no table that you may read.", "warning")

    def _go(self) -> None:
        try:
            url = with_password(self.address.text().strip(), self.password.text())
        except PairdeskError as error:
            self.notice.error(str(error))
            return
        if name := self.name.text().strip() if self._writing else self.tables.value():
            self.accept()
            self._use(DatabaseTable(url, name))
        elif self._writing:
            self.notice.error("Give the table a name.")
        else:
            self.notice.say("Connecting…")
            self.workspace.fetch(self, partial(tables_at, url), self._connected, self.notice.error)

    def done(self, result: int) -> None:
        self.password.clear()
        super().done(result)


def ask_for_table(
    parent: QWidget, workspace: Workspace, use: Callable[[DatabaseTable], object], *, writing: bool = False
) -> None:
    DatabaseDialog(parent, workspace, use, writing=writing).show()
