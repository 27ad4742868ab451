"""The whole set-up in plain words: the files, their ids, whether people repeat, and what is compared."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.spec.fields import Field
from reviewer.screens.files import captions
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.field_lists import FieldLists
from reviewer.screens.files.file_line import FileLine
from reviewer.screens.files.keys_dialog import KeysDialog
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, boxed, column, row
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.text import Text


class SetUpCard(Card):
    def __init__(
        self,
        draft: Draft,
        add_file: QWidget,
        show_reading: Callable[[], object],
        edit_field: Callable[[Field], object],
    ) -> None:
        self.draft, self._show_reading = draft, show_reading
        self.lines: list[FileLine] = []
        self._files = column(gap=4)
        self.repeats = Choice("Do people repeat?", captions.CARDINALITIES.items())
        self.repeats.chosen.connect(lambda cardinality: draft.set_options(cardinality=cardinality))
        self._question = Text()
        self._repeats = boxed(row(self._question, self.repeats))
        self.keys = button(
            "Ids and people…",
            lambda: KeysDialog(self, draft).open(),
            "quiet",
            tip="An id of several columns, or a column that says which rows are one person.",
        )
        self._alone = Text("People may repeat: finding them is the job.")
        self.lists = FieldLists(draft, edit_field)
        self._drop = EmptyState("Drop your files here", "Pairdesk then proposes what to compare.")
        below = column(self.lists, self._drop)
        super().__init__(
            "", self._files, row(self._repeats, self._alone, self.keys, STRETCH, add_file), below, grow=below
        )
        draft.places_changed.connect(self._show_places)
        draft.changed.connect(self._show_draft)
        self._show_places()
        self._show_draft()

    def _show_places(self) -> None:
        while (side := len(self.lines)) < len(self.draft.files):
            self.lines.append(FileLine(self.draft, side, self._show_reading))
            self._files.addWidget(self.lines[side])
        for side, line in enumerate(self.lines):
            line.setVisible(side < len(self.draft.files))

    def _show_draft(self) -> None:
        draft = self.draft
        # Rows that a column joins are one record by now, so the question is about what is left.
        is_folded = any(file.table and file.table.source.person_column for file in draft.files)
        self._question.setText("Do people repeat besides?" if is_folded else "Do people repeat?")
        self.repeats.set_value(draft.spec.cardinality)
        self._repeats.setVisible(draft.files[1].chosen and not draft.spec.sources)
        self.keys.setVisible(any(file.path and file.table for file in draft.files))
        self._alone.setVisible(draft.files[0].chosen and not draft.files[1].chosen)
        self.lists.setVisible(draft.files[0].chosen)
        self._drop.setVisible(not draft.files[0].chosen)
