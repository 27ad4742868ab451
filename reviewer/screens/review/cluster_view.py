"""The people of a deduplication, whom a reviewer joins and parts by labelling."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit

from engine.pipeline.clerical.clusters import (
    UNLIKE,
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
    strangers_among,
)
from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from reviewer.commands import command
from reviewer.screens.review import wording
from reviewer.screens.review.driver import DeskDriver
from reviewer.screens.review.notes import NoteBar
from reviewer.screens.review.question import Question
from reviewer.widgets import formats
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import Card, Compact, boxed, column, is_narrow
from reviewer.widgets.notice import Notice
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.record_grid import caption
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column
from reviewer.widgets.text import Text

_MOST_MEMBERS = 500
_HINT = "Shift with ↑ ↓ selects several people, to join them. Tab goes to the records, to part some."


def _state(cluster: EntityView) -> str:
    if cluster.contradictions:
        return "⚠ Contradiction"
    return "? Unsure" if cluster.unsure else "✓ Confirmed" if cluster.confirmed else ""


class ClusterView(Compact):
    def __init__(self, driver: DeskDriver, keymap: Keymap, analyst: bool) -> None:
        super().__init__()
        self._driver, self._analyst = driver, analyst
        self._shown: list[EntityView] = []
        self.query = QLineEdit(
            placeholderText="Find: a name; another",
            clearButtonEnabled=True,
        )
        self.query.setAccessibleName("Find people")
        columns = [
            Column("Person", lambda cluster: cluster.title, stretch=True),
            Column("Size", lambda cluster: formats.count(len(cluster.rows)), numeric=True),
            Column("Labels", _state),
        ]
        self.list = PickingTable(
            "People", columns, empty="No one here has two records. Search to find lone records."
        )
        self.members = PickingTable("Records of the selected people", empty="Select a person.")
        self.summary, self.contradictions, self.outcome = Text("", "muted", wrap=True), Notice(), Notice()
        listing = Card("", self.query, self.list, self.summary, grow=self.list)
        hint = Text(_HINT, "muted", wrap=True)
        self.notes, self.note_bar, self.question = Text(wrap=True), NoteBar(), Question(self.list)
        records = Card(
            "",
            self.members,
            self.notes,
            self.note_bar,
            self.contradictions,
            self.outcome,
            self.question,
            hint,
            grow=self.members,
        )
        self.note_bar.noted.connect(self._note)
        keymap.bind("unsure", lambda: self._answer(mark_unsure, "Sent to the supervisor as unsure."), self)
        keymap.bind("note", self.note_bar.start, self)
        command(self, "Go back", lambda: None if self.question.drop() else self._end_note(), "Esc")
        sides = Splitter(keymap.settings, "clusters", Qt.Orientation.Horizontal, (listing, 33), (records, 67))
        keymap.bind("match", self._merge, self)
        keymap.bind("nonmatch", self._split, self)
        keymap.bind("search", self.query.setFocus, self)
        keymap.bind("undo", self._undo, self)
        answers = [KeyButton(keymap, name, name) for name in ("match", "nonmatch", "unsure")]
        answers[0].set_caption("One person")
        answers[1].set_caption("Not the same")
        controls = Flow([*answers], [KeyButton(keymap, "note"), KeyButton(keymap, "undo")])
        self.setLayout(column(sides, boxed(controls), grow=sides))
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
        """To confirm one person is one key. To join several must be confirmed."""
        people = [list(cluster.rows) for cluster in self._shown]

        def join(strangers: bool = False) -> None:
            if strangers:
                self._change(
                    lambda desk: merge(desk.work, people),
                    lambda _: self.outcome.say("That waits for a ruling.", "warning"),
                )
            else:
                self._answer(lambda work, _: merge(work, people), "Labelled as one person.")

        def ask(strangers: list[list[int]]) -> None:
            effect = f"This makes {sum(map(len, people)):,} records of {len(people):,} people one person."
            concern = wording.held(UNLIKE, self._analyst) if strangers else effect
            self.question.ask(concern, partial(join, bool(strangers)))

        if len(people) < 2:
            join()
        elif self._takes_key():
            self._driver.ask(lambda desk: strangers_among(desk.work, people), ask)

    def _takes_key(self) -> bool:
        self.outcome.say(wording.TOO_SOON * self._driver.acting, "warning")
        return not self._driver.acting

    def _answer(self, label: Callable[[Reviewing, list[int]], int], success: str) -> None:
        """An answer on one cluster as it stands goes on to the next. A merge stays, to show what it made."""
        if self._takes_key():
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
        if len(self._shown) > 1 and not self.members.picked():
            first, *others = (cluster.rows[0] for cluster in self._shown)
            self._answer(lambda work, _: split_off(work, [first], others), "Labelled as different people.")
        elif self._takes_key():
            leaving = [record.row for record in self.members.picked()]
            staying = [
                at
                for cluster in self._shown
                if set(leaving) & set(cluster.rows)
                for at in cluster.rows
                if at not in leaving
            ]
            self._label(partial(split_off, leaving=leaving, staying=staying), "Parted from the rest.")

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
                    f"Someone else says otherwise of {pairs}, so the supervisor has the last word.", "warning"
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
        parts = [f"{formats.counted(len(listed.clusters), 'person', 'people')}, the least certain first."]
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
        self.question.drop()
        self._shown = clusters
        self._driver.ask(lambda desk: cluster_members(desk.work, rows), partial(self._show_members, clusters))

    def _show_members(self, clusters: list[EntityView], members: Members) -> None:
        number = {at: str(place) for place, cluster in enumerate(clusters, 1) for at in cluster.rows}
        columns = [Column("Person", lambda record: number[record.row])] * (len(clusters) > 1)
        if not is_narrow(self):
            columns.append(Column("Id", lambda record: record.id))
        if not is_narrow(self) and not all(math.isnan(record.weight) for record in members.records):
            tip = "The weight of the record's best link to the others here."
            columns.append(Column("Weight", lambda record: formats.weight(record.weight), True, tip))
        columns += [
            Column(caption(title), partial(_value, at), marks=partial(_marks, at))
            for at, title in enumerate(members.titles)
        ]
        self.members.show_rows(members.records, columns)
        self.notes.setText("\n".join(f"Note by {note.reviewer}: {note.text}" for note in members.notes))
        self.notes.setVisible(bool(members.notes))
        pairs = [f"{one} and {other}" for cluster in clusters for one, other in cluster.contradictions]
        message = (
            f"Labelled not a match, though other labels join them: {'; '.join(pairs[:6])}. "
            "Join or part them to settle it."
        )
        self.contradictions.say(message if pairs else "", "warning")


def _value(at: int, record: MemberView) -> str:
    return record.values[at].text


def _marks(at: int, record: MemberView) -> tuple[tuple[int, int], ...]:
    return record.values[at].marks
