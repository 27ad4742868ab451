"""How each column of the table of people is filled from a person's records."""

from functools import partial

from PySide6.QtWidgets import QScrollArea

from engine.pipeline.results.people import PersonColumn, people_rules, person_columns, set_people_rules
from engine.spec.people import PeopleSpec, ValueRule
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import Choice
from reviewer.widgets.layout import STRETCH, Card, boxed, column, form, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text

_MEANING = (
    "An export's table of people has one row a person, under a number that lasts from export to "
    "export. A column that you give a rule here is in every export; where a person's records differ, the "
    "rule chooses the value. Any value beats a blank."
)
_WAYS = (
    (None, "Only if ticked for the export"),
    (ValueRule("commonest"), "The commonest"),
    (ValueRule("newest"), "The newest"),
    (ValueRule("omit"), "Leave the column out"),
)


class PeoplePage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.choices: dict[str, Choice] = {}
        self._shown: object = None
        self.dated_by, self.notice = Choice("The newest record"), Notice(closable=True)
        self.dated_by.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._columns = QScrollArea(widgetResizable=True)
        newest = row(Text("The newest record is the one"), self.dated_by, STRETCH)
        self.setLayout(
            column(
                Card("", Text(_MEANING, wrap=True), newest, self.notice, self._columns, grow=self._columns)
            )
        )
        self.dated_by.chosen.connect(lambda name: self._save({}, name))

    def refresh(self) -> None:
        analysis = self.analysis
        self.workspace.fetch(
            self, lambda: (person_columns(analysis), people_rules(analysis)), lambda found: self._show(*found)
        )

    def _show(self, columns: list[PersonColumn], spec: PeopleSpec) -> None:
        if self._shown != (layout := [(one.name, *one.columns) for one in columns]):
            self._shown, self.choices = layout, {}
            for one in columns:
                sources = [(ValueRule("source", name), f"As in {name}") for name in one.columns] * (
                    len(one.columns) > 1
                )
                choice = self.choices[one.name] = Choice(one.name, [*_WAYS[:-1], *sources, _WAYS[-1]])
                choice.chosen.connect(partial(self._choose, one.name))
            self._columns.setWidget(boxed(row(form(*self.choices.items()), STRETCH)))
            self.dated_by.set_options(
                [("", "that came last"), *((name, f"with the latest {name}") for name in self.choices)]
            )
        for name, choice in self.choices.items():
            choice.set_value(spec.rules.get(name))
        self.dated_by.set_value(spec.dated_by)

    def _choose(self, name: str, rule: ValueRule | None) -> None:
        self._save({name: rule}, None)

    def _save(self, rules: dict[str, ValueRule | None], dated_by: str | None) -> None:
        analysis = self.analysis
        self.notice.clear()
        self.workspace.run(
            "",
            lambda _: set_people_rules(analysis, rules, dated_by),
            None,
            self.notice.error,
            on_end=self.refresh,
        )
