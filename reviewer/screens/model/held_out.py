"""How well each λ predicts labels that its fit did not see."""

from functools import partial

from matplotlib.figure import Figure

from engine.model.fit import Fit
from engine.pipeline.linking.fitting import FEWEST_LABELS
from reviewer import theme
from reviewer.state.workspace import Workspace
from reviewer.widgets.layout import boxed, column, row
from reviewer.widgets.notice import EmptyState
from reviewer.widgets.plot import Plot
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text

_READING = (
    "The labels are split into parts, and each part is predicted by a model fitted without it. The lower "
    "its error (the held-out loss), the better.\n\nThe dashed line is the error when labels teach nothing "
    "(λ = 0); a λ above it does harm. The bars are one standard error of the difference. Auto takes the "
    "λ nearest the model's usual one that comes within a standard error of the best."
)


class HeldOutPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.plot = Plot("Error on unseen labels, against λ")
        layout = row(self.plot, Text(_READING, "muted", wrap=True), gap=20)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self._chart = boxed(layout)
        self._empty = EmptyState(
            "Nothing to compare yet",
            f"Label {FEWEST_LABELS} pairs or more, then refit at Auto. Each λ is then tried on labels that "
            "its fit did not see.",
        )
        self.setLayout(column(self._chart, self._empty))
        self._fit: Fit | None = None

    def refresh(self) -> None:
        fit = self.analysis.fit
        self._chart.setVisible(bool(fit.held_out))
        self._empty.setVisible(not fit.held_out)
        if fit.held_out and fit is not self._fit:
            self._fit = fit
            self.plot.show_figure(partial(_draw, fit))


def _draw(fit: Fit, figure: Figure) -> None:
    c, axes, tried = theme.colours(), figure.subplots(), fit.held_out
    places = range(len(tried))
    losses, errors = [one.loss for one in tried], [one.standard_error for one in tried]
    axes.errorbar(places, losses, errors, color=c.match, marker="o", capsize=3)
    for at, one in enumerate(tried):
        if one.label_weight == 0:
            axes.axhline(one.loss, color=c.muted, linestyle="--", linewidth=1)
        if one.label_weight == fit.label_weight:
            axes.plot(at, one.loss, "o", markersize=14, markerfacecolor="none", color=c.text, label="In use")
            axes.legend()
    axes.set_xticks(places, [f"{one.label_weight:g}" for one in tried])
    axes.set(xlabel="Weight of labels, λ", ylabel="Error on unseen labels")
