"""Saying, for each file, which columns name a row and which says that rows are one person."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from engine.pipeline.linking.files import ID_JOINER, ROW_IDS
from engine.records.table import RecordTable
from reviewer import theme
from reviewer.screens.files.draft import Draft
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import MARGIN, STRETCH, boxed, column, form, row
from reviewer.widgets.text import ShortText, Text

_ABOUT = (
    "Rows that share a person's key, such as a patient's tumours, are linked together or not at all. Their "
    "values are pooled, a clerk is asked once, and they get one number."
)
_ID_PARTS = 3


class FileKeys(QWidget):
    """One file's id, of one column or several, and its person's key."""

    def __init__(self, table: RecordTable) -> None:
        super().__init__()
        whole, names = table.source.id_column, [one for one in table.columns.column_names if one != ROW_IDS]
        parts = whole.split(ID_JOINER) if whole else []
        if whole and not set(parts) <= set(names):  # a single column, which is no longer among the others
            parts, names = [whole], [whole, *names]
        options = [(name, name) for name in names]
        self.id = [
            Choice(f"Id, column {at + 1}", [("", "Nothing more" if at else "Row numbers"), *options])
            for at in range(max(_ID_PARTS, len(parts)))
        ]
        for choice, part in zip(self.id, parts, strict=False):
            choice.set_value(part)
        self.person = Choice("A person's key", [("", "None: each row stands alone"), *options])
        self.person.set_value(table.source.person_column or "")
        joined = row(*[one for choice in self.id for one in (Text("+"), choice)][1:])
        for choice in self.id:
            joined.setStretchFactor(choice, 1)
        entries = form(("A row's id", boxed(joined)), ("A person's key", self.person))
        self.setLayout(column(ShortText(table.name, "strong"), entries, gap=4))
        self.as_found = self.chosen

    @property
    def chosen(self) -> dict[str, str]:
        parts = dict.fromkeys(filter(None, (choice.value() for choice in self.id)))
        return {"id_column": ID_JOINER.join(parts), "person_column": self.person.value()}


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, draft: Draft) -> None:
        super().__init__(parent.window())
        self.draft = draft
        self.setWindowTitle("Ids and people")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.files = {
            side: FileKeys(file.table) for side, file in enumerate(draft.files) if file.path and file.table
        }
        self.use = button("Use these", self._use, "primary")
        self.use.setDefault(True)
        footer = row(STRETCH, button("Cancel", self.reject), self.use)
        about = Text(_ABOUT, "muted", wrap=True)
        self.setLayout(column(about, *self.files.values(), STRETCH, footer, margin=MARGIN))
        self.setMinimumWidth(theme.scaled(600))

    def _use(self) -> None:
        for side, keys in self.files.items():
            if keys.chosen != keys.as_found:
                self.draft.read_with(side, **keys.chosen)
        self.accept()
