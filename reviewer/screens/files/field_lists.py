"""What will be compared, and what is left out and why. A row moves from either list to the other."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.pipeline.linking.files import ROW_IDS
from engine.pipeline.linking.setup import field_from_column
from engine.pipeline.linking.sources import field_of_sources
from engine.records.table import RecordTable
from engine.spec.fields import Field
from engine.spec.linkage import MAX_FIELDS
from reviewer import theme
from reviewer.screens.files import captions
from reviewer.screens.files.draft import NO_PROPOSAL, Draft
from reviewer.widgets.controls import button
from reviewer.widgets.layout import MARGIN, STRETCH, column, row
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_PERSON_KEY = "It says which rows are one person."
_FIELD_COLUMNS = (
    Column("Field", lambda field: field.name),
    Column("Read as", lambda field: field.traits.caption, tip="Decides how its values are tidied."),
    Column("From", lambda field: _origin(field)),
)


@dataclass(frozen=True)
class Unused:
    column: str
    sides: tuple[int, ...]
    reason: str


class FieldLists(QWidget):
    def __init__(self, draft: Draft, edit: Callable[[Field], object]) -> None:
        super().__init__()
        self.draft = draft
        self._shown: object = None
        self.fields = Table("Fields to compare", _FIELD_COLUMNS, wrapped=True)
        self.unused = Table("Columns left out", wrapped=True)
        self.change = button("Change…", lambda: edit(self.fields.current()), "quiet")
        self.leave_out = button("Leave out", lambda: draft.remove_field(self.fields.current()), "quiet")
        self.use = button("Compare it", self._use_column, "quiet")
        self._compared, self._left_out = Text(look="heading"), Text(look="heading")
        halves = row(
            column(row(self._compared, STRETCH, self.change, self.leave_out), self.fields, gap=4),
            column(row(self._left_out, STRETCH, self.use), self.unused, gap=4),
            gap=2 * MARGIN,
        )
        for at, table in enumerate((self.fields, self.unused)):
            halves.setStretch(at, 1)
            table.setMinimumHeight(theme.scaled(110))
            table.selected.connect(self._enable_buttons)
        self.setLayout(halves)
        self.fields.opened.connect(self.change.click)
        self.unused.opened.connect(self.use.click)
        draft.changed.connect(self._show_draft)
        self._show_draft()

    def _show_draft(self) -> None:
        draft, tables = self.draft, self.draft.tables
        if self._shown == (tables, draft.spec.fields, draft.proposal):
            return
        self._shown = (tables, draft.spec.fields, draft.proposal)
        is_ready = tables is not None and (draft.fields_edited or draft.proposal is not NO_PROPOSAL)
        fields, unused = (draft.spec.fields, self._unused()) if is_ready else ((), [])
        names = [name for name, _ in draft.sources] or [one.name for one in tables or () if one is not None]

        def place(one: Unused) -> str:
            return "both" if len(one.sides) == len(names) == 2 else ", ".join(names[at] for at in one.sides)

        where, why = [Column("In", place)] * (len(names) > 1), Column("Why", lambda one: one.reason)
        self.fields.empty = "Nothing yet. Choose a column that is left out." * is_ready
        self.unused.empty = "Every column is used." * is_ready
        at = self.fields.currentIndex().row()
        self.fields.show_rows(fields)
        self.fields.selectRow(min(at, len(fields) - 1))
        self.unused.show_rows(unused, [Column("Column", lambda one: one.column), *where, why])
        self._compared.setText("To be compared" + f" ({len(fields)})" * is_ready)
        self._left_out.setText("Left out" + f" ({len(unused)})" * is_ready)
        self._enable_buttons()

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
                if name not in used and name != ROW_IDS:
                    is_key = table is not None and name == table.source.person_column
                    key = name, _PERSON_KEY if is_key else reasons.get((side, name), "No field uses it.")
                    sides[key] = (*sides.get(key, ()), side)
        # Those left out for a reason of their own come first, and a common reason is given once.
        times = Counter(reason for _, reason in sides)
        unused, before = [], ""
        for name, reason in sorted(sides, key=lambda key: (times[key[1]], key[1])):
            unused.append(Unused(name, sides[name, reason], "As above." if reason == before else reason))
            before = reason
        return unused

    def _enable_buttons(self) -> None:
        self.use.setEnabled(len(self.draft.spec.fields) < MAX_FIELDS and self.unused.current() is not None)
        for control in (self.change, self.leave_out):
            control.setEnabled(self.fields.current() is not None)

    def _use_column(self) -> None:
        unused = self.unused.current()
        add_field(self.draft, unused.sides[0], unused.column, unused.column, self.fields)


def add_field(draft: Draft, side: int, column_name: str, name: str, listing: Table) -> None:
    """Make a field of a column, and select it in a table of the draft's fields."""
    tables, taken = draft.tables, [field.name for field in draft.spec.fields]
    assert tables is not None

    def append(field: Field) -> None:
        if draft.tables == tables and all(field.name != other.name for other in draft.spec.fields):
            draft.set_fields((*draft.spec.fields, field))
            listing.selectRow(len(draft.spec.fields) - 1)

    make = partial(field_of_sources, tables[0]) if tables[0].stacked else partial(field_from_column, *tables)
    draft.workspace.fetch("new field", partial(make, side, column_name, name, taken), append)


def _origin(field: Field) -> str:
    return " ↔ ".join(
        dict.fromkeys(
            map(
                captions.describe,
                (field.a, field.b or field.a, *(one for one in field.a.sources if one.columns)),
            )
        )
    )
