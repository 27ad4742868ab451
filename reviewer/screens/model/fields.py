"""The fitted m and u probabilities, and the weight of each level."""

from dataclasses import dataclass

from engine.model.fit import FieldFit
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.layout import column
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table


@dataclass(frozen=True)
class _Level:
    field: FieldFit
    at: int
    name: str


_NAMES = (
    Column("Field", lambda level: level.field.name if level.at == len(level.field.m) - 1 else ""),
    Column("Comparison", lambda level: level.name, stretch=True),
)
_M = Column(
    "Among matches, m",
    lambda level: formats.probability(level.field.m[level.at]),
    True,
    "The share of true matches that compare this way on the field.",
)
_HOUSEHOLD = Column(
    "In a household",
    lambda level: formats.probability(level.field.household[level.at]),
    True,
    "The share of pairs of different people in one household that compare this way.",
)
_U = Column(
    "Among nonmatches, u",
    lambda level: formats.probability(level.field.u[level.at]),
    True,
    "The share of pairs of different people that compare this way, by chance.",
)
_WEIGHT = Column(
    "Weight",
    lambda level: formats.weight(level.field.weights[level.at]),
    True,
    "What this adds to a pair's weight: the log of how much commoner it is among matches (m / u).",
)


class FieldsPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table = Table(
            "What each field weighs",
            empty="Another tool scored these pairs, so no field has a weight.",
            wrapped=True,
        )
        self.setLayout(column(self.table))
        self._fit = ""

    def refresh(self) -> None:
        analysis = self.analysis
        if analysis.state.fit == self._fit:
            return
        self._fit, fields = analysis.state.fit, analysis.fit.fields
        compared_fields = analysis.comparisons.fields if analysis.family.compares_fields else ()
        levels = [
            _Level(field, at, compared.levels[at])
            for field, compared in zip(fields, compared_fields, strict=True)
            for at in reversed(range(len(field.m)))
        ]
        household = [_HOUSEHOLD] if fields and all(field.household for field in fields) else []
        self.table.show_rows(levels, [*_NAMES, _M, *household, _U, _WEIGHT])
