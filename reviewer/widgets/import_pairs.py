"""The dialog that opens pairs scored by another tool."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from engine.pipeline.linking.files import holds_project, read_records
from engine.pipeline.linking.import_pairs import (
    ImportedPairs,
    PairColumns,
    PairTable,
    guess_columns,
    import_pairs,
    read_pair_table,
)
from engine.progress import Progress
from engine.records.table import RecordTable
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, boxed, column, form, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.path_box import PathBox
from reviewer.widgets.text import Text

_SCALES = (
    (None, "Choose…"),
    ("probability", "A probability of a match, 0 to 1"),
    ("log2-odds", "Log-odds in base 2, like Splink's match_weight"),
    ("log-odds", "Log-odds in natural logs"),
    ("other", "Something else, higher for likelier matches"),
)
_CARDINALITIES = (
    ("one-to-one", "Each record links at most once"),
    ("many-to-one", "Several of the first file may link to one"),
    ("many-to-many", "Any record may link many times"),
)


class ImportPairsDialog(QDialog):
    def __init__(self, parent: QWidget | None, workspace: Workspace) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self._table: PairTable | None = None
        self.setWindowTitle("Open scored pairs")

        def file_box(hint: str, chosen: Callable[[], object]) -> PathBox:
            return PathBox(hint, lambda: dialogs.choose_file(self, hint), chosen)

        self.pairs = file_box("Splink's predictions, or any table of id, id, score", self._read_pairs)
        self.files = (
            file_box("The first file of people", partial(self._read_people, 0)),
            file_box("The second file; none if the pairs are duplicates", partial(self._read_people, 1)),
        )
        self.folder = PathBox(
            "A new or empty folder", lambda: dialogs.choose_folder(self, "The project's folder"), lambda: None
        )
        self.id_a, self.id_b, self.score = (Choice(name) for name in ("First id", "Second id", "Score"))
        self.score.chosen.connect(self._guess_scale)
        self.scale = Choice("The score is", _SCALES)
        self.dataset = Choice("First data set", tip="Splink's own name for the first file of people.")
        self.ids = tuple(Choice(f"Id column of the {which} file") for which in ("first", "second"))
        self.cardinality = Choice("Links", _CARDINALITIES)
        self.found, self.notice = Text(look="muted", wrap=True), Notice()
        self.start = button("Open", self._import, "primary")
        self._lay_out()

    def _lay_out(self) -> None:
        self._pair_form: QFormLayout = form(
            ("Scored pairs", self.pairs),
            ("Ids and score", boxed(row(self.id_a, self.id_b, self.score))),
            ("The score is", self.scale),
            ("First file is", self.dataset),
        )
        self._pair_form.setRowVisible(self.dataset, False)
        people = form(
            *(
                (caption, boxed(row(box, Text("id"), ids, grow=box)))
                for caption, box, ids in zip(("First file", "Second file"), self.files, self.ids, strict=True)
            ),
            ("Links", self.cardinality),
            ("Save project in", self.folder),
        )
        for choice in self.ids:
            choice.set_options([(None, "Work it out")])
            choice.setFixedWidth(theme.scaled(150))
        cards = Card("The pairs", self._pair_form, self.found), Card("The people that they name", people)
        self._form = scrolling(column(*cards, STRETCH))
        footer = row(STRETCH, button("Cancel", self.reject), self.start)
        self.setLayout(column(self._form, self.notice, footer, grow=self._form, margin=MARGIN))
        self.resize(theme.scaled(820), theme.scaled(500))

    def _read_pairs(self) -> None:
        self._table = None
        self.notice.clear()
        self.found.clear()
        if path := self.pairs.path:
            self.found.setText(f"Reading {path.name}…")

            def read() -> tuple[PairTable, list[str]]:
                table = read_pair_table(path)
                return table, table.datasets

            self.workspace.fetch((self, "pairs"), read, self._show_pairs, self._fail)

    def _show_pairs(self, read: tuple[PairTable, list[str]]) -> None:
        table, datasets = read
        self._table = table
        self.notice.clear()
        guess = guess_columns(table, PairColumns())
        for choice, name in ((self.id_a, guess.id_a), (self.id_b, guess.id_b), (self.score, guess.score)):
            choice.set_options([(None, "Choose…"), *((one, one) for one in table.table.column_names)])
            choice.set_value(name)
        self.scale.set_value(guess.scale)
        self.dataset.set_options([(None, "Work it out"), *((name, name) for name in datasets[:2])])
        self._pair_form.setRowVisible(self.dataset, len(datasets) == 2)
        origin = " from Splink" if table.from_splink else ""
        self.found.setText(f"{formats.counted(len(table.table), 'pair')}{origin}.")
        if self.folder.path is None and (path := self.pairs.path):
            self.folder.edit.setText(str(path.with_name(f"{path.stem} project")))

    def _guess_scale(self) -> None:
        if self._table is not None:
            self.scale.set_value(guess_columns(self._table, PairColumns(score=self.score.value())).scale)

    def _read_people(self, side: int) -> None:
        def offer(records: RecordTable) -> None:
            names = filter(None, [records.source.id_column, *records.columns.column_names])
            self.ids[side].set_options([(None, "Work it out"), *((name, name) for name in names)])

        self.notice.clear()
        self.ids[side].set_options([(None, "Work it out")])
        if path := self.files[side].path:
            self.workspace.fetch((self, side), partial(read_records, path), offer, self.notice.error)

    def _fail(self, message: str) -> None:
        self.found.clear()
        self.notice.error(message)

    def _import(self) -> None:
        table, (path_a, path_b), folder = self._table, (box.path for box in self.files), self.folder.path
        if table is None or path_a is None or folder is None:
            wanted = "the scored pairs" if table is None else "a folder" if path_a else "the first file"
            self.notice.error(f"Choose {wanted} first.")
            return
        if self.scale.value() is None:
            self.notice.error("Choose what the score is. Its column's name does not say.")
            return
        question = f"{folder.name} is a project already. Replace its pairs with these? Its labels are kept."
        if holds_project(folder) and not dialogs.confirm(self, question, "Replace"):
            return
        columns = PairColumns(
            *(one.value() for one in (self.id_a, self.id_b, self.score, self.scale, self.dataset))
        )
        source_a, source_b = (Source(id_column=choice.value()) for choice in self.ids)
        spec = Spec(SPEC_VERSION, cardinality=self.cardinality.value(), a=source_a, b=source_b)

        def work(progress: Progress) -> ImportedPairs:
            return import_pairs(table, columns, path_a, path_b, spec, folder, progress)

        self._set_importing(True)
        self.notice.clear()
        ended = partial(self._set_importing, False)
        self.workspace.run(
            "Opening scored pairs", work, self._finish, self.notice.error, on_end=ended, key=self
        )

    def _set_importing(self, importing: bool) -> None:
        self._form.setEnabled(not importing)
        self.start.setEnabled(not importing)
        self.start.setText("Opening…" if importing else "Open")

    def _finish(self, imported: ImportedPairs) -> None:
        self.accept()
        self.workspace.set_analysis(imported.analysis)
        self.workspace.show_screen("model")
        self.workspace.announced.emit(" ".join(imported.notes))

    def done(self, result: int) -> None:
        self._table = None
        for job in self.workspace.writes.jobs:
            if job.key is self:
                job.stop.set()
        super().done(result)


def ask_for_scored_pairs(parent: QWidget, workspace: Workspace) -> ImportPairsDialog:
    dialog = ImportPairsDialog(parent.window(), workspace)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.show()
    return dialog
