"""What clerks may see, and the log of what they revealed."""

from collections.abc import Callable
from functools import partial, reduce

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPlainTextEdit, QScrollArea

from engine.pipeline.clerical.team import TeamOverview, change_settings
from engine.pipeline.project.analysis import Analysis
from engine.review.layout import REST, Line, ReviewSettings, Visibility, columns_of
from reviewer.screens.team.panel import Panel
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.moments import moment
from reviewer.widgets.record_grid import caption
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

_VISIBILITIES = [("shown", "Shown"), ("masked", "Masked"), ("hidden", "Hidden")]
_MOST_PRESETS = 9
_LEAST_BOX = 50  # pixels high
_REVEAL_COLUMNS = [
    Column("When", lambda reveal: moment(reveal.time)),
    Column("Who", lambda reveal: reveal.reviewer),
    Column("Pair", lambda reveal: f"{reveal.id_a} – {reveal.id_b}"),
    Column("Fields", lambda reveal: ", ".join(reveal.fields)),
]


class SettingsPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._draft = ReviewSettings()
        self._saved: ReviewSettings | None = self._draft
        self.choices: dict[Line, Choice] = {}
        self._columns = QScrollArea(widgetResizable=True)
        self._columns.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.show_score = QCheckBox("Show each pair's score")
        explain(
            self.show_score,
            "Clerks who see the score tend to follow it, and their labels then tell you less.",
        )
        self.allow_reveal = QCheckBox("Allow logged reveals")
        explain(
            self.allow_reveal,
            "Clerks may look at a pair's masked values. If not, those are left out of batch files too.",
        )
        self.presets = QPlainTextEdit(tabChangesFocus=True)
        self.presets.setAccessibleName("Preset notes, one a line")
        self.roster = QPlainTextEdit(tabChangesFocus=True, placeholderText="Empty: anyone may give any name")
        self.roster.setAccessibleName("Roster, one name a line")
        self.instructions = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="How your team treats twins, nicknames, moves…"
        )
        self.instructions.setAccessibleName("Instructions for the team")
        self.roster.textChanged.connect(lambda: self._edit(partial(replace, roster=self._typed_roster())))
        self.instructions.textChanged.connect(
            lambda: self._edit(partial(replace, instructions=self.instructions.toPlainText()))
        )
        self.reveals = Table("Reveals", _REVEAL_COLUMNS, empty="No masked value has been revealed.")
        self.apply = button("Apply", self._apply, "primary", tip="Open Review screens follow within seconds.")
        self.unsaved = Text("", "muted")
        caveat = (
            "A masked column shows only whether the values agree. Masks guard the screen, not the folder: a "
            "clerk who must not have the values needs a batch file."
        )
        left = Card("Columns", self._columns, Text(caveat, "muted", wrap=True), grow=self._columns)
        presets = Text(f"Preset notes, one a line (up to {_MOST_PRESETS})", "muted", wrap=True)
        right = column(
            Card("Review", self.show_score, self.allow_reveal, presets, self.presets),
            Card("Reveals", self.reveals),
        )
        team = column(
            Card("Roster", Text("Clerks' names, one a line", "muted", wrap=True), self.roster),
            Card("Instructions", Text("A clerk's F1 shows them", "muted"), self.instructions),
        )
        both = row(left, team, right)
        for at in range(3):
            both.setStretch(at, 1)
        for box in (self.presets, self.roster, self.instructions, self.reveals):
            box.setMinimumHeight(_LEAST_BOX)
        cards = scrolling(both)
        self.setLayout(column(self.notice, cards, row(STRETCH, self.unsaved, self.apply), grow=cards))
        self.setContentsMargins(0, GAP, 0, 0)
        self.show_score.clicked.connect(lambda on: self._edit(partial(replace, show_score=on)))
        self.allow_reveal.clicked.connect(lambda on: self._edit(partial(replace, allow_reveal=on)))
        self.presets.textChanged.connect(
            lambda: self._edit(partial(replace, preset_notes=self._typed_presets()))
        )

    def show_overview(self, overview: TeamOverview) -> None:
        groups: dict[
            object, list[Line]
        ] = {}  # lines that are cut from one cell are shown or withheld together
        for line in overview.lines:
            groups.setdefault(frozenset(columns_of(line)), []).append(line)
        if list(self.choices) != [lines[0] for lines in groups.values()]:
            names = {
                lines[0]: ", ".join(caption(one.name) for one in lines if one.kind != REST)
                for lines in groups.values()
            }
            self.choices = {line: Choice(name, _VISIBILITIES) for line, name in names.items()}
            grid = QGridLayout()
            for at, (line, choice) in enumerate(self.choices.items()):
                choice.chosen.connect(partial(self._choose, line))
                grid.addWidget(Text(names[line], wrap=True), at, 0)
                grid.addWidget(choice, at, 1)
            grid.setColumnStretch(0, 1)
            self._columns.setWidget(boxed(column(grid, STRETCH)))
        if overview.reveals != self.reveals.rows:
            self.reveals.show_rows(overview.reveals)
        if overview.settings != self._saved:
            if (
                self._saved is not None
                and self._draft != self._saved
                and overview.settings != replace(self._draft, unconfirmed=())
            ):
                self.notice.say(
                    "Someone else has changed these settings. These are theirs; make yours again.", "warning"
                )
            self._saved = overview.settings
            self._draft = overview.settings or reduce(
                lambda draft, line: draft.with_visibility(line, "hidden"), overview.lines, ReviewSettings()
            )
            if overview.settings is None:
                self.notice.say(
                    "These settings are lost, and clerks get nothing until you choose them again.", "warning"
                )
            elif overview.settings.warnings:
                self.notice.say(overview.settings.warnings[0], "warning")
        if self._typed_roster() != self._draft.roster:
            self.roster.setPlainText("\n".join(self._draft.roster))
        if self.instructions.toPlainText() != self._draft.instructions:
            self.instructions.setPlainText(self._draft.instructions)
        if self._typed_presets() != self._draft.preset_notes:
            self.presets.setPlainText("\n".join(self._draft.preset_notes))
        self._show_draft()

    def _typed_roster(self) -> tuple[str, ...]:
        return tuple(
            filter(None, (" ".join(line.split()) for line in self.roster.toPlainText().splitlines()))
        )

    def _typed_presets(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.presets.toPlainText().splitlines())))

    def _choose(self, line: Line, visibility: Visibility) -> None:
        self._edit(lambda draft: draft.with_visibility(line, visibility))

    def _edit(self, change: Callable[[ReviewSettings], ReviewSettings]) -> None:
        self._draft = change(self._draft)
        self._show_draft()

    def _show_draft(self) -> None:
        for line, choice in self.choices.items():
            choice.set_value(self._draft.visibility(line))
        self.show_score.setChecked(self._draft.show_score)
        self.allow_reveal.setChecked(self._draft.allow_reveal)
        self.apply.setEnabled(self._draft != self._saved or bool(self._draft.unconfirmed))
        self.unsaved.setText("Clerks don't see these changes yet." if self._draft != self._saved else "")

    def _apply(self) -> None:
        before, after = self._saved, self._draft
        if len(after.preset_notes) > _MOST_PRESETS:
            self.notice.error(
                f"There are keys for {_MOST_PRESETS} preset notes, and you have {len(after.preset_notes)}."
            )
        elif all(after.visibility(line) == "hidden" for line in self.choices):
            self.notice.error("Every column is hidden, so clerks would have nothing to go on.")
        else:

            def save(analysis: Analysis, _: str) -> None:
                change_settings(analysis.project.folder, before, after)

            self.act("Saving what clerks see", save)
