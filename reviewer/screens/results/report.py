"""The methods report, and the link rates by group that go into it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.pipeline.results.cover import remember_cover, remembered_cover
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.report import (
    SMALLEST_GROUP,
    Group,
    GroupRate,
    LinkRates,
    ReportCover,
    group_columns,
    group_rates,
    save_report,
)
from reviewer.screens.results.checklist import Checklist
from reviewer.screens.results.findings import FindingsPage, LiveFindings, finish_typing
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import Card, column, form, row, scrolling
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_CONTENTS = (
    "One HTML file that says how this linkage was made: the files' fingerprints, standardisation, blocking, "
    "the model, the rule, review effort, error rates and population estimates. It holds nothing from any one "
    "record, so it can be shared."
)
_BIAS = (
    "A group that links less often is under-represented among the links. Columns that could identify people "
    f"are not offered, and groups of under {SMALLEST_GROUP} records are pooled."
)
Row = tuple[LinkRates, GroupRate]
_COLUMNS = (
    Column("Column", lambda row: f"{row[0].column}, in {row[0].file}" if row[1] is row[0].overall else ""),
    Column("Group", lambda row: row[1].group),
    Column("Records", lambda row: formats.count(row[1].records), True),
    Column(
        "Linked", lambda row: formats.percent(row[1].rate), True, "The share of the group that has a link."
    ),
    Column(
        "95% interval",
        lambda row: " to ".join(map(formats.percent, row[1].interval)),
        True,
        "Wilson's interval.",
    ),
    Column(
        "Against the file",
        lambda row: row[0].standing(row[1]),
        tip="Lower or higher where the whole interval is on one side of the file's own rate.",
    ),
)


class ReportPage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        tip = "The report gives link rates by each ticked column."
        self.groups_a, self.groups_b = Checklist("First file", tip), Checklist("Second file", tip)
        self.rates = Table("Link rates by group", _COLUMNS)
        self.save = button("Save report…", self._save, "primary")
        contents = Text(_CONTENTS, "muted", wrap=True)
        groups = Card("Groups", self.groups_a, self.groups_b)
        rates = Card("Link rates by group", Text(_BIAS, "muted", wrap=True), self.rates, grow=self.rates)
        middle = row(groups, rates)
        middle.setStretch(0, 2)
        middle.setStretch(1, 7)
        foot = Card("", row(contents, self.save, grow=contents, gap=24))
        above = scrolling(column(self._cover_card(), middle, grow=middle))
        self.setLayout(column(above, foot, grow=above))
        for checklist in (self.groups_a, self.groups_b):
            checklist.changed.connect(self._fetch_rates)
        live.working_changed.connect(lambda: self.save.setEnabled(not live.working))
        self._remembered = self.cover()
        folder = self.analysis.project.folder  # read now, since an export may use it with this page unseen
        workspace.fetch(self.title, partial(remembered_cover, folder), self._show_cover, live.notice.error)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._remember()
        return False

    def _show_cover(self, cover: ReportCover) -> None:
        if self.cover() == self._remembered:  # else the analyst was quicker than the share
            for line, text in (self.title, cover.title), (self.author, cover.author), (self.date, cover.date):
                line.setText(text)
            self.purpose.setPlainText(cover.purpose)
            self._remembered = cover

    def _remember(self) -> None:
        if (cover := self.cover()) != self._remembered and (folder := self.workspace.path) is not None:
            self._remembered = cover
            self.workspace.run("", lambda _: remember_cover(folder, cover), None, self.live.notice.error)

    def _cover_card(self) -> Card:
        self.title = QLineEdit(placeholderText="Linkage methods report")
        self.author = QLineEdit(placeholderText="Who answers for the linkage")
        self.date = QLineEdit(placeholderText="As it should be printed")
        self.purpose = QPlainTextEdit(placeholderText="Why the files were linked, and for whom")
        self.purpose.setTabChangesFocus(True)
        for box in (self.title, self.author, self.date, self.purpose):
            box.installEventFilter(self)
        lines = form(("Title", self.title), ("Author", self.author), ("Date", self.date))
        self.purpose.setFixedHeight(self.purpose.fontMetrics().lineSpacing() * 6)
        halves = row(lines, form(("Purpose", self.purpose)), gap=24)
        for half in range(2):
            halves.setStretch(half, 1)
        return Card("", halves)

    def cover(self) -> ReportCover:
        return ReportCover(
            self.title.text(), self.author.text(), self.date.text(), self.purpose.toPlainText()
        )

    def groups(self) -> tuple[Group, ...]:
        first, second = self.groups_a.ticked(), self.groups_b.ticked()
        return (*((False, name) for name in first), *((True, name) for name in second))

    def show_findings(self, found: Findings) -> None:
        self.groups_a.title.setText("The file" if found.analysis.deduplicating else "First file")
        self.groups_b.setVisible(not found.analysis.deduplicating)
        self.workspace.fetch(self, partial(group_columns, found.analysis), self._offer)

    def _offer(self, allowed: list[Group]) -> None:
        for second_file, checklist in ((False, self.groups_a), (True, self.groups_b)):
            checklist.offer([name for second, name in allowed if second == second_file])
        self.rates.empty = (
            "Tick a column, such as sex or region."
            if allowed
            else "No column divides the records into groups."
        )
        self._fetch_rates()

    def _fetch_rates(self) -> None:
        found, groups = self.live.value, self.groups()
        if found is not None and found.decision is None:
            self.rates.empty = found.obstacle

        def rows() -> list[Row]:
            if found is None or found.decision is None:
                return []
            every = [group_rates(found.analysis, found.decision, group) for group in groups]
            return [(rates, group) for rates in every for group in (rates.overall, *rates.groups)]

        self.workspace.fetch(self.rates, rows, self.rates.show_rows, self.live.notice.error)

    def _save(self) -> None:
        finish_typing()
        path = dialogs.choose_destination(self, "Save the methods report", "report.html", "Web page (*.html)")
        if path is None:
            return
        if not path.suffix:  # the dialog asked about replacing another name than this one
            path = path.with_suffix(".html")
            if path.exists() and not dialogs.confirm(self, f"Replace {path.name}?", "Replace"):
                return
        rule, groups, cover, chosen = self.live.rule, self.groups(), self.cover(), path
        self.live.act(
            "Writing the methods report",
            lambda analysis, progress: save_report(analysis, chosen, rule, groups, cover, progress),
            lambda _: self._tell(chosen),
        )

    def _tell(self, path: Path) -> None:
        offer = "Open", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self.live.notice.say(f"Saved {path}.", "success", offer)
