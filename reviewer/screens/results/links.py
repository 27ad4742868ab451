"""Lists of links to search and sort, each opening its pair: all of them, and those gained and lost."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.results.by_source import source_pairs
from engine.pipeline.results.changes import NOW, PastMoment, link_changes, past_moments, write_table
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.links import RECORD_COLUMNS, LinkList, all_links
from reviewer.screens.results.findings import FindingsPage, LiveFindings
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.moments import moment
from reviewer.widgets.pair_detail import PairDetail
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_TITLES = {
    "change": "Change", "weight": "Weight", "decided_by": "Decided by", "id_a": "Id",
    "record_a": "First record",
    "id_b": "Id", "record_b": "Second record",
}  # fmt: skip


class _LinksPage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings, empty: str, *controls: QWidget) -> None:
        super().__init__(workspace, live)
        self._all: LinkList | None = None
        self.listed: LinkList | None = None
        self._names: list[str] = []
        self._order: tuple[str, bool] | None = None
        self.query = QLineEdit(placeholderText="Search, then Enter", clearButtonEnabled=True)
        self.query.setAccessibleName("Search the links")
        self.between, self.count = Choice("Sources"), Text(look="muted")
        self.between.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.table, self.detail = Table("Links", empty=empty), PairDetail(workspace)
        self.save = button("Save list…", self._save, "quiet")
        top = column(row(self.query, self.between, self.count, self.save, grow=self.query))
        if controls:
            top.insertLayout(0, row(*controls, STRETCH))
        parts = (Card("", top, self.table, grow=self.table), 50), (Card("", self.detail), 50)
        self.setLayout(column(Splitter(workspace.settings, "links", Qt.Orientation.Vertical, *parts)))
        self.query.returnPressed.connect(self._narrow)
        self.query.textChanged.connect(lambda text: None if text else self._narrow())
        self.between.chosen.connect(lambda _: self._narrow())
        self.table.horizontalHeader().sectionClicked.connect(self._sort)
        self.table.selected.connect(self._show_pair)

    def _show_all(self, links: LinkList | None) -> None:
        self._all = links
        pairs = source_pairs(self.analysis)
        self.between.set_options([(None, "All sources"), *((two, formats.two_sources(two)) for two in pairs)])
        self.between.setVisible(len(pairs) > 1)
        self._narrow()

    def _sort(self, at: int) -> None:
        self._order = self._names[at], self._order == (self._names[at], False)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(
            at, Qt.SortOrder.DescendingOrder if self._order[1] else Qt.SortOrder.AscendingOrder
        )
        self._narrow()

    def _narrow(self) -> None:
        links, query, order, between = self._all, self.query.text(), self._order, self.between.value()

        def narrowed() -> LinkList | None:
            if links is None:
                return None
            some = (links.between(between) if between else links).holding(query)
            return some.sorted_by(*order) if order else some

        self.workspace.fetch(self.table, narrowed, self._show_listed)

    def _show_listed(self, links: LinkList | None) -> None:
        self.listed = links
        self.save.setEnabled(bool(links))
        self._names = [
            name
            for name in _TITLES
            if links is not None and name in (*links.table.column_names, *RECORD_COLUMNS)
        ]
        columns = [
            Column(
                _TITLES[name], partial(_cell, links, name), name == "weight", stretch=name in RECORD_COLUMNS
            )
            for name in self._names
        ]
        self.table.show_rows(range(len(links or ())), columns)
        self.count.setText("" if links is None else self._counted(links))
        self.table.selectRow(0)
        self._show_pair()

    def _counted(self, links: LinkList) -> str:
        return formats.counted(len(links), "link")

    def _show_pair(self) -> None:
        at, links = self.table.current(), self.listed
        if links is None or at is None:
            self.detail.show_rows(self.analysis, None)
        else:
            self.detail.show_rows(links.analysis, links.rows(at))

    def _save(self) -> None:
        kinds = "Tables (*.csv *.xlsx *.parquet)"
        if (links := self.listed) and (
            path := dialogs.choose_destination(self, "Save the list", "links.csv", kinds)
        ):
            saved = partial(self.workspace.announced.emit, f"Saved {path}")
            self.workspace.run("Saving the list", lambda _: write_table(links.table, path), lambda _: saved())


def _cell(links: LinkList | None, name: str, at: int) -> str:
    value = links.cell(at, name) if links else None
    return "" if value is None else formats.weight(value) if name == "weight" else str(value)


class LinksPage(_LinksPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live, "No link to show.")

    def show_findings(self, found: Findings) -> None:
        decision = found.decision
        self.workspace.fetch(
            self, lambda: all_links(found.analysis, decision) if decision else None, self._show_all
        )


class ChangesPage(_LinksPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        old, new = Choice("From"), Choice("To")
        super().__init__(workspace, live, "No link is gained or lost between these two.", old, Text("→"), new)
        self.old, self.new = old, new
        for choice in (old, new):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.setMinimumContentsLength(24)
            choice.chosen.connect(lambda _: self._compare())

    def show_findings(self, found: Findings) -> None:
        self.workspace.fetch(self, partial(past_moments, found.analysis), self._offer)

    def _offer(self, moments: list[PastMoment]) -> None:
        options = [(one.moment, _title(one)) for one in moments]
        is_first = not self.old.count()
        self.old.set_options(options)
        self.new.set_options([(NOW, "Now"), *options])
        if is_first and len(moments) > 1 and moments[0].moment.kind == "revision":
            self.old.set_value(moments[1].moment)  # the newest is the present
        self._compare()

    def _compare(self) -> None:
        if (found := self.live.value) is not None:
            decision, old, new = found.decision, self.old.value(), self.new.value()
            self.workspace.fetch(
                self,
                lambda: link_changes(found.analysis, decision, old, new) if decision else None,
                self._show_all,
            )

    def _counted(self, links: LinkList) -> str:
        return f"{links.count('change', 'gained'):,} gained, {links.count('change', 'lost'):,} lost"


def _title(past: PastMoment) -> str:
    cutoff = "" if past.upper is None else f", U {formats.weight(past.upper)}"
    return f"{past.title}{cutoff}, {moment(past.saved_at)}"
