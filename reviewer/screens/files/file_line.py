"""One file's line on the set-up card: which file it is, its id, and whether it may repeat people."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from engine.errors import NEEDS_LAYOUT
from engine.pipeline.linking.files import ROW_IDS
from engine.pipeline.linking.record_ids import id_to_take
from engine.records.table import RecordTable
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.database import ask_for_table
from reviewer.widgets.formats import counted
from reviewer.widgets.layout import STRETCH, boxed, column, keep_room, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.text import ShortText, Text, explain

_INVITATIONS = (
    ("First file", "CSV, Excel, Parquet, Stata, SPSS, SAS, NAACCR XML or fixed width"),
    ("Second file", "Leave it out to find the duplicates in the first."),
)


class FileLine(QWidget):
    def __init__(self, draft: Draft, side: int, show_reading: Callable[[], object]) -> None:
        super().__init__()
        self.draft, self.side, self._show_reading = draft, side, show_reading
        title, advice = _INVITATIONS[min(side, 1)]
        self.choose = button("Choose a file…", self._choose, "plain" if side else "primary")
        use = partial(draft.choose, side)
        self.database = button(
            "From a database…", partial(ask_for_table, self, draft.workspace, use), "quiet"
        )
        self.invitation = boxed(
            row(Text(title, "strong"), self.choose, self.database, ShortText(advice, "muted"), STRETCH)
        )
        self.title, self.extent = ShortText(look="strong"), ShortText(look="muted")
        self.id = Choice(
            "Record id",
            tip="Names each record in labels and exports. It must be unique, and is not compared.",
        )
        self.id.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.id.setMinimumContentsLength(18)
        self.id.chosen.connect(self._take_as_id)
        self.duplicates = QCheckBox("Find its duplicates too")
        explain(self.duplicates, "It may hold a person twice. All the files then become one list of people.")
        self.duplicates.clicked.connect(lambda on: draft.set_duplicates(side, on))
        self.remove = button("Remove", lambda: draft.choose(side, None), "quiet")
        self.notice = Notice(brief=True)
        self._asked: object = None  # the file and fields for which an id was last sought
        ways = QMenu(self)
        ways.addAction("With a file…", self._choose)
        ways.addAction("From a database…", self.database.click)
        replace = button(
            "Replace…", lambda: ways.popup(replace.mapToGlobal(replace.rect().bottomLeft())), "quiet"
        )
        keep_room(self.remove)
        self.settings = row(Text("Id"), self.id, self.duplicates)
        line = row(self.title, self.extent, STRETCH, self.settings, replace, self.remove)
        self._chosen = boxed(column(line, self.notice, gap=4))
        self.setLayout(column(self.invitation, self._chosen))
        self._chosen.hide()
        draft.file_changed.connect(self._show_file)
        draft.changed.connect(self._show_draft)

    def _choose(self) -> None:
        if path := dialogs.choose_file(self, "Choose a file of records", captions.RECORD_FILES):
            self.draft.choose(self.side, path)

    def _take_as_id(self, name: str | None) -> None:
        self.draft.read_with(self.side, id_column=name)

    def _show_file(self, side: int) -> None:
        if side != self.side:
            return
        chosen = self.draft.files[side]
        table, path = chosen.table, chosen.path
        self.invitation.setVisible(not chosen.chosen)
        self._chosen.setVisible(chosen.chosen)
        self.title.setText(table.name if table else path.name if path else "")
        self.extent.setText("" if chosen.problem else "Reading…")
        look = (
            "Mark its columns" if NEEDS_LAYOUT in chosen.problem else "See how it is read",
            self._show_reading,
        )
        self.notice.say(chosen.problem_in_window, "error", look)
        if table is not None:
            columns = sum(name != ROW_IDS for name in table.columns.column_names)
            size = f"{counted(len(table), 'record')}, {counted(columns, 'column')}"
            self.extent.setText("The first " * chosen.is_sample + size + "; the project's copy" * (not path))
            self.notice.say(" ".join(table.notes) if path else "", offer=look)
        self._show_id()

    def _show_id(self) -> None:
        """A project keeps its records as read, so its id can change only with a file that replaces them."""
        chosen, mine = self.draft.files[self.side], self.draft.source(self.side).id_column
        table = chosen.table
        found = table.source.id_column if table else mine
        names = (found, *(table.columns.column_names if table else ()))
        options = {"": "Row numbers"} | {name: name for name in names if name and name != ROW_IDS}
        self.id.set_options([(None, options[found or ""] if mine is None else "Automatic"), *options.items()])
        self.id.set_value(mine)
        self.id.setEnabled(chosen.path is not None)

    def _show_draft(self) -> None:
        draft, sources = self.draft, self.draft.spec.sources
        if self.side >= len(draft.files):
            return
        own = sources[self.side] if self.side < len(sources) else None
        self.duplicates.setVisible(draft.files[1].chosen)
        self.duplicates.setChecked(own is not None and own.duplicates)
        self.remove.setVisible(self.side > 0 or len(sources) > 2)
        table, spec = draft.files[self.side].table, draft.spec
        is_open = draft.files[self.side].path is not None and draft.source(self.side).id_column is None
        if table and is_open and spec.fields and self._asked != (table, spec.fields):
            self._asked = table, spec.fields
            draft.workspace.fetch(
                self, partial(id_to_take, table, spec), partial(self._show_id_to_take, table)
            )

    def _show_id_to_take(self, table: RecordTable, name: str | None) -> None:
        """Linking settles the id once it knows the fields, and the card says beforehand which it will be."""
        if any(file.table is table for file in self.draft.files[self.side : self.side + 1]):
            self.id.setItemText(0, name or table.source.id_column or "Row numbers")
