"""Bringing in labels that were made away from the project."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit

from engine.pipeline.clerical.label_files import ImportedLabels, import_labels
from engine.pipeline.clerical.offline import Merged, merge_answers
from engine.pipeline.clerical.team import TeamOverview
from engine.review.events import MAX_NAME_LENGTH
from reviewer.screens.team.panel import Panel
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import GAP, STRETCH, Card, column, form, row, scrolling
from reviewer.widgets.text import Text, explain

_ANSWERS = (
    "A clerk who works from a batch file sends back a file whose name ends in .answers.jsonl. Merge such "
    "files in any order and as often as you like: no label is counted twice."
)
_TABLE = (
    "A CSV or Excel file with the columns id_a, id_b and label, where a label is match, nonmatch or unsure. "
    "Rows with no label are skipped. If any row is wrong, nothing is imported."
)


class ArrivalsPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.merge = button("Merge answers…", self._merge, "primary")
        self.author = QLineEdit(placeholderText="You, unless you name someone", maxLength=MAX_NAME_LENGTH)
        self.known = QCheckBox("These answers are certain")
        explain(
            self.known, "They outrank clerks' verdicts, and can be mixed into batches to test the clerks."
        )
        self.bring_in = button("Import labels…", self._import, "primary")
        answers = Card("Answers to batch files", Text(_ANSWERS, wrap=True), row(self.merge, STRETCH))
        author = row(form(("Labelled by", self.author)), STRETCH)
        table = Card(
            "A table of labels", Text(_TABLE, wrap=True), author, self.known, row(self.bring_in, STRETCH)
        )
        self.author.setMinimumWidth(self.fontMetrics().averageCharWidth() * 36)
        self.setLayout(column(self.notice, scrolling(column(answers, table, STRETCH))))
        self.setContentsMargins(0, GAP, 0, 0)

    def show_overview(self, overview: TeamOverview) -> None:
        """Nothing here depends on it."""

    def _merge(self) -> None:
        self.merge_files(dialogs.choose_files(self, "Merge answers", "Pairdesk answers (*.jsonl)"))

    def merge_files(self, paths: list[Path]) -> None:
        if paths:
            self.act(
                "Merging answers", lambda analysis, _: merge_answers(analysis.project.folder, paths), _merged
            )

    def _import(self) -> None:
        author, known = self.author.text().strip(), self.known.isChecked()
        if path := dialogs.choose_file(self, "Import labels"):
            self.act(
                "Importing labels",
                lambda analysis, analyst: import_labels(
                    analysis.project.folder, path, author or analyst, known=known
                ),
                _imported,
            )


def _merged(merged: Merged) -> str:
    counts = (
        f"Merged {formats.counted(merged.labels, 'new label')}; {merged.already_there:,} had come before."
    )
    return " ".join([counts, *merged.damage[:3]])


def _imported(imported: ImportedLabels) -> str:
    return " ".join([*(f"{line}." for line in imported.counts()), *imported.notes])
