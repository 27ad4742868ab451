"""Homonymy and variation rates of each field, from whichever of three sources there are."""

from functools import partial

from engine.pipeline.results.findings import Findings
from engine.pipeline.results.population import FieldNoise, explain_noise, noise_from_labels, noise_from_truth
from reviewer.screens.results.findings import FindingsPage, LiveFindings
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

Rates = tuple[FieldNoise, ...]
_TITLES = {"homonymy": "Strangers agree", "variation": "Matches differ"}
_SOURCES = {
    "truth": "Counted over the true pairs in the file that you chose.",
    "posterior": "Averaged over the sampler's draws.",
    "labels": "From the labelled matches. Those drawn at random stand for the unlabelled ones; those chosen "
    "for being doubtful stand only for themselves.",
}
_TOO_FEW = (
    "Too few of the labelled matches were drawn at random to measure noise. "
    "Label a sample under Model, Error rates."
)


class NoisePage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        self._truth: Rates = ()
        self._truth_run = ""  # the comparisons that those rates belong to
        self.table, self.meaning = Table("Noise in each field", fitted=True), Notice()
        self.from_truth = button(
            "Measure from known pairs…",
            self._choose_truth,
            tip="A file of true pairs, with columns id_a and id_b.",
        )
        terms = (
            "How often different people agree exactly (homonymy), and matches do not (variation), leaving "
            "blanks out. Where both are high, many matches are too doubtful to link, and links count too few."
        )
        heading = row(Text("Noise in each field", "heading"), STRETCH, self.from_truth)
        card = Card("", heading, Text(terms, "muted", wrap=True), self.meaning, self.table, grow=self.table)
        self.setLayout(column(card))

    def show_findings(self, found: Findings) -> None:
        analysis = found.analysis
        self.from_truth.setVisible(analysis.family.compares_fields and not analysis.deduplicating)
        self.workspace.fetch(self, partial(noise_from_labels, analysis), partial(self._show_rates, found))

    def _show_rates(self, found: Findings, from_labels: Rates) -> None:
        draws = found.draws
        every = {
            "truth": self._truth if self._truth_run == found.analysis.state.run else (),
            "posterior": draws.population.noise if draws and not draws.stale else (),
            "labels": from_labels,
        }
        sources = {source: rates for source, rates in every.items() if rates}
        columns = [Column("Field", lambda rates: rates[0].field, stretch=True)]
        for at, source in enumerate(sources):
            columns += [
                Column(f"{title} ({source})", partial(_rate, at, kind), True, _SOURCES[source])
                for kind, title in _TITLES.items()
            ]
            if source == "labels":
                columns.append(Column("95% interval", partial(_interval, at), True, "Of the variation."))
            if source != "posterior":
                tip = "The matches behind the rates: those with the field in both records."
                columns.append(Column("Matches", partial(_matches, at), True, tip))
        lacking = (
            "These rates need matches: label some, or count the people."
            if not found.not_bayesian
            else "These rates need matches: label some in Review."
            if found.analysis.family.compares_fields
            else "This project's scores came from another tool, so it has no fields to measure."
        )
        self.table.show_rows(list(zip(*sources.values(), strict=True)), columns if sources else ())
        self.table.setVisible(bool(sources))
        measured = (
            name for name, rates in sources.items() if any(one.variation is not None for one in rates)
        )
        if best := next(measured, None):
            self.meaning.say(f"{explain_noise(found.analysis, sources[best])} (By the {best}.)")
        else:
            self.meaning.say(_TOO_FEW if from_labels else lacking)

    def _choose_truth(self) -> None:
        if (path := dialogs.choose_file(self, "File of true pairs")) is not None:
            self.live.act(
                "Measuring noise",
                lambda analysis, progress: (analysis.state.run, noise_from_truth(analysis, path, progress)),
                self._keep_truth,
            )

    def _keep_truth(self, measured: tuple[str, Rates]) -> None:
        self._truth_run, self._truth = measured


def _rate(source: int, kind: str, rates: Rates) -> str:
    share = getattr(rates[source], kind)
    if share is None:
        return "too few" if rates[source].matches else formats.UNKNOWN
    return formats.percent(share)


def _interval(source: int, rates: Rates) -> str:
    return " to ".join(map(formats.percent, rates[source].variation_interval or ())) or formats.UNKNOWN


def _matches(source: int, rates: Rates) -> str:
    return formats.count(rates[source].matches or 0)
