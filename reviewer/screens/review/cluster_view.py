"""The clusters of a deduplication, which a reviewer splits and merges by labelling."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.pipeline.clerical.clusters import (
    ClusterList,
    EntityView,
    Members,
    MemberView,
    add_note,
    cluster_members,
    list_clusters,
    mark_unsure,
    merge,
    split_off,
)
from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from reviewer.commands import command
from reviewer.screens.review.driver import DeskDriver
from reviewer.screens.review.notes import NoteBar
from reviewer.widgets import formats
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column
from reviewer.widgets.text import Text

_MOST_MEMBERS = 500
_HINT = (
    "Select records to split them off, or several clusters to merge them (Shift with ↑ ↓). Tab changes list."
)


def _state(cluster: EntityView) -> str:
    if cluster.contradictions:
        return "⚠ Contradiction"
    return "? Unsure" if cluster.unsure else "✓ Confirmed" if cluster.confirmed else ""


class ClusterView(QWidget):
    def __init__(self, driver: DeskDriver, keymap: Keymap) -> None:
        super().__init__()
        self._driver = driver
        self._shown: list[EntityView] = []
        self.query = QLineEdit(
            placeholderText="Find by name or id; several with semicolons between. Esc leaves.",
            clearButtonEnabled=True,
        )
        self.query.setAccessibleName("Find clusters")
        columns = [
            Column("First record", lambda cluster: cluster.title, stretch=True),
            Column("Size", lambda cluster: formats.count(len(cluster.rows)), numeric=True),
            Column("Labels", _state),
        ]
        self.list = PickingTable("Clusters", columns, empty="No clusters here. Search to find lone records.")
        self.members = PickingTable("Records of the selected clusters", empty="Select a cluster.")
        self.summary, self.contradictions, self.outcome = Text("", "muted", wrap=True), Notice(), Notice()
        listing = Card("", self.query, self.list, self.summary, grow=self.list)
        hint = Text(_HINT, "muted", wrap=True)
        self.notes, self.note_bar = Text(wrap=True), NoteBar()
        records = Card(
            "",
            self.members,
            self.notes,
            self.note_bar,
            self.contradictions,
            self.outcome,
            hint,
            grow=self.members,
        )
        self.note_bar.noted.connect(self._note)
        keymap.bind("unsure", lambda: self._answer(mark_unsure, "Sent to the supervisor as unsure."), self)
        keymap.bind("note", self.note_bar.start, self)
        command(self, "Go back", self._end_note, "Esc")
        sides = Splitter(keymap.settings, "clusters", Qt.Orientation.Horizontal, (listing, 36), (records, 64))
        keymap.bind("merge", self._merge, self)
        keymap.bind("split", self._split, self)
        keymap.bind("search", self.query.setFocus, self)
        keymap.bind("undo", self._undo, self)
        merging, splitting = KeyButton(keymap, "merge", "match"), KeyButton(keymap, "split", "nonmatch")
        self.setLayout(
            column(
                sides,
                row(
                    merging,
                    splitting,
                    KeyButton(keymap, "unsure", "unsure"),
                    STRETCH,
                    KeyButton(keymap, "note"),
                    KeyButton(keymap, "undo"),
                ),
                grow=sides,
            )
        )
        self.setFocusProxy(self.list)
        self.query.returnPressed.connect(self._find)
        self.list.picked_changed.connect(self._ask_members)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._change(lambda desk: None)

    def _find(self) -> None:
        self._shown = []
        self._change(lambda desk: None)

    def _rows(self) -> list[int]:
        return [at for cluster in self._shown for at in cluster.rows]

    def _merge(self) -> None:
        self._answer(merge, "Labelled as one person.")

    def _answer(self, label: Callable[[Reviewing, list[int]], int], success: str) -> None:
        """An answer on one cluster as it stands goes on to the next. A merge stays, to show what it made."""
        if not self._driver.acting:
            rows, following = self._rows(), self.list.currentIndex().row() + 1
            goes_on = len(self._shown) == 1 and following < len(self.list.rows)
            self._label(
                lambda work: label(work, rows), success, self.list.rows[following] if goes_on else None
            )

    def _note(self, text: str) -> None:
        rows = self._rows()
        self._change(lambda desk: add_note(desk.work, rows, text), lambda _: self._end_note())

    def _end_note(self) -> None:
        self.note_bar.finish()
        self.list.setFocus()

    def _split(self) -> None:
        if not self._driver.acting:
            leaving = [record.row for record in self.members.picked()]
            staying = [
                at
                for cluster in self._shown
                if set(leaving) & set(cluster.rows)
                for at in cluster.rows
                if at not in leaving
            ]
            self._label(partial(split_off, leaving=leaving, staying=staying), "Split off.")

    def _undo(self) -> None:
        self._change(
            Desk.undo,
            lambda undone: self.outcome.say(
                "Your last action is undone." if undone else "There is nothing to undo."
            ),
        )

    def _label(self, label: Callable[[Reviewing], int], success: str, then: EntityView | None = None) -> None:
        def report(held_up: int) -> None:
            if then is not None and not held_up:
                self.list.pick(at for at, one in enumerate(self.list.rows) if then.rows[0] in one.rows)
                self._ask_members()
                self.list.setFocus()
            if held_up:
                pairs = formats.counted(held_up, "pair")
                self.outcome.say(
                    f"Someone else says otherwise of {pairs}, so the analyst has the last word.", "warning"
                )
            else:
                self.outcome.say(success, "success")

        self._change(lambda desk: label(desk.work), report)

    def _change(self, action: Callable[[Desk], object], report: Callable[..., object] | None = None) -> None:
        query = self.query.text()

        def show(outcome: tuple[object, ClusterList]) -> None:
            self._show_list(outcome[1])
            if report is not None:
                report(outcome[0])
            self._driver.poll()

        self._driver.ask(lambda desk: (action(desk), list_clusters(desk.work, query)), show)

    def _show_list(self, listed: ClusterList) -> None:
        rows = set(self._rows())
        self.list.show_rows(listed.clusters)
        self.list.pick([at for at, cluster in enumerate(listed.clusters) if rows & set(cluster.rows)] or [0])
        self._ask_members()
        clashing = sum(bool(cluster.contradictions) for cluster in listed.clusters)
        parts = [f"{formats.counted(len(listed.clusters), 'cluster')}, the least certain first."]
        parts += [f"You have answered {listed.done_today:,} today."] * bool(listed.done_today)
        parts += [f"Contradictory labels in {clashing:,}."] * bool(clashing)
        self.summary.setText(
            " ".join(parts + ["There are more: search to reach them."] * (not listed.complete))
        )

    def _ask_members(self) -> None:
        clusters = self.list.picked()
        rows = [at for cluster in clusters for at in cluster.rows][:_MOST_MEMBERS]
        if {*rows} != {*self._rows()}:
            self.outcome.clear()
        self._shown = clusters
        self._driver.ask(lambda desk: cluster_members(desk.work, rows), partial(self._show_members, clusters))

    def _show_members(self, clusters: list[EntityView], members: Members) -> None:
        number = {at: str(place) for place, cluster in enumerate(clusters, 1) for at in cluster.rows}
        columns = [Column("Cluster", lambda record: number[record.row])] * (len(clusters) > 1)
        columns.append(Column("Id", lambda record: record.id))
        if not all(math.isnan(record.weight) for record in members.records):
            tip = "The weight of the record's best link to the others here."
            columns.append(Column("Weight", lambda record: formats.weight(record.weight), True, tip))
        columns += [
            Column(title, partial(_value, at), marks=partial(_marks, at))
            for at, title in enumerate(members.titles)
        ]
        self.members.show_rows(members.records, columns)
        self.notes.setText("\n".join(f"Note by {note.reviewer}: {note.text}" for note in members.notes))
        self.notes.setVisible(bool(members.notes))
        pairs = [f"{one} and {other}" for cluster in clusters for one, other in cluster.contradictions]
        message = (
            f"Labelled not a match, though other labels join them: {'; '.join(pairs[:6])}. "
            "Merge or split to settle it."
        )
        self.contradictions.say(message if pairs else "", "warning")


def _value(at: int, record: MemberView) -> str:
    return record.values[at].text


def _marks(at: int, record: MemberView) -> tuple[tuple[int, int], ...]:
    return record.values[at].marks
