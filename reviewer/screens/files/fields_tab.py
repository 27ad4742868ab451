"""The fields that will be compared, and the columns that will not."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.pipeline.linking.setup import field_from_column
from engine.pipeline.linking.sources import field_of_sources
from engine.records.table import RecordTable
from engine.spec.fields import Field
from engine.spec.linkage import MAX_FIELDS
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.field_editor import FieldEditor
from reviewer.widgets import dialogs
from reviewer.widgets.controls import button
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text


@dataclass(frozen=True)
class Unused:
    column: str
    sides: tuple[int, ...]
    reason: str


class FieldsTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._shown: object = None
        self.fields = Table(
            "Fields", empty="No fields yet. Use a column from the list below, or propose again."
        )
        self.unused = Table("Columns left out", empty="Every column is used.")
        self.editor = FieldEditor(draft)
        self.add = button(
            "Add", self._add_blank, "quiet", tip="A new field, which you can derive from any columns."
        )
        self.remove = button("Remove", self._remove, "quiet")
        self.propose = button("Propose again", self._propose, "quiet")
        self.use = button("Use as a field", self._use_column, "quiet")
        self.fields.selected.connect(self._show_selection)
        self.unused.selected.connect(self._enable_buttons)
        self.unused.opened.connect(self._use_column)

        heading = row(Text("Fields to compare", "heading"), STRETCH, self.add, self.remove, self.propose)
        lists = column(
            Card("", heading, self.fields, grow=self.fields),
            Card("", row(Text("Left out", "heading"), STRETCH, self.use), self.unused, grow=self.unused),
        )
        lists.setStretch(0, 3)
        lists.setStretch(1, 2)
        editing = scrolling(column(Card("", self.editor)))
        halves = row(lists, editing)
        halves.setContentsMargins(0, GAP, 0, 0)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyState("No fields yet", "Choose your files first. Fields are then proposed for you.")
        )
        self._pages.addWidget(boxed(halves))
        draft.changed.connect(self._show_draft)
        self._show_draft()

    def _show_draft(self) -> None:
        draft, tables = self.draft, self.draft.tables
        self._pages.setCurrentIndex(int(tables is not None))
        if tables is None or self._shown == (tables, draft.spec.fields, draft.proposal):
            return
        self._shown = (tables, draft.spec.fields, draft.proposal)
        names = [name for name, _ in draft.sources] or [table.name for table in tables if table is not None]
        at = self.fields.currentIndex().row()
        columns = [
            Column("Field", lambda field: field.name),
            Column("From", _origin),
            Column("Holds", lambda field: field.traits.caption, tip="Decides how it is standardised."),
            Column("Describes", lambda field: captions.ROLES[field.role], tip=captions.ROLE_TIP),
        ]
        self.fields.show_rows(draft.spec.fields, columns)
        self.fields.selectRow(max(0, min(at, len(draft.spec.fields) - 1)))
        where = Column(
            "In",
            lambda one: (
                "both" if len(one.sides) == len(names) == 2 else ", ".join(names[at] for at in one.sides)
            ),
        )
        why = Column("Why", lambda one: one.reason, stretch=True)
        self.unused.show_rows(
            self._unused(), [Column("Column", lambda one: one.column), *[where] * (len(names) > 1), why]
        )
        self._show_selection()

    def _unused(self) -> list[Unused]:
        reasons = {(one.side, one.column): one.reason for one in self.draft.proposal.left_out}
        sides: dict[tuple[str, str], tuple[int, ...]] = {}
        own: list[tuple[str, RecordTable | None]] = [*self.draft.sources] or [
            ("", one) for one in self.draft.tables or ()
        ]
        for side, (source, table) in enumerate(own):
            recipes = [
                (field.b if side and field.b else field.a).of_source(source)
                for field in self.draft.spec.fields
            ]
            used = {name for recipe in recipes for name in recipe.all_columns}
            for name in table.columns.column_names if table else ():
                if name not in used:
                    key = name, reasons.get((side, name), "No field uses it.")
                    sides[key] = (*sides.get(key, ()), side)
        return [Unused(name, where, reason) for (name, reason), where in sides.items()]

    def _show_selection(self) -> None:
        at = self.fields.currentIndex().row()
        self.editor.setVisible(at >= 0)
        if at >= 0:
            self.editor.show_field(at)
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        room = len(self.draft.spec.fields) < MAX_FIELDS
        self.add.setEnabled(room)
        self.use.setEnabled(room and self.unused.current() is not None)
        self.remove.setEnabled(self.fields.current() is not None)

    def _add_blank(self) -> None:
        if tables := self.draft.tables:
            self._add(0, tables[0].columns.column_names[0], "new field")  # in a stack, the first source's

    def _use_column(self) -> None:
        if self.use.isEnabled():
            unused = self.unused.current()
            self._add(unused.sides[0], unused.column, unused.column)

    def _add(self, side: int, column_name: str, name: str) -> None:
        tables, taken = self.draft.tables, [field.name for field in self.draft.spec.fields]
        assert tables is not None

        def append(field: Field) -> None:
            if self.draft.tables == tables and all(
                field.name != other.name for other in self.draft.spec.fields
            ):
                self.draft.set_fields((*self.draft.spec.fields, field))
                self.fields.selectRow(len(self.draft.spec.fields) - 1)

        make = (
            partial(field_of_sources, tables[0]) if tables[0].stacked else partial(field_from_column, *tables)
        )
        self.draft.workspace.fetch("new field", partial(make, side, column_name, name, taken), append)

    def _remove(self) -> None:
        gone = self.fields.current()
        self.draft.set_fields(tuple(field for field in self.draft.spec.fields if field is not gone))

    def _propose(self) -> None:
        question = "Replace these fields with proposed ones? Your changes to them will be lost."
        if not self.draft.fields_edited or dialogs.confirm(self, question, "Replace"):
            self.draft.propose_fields()


def _origin(field: Field) -> str:
    return " ↔ ".join(
        dict.fromkeys(
            map(
                captions.describe,
                (field.a, field.b or field.a, *(one for one in field.a.sources if one.columns)),
            )
        )
    )
