"""Choosing what to export, with the start of each file as it will be written."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from PySide6.QtWidgets import QCheckBox, QWidget

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.export import (
    Exported,
    ExportExists,
    ExportOptions,
    about_values,
    export,
    export_files,
)
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.preview import (
    PREVIEW_ROWS,
    Preview,
    about_result,
    names_beside,
    preview,
    result_table,
)
from engine.pipeline.results.to_database import export_links
from engine.progress import Progress
from engine.spec.origins import DatabaseTable
from reviewer import theme
from reviewer.commands import NEXT_KEYS, command
from reviewer.screens.results.checklist import Checklist
from reviewer.screens.results.findings import FindingsPage, LiveFindings, finish_typing
from reviewer.screens.results.report import ReportPage
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.database import ask_for_table
from reviewer.widgets.layout import STRETCH, Card, SideColumn, column, row, scrolling
from reviewer.widgets.notice import Notice, Severity
from reviewer.widgets.sections import Unfold
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

_MOST_SQUEEZED = 7  # columns; with more, the preview scrolls
_IN_PART = " With so many records, only the first pairs are shown here. The export has every table."
_WHO = "Who that id is, shown only here. To export names, tick their columns in the options."
_FORMATS = (("csv", "CSV"), ("xlsx", "Excel (xlsx)"), ("parquet", "Parquet"))
_TABLES = {
    "links": "Links",
    "clusters": "Every record with its person's number",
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
    "entity": "The person's number, which all of their records share.",
    "household_a": "The household's id or, where it comes from an address, the id of its first record.",
    "members_linked": "The links between the two households' members.",
    "expected_correct": "The sum of those links' probabilities.",
    "old_entity": "The number that these records had in the last export.",
    "records": "How many records the row stands for.",
}


class ExportPage(FindingsPage):
    def __init__(
        self, workspace: Workspace, live: LiveFindings, report: ReportPage, rule: QWidget, outcome: QWidget
    ) -> None:
        super().__init__(workspace, live)
        self._report = report
        self._preview = Preview()
        tip = "Ticked columns are copied from the file as they were typed. Ids are always there."
        self.columns_a, self.columns_b = Checklist("First file", tip), Checklist("Second file", tip)
        self.shown = Choice("File to preview")
        self.preview, self._extent = Table("Preview"), Text(look="strong", wrap=True)
        self.shown.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.shown.setMinimumContentsLength(26)
        self.obstacle, self.holding = Notice(), Text(look="muted", wrap=True)
        self.format = Choice(
            "Format", _FORMATS, tip="Of the tables. A spreadsheet holds about a million rows."
        )
        self.with_report = QCheckBox("Methods report")
        explain(self.with_report, "Add report.html, as set on the Report page.")
        self.evidence = QCheckBox("Why each pair links")
        explain(self.evidence, "Add how each field agreed (its level), and the passes that found the pair.")
        self.trial = QCheckBox("Only a try-out")
        explain(self.trial, "A trial: give out no new person number, and keep no record of this export.")
        self.exact_text = QCheckBox("For programs, not Excel")
        explain(
            self.exact_text,
            "Leave all text exactly as it is. Otherwise, in CSV, text that a spreadsheet would run as a "
            "formula gets an apostrophe in front.",
        )
        self.export = button(
            "Export…", self._export, "primary", tip="Choose a folder for all these files (Ctrl+Enter)."
        )
        ask = partial(ask_for_table, self, workspace, self._write_links, writing=True)
        self.to_database = button("To a database…", ask, tip="Write the links into a new table.")
        command(self, "Export", self.export.click, *NEXT_KEYS)
        ticks = self.evidence, self.trial, self.exact_text
        columns = Card("Columns to add", self.columns_a, self.columns_b)
        self._options = SideColumn(columns, Card("", *ticks), rule, grow=columns)
        self._options.hide()
        self.more = Unfold("Columns, options and rule", self._show_options)
        choosing = row(self._extent, self.shown, grow=self._extent)
        card = Card("", choosing, self.obstacle, self.preview, grow=self.preview)
        self.preview.setMinimumHeight(theme.scaled(110))
        main = scrolling(column(outcome, card, grow=card, gap=6))
        middle = row(self._options, main, grow=main)
        self.actions_row = row(
            self.more, STRETCH, self.with_report, self.format, self.to_database, self.export
        )
        self.setLayout(column(middle, self.holding, self.actions_row, grow=middle, gap=6))
        for checklist in (self.columns_a, self.columns_b):
            checklist.changed.connect(self.refresh)
        self.evidence.toggled.connect(lambda: self.refresh())
        self.shown.chosen.connect(self._show_table)
        self.format.chosen.connect(lambda kind: self.exact_text.setVisible(kind == "csv"))
        self.format.chosen.connect(lambda _: self._show_tables(self._preview))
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
            self.workspace.fetch(self, Preview, self._show_tables)
            return
        self.obstacle.clear()
        chosen = self.columns_a.ticked(), self.columns_b.ticked(), self._wants_evidence()
        self.workspace.fetch(self, partial(preview, analysis, found.decision, *chosen), self._show_tables)

    def _show_options(self, wanted: bool) -> None:
        self._options.setVisible(wanted)
        self._show_table()

    def _wants_evidence(self) -> bool:
        return self.evidence.isChecked() and not self.evidence.isHidden()

    def _enable(self) -> None:
        found = self.live.value
        impossible = found is not None and found.decision is None and bool(found.not_bayesian)
        for control in (self.export, self.to_database):
            control.setEnabled(not self.live.working and not impossible)

    def _show_tables(self, found: Preview) -> None:
        self._preview, tables = found, found.tables
        titles = _TABLES | (
            {"unlinked_a": "Records with no duplicate"} if self.analysis.deduplicating else {}
        )
        result, suffix = result_table(self.analysis), self.format.value()
        names = sorted(tables, key=lambda name: name != result)
        self.shown.set_options(
            (
                name,
                f"{name}.{suffix}: {titles.get(name, name)}" + f" ({len(tables[name]):,})" * found.is_whole,
            )
            for name in names
        )
        self._extent.setText(
            about_result(self.analysis, suffix) * bool(tables) + _IN_PART * (not found.is_whole)
        )
        self.shown.setVisible(bool(tables))
        self._show_table()
        self.holding.setText(about_values(found.holding, suffix) if tables else "")

    def _show_table(self) -> None:
        table = self._preview.tables.get(self.shown.value())
        self.preview.empty = "" if table is None else "This file will have a header and no rows."
        if table is None:
            self.workspace.fetch(self.preview, dict, partial(self._show_rows, pa.table({})))
            return
        first = table.slice(0, PREVIEW_ROWS)
        named = partial(names_beside, self.analysis, self.shown.value(), first)
        self.workspace.fetch(self.preview, named, partial(self._show_rows, first))

    def _show_rows(self, first: pa.Table, names: dict[str, list[str]]) -> None:
        columns = []
        for one in first.schema:
            cell = partial(_cell, first[one.name].to_pylist())
            columns.append(Column(one.name, cell, _is_number(one.type), _TIPS.get(one.name, "")))
            if one.name in names:
                columns.append(Column("(not exported)", partial(_cell, names[one.name]), False, _WHO, True))
        self.preview.wide = len(columns) > _MOST_SQUEEZED or self.more.isChecked()
        self.preview.show_rows(range(len(first)), columns)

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

    def _write_links(self, to: DatabaseTable, overwrite: bool = False) -> None:
        options = ExportOptions(
            rule=self.live.rule,
            columns_a=self.columns_a.ticked(),
            columns_b=self.columns_b.ticked(),
            overwrite=overwrite,
            evidence=self._wants_evidence(),
        )

        def write(analysis: Analysis, progress: Progress) -> str:
            with suppress(ExportExists):
                return export_links(analysis, to, options, progress)
            return ""

        def tell(written: str) -> None:
            if written:
                self.live.notice.say(written, "success")
            elif dialogs.confirm(self, f'The database has a table "{to.name}". Replace it?', "Replace"):
                self._write_links(to, overwrite=True)

        self.live.act("Writing the links", write, tell)

    def _tell(self, folder: Path, exported: Exported) -> None:
        wrote = f"Wrote {formats.counted(len(exported.files), 'file')} to {folder}."
        offer = "Open the folder", partial(dialogs.show_folder, folder)
        kind: Severity = "warning" if exported.summary["expected_rates_caveat"] else "success"
        self.live.notice.say(" ".join([wrote, *exported.remarks]), kind, offer)
        self.live.notice.button.setFocus()
        dialogs.show_folder(folder)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _cell(values: Sequence[object], at: int) -> str:
    value = values[at]
    return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)
