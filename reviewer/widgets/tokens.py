"""Making a key, and turning a file into tokens with it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from engine.pipeline.linking.files import read_records
from engine.pipeline.linking.tokens import (
    MadeTokens,
    as_one_row,
    make_key,
    make_tokens,
    read_key,
    recipes_for,
)
from engine.progress import silent
from engine.spec.files import Source
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import MARGIN, STRETCH, boxed, column, form, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.path_box import PathBox
from reviewer.widgets.text import Text, explain

_ABOUT = (
    "Each organisation turns its own file into tokens with one shared key. Whoever links the tokens needs no "
    "key, and should have none: with it, they could test guesses."
)
_KEYS = "Keys (*.key);;All files (*)"
_ORDERS = ((None, "Work it out"), ("dmy", "Day first"), ("mdy", "Month first"))


class TokensDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent.window())
        self.workspace = workspace
        self.setWindowTitle("Make tokens")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.key = PathBox("The shared key", partial(dialogs.choose_file, self, "The key", _KEYS), self._look)
        self.file = PathBox("Your records", partial(dialogs.choose_file, self, "Your records"), self._look)
        tip = "For the open project's fields. With no project: name, date of birth, sex and address."
        self.new_key = button("New key…", self._make_key, tip=tip)
        self.id, self.order = Choice("Record id"), Choice("Dates", _ORDERS)
        self.person = Choice("Person", tip="Rows that share this column leave as one, with it as the id.")
        self.order.chosen.connect(lambda _: self._look())
        self.stand_ins = QCheckBox("Send random stand-ins for the ids")
        explain(self.stand_ins, "A second file, the crosswalk, says whose they are. It stays with you.")
        self.columns: dict[str, Choice] = {}
        self._fields, self.notice = form(), Notice()
        self.start = button("Make the tokens…", self._make, "primary")
        self.start.setEnabled(False)
        entries = form(
            ("Key", boxed(row(self.key, self.new_key, grow=self.key))),
            ("Records", self.file),
            ("Id", boxed(row(self.id, self.stand_ins, grow=self.id))),
            ("Person", self.person),
            ("Dates", self.order),
        )
        body = scrolling(column(entries, Text("Where each field is", "strong"), self._fields, STRETCH))
        footer = row(STRETCH, button("Close", self.reject), self.start)
        about = Text(_ABOUT, "muted", wrap=True)
        self.setLayout(column(about, body, self.notice, footer, grow=body, margin=MARGIN))
        self.resize(theme.scaled(720), theme.scaled(460))

    def _make_key(self) -> None:
        if path := dialogs.choose_destination(self, "Save the new key", "study.key", _KEYS):
            fields = self.workspace.analysis.spec.fields if self.workspace.analysis else None
            self.workspace.run(
                "", lambda _: make_key(fields, path), lambda _: self.key.choose(path), self.notice.error
            )

    def _look(self) -> None:
        """Show which columns would be used, before anything is written."""
        key, path, source = self.key.path, self.file.path, Source(date_order=self.order.value())
        self.start.setEnabled(False)
        if key is None or path is None:
            return

        def find() -> tuple[str | None, list[str], dict[str, str]]:
            fields, table = read_key(key).fields, read_records(path, source)
            recipes = recipes_for(as_one_row(table), fields, {}, silent)
            found = {
                one.name: ", ".join(recipes[one].all_columns) if one in recipes else "" for one in fields
            }
            return table.source.id_column, table.columns.column_names, found

        self.notice.say(f"Reading {path.name}…")
        self.workspace.fetch(self, find, lambda found: self._offer(*found), self.notice.error)

    def _offer(self, id_column: str | None, names: list[str], found: dict[str, str]) -> None:
        self.notice.clear()
        options = [(name, name) for name in names]
        self.id.set_options([(None, id_column or "Row numbers"), *options])
        self.person.set_options([(None, "Each row is a person"), *options])
        while self._fields.rowCount():
            self._fields.removeRow(0)
        self.columns = {
            name: Choice(name, [(None, columns or "Not found"), ("", "Leave it out"), *options])
            for name, columns in found.items()
        }
        for name, choice in self.columns.items():
            self._fields.addRow(Text(name), choice)
        self.start.setEnabled(True)

    def _make(self) -> None:
        key, path, crosswalk = self.key.path, self.file.path, None
        if key is None or path is None:
            return
        if (out := dialogs.choose_destination(self, "Save the tokens", f"{path.stem} tokens.csv")) is None:
            return
        if self.stand_ins.isChecked():  # beside the records, which stay at home, and not the tokens
            crosswalk = path.with_name(f"{path.stem} crosswalk.csv")
        source = Source(self.id.value(), person_column=self.person.value(), date_order=self.order.value())
        chosen = {name: one.value() for name, one in self.columns.items() if one.value() is not None}
        self.start.setEnabled(False)
        self.workspace.run(
            "Making the tokens",
            lambda progress: make_tokens(path, source, key, out, crosswalk, chosen, progress),
            partial(self._tell, out, crosswalk),
            self.notice.error,
            on_end=partial(self.start.setEnabled, True),
            key=self,
        )

    def _tell(self, out: Path, crosswalk: Path | None, made: MadeTokens) -> None:
        kept = f" Keep {crosswalk}: it says whose each stand-in is." if crosswalk else ""
        self.notice.say(f"{made.remarks[0]} Send {out.name}, and not the key.{kept}", "success")

    def done(self, result: int) -> None:
        for job in self.workspace.writes.jobs:
            if job.key is self:
                job.stop.set()
        super().done(result)
