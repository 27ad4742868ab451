"""Models side by side: Table 5's efficacy, and estimates against truth."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout

from engine.pipeline.results.figures import comparison_figure
from engine.pipeline.results.paper import ERROR_LEVELS, ModelComparison, ModelResult, compare_models
from engine.spec.model import COMPARED_MODELS
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.layout import STRETCH, Card, Pages, boxed, column, form, row
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.paper.base import BASE_CAPTION, BASE_TIP, BASES, MODELS, check_box, model_title
from reviewer.widgets.paper.saving import SAVE_TIP, ask_to_save, screen_palette
from reviewer.widgets.plot import Plot
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_TICKED_AT_FIRST = ("i0", "i1", "g1")
_GAP_TIP = (
    "How far the model's error rates stray from the true ones where cutoffs fall: for matches, then for "
    "nonmatches. 0 is perfect. The command line calls these tail gaps."
)


def _efficacy(at: int, result: ModelResult) -> str:
    level = result.efficacy[at]
    return f"{level.links:,} ({level.share_of_matches:.1%})"


def _gaps(result: ModelResult) -> str:
    return " / ".join(f"{gap:.3f}" for gap in result.cumulative.tail_gaps) if result.cumulative else ""


def _columns(judged: bool) -> list[Column]:
    tip = (
        "Links, and the share of true matches among the candidates that they find, with at most {:.1%} false."
    )
    verdicts = [
        Column(f"At {level:.1%} false", partial(_efficacy, at), True, tip.format(level))
        for at, level in enumerate(ERROR_LEVELS)
    ]
    return [
        Column("Model", lambda result: model_title(result.name)),
        Column("Matches expected", lambda result: formats.count(result.expected_matches), True),
        *([*verdicts, Column("Error rates off by", _gaps, True, _GAP_TIP)] if judged else []),
        Column("Warnings", lambda result: " ".join(result.fit.warnings), stretch=True),
    ]


class ComparisonPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.comparison: ModelComparison | None = None
        self._truth: Path | None = None
        self._compared: object = None
        self.models = {
            name: check_box(model_title(name), MODELS[name][1], name in _TICKED_AT_FIRST)
            for name in COMPARED_MODELS
        }
        self.base = Choice(BASE_CAPTION, BASES, tip=BASE_TIP)
        self.judge = Choice("Judge by", [("labels", "The labels"), ("choose", "A truth file…")])
        self.judge.chosen.connect(self._choose_judge)
        self.start = button("Compare", self._compare, "primary")
        self.notice, self.basis = Notice(), Text(look="muted", wrap=True)
        self.table, self.plot = Table("Matching efficacy", fitted=True), Plot("Estimates against truth")
        self.plot.setMinimumHeight(200)
        self.tails = check_box(
            "Only near the cutoffs", "Show the tail of each distribution: the tenth where cutoffs fall.", True
        )
        self.tails.toggled.connect(self._draw)
        self.save = button("Save figure…", self._save, tip=SAVE_TIP)

        caption = Text("On the thick line, a model's error rates are right.", "muted", wrap=True)
        self._figure = boxed(
            column(self.plot, row(caption, self.tails, self.save, grow=caption), grow=self.plot)
        )
        results = column(self.basis, self.table, self._figure, STRETCH)
        results.setStretch(2, 100)
        advice = (
            "Tick the models to set beside the current fit, and press Compare. The project stays as it is."
        )
        self._results = boxed(results)
        self._pages = Pages(EmptyState("Which model suits these files?", advice), self._results)
        grid = QGridLayout()
        for at, box in enumerate(self.models.values()):
            grid.addWidget(box, *divmod(at, 3))
        self._others = boxed(row(grid, STRETCH))
        self._base = boxed(form((BASE_CAPTION, self.base)))
        controls = column(self._others, row(self._base, form(("Judge by", self.judge)), STRETCH, self.start))
        self.setLayout(column(Card("", controls, self.notice, self._pages, grow=self._pages)))

    def refresh(self) -> None:
        for part in (self._others, self._base):
            part.setVisible(self.analysis.family.compares_fields)
        if self.comparison is not None and self._compared != self._source():
            self.notice.say("The fit or the labels have changed since this comparison. Compare again.")

    def _source(self) -> object:
        return self.analysis.state.fit, len(self.analysis.labels)

    def _choose_judge(self, choice: str) -> None:
        if choice == "choose":
            self._truth = dialogs.choose_file(self, "Choose the file of true matches") or self._truth
            known = [("file", self._truth.name[:40])] if self._truth else []
            self.judge.set_options([("labels", "The labels"), *known, ("choose", "A truth file…")])
            self.judge.set_value("file" if self._truth else "labels")

    def _compare(self) -> None:
        names = [name for name, box in self.models.items() if box.isChecked() and box.isVisible()]
        truth = self._truth if self.judge.value() == "file" else None
        work = partial(compare_models, self.analysis, names, truth, self.base.value())
        show = partial(self._show, self._source())
        self.notice.clear()
        self.workspace.run("Comparing models", work, show, self.notice.error, key=self)

    def _show(self, source: object, comparison: ModelComparison) -> None:
        self.comparison, self._compared = comparison, source
        self.basis.setText(comparison.basis)
        self.table.show_rows(comparison.results, _columns(bool(comparison.curves)))
        self._figure.setVisible(bool(comparison.curves))
        self._pages.turn_to(self._results)
        self._draw()
        self.refresh()

    def _draw(self) -> None:
        self.plot.show_figure(comparison_figure(self.comparison, self.tails.isChecked(), screen_palette()))

    def _save(self) -> None:
        if self.comparison is not None:
            paint = comparison_figure(self.comparison, self.tails.isChecked())
            ask_to_save(self, self.workspace, paint, "estimates against truth")
