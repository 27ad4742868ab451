"""A release for a researcher: whose rows, which columns, and how many rows they would single out."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.release.columns import ChosenColumn, SourceColumn, source_columns
from engine.pipeline.results.release.release import (
    MAX_LINKAGES,
    Release,
    ReleaseOptions,
    linkages_path,
    preview_release,
    write_crosswalk,
    write_release,
)
from engine.pipeline.results.release.study_numbers import studies_of
from reviewer.screens.results.findings import FindingsPage, LiveFindings, finish_typing
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, SideColumn, boxed, column, form, row
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import ShortText, Text, explain

_PREVIEW_ROWS = 200
_KINDS = "CSV (*.csv);;Excel (*.xlsx);;Parquet (*.parquet)"
_MEANING = "One row a person, with a random study number and no id."


class ReleasePage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        self.choices: dict[SourceColumn, Choice] = {}
        self._records: object = None
        self.study = QComboBox(editable=True)
        self.study.setLineEdit(QLineEdit(placeholderText="Its name"))
        explain(self.study, "A later release under the same name has the same numbers.")
        self.source = Choice("Rows", tip="Every person of this source gets a row, linked or not.")
        self.linkages = QSpinBox(maximum=MAX_LINKAGES, singleStep=10)
        self.linkages.setSpecialValueText("None")
        explain(
            self.linkages,
            "A second file with other likely linkages, to carry linkage error into the analysis.",
        )
        self._columns = Card("Columns")
        self._listed = boxed(column())
        self.preview, self.remarks = (
            Table("Preview of the release", wide=True),
            Text(look="strong", wrap=True),
        )
        self.release = button("Release…", self._release, "primary")
        self.crosswalk = button(
            "Crosswalk…",
            self._crosswalk,
            "quiet",
            tip="Save the ids behind the study's numbers, for your own use.",
        )
        side = SideColumn(
            Card("", form(("Study", self.study), ("Rows", self.source))), self._columns, STRETCH
        )
        main = Card("", Text(_MEANING, "muted", wrap=True), self.remarks, self.preview, grow=self.preview)
        middle = row(side, main, grow=main)
        actions = row(self.crosswalk, STRETCH, form(("Plausible linkages", self.linkages)), self.release)
        self.setLayout(column(middle, actions, grow=middle, gap=6))
        self.source.chosen.connect(lambda _: self._preview())
        self.study.currentTextChanged.connect(
            lambda name: self.crosswalk.setEnabled(self.study.findText(name) >= 0)
        )
        self.crosswalk.setEnabled(False)
        live.working_changed.connect(lambda: self.release.setEnabled(not live.working))

    def show_findings(self, found: Findings) -> None:
        analysis = found.analysis
        self.workspace.fetch(self.study, partial(studies_of, analysis), self._offer_studies)
        if (
            records := (analysis.state.records_a, analysis.state.records_b, analysis.spec.fields)
        ) == self._records:
            self._preview()
        else:
            self.workspace.fetch(self, partial(source_columns, analysis), partial(self._offer, records))

    def _offer_studies(self, names: list[str]) -> None:
        typed = self.study.currentText()
        self.study.clear()
        self.study.addItems(names)
        self.study.setCurrentIndex(-1)
        self.study.setEditText(typed)

    def _offer(self, records: object, columns: list[SourceColumn]) -> None:
        self._records, before, self.choices = records, self.choices, {}
        sources, lines = list(dict.fromkeys(one.source for one in columns)), column(gap=3)
        for source in sources:
            lines.addWidget(Text(source, "strong", wrap=True))
            for one in (one for one in columns if one.source == source):
                whole = (
                    ChosenColumn(one, insisted=bool(one.identifies)),
                    "Insist…" if one.identifies else "Include",
                )
                cuts = [
                    (ChosenColumn(one, "month"), "Month"),
                    (ChosenColumn(one, "year"), "Year"),
                ] * one.is_date
                nothing = None, "Refused" if one.identifies else "Leave out"
                tip = f"It holds {one.identifies}." if one.identifies else ""
                choice = self.choices[one] = Choice(str(one), [nothing, *cuts[::-1], whole], tip=tip)
                choice.set_value(before[one].value() if one in before else None)
                choice.setFixedWidth(choice.fontMetrics().horizontalAdvance("Leave out") + 48)
                choice.chosen.connect(partial(self._choose, choice))
                name = ShortText(one.name)
                lines.addLayout(row(name, choice, grow=name))
        self._listed.deleteLater()
        self._listed = boxed(lines)
        self._columns.body.addWidget(self._listed)
        self.source.set_options((name, f"The people of {name}") for name in sources)
        self.linkages.setEnabled(len(sources) > 1)
        self._preview()

    def _choose(self, choice: Choice, chosen: ChosenColumn | None) -> None:
        if chosen and chosen.insisted:
            question = f"{chosen.column} holds {chosen.column.identifies}, which tell who people are."
            if not dialogs.confirm(self, question, "Release it all the same"):
                choice.set_value(None)
        self._preview()

    def _options(self) -> ReleaseOptions:
        chosen = tuple(filter(None, (one.value() for one in self.choices.values())))
        linkages = self.linkages.value() * self.linkages.isEnabled()
        return ReleaseOptions(self.study.currentText(), self.source.value(), chosen, linkages, self.live.rule)

    def _preview(self) -> None:
        found = self.live.value
        if found is None or found.decision is None:
            self.remarks.setText(found.obstacle if found else "")
            self.preview.show_rows((), ())
        else:
            work = partial(preview_release, found.analysis, found.decision, self._options())
            self.workspace.fetch(self.preview, work, self._show, self.live.notice.error)

    def _show(self, release: Release) -> None:
        self.remarks.setText(" ".join(release.remarks))
        columns = [Column(name, partial(_cell, name)) for name in release.table.column_names]
        rows = release.table.slice(0, _PREVIEW_ROWS).to_pylist()
        self.preview.show_rows(rows, [Column("study_number", lambda _: "(random)"), *columns])

    def _release(self) -> None:
        finish_typing()
        if not (options := self._options()).study.strip():
            self.live.notice.error("Name the study, so that its next release gets the same numbers.")
            self.study.setFocus()
        elif path := dialogs.choose_destination(self, "Save the release", "release.csv", _KINDS):
            second = linkages_path(path)
            if (
                options.linkages
                and second.exists()
                and not dialogs.confirm(self, f"Replace {second}?", "Replace")
            ):
                return
            self.live.act(
                "Making the release",
                lambda analysis, progress: write_release(analysis, path, options, progress),
                lambda said: self.live.notice.say(" ".join(said[:2]), "success"),
            )

    def _crosswalk(self) -> None:
        study = self.study.currentText()

        def write(analysis: Analysis, _: object) -> str:
            assert path is not None
            return write_crosswalk(analysis, study, path)

        if path := dialogs.choose_destination(self, "Save the crosswalk", "crosswalk.csv", _KINDS):
            self.live.act("Writing the crosswalk", write, lambda said: self.live.notice.say(said, "warning"))


def _cell(name: str, record: dict[str, object]) -> str:
    return "" if record[name] is None else str(record[name])
