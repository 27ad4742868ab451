"""Which fields depend on each other more than the model allows."""

from functools import partial

from engine.pipeline.results.paper import Residual, refit_with_interaction, residuals
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.paper.base import IMPORTED, check_box
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text


def _verdict(residual: Residual) -> str:
    if not residual.dependent:
        return "As the model allows"
    return f"⚠ Together too {'often' if residual.z > 0 else 'seldom'}"


_COLUMNS = (
    Column("Fields", lambda one: " and ".join(one.fields)),
    Column("Among", lambda one: one.among),
    Column(
        "Both agree", lambda one: formats.estimate(one.observed), True, "Pairs that agree on both fields."
    ),
    Column("Model expects", lambda one: formats.estimate(one.expected), True),
    Column("Standard errors (z)", lambda one: f"{one.z:+.1f}", True, "Beyond 4 is not chance."),
    Column(
        "Verdict", _verdict, tip="Dependent means beyond chance, with odds out by a factor of two or more."
    ),
)
_DROP_FIELD = (
    "Dependent fields repeat each other's evidence, which makes probabilities too sure. If two say the same "
    "thing, leave one out under Files. Labels correct part of the rest."
)
_ADD_INTERACTION = "Dependent fields repeat each other's evidence. Select two to let the model allow for it."


class ResidualsPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._fit = ""
        self._found: tuple[Residual, ...] = ()
        self.summary, self.advice, self.notice = Text(look="heading"), Text(look="muted", wrap=True), Notice()
        self.table = Table("Residuals", _COLUMNS)
        self.table.selected.connect(self._follow_selection)
        self.every = check_box("Also list the fields that fit", "Show every two fields that were checked.")
        self.every.toggled.connect(self._list)
        self.add = button("Add this interaction and refit", self._add, "primary")
        footer = row(self.every, STRETCH, self.add)
        card = Card("", self.summary, self.advice, self.table, self.notice, footer, grow=self.table)
        self.setLayout(column(card))

    def refresh(self) -> None:
        analysis = self.analysis
        if analysis.state.fit == self._fit:
            return
        self._fit, self._found = analysis.state.fit, ()
        self.add.setVisible("interactions" in analysis.family.options)
        self.advice.clear()
        self.table.empty = "" if analysis.family.compares_fields else IMPORTED
        self.summary.setText(
            "Checking the fields…" if analysis.family.compares_fields else "Nothing to check"
        )
        self._list()
        if analysis.family.compares_fields:
            self.workspace.fetch(self, partial(residuals, analysis), self._show, self.notice.error)

    def _show(self, found: tuple[Residual, ...]) -> None:
        self._found = found
        dependent = len({one.fields for one in found if one.dependent})
        pairs = formats.counted(dependent, "pair of fields is", "pairs of fields are")
        self.summary.setText(f"{pairs} dependent" if dependent else "No dependent fields")
        advice = _ADD_INTERACTION if "interactions" in self.analysis.family.options else _DROP_FIELD
        self.advice.setText(advice if dependent else "")
        self.table.empty = "Every two fields agree together about as often as the model expects."
        self._list()

    def _list(self) -> None:
        self.table.show_rows([one for one in self._found if one.dependent or self.every.isChecked()])
        self._follow_selection()

    def _follow_selection(self) -> None:
        self.add.setEnabled(self.table.current() is not None)

    def _add(self) -> None:
        self.notice.clear()
        work = partial(refit_with_interaction, self.table.current())
        self.workspace.change("Refitting", work, None, self.notice.error)
