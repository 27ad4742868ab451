"""Choosing what to export, with the start of each file as it will be written."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox

from engine.pipeline.results.export import (
    Exported,
    ExportOptions,
    about_values,
    export,
    export_files,
    preview_tables,
)
from engine.pipeline.results.findings import Findings
from reviewer.screens.results.checklist import Checklist
from reviewer.screens.results.findings import FindingsPage, LiveFindings, finish_typing
from reviewer.screens.results.report import ReportPage
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice, Severity
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

_PREVIEW_ROWS = 200
_FORMATS = (("csv", "CSV"), ("xlsx", "Excel (xlsx)"), ("parquet", "Parquet"))
_TABLES = {
    "links": "Links",
    "clusters": "Every record with its entity number",
    "people": "People",
    "entity_changes": "Merges and splits since the last export",
    "duplicates": "Further records of linked people",
    "review": "Undecided pairs",
    "suspects": "Pairs behind failed checks",
    "unlinked_a": "Unlinked records of the first file",
    "unlinked_b": "Unlinked records of the second file",
    "household_links": "Linked households",
}
_TIPS = {
    "weight": "The evidence for a match, in natural logarithms: the histogram's axis.",
    "probability": "That the pair is a match. 1 for a labelled match.",
    "decided_by": "The rule that made the link, or a clerk's label.",
    "undecided_pairs": "How many of this record's pairs still await a clerk.",
    "first_pass": "The first blocking pass that found the pair.",
    "passes": "Every pass that found it, numbered as in the methods report.",
    "entity": "Records of the same person share this number.",
    "household_a": "The household's id or, where it comes from an address, the id of its first record.",
    "members_linked": "The links between the two households' members.",
    "expected_correct": "The sum of those links' probabilities.",
    "old_entity": "The number that these records had in the last export.",
    "records": "How many records the row stands for.",
}


class ExportPage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings, report: ReportPage) -> None:
        super().__init__(workspace, live)
        self._report = report
        self._tables: dict[str, pa.Table] = {}
        tip = "Ticked columns are copied from the file as they were typed. Ids are always there."
        self.columns_a, self.columns_b = Checklist("First file", tip), Checklist("Second file", tip)
        self.shown = Choice("File to preview")
        self.preview, self._extent = Table("Preview"), Text(look="muted")
        self.shown.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.obstacle, self.holding = Notice(), Text(wrap=True)
        self.format = Choice(
            "Format", _FORMATS, tip="Of the tables. A spreadsheet holds about a million rows."
        )
        self.exact_text, self.with_report = (
            QCheckBox("No apostrophe before = + - @"),
            QCheckBox("Methods report"),
        )
        explain(
            self.exact_text,
            "In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front. Tick "
            "this to leave it as it is, for files that only programs will read.",
        )
        explain(self.with_report, "Add report.html, as set on the Report page.")
        self.trial = QCheckBox("Trial")
        explain(self.trial, "Give out no new entity number, and keep no record of this export.")
        self.evidence = QCheckBox("Levels and passes")
        explain(self.evidence, "Add each pair's level on every field, and the blocking passes that found it.")
        self.export = button("Export…", self._export, "primary", tip="Choose a folder for all these files.")
        columns = Card("Columns to add", self.columns_a, self.columns_b, self.evidence)
        preview = Card(
            "", row(self.shown, STRETCH, self._extent), self.obstacle, self.preview, grow=self.preview
        )
        middle = row(columns, preview)
        middle.setStretch(0, 2)
        middle.setStretch(1, 7)
        choices = row(
            Text("Format"),
            self.format,
            self.exact_text,
            self.with_report,
            self.trial,
            STRETCH,
            self.export,
            gap=14,
        )
        self.setLayout(column(middle, Card("", self.holding, choices), grow=middle))
        for checklist in (self.columns_a, self.columns_b):
            checklist.changed.connect(self.refresh)
        self.evidence.toggled.connect(lambda: self.refresh())
        self.shown.chosen.connect(self._show_table)
        self.format.chosen.connect(lambda kind: self.exact_text.setVisible(kind == "csv"))
        self.format.chosen.connect(lambda _: self._say_what_leaves())
        live.working_changed.connect(self._enable)

    def show_findings(self, found: Findings) -> None:
        analysis = found.analysis
        self.columns_a.offer(analysis.a.columns.column_names)
        self.columns_b.offer([] if analysis.deduplicating else analysis.b.columns.column_names)
        self.columns_a.title.setText("The file" if analysis.deduplicating else "First file")
        self.columns_b.setVisible(not analysis.deduplicating)
        self.evidence.setVisible(analysis.family.compares_fields)
        self._enable()
        if found.decision is None:
            offer = None if found.not_bayesian else ("Run the sampler", self.live.run_sampler)
            self.obstacle.say(found.obstacle, "warning" if found.not_bayesian else "info", offer)
            self.workspace.fetch(self, dict, self._show_tables)
            return
        self.obstacle.clear()
        chosen = self.columns_a.ticked(), self.columns_b.ticked(), self._wants_evidence()
        self.workspace.fetch(
            self, partial(preview_tables, analysis, found.decision, *chosen), self._show_tables
        )

    def _wants_evidence(self) -> bool:
        return self.evidence.isChecked() and not self.evidence.isHidden()

    def _enable(self) -> None:
        found = self.live.value
        impossible = found is not None and found.decision is None and bool(found.not_bayesian)
        self.export.setEnabled(not self.live.working and not impossible)

    def _show_tables(self, tables: dict[str, pa.Table]) -> None:
        self._tables = tables
        titles = _TABLES | (
            {"unlinked_a": "Records with no duplicate"} if self.analysis.deduplicating else {}
        )
        self.shown.set_options(
            (name, f"{title} ({len(tables[name]):,})") for name, title in titles.items() if name in tables
        )
        self.shown.setVisible(bool(tables))
        self._show_table()
        self._say_what_leaves()

    def _say_what_leaves(self) -> None:
        self.holding.setText(about_values(self._tables, self.format.value()) if self._tables else "")

    def _show_table(self) -> None:
        table = self._tables.get(self.shown.value())
        self.preview.empty = "" if table is None else "This file will have a header and no rows."
        if table is None:
            self.preview.show_rows((), ())
            self._extent.setText("")
            return
        columns = [
            Column(one.name, partial(_cell, one.name), _is_number(one.type), _TIPS.get(one.name, ""))
            for one in table.schema
        ]
        self.preview.show_rows(
            table.slice(0, _PREVIEW_ROWS).to_pylist(), [*columns, Column("", lambda _: "")]
        )
        self._extent.setText(f"The first {_PREVIEW_ROWS} rows" if len(table) > _PREVIEW_ROWS else "")

    def _export(self) -> None:
        finish_typing()
        if (folder := dialogs.choose_folder(self, "Folder for the exported files")) is None:
            return
        there = export_files(folder)
        if there and not dialogs.confirm(self, f"Replace {', '.join(there)} in {folder}?", "Replace"):
            return
        report = self.with_report.isChecked()
        options = ExportOptions(
            rule=self.live.rule,
            table_format=self.format.value(),
            columns_a=self.columns_a.ticked(),
            columns_b=self.columns_b.ticked(),
            exact_text=self.exact_text.isChecked(),
            report=report,
            groups=self._report.groups() if report else (),
            overwrite=bool(there),
            cover=self._report.cover(),
            evidence=self._wants_evidence(),
            trial=self.trial.isChecked(),
        )
        self.live.act(
            "Exporting",
            lambda analysis, progress: export(analysis, folder, options, progress),
            partial(self._tell, folder),
        )

    def _tell(self, folder: Path, exported: Exported) -> None:
        wrote = f"Wrote {formats.counted(len(exported.files), 'file')} to {folder}."
        offer = "Open folder", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder))
        kind: Severity = "warning" if exported.summary["expected_rates_caveat"] else "success"
        self.live.notice.say(" ".join([wrote, *exported.remarks]), kind, offer)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _cell(name: str, record: dict[str, object]) -> str:
    value = record[name]
    return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)
