"""The model's expected errors, beside what the random sample of labels says."""

from functools import partial

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.sampling import (
    BlockingLoss,
    Estimate,
    SampleEstimates,
    labels_needed,
    lost_in_blocking,
    next_pairs,
    sample_estimates,
)
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.cutoffs import Tally
from reviewer.state.cutoffs import LiveCutoffs
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, button
from reviewer.widgets.layout import STRETCH, column, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_FIRST_SAMPLE = 100
_LARGEST_SAMPLE = 2000  # drawn at one time
_COLUMNS = (
    Column("At these cutoffs", lambda cells: cells[0], stretch=True),
    Column(
        "The model expects",
        lambda cells: cells[1],
        True,
        "The sum of the pairs' probabilities. It is right only as far as the model is.",
    ),
    Column(
        "The random sample says",
        lambda cells: cells[2],
        True,
        "From labelled pairs that were drawn at random, each standing for the pairs it was drawn from.",
    ),
    Column(
        "95% interval",
        lambda cells: cells[3],
        True,
        "The range of rates that the sample allows. A lone verdict that the model strongly doubts may be a "
        "slip, so it raises the lower end only once it is confirmed, as you can do under Doubted labels.",
    ),
    Column(
        "Errors seen", lambda cells: cells[4], True, "Among the sampled pairs on that side of the cutoffs."
    ),
)


class ErrorRatesPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace, cutoffs: LiveCutoffs) -> None:
        super().__init__(workspace)
        self._cutoffs = cutoffs
        self._size = _FIRST_SAMPLE
        self.table = Table("Error rates", _COLUMNS, fitted=True)
        self.verdict = Notice()
        self.margin = Number("Wanted precision", 0.01, 50, 1, decimals=2, step=0.1, suffix="%", trimmed=True)
        self.margin.valueChanged.connect(self._estimate)
        self.needed = Text(wrap=True)
        self.label_more = button(
            "", self._label_more, tip="A mix of the most doubtful pairs and a random sample of all weights."
        )
        self.blocking, self.assumption = Text(look="strong"), Text(look="muted", wrap=True)
        precision = row(
            Text("To know the false-match rate within ±"),
            self.margin,
            self.needed,
            self.label_more,
            grow=self.needed,
        )
        blocking = column(self.blocking, self.assumption, gap=2)
        self.setLayout(column(scrolling(column(self.table, self.verdict, precision, blocking, STRETCH))))
        cutoffs.changed.connect(self._estimate)

    def refresh(self) -> None:
        self._estimate()
        self.workspace.fetch((self, "blocking"), partial(lost_in_blocking, self.analysis), self._show_loss)

    def _estimate(self) -> None:
        if self.isVisible():
            work = partial(_figures, self.analysis, self._cutoffs.value, self.margin.value() / 100)
            self.workspace.fetch(self, work, lambda figures: self._show_figures(*figures))
        else:
            self.invalidate()

    def _show_figures(self, tally: Tally, sample: SampleEstimates, needed: int | None) -> None:
        self.table.show_rows(
            [
                _cells("False matches", tally.expected_false, sample.false_matches, tally.links),
                _cells(
                    "Missed matches", tally.expected_missed, sample.missed_matches, tally.expected_matches
                ),
            ]
        )
        if sample.disagreements:
            self.verdict.say("\n".join(sample.disagreements), "warning")
        elif doubt := self.analysis.doubt:
            self.verdict.say(f"The model's figures are {doubt}. Go by a random sample of labels.", "warning")
        elif sample.false_matches or sample.missed_matches:
            labels = formats.counted(sample.random_labels, "random label")
            self.verdict.say(f"The model's figures lie within the intervals from {labels}.", "success")
        else:
            self.verdict.say("These are only the model's figures. Label a sample of pairs to check them.")
        self._size = min(needed or _FIRST_SAMPLE, _LARGEST_SAMPLE)
        self.label_more.setText(f"Label {formats.counted(self._size, 'pair')}")
        if needed is None:
            self.needed.setText("start with a first sample.")
        else:
            self.needed.setText(f"label about {needed:,} more." if needed else "you have enough labels.")

    def _show_loss(self, loss: BlockingLoss) -> None:
        lost = "unknown" if loss.lost is None else f"about {formats.estimate(loss.lost)}"
        self.blocking.setText(
            f"Matches lost in blocking, not counted above: {'none' if loss.lost == 0 else lost}"
        )
        self.assumption.setText(loss.assumption)

    def _label_more(self) -> None:
        analysis, size = self.analysis, self._size
        self.workspace.run(
            "Drawing a sample",
            lambda progress: [(draw.id_a, draw.id_b) for draw in next_pairs(analysis, size)],
            lambda pairs: self.workspace.show_screen("review", pairs),
            self.verdict.error,
        )


def _figures(
    analysis: Analysis, cutoffs: Cutoffs, margin: float
) -> tuple[Tally, SampleEstimates, int | None]:
    sample = sample_estimates(analysis, cutoffs)
    return analysis.ranking.tally(cutoffs), sample, labels_needed(sample, margin)


def _cells(name: str, expected: float, sampled: Estimate | None, among: float) -> tuple[str, ...]:
    def rate(count: float) -> str:
        return formats.percent(min(count / among, 1)) if among else formats.UNKNOWN

    def both(count: float) -> str:
        return f"{formats.estimate(count)}  ({rate(count)})"

    if sampled is None:
        return name, both(expected), *[formats.UNKNOWN] * 3
    interval = f"{rate(sampled.low)} to {rate(sampled.high)}"
    return (
        name,
        both(expected),
        both(sampled.count),
        interval,
        f"{sampled.errors_seen:,} of {sampled.sampled:,}",
    )
