"""One file: how it was read, its first records, and a profile of its columns."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QGridLayout, QTabWidget

from engine.errors import NEEDS_LAYOUT
from engine.pipeline.linking.files import ColumnProfile, first_lines, format_of, profile_columns, sheet_names
from engine.records.table import RecordTable
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.raw_text import RawText
from reviewer.widgets.controls import Choice
from reviewer.widgets.formats import count, counted, percent
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import ShortText, Text

ROWS_SHOWN = 200
PROFILE_COLUMNS = (
    Column("Column", lambda one: one.name),
    Column("Blank", lambda one: percent(one.blanks / one.records), numeric=True),
    Column("Distinct", lambda one: count(one.distinct), True, "Different values, as typed."),
    Column("Placeholders", lambda one: ", ".join(one.placeholders), tip="Values proposed to count as blank."),
    Column("Commonest", lambda one: ", ".join(f"{value} ({times:,})" for value, times in one.commonest)),
)
CHOICES = {
    "format": "Format", "sheet": "Sheet", "separator": "Separator",
    "encoding": "Encoding", "header_line": "Column names",
}  # fmt: skip
TIPS = {
    "encoding": "Change it if accented letters look wrong.",
    "header_line": "The line that names the columns. Lines above it are skipped.",
}
CHOICES_OF_FORMAT = {
    "delimited": ("separator", "encoding", "header_line"),
    "fixed-width": ("encoding", "header_line"),
    "xlsx": ("sheet", "header_line"),
    "parquet": (),
}


class FilePane(Card):
    def __init__(self, draft: Draft, side: int) -> None:
        super().__init__("")
        self.draft, self.side = draft, side
        self._profiled: RecordTable | None = None
        self.title, self.extent, self.notice = ShortText(look="heading"), Text(look="muted"), Notice()
        self.choices = {key: Choice(caption, tip=TIPS.get(key, "")) for key, caption in CHOICES.items()}
        self._captioned, self._grid = {}, QGridLayout()
        self._grid.setSpacing(GAP)
        for key, choice in self.choices.items():
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.chosen.connect(partial(self._read_with, key))
            self._captioned[key] = boxed(column(Text(CHOICES[key], "muted"), choice, gap=2))
            self._grid.addWidget(self._captioned[key])

        self.records = Table("First records", wide=True)
        self.profiles = Table("Columns", PROFILE_COLUMNS, empty="Counting…")
        self.raw = RawText()
        self.raw.layout_given.connect(partial(self._read_with, "layout"))
        self.views = QTabWidget()
        for view, caption in ((self.records, "Records"), (self.profiles, "Columns"), (self.raw, "As saved")):
            self.views.addTab(view, caption)
        self.views.currentChanged.connect(self._profile_if_shown)

        self.body.addLayout(row(self.title, self.extent, STRETCH))
        self.body.addLayout(column(self._grid, self.notice, self.views, grow=self.views), 1)
        draft.file_changed.connect(self._show_file)

    def _read_with(self, key: str, value: Any) -> None:
        # A header's line means another thing in a fixed-width file, and a layout nothing in any other.
        stale: dict[str, Any] = {"header_line": None, "layout": ()} if key == "format" else {}
        stale |= {"format": "fixed-width"} if key == "layout" else {}
        self.draft.read_with(self.side, **{**stale, key: value})

    def _show_file(self, side: int) -> None:
        if side != self.side:
            return
        chosen = self.draft.files[side]
        self.setVisible(chosen.chosen)
        table, path = chosen.table, chosen.path
        if not chosen.chosen:
            return
        self.title.setText(table.name if table else path.name if path else "")
        self.extent.setText("" if chosen.problem else "Reading…")
        self.notice.error(chosen.problem_in_window)
        self.records.show_rows((), ())
        self.profiles.show_rows(())
        self._profiled = None
        if table is not None:
            self._show_table(table)
        kind = format_of(path, self.draft.source(side)) if path else None
        kind = "fixed-width" if NEEDS_LAYOUT in chosen.problem else kind
        self._show_choices(table, None if kind == "database" else kind)
        is_text = kind in ("delimited", "fixed-width")
        self.views.setTabVisible(2, is_text)
        if isinstance(path, Path) and is_text:
            self.raw.show_lines(
                first_lines(path, self.draft.source(side).encoding),
                self.draft.source(side).layout if kind == "fixed-width" else None,
            )
        if chosen.problem and is_text:
            self.views.setCurrentWidget(self.raw)
        elif table is not None and self.views.currentWidget() is self.raw:
            self.views.setCurrentWidget(self.records)
        self._profile_if_shown()

    def _show_table(self, table: RecordTable) -> None:
        first = "The first " * self.draft.files[self.side].is_sample
        self.extent.setText(
            f"{first}{counted(len(table), 'record')}, {counted(table.columns.num_columns, 'column')}"
        )
        is_copy = self.draft.files[self.side].path is None
        self.notice.say(
            "This is the project's own copy, as it was read." if is_copy else " ".join(table.notes)
        )
        names = [
            "Person" if table.source.person_column else table.source.id_column or "Row",
            *table.columns.column_names,
        ]
        cells = (one[:ROWS_SHOWN].to_pylist() for one in (table.ids, *table.columns.columns))
        columns = [Column(name, partial(_cell, at)) for at, name in enumerate(names)]
        self.records.show_rows(list(zip(*cells, strict=True)), columns)

    def _show_choices(self, table: RecordTable | None, kind: str | None) -> None:
        """Show the ways to read the file.

        A project keeps its records as read, so there is nothing to choose until a file replaces them.
        """
        asked = self.draft.source(self.side)
        found = table.source if table else asked
        line = "Skip {} at the top" if kind == "fixed-width" else "On line {}"
        offered: dict[str, dict[Any, str]] = {
            "format": dict(captions.FORMATS),
            "sheet": {found.sheet: found.sheet} if found.sheet else {},
            "separator": dict(captions.SEPARATORS),
            "encoding": dict(captions.ENCODINGS),
            "header_line": {0: "None"} | {number: line.format(number) for number in range(1, 31)},
        }
        shown = () if kind is None else ("format", *CHOICES_OF_FORMAT.get(kind, ("encoding",)))
        for key, choice in self.choices.items():
            value, mine = getattr(found, key), getattr(asked, key)
            options = offered[key] | ({} if mine in (None, *offered[key]) else {mine: str(mine)})
            worked_out = options.get(value)
            automatic = f"{worked_out}, as found" if table and worked_out and mine is None else "Automatic"
            choice.set_options([(None, automatic), *options.items()])
            choice.set_value(mine)
            self._captioned[key].setVisible(key in shown)
        for at, key in enumerate(shown):
            self._grid.addWidget(self._captioned[key], *divmod(at, 2))
            self._grid.setColumnStretch(at % 2, 1)
        if kind == "xlsx" and isinstance(path := self.draft.files[self.side].path, Path):
            # An unreadable workbook has been reported already.
            self.draft.workspace.fetch(
                ("sheets", self.side), lambda: sheet_names(path), self._offer_sheets, lambda _: None
            )

    def _offer_sheets(self, names: list[str]) -> None:
        sheet = self.choices["sheet"]
        sheet.set_options([(None, sheet.itemText(0)), *((name, name) for name in names)])

    def _profile_if_shown(self) -> None:
        table = self.draft.files[self.side].table
        if table is None or table is self._profiled or self.views.currentWidget() is not self.profiles:
            return
        self._profiled = table

        def show(profiles: list[ColumnProfile]) -> None:
            if self._profiled is table:
                self.profiles.show_rows(profiles)

        self.draft.workspace.fetch(("profile", self.side), lambda: profile_columns(table), show)


def _cell(at: int, cells: tuple[str, ...]) -> str:
    return cells[at]
