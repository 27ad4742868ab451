"""Writing rules with no code, and seeing where each goes against the model or a label."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from engine.pipeline.linking.rules import (
    RuleEffect,
    effect_in_words,
    effects_of_rules,
    set_rules,
    trial_effect,
)
from engine.pipeline.linking.sources import columns_by_source
from engine.pipeline.results.listing import ListedPair, list_rows
from engine.spec.rules import ROW_TESTS, PairRule
from reviewer.screens.register.pair_tests import PairTestMenus
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, column, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.pair_detail import PairDetail
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_KINDS = (
    ("always", "Always link where these agree"),
    ("never", "Never link where these differ"),
    ("never if", "Never link if…"),
    ("review if", "Send to review if…"),
    ("only", "Link only rows whose"),
)
_EMPTY = "No rules. A label outranks a rule, and a rule the model. A blank neither agrees nor differs."
_MOST_FIELDS, _MOST_LISTED = 4, 1000
_COLUMNS = [
    Column("Rule", lambda one: str(one.rule), stretch=True),
    Column(
        "Decides",
        lambda one: formats.count(one.decides),
        True,
        "Pairs that it links, or keeps from the links and from review.",
    ),
    Column(
        "Against the model",
        lambda one: formats.count(len(one.against_model[0])),
        True,
        "Pairs that the model decides the other way.",
    ),
    Column(
        "Against a label", lambda one: formats.count(len(one.against_labels[0])), True, "The label stands."
    ),
]
_PAIR_COLUMNS = [
    Column("Weight", lambda one: formats.weight(one.weight), True),
    Column("Pair", lambda one: " – ".join(one.ids)),
    Column("Outcome", lambda one: one.fate),
]


class RulesPage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.kind, self.column = Choice("Kind of rule", _KINDS), Choice("Column")
        self.fields = [Choice(f"Field {number + 1}") for number in range(_MOST_FIELDS)]
        self.test = Choice("Test", ((test, test) for test in ROW_TESTS[::-1]))
        self.value = QLineEdit(placeholderText="A value; several with | between")
        self.value.setAccessibleName("Value")
        self.tests, self.trial = PairTestMenus(), Text(look="muted", wrap=True)
        self.add, self.remove = button("Add the rule", self._add, "primary"), button("Remove", self._remove)
        self.notice, self.effect = Notice(closable=True), Text(look="muted", wrap=True)
        self.rules = Table("Rules", _COLUMNS, empty=_EMPTY)
        self.pairs = Table(
            "Contradictions",
            _PAIR_COLUMNS,
            empty="Pairs in which the chosen rule goes against the model or a label are listed here.",
        )
        self.detail = PairDetail(workspace)
        writing = row(self.kind, *self.fields, self.column, self.test, self.value, STRETCH)
        rules = Card(
            "",
            writing,
            self.tests,
            row(self.trial, self.add, grow=self.trial),
            self.notice,
            self.rules,
            row(self.effect, self.remove, grow=self.effect),
            grow=self.rules,
        )
        against = Splitter(
            workspace.settings, "rules", Qt.Orientation.Horizontal, (self.pairs, 30), (self.detail, 70)
        )
        page = column(rules, Card("", against))
        page.setStretch(0, 2)
        page.setStretch(1, 3)
        self.setLayout(column(scrolling(page)))
        for choice in (self.kind, self.test, self.column, *self.fields):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
            choice.chosen.connect(lambda _: self._show_controls())
        self.tests.changed.connect(self._try)
        self.value.textChanged.connect(self._try)
        self.value.returnPressed.connect(self._add)
        self.rules.selected.connect(self._show_rule)
        self.rules.clicked.connect(lambda _: self._show_rule())
        self.pairs.selected.connect(self._show_pair)

    def refresh(self) -> None:
        analysis = self.analysis
        names = [(field.name, field.name) for field in analysis.spec.fields]
        for at, choice in enumerate(self.fields):
            choice.set_options([(None, "and…" if at else "Choose…"), *names])
        columns = columns_by_source(analysis.a, analysis.b)
        every = Counter(name for own in columns.values() for name in own)
        self.column.set_options(
            [(("", name), name) for name in every]
            + [
                ((source, name), f"{name}, in {source}")
                for source, own in columns.items()
                for name in own
                if every[name] > 1
            ]
        )
        self.tests.offer(list(every), [name for name, _ in names])
        self._show_controls()
        self.workspace.fetch(self, partial(effects_of_rules, analysis), self._show_effects)

    def _show_controls(self) -> None:
        is_filter, is_of_fields = self.kind.value() == "only", self.kind.value() in ("always", "never")
        self.tests.setVisible(not is_filter and not is_of_fields)
        for at, choice in enumerate(self.fields):
            choice.setVisible(is_of_fields and all(earlier.value() for earlier in self.fields[:at]))
        self.column.setVisible(is_filter)
        self.test.setVisible(is_filter)
        self.value.setVisible(is_filter and not self.test.value().endswith("blank"))
        self._try()

    def _try(self) -> None:
        """Show what the rule would decide, and its pairs, before it is saved."""
        analysis, rule = self.analysis, self._written()
        is_new = rule is not None and rule not in analysis.spec.rules
        self.add.setEnabled(is_new)
        self.trial.setText("Trying it…" if is_new else "")

        def show(effect: RuleEffect | None) -> None:
            if effect is not None:
                self.trial.setText(f"If added: {effect_in_words(effect)}")
                self.rules.clearSelection()
                self.effect.setText("Below: the pairs on which the new rule would go against the model.")
                self.remove.hide()
                self._list(effect)

        self.workspace.fetch(
            self.trial,
            lambda: trial_effect(analysis, rule) if rule and is_new else None,
            show,
            self.trial.setText,
        )

    def _show_effects(self, effects: list[RuleEffect]) -> None:
        at = len(effects) - 1 if len(effects) != len(self.rules.rows) else self.rules.currentIndex().row()
        self.rules.show_rows(effects)
        self.rules.selectRow(at)
        self._show_rule()

    def _show_rule(self) -> None:
        effect = self.rules.current()
        self.remove.setVisible(effect is not None)
        self.effect.setText(effect_in_words(effect) if effect else "")
        self._list(effect)

    def _list(self, effect: RuleEffect | None) -> None:
        analysis = self.analysis
        both = (effect.against_labels, effect.against_model) if effect else ()
        self.workspace.fetch(
            self.pairs,
            lambda: [one for a, b in both for one in list_rows(analysis, a[:_MOST_LISTED], b[:_MOST_LISTED])],
            self._show_pairs,
        )

    def _show_pairs(self, pairs: list[ListedPair]) -> None:
        self.pairs.show_rows(pairs)
        self.detail.setVisible(bool(pairs))
        self.pairs.selectRow(0)
        self._show_pair()

    def _show_pair(self) -> None:
        pair = self.pairs.current()
        self.detail.show_rows(
            self.analysis, pair.rows if pair and pair.run == self.analysis.state.run else None
        )

    def _written(self) -> PairRule | None:
        """The rule that the menus make, once it is whole."""
        kind = self.kind.value()
        if kind == "only":
            source, name = self.column.value()
            typed = (
                () if self.value.isHidden() else tuple(one.strip() for one in self.value.text().split("|"))
            )
            rule = PairRule("only", column=name, test=self.test.value(), values=typed, source=source)
            return rule if all(typed) else None
        if kind.endswith(" if"):
            tests = self.tests.value()
            return PairRule(kind.removesuffix(" if"), tests=tests) if tests else None
        chosen = (choice.value() for choice in self.fields if not choice.isHidden())
        fields = tuple(dict.fromkeys(filter(None, chosen)))
        return PairRule(kind, fields) if fields else None

    def _add(self) -> None:
        if rule := self._written():
            self._change(lambda rules: [*rules, rule])

    def _remove(self) -> None:
        gone = self.rules.current().rule
        self._change(lambda rules: [rule for rule in rules if rule != gone])

    def _change(self, edit: Callable[[Sequence[PairRule]], list[PairRule]]) -> None:
        self.notice.clear()
        self.workspace.change(
            "Applying the rules",
            lambda analysis, progress: set_rules(analysis, edit(analysis.spec.rules), progress),
            None,
            self.notice.error,
        )
