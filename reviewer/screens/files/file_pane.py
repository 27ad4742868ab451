"""One file: how it was read, its first records, and a profile of its columns."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QStackedLayout, QTabWidget, QWidget

from engine.pipeline.linking.files import ColumnProfile, first_lines, format_of, profile_columns, sheet_names
from engine.records.table import RecordTable
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.raw_text import RawText
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.formats import count, counted, percent
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

ROWS_SHOWN = 200
INVITATIONS = (
    (
        "First file",
        "Drop a file of records here, or choose one: CSV, Excel, Parquet, Stata, SPSS, SAS or fixed width.",
    ),
    (
        "Second file",
        "Add the file to link it with. Leave this empty to find the duplicates in the first file.",
    ),
)
PROFILE_COLUMNS = (
    Column("Column", lambda one: one.name),
    Column("Blank", lambda one: percent(one.blanks / one.records), numeric=True),
    Column("Distinct", lambda one: count(one.distinct), True, "Different values, as typed."),
    Column("Placeholders", lambda one: ", ".join(one.placeholders), tip="Values proposed to count as blank."),
    Column("Commonest", lambda one: ", ".join(f"{value} ({times:,})" for value, times in one.commonest)),
)
CHOICES = {
    "id_column": "Record id", "format": "Format", "sheet": "Sheet", "separator": "Separator",
    "encoding": "Encoding", "header_line": "Column names",
}  # fmt: skip
TIPS = {
    "id_column": "Names each record in labels and exports. It must be unique, and is not compared.",
    "encoding": "Change it if accented letters look wrong.",
    "header_line": "The line that names the columns. Lines above it are skipped.",
}
CHOICES_OF_FORMAT = {
    "delimited": ("separator", "encoding", "header_line"),
    "fixed-width": ("encoding", "header_line"),
    "xlsx": ("sheet", "header_line"),
    "parquet": (),
}


class FilePane(QWidget):
    def __init__(self, draft: Draft, side: int) -> None:
        super().__init__()
        self.draft, self.side = draft, side
        self._profiled: RecordTable | None = None
        self.invitation = EmptyState(*INVITATIONS[min(side, 1)], ("Choose a file…", self._choose))
        self.title, self.extent, self.notice = Text(look="heading"), Text(look="muted"), Notice()
        self.title.setMinimumWidth(60)
        self.id_offer = Notice()
        self.duplicates = QCheckBox("May hold a person twice")
        explain(
            self.duplicates, "Its duplicates are then found too, and all the files become one list of people."
        )
        self.duplicates.clicked.connect(lambda on: draft.set_duplicates(side, on))
        self.remove = button("Remove", lambda: draft.choose(side, None), "quiet")

        self.choices = {key: Choice(caption, tip=TIPS.get(key, "")) for key, caption in CHOICES.items()}
        self._captioned, self._grid = {}, QGridLayout()
        self._grid.setSpacing(GAP)
        for key, choice in self.choices.items():
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.chosen.connect(partial(self._read_with, key))
            self._captioned[key] = boxed(column(Text(CHOICES[key], "muted"), choice, gap=2))
            self._grid.addWidget(self._captioned[key])

        self.records = Table("First records")
        self.profiles = Table("Columns", PROFILE_COLUMNS, empty="Counting…")
        self.raw = RawText()
        self.raw.layout_given.connect(partial(self._read_with, "layout"))
        self.views = QTabWidget()
        for view, caption in ((self.records, "Records"), (self.profiles, "Columns"), (self.raw, "As saved")):
            self.views.addTab(view, caption)
        self.views.currentChanged.connect(self._profile_if_shown)

        top = row(
            self.title, self.extent, button("Replace…", self._choose, "quiet"), self.remove, grow=self.extent
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(Card("", self.invitation))
        self._pages.addWidget(
            Card(
                "",
                top,
                self._grid,
                row(self.duplicates, STRETCH),
                self.notice,
                self.id_offer,
                self.views,
                grow=self.views,
            )
        )
        draft.file_changed.connect(self._show_file)
        draft.changed.connect(self._offer_id)

    def _offer_id(self) -> None:
        """Suggest a column that looks like an id.

        Labels and links that name records by a real id survive a file that is sorted anew.
        """
        draft, sources = self.draft, self.draft.spec.sources
        if self.side >= len(draft.files):
            return
        own = sources[self.side] if self.side < len(sources) else None
        self.duplicates.setVisible(draft.files[1].chosen and draft.spec.cardinality == "one-to-one")
        self.duplicates.setChecked(own is not None and own.duplicates)
        self.remove.setVisible(self.side > 0 or len(sources) > 2)
        on_disk = draft.tables is not None and draft.files[self.side].path is not None
        open_question = on_disk and draft.source(self.side).id_column is None
        place = sorted(one.name for one in sources).index(own.name) if own else self.side
        name = dict(enumerate(draft.proposal.likely_ids)).get(place) if open_question else None
        offer = "Use it as the id", lambda: self._read_with("id_column", name)
        self.id_offer.say(f'"{name}" looks like a record id.' if name else "", offer=offer)

    def _choose(self) -> None:
        if path := dialogs.choose_file(self, "Choose a file of records", captions.RECORD_FILES):
            self.draft.choose(self.side, path)

    def _read_with(self, key: str, value: Any) -> None:
        # A header's line means another thing in a fixed-width file, and a layout nothing in any other.
        stale = {"header_line": None, "layout": ()} if key == "format" else {}
        self.draft.read_with(self.side, **{**stale, key: value})

    def _show_file(self, side: int) -> None:
        if side != self.side:
            return
        chosen = self.draft.files[side]
        self._pages.setCurrentIndex(int(chosen.chosen))
        table, path = chosen.table, chosen.path
        if not chosen.chosen:
            return
        self.title.setText(table.name if table else path.name if path else "")
        self.extent.setText("" if chosen.problem else "Reading…")
        self.notice.error(chosen.problem)
        self.records.show_rows((), ())
        self.profiles.show_rows(())
        self._profiled = None
        if table is not None:
            self._show_table(table)
        kind = format_of(path, self.draft.source(side)) if path else None
        self._show_choices(table, kind)
        is_text = path is not None and kind in ("delimited", "fixed-width")
        self.views.setTabVisible(2, is_text)
        if path is not None and is_text:
            self.raw.show_lines(
                first_lines(path), self.draft.source(side).layout if kind == "fixed-width" else None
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
        if self.draft.files[self.side].path is None:
            ids = f'"{table.source.id_column}"' if table.source.id_column else "their row numbers"
            self.notice.say(f"This is the project's own copy. Its records are known by {ids}.")
        else:
            self.notice.say(" ".join(table.notes))
        names = [table.source.id_column or "Row", *table.columns.column_names]
        cells = (one[:ROWS_SHOWN].to_pylist() for one in (table.ids, *table.columns.columns))
        columns = [Column(name, partial(_cell, at)) for at, name in enumerate(names)]
        self.records.show_rows(list(zip(*cells, strict=True)), columns)

    def _show_choices(self, table: RecordTable | None, kind: str | None) -> None:
        """Show the ways to read the file.

        A project keeps its records as read, so there is nothing to choose until a file replaces them.
        """
        asked = self.draft.source(self.side)
        found = table.source if table else asked
        columns = [found.id_column, *(table.columns.column_names if table else ())]
        line = "Skip {} at the top" if kind == "fixed-width" else "On line {}"
        offered: dict[str, dict[Any, str]] = {
            "id_column": {"": "Row numbers"} | {name: name for name in columns if name},
            "format": dict(captions.FORMATS),
            "sheet": {found.sheet: found.sheet} if found.sheet else {},
            "separator": dict(captions.SEPARATORS),
            "encoding": dict(captions.ENCODINGS),
            "header_line": {0: "None"} | {number: line.format(number) for number in range(1, 31)},
        }
        shown = () if kind is None else ("id_column", "format", *CHOICES_OF_FORMAT.get(kind, ("encoding",)))
        for key, choice in self.choices.items():
            value, mine = getattr(found, key), getattr(asked, key)
            options = offered[key] | ({} if mine in (None, *offered[key]) else {mine: str(mine)})
            worked_out = options.get(value or "" if key == "id_column" else value)
            automatic = f"{worked_out} (automatic)" if table and worked_out and mine is None else "Automatic"
            choice.set_options([(None, automatic), *options.items()])
            choice.set_value(mine)
            self._captioned[key].setVisible(key in shown)
        for at, key in enumerate(shown):
            self._grid.addWidget(self._captioned[key], *divmod(at, 3))
            self._grid.setColumnStretch(at % 3, 1)
        if kind == "xlsx" and (path := self.draft.files[self.side].path):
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
