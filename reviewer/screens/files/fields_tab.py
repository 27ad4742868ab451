"""Each field in detail: where it comes from, and how it is tidied and compared."""

from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.spec.fields import Field
from engine.spec.linkage import MAX_FIELDS
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.field_editor import FieldEditor
from reviewer.screens.files.field_lists import add_field
from reviewer.widgets import dialogs
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.table import Column, Table


class FieldsTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._shown: object = None
        self.fields = Table("Fields", [Column("Field", lambda field: field.name)], empty="No fields yet.")
        self.editor = FieldEditor(draft)
        self.add = button(
            "Add", self._add, "quiet", tip="A new field, which you can derive from any columns."
        )
        self.remove = button("Remove", lambda: draft.remove_field(self.fields.current()), "quiet")
        self.propose = button("Propose again", self._propose, "quiet")
        self.fields.selected.connect(self._show_selection)
        buttons = row(self.add, self.remove, STRETCH), row(self.propose, STRETCH)
        halves = row(Card("", self.fields, *buttons), scrolling(column(Card("", self.editor))))
        halves.setStretch(0, 1)
        halves.setStretch(1, 4)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyState("No fields yet", "Choose your files first. Fields are then proposed for you.")
        )
        self._pages.addWidget(boxed(halves))
        draft.changed.connect(self._show_draft)
        self._show_draft()

    def select(self, field: Field) -> None:
        self.fields.selectRow(self.draft.spec.fields.index(field))
        self.fields.setFocus()

    def _show_draft(self) -> None:
        draft, tables = self.draft, self.draft.tables
        self._pages.setCurrentIndex(int(tables is not None))
        if tables is None or self._shown == (tables, draft.spec.fields, draft.proposal):
            return
        self._shown = (tables, draft.spec.fields, draft.proposal)
        at = self.fields.currentIndex().row()
        self.fields.show_rows(draft.spec.fields)
        self.fields.selectRow(max(0, min(at, len(draft.spec.fields) - 1)))
        self._show_selection()

    def _show_selection(self) -> None:
        at = self.fields.currentIndex().row()
        self.editor.setVisible(at >= 0)
        if at >= 0:
            self.editor.show_field(at)
        self.add.setEnabled(len(self.draft.spec.fields) < MAX_FIELDS)
        self.remove.setEnabled(at >= 0)

    def _add(self) -> None:
        if tables := self.draft.tables:  # in a stack, the column is the first source's
            add_field(self.draft, 0, tables[0].columns.column_names[0], "new field", self.fields)

    def _propose(self) -> None:
        question = "Replace these fields with proposed ones? Your changes to them will be lost."
        if not self.draft.fields_edited or dialogs.confirm(self, question, "Replace"):
            self.draft.propose_fields()
