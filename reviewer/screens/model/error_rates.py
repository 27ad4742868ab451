"""The model's expected errors, beside what the random samples say."""

from collections.abc import Callable
from functools import partial

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.record_sample import next_records, why_no_record_sample
from engine.pipeline.clerical.sample_rates import Estimate, SampleEstimates, SampleProgress, sample_estimates
from engine.pipeline.clerical.sampling import BlockingLoss, lost_in_blocking, pairs_for_estimate
from engine.pipeline.project.analysis import Analysis, with_latest_labels
from engine.pipeline.results.cutoffs import Tally
from engine.pipeline.results.known_nonmatches import KnownFalse, known_false_at
from engine.progress import Progress
from engine.review.events import IdPair
from reviewer.state.cutoffs import LiveCutoffs
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, button
from reviewer.widgets.layout import column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.rates import WAYS_OF_KNOWING
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_FIRST_SAMPLE = 100
_LARGEST_SAMPLE = 2000  # drawn at one time
_COLUMNS = (
    Column("At these cutoffs", lambda cells: cells[0], stretch=True),
    Column(
        "The model's own",
        lambda cells: cells[1],
        True,
        "The sum of the pairs' probabilities. It is right only as far as the model is.",
    ),
    Column("By known nonmatches", lambda cells: cells[5], True, WAYS_OF_KNOWING),
    Column(
        "Measured on a sample",
        lambda cells: cells[2],
        True,
        "From pairs and unlinked records drawn at random, each standing for those it was drawn from.",
    ),
    Column(
        "95% interval",
        lambda cells: cells[3],
        True,
        "The range of rates that the sample allows. A lone verdict that the model strongly doubts may be a "
        "slip, so it raises the lower end only once it is confirmed, as you can do below.",
    ),
    Column(
        "Errors seen",
        lambda cells: cells[4],
        True,
        "Among the sampled pairs or records that bear on this error.",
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
            "", self._label_more, tip="A random sample of all weights. It goes to the head of the queue."
        )
        self.records = Text(wrap=True)
        self.check_records = button(
            "",
            self._check_records,
            tip="Each is shown with its nearest records, found without the blocking passes. "
            "They go to the head of the queue.",
        )
        self._records_size, self._loss = _FIRST_SAMPLE, BlockingLoss(None, "")
        self._from_records = False
        self.blocking, self.assumption = Text(look="strong", wrap=True), Text(look="muted", wrap=True)
        precision = row(
            Text("To know the false-match rate within ±"),
            self.margin,
            self.needed,
            self.label_more,
            grow=self.needed,
        )
        unlinked = row(self.records, self.check_records, grow=self.records)
        blocking = column(self.blocking, self.assumption, gap=2)
        self.setLayout(column(self.table, self.verdict, precision, unlinked, blocking))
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

    def _show_figures(
        self, tally: Tally, sample: SampleEstimates, needed: int | None, known: KnownFalse | None
    ) -> None:
        behind_missed = sample.records if sample.from_records else sample.pairs
        false = _cells(tally.expected_false, tally.false_match_rate, sample.false_matches, sample.pairs)
        missed = _cells(tally.expected_missed, tally.missed_match_rate, sample.missed_matches, behind_missed)
        second_opinion = _both(known.count, known.rate) if known else formats.UNKNOWN
        self.table.show_rows(
            [
                ("False matches", *false, second_opinion),
                ("Missed, of compared pairs", *missed, formats.UNKNOWN),
            ]
        )
        self._show_verdict(sample)
        self._offer_pairs(sample.pairs, needed)
        self._offer_records(sample.records)
        self._from_records = sample.from_records and isinstance(sample.missed_matches, Estimate)
        self._show_loss(self._loss)

    def _show_verdict(self, sample: SampleEstimates) -> None:
        both = sample.false_matches, sample.missed_matches
        reasons = " ".join(dict.fromkeys(one for one in both if isinstance(one, str)))
        if isinstance(both[0], Estimate) and reasons:
            reasons = f"The missed matches are not measured yet. {reasons}"
        if sample.disagreements:
            self.verdict.say("\n".join(filter(None, (*sample.disagreements, reasons))), "warning")
        elif doubt := self.analysis.doubt:
            self.verdict.say(f"The model's figures are {doubt}. Go by a random sample of labels.", "warning")
        elif not sample.pairs.drawn and not sample.records.drawn:
            self.verdict.say("These are only the model's figures. Label a sample to measure them.")
        elif reasons:
            self.verdict.say(reasons)
        elif all(isinstance(one, Estimate) and one.is_tight for one in both):
            self.verdict.say("The model's figures lie within the samples' intervals.", "success")
        else:
            self.verdict.say("The intervals hold the model's figures, but are too wide to confirm them.")

    def _offer_pairs(self, progress: SampleProgress, needed: int | None) -> None:
        self._size = progress.waiting or min(needed or _FIRST_SAMPLE, _LARGEST_SAMPLE)
        self.label_more.setText(f"Label {formats.counted(self._size, 'pair')}")
        if progress.waiting:
            self.needed.setText(f"finish the sample: {progress}.")
        elif needed is None:
            self.needed.setText("label a larger sample." if progress.drawn else "start with a first sample.")
        else:
            self.needed.setText(f"label about {needed:,} more." if needed else "you have enough labels.")

    def _offer_records(self, progress: SampleProgress) -> None:
        reason = why_no_record_sample(self.analysis)
        self._records_size = progress.waiting or _FIRST_SAMPLE
        self.check_records.setText(f"Check {formats.counted(self._records_size, 'record')}")
        self.check_records.setVisible(not reason)
        self.records.setText(
            f"The sample of unlinked records, which measures the missed matches: {progress}."
            if progress.drawn
            else reason or "To measure the missed matches, check a sample of unlinked records."
        )

    def _show_loss(self, loss: BlockingLoss) -> None:
        self._loss = loss
        lost = "unknown" if loss.lost is None else f"about {formats.estimate(loss.lost)}"
        counted = "in the sample's figure but not the model's" if self._from_records else "not counted above"
        self.blocking.setText(
            f"Matches never compared (lost in blocking), {counted}: {'none' if loss.lost == 0 else lost}"
        )
        self.assumption.setText(loss.assumption)

    def _label_more(self) -> None:
        size = self._size
        self._ask(lambda analysis, _: [(one.id_a, one.id_b) for one in pairs_for_estimate(analysis, size)])

    def _check_records(self) -> None:
        size, cutoffs = self._records_size, self._cutoffs.value
        self._ask(lambda analysis, told: [pairs[0] for pairs in next_records(analysis, size, cutoffs, told)])

    def _ask(self, draw: Callable[[Analysis, Progress], list[IdPair]]) -> None:
        def show(pairs: list[IdPair]) -> None:
            if pairs:
                self.invalidate()
                self.workspace.show_screen("review", pairs)
            else:
                self.verdict.say("Nothing is left to sample: all have been answered.")

        analysis = self.analysis
        self.workspace.run(
            "Drawing a sample",
            lambda progress: draw(with_latest_labels(analysis), progress),
            show,
            self.verdict.error,
        )


def _figures(
    analysis: Analysis, cutoffs: Cutoffs, margin: float
) -> tuple[Tally, SampleEstimates, int | None, KnownFalse | None]:
    sample = sample_estimates(analysis, cutoffs)
    return (
        analysis.ranking.tally(cutoffs),
        sample,
        sample.labels_needed(margin),
        known_false_at(analysis, cutoffs),
    )


def _both(count: float, share: float) -> str:
    return f"{formats.estimate(count)}  ({formats.percent(share)})"


def _cells(
    expected: float, rate: float, sampled: Estimate | str, progress: SampleProgress
) -> tuple[str, ...]:
    if isinstance(sampled, str):
        words = (
            "no sample" if not progress.drawn else "too little to tell" if progress.is_finished else progress
        )
        return _both(expected, rate), str(words), formats.UNKNOWN, formats.UNKNOWN
    return (
        _both(expected, rate),
        _both(sampled.count, sampled.rate(sampled.count)),
        " to ".join(formats.percent(sampled.rate(end)) for end in (sampled.low, sampled.high)),
        f"{sampled.errors_seen:,} of {sampled.sampled:,}",
    )
