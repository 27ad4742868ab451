"""How many people there are, by the posterior draws, and how near each rule comes to that."""

from PySide6.QtWidgets import QGridLayout

from engine.pipeline.results.figures import overlap_figure
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.population import ASSUMPTIONS, COUNT_TITLES
from reviewer.screens.results.findings import FindingsPage, LiveFindings
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Stat, button
from reviewer.widgets.layout import STRETCH, Card, Pages, boxed, column, row
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.paper.saving import SAVE_TIP, ask_to_save, screen_palette
from reviewer.widgets.plot import Plot
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_INVITATION = (
    "Counting links counts too few people when records are noisy. The sampler draws thousands of whole "
    "linkages that fit the data, and these say how many people are in both files, with an interval."
)
_COUNT_TIPS = {
    "overlap": "The mean number of links in the draws.",
    "distinct_people": "The two files' records, less the people who are in both.",
    "dual_system": "Capture-recapture, by Chapman's formula: it also counts people in neither file.",
}


def _share(value: float | None) -> str:
    return formats.UNKNOWN if value is None else formats.percent(value)


_COLUMNS = (
    Column(
        "Rule", lambda row: row[0], tip="With its usual parameters, unless marked “as set”.", stretch=True
    ),
    Column(
        "Links", lambda row: formats.count(row[1].links), True, "The count of people that the rule implies."
    ),
    Column(
        "Expected precision",
        lambda row: _share(row[1].expected_precision),
        True,
        "The share of the rule's links that are right, averaged over the draws.",
    ),
    Column(
        "Expected recall",
        lambda row: _share(row[1].expected_recall),
        True,
        "The share of all matches that the rule links, averaged over the draws.",
    ),
    Column(
        "Expected F",
        lambda row: f"{row[1].expected_f:.4f}",
        True,
        "The harmonic mean of precision and recall.",
    ),
)


class PopulationPage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        self.empty = EmptyState("Count the people", _INVITATION, ("Count them", live.run_sampler))
        self.warning = Notice()
        self.counts = {name: Stat(title, _COUNT_TIPS[name]) for name, title in COUNT_TITLES.items()}
        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        for at, (name, stat) in enumerate(self.counts.items()):
            grid.addWidget(stat, 0, at)
            grid.addLayout(column(Text(f"Assumes: {ASSUMPTIONS[name]}", "muted", wrap=True), STRETCH), 1, at)
            grid.setColumnStretch(at, 3 if name == "dual_system" else 2)
        self.plot, self.rules = (
            Plot("Posterior of the overlap"),
            Table("Rules compared", _COLUMNS, fitted=True),
        )
        self.plot.setMinimumHeight(200)
        save = button("Save figure…", self._save_figure, "quiet", tip=SAVE_TIP)
        heading = row(Text("People in both files", "heading"), STRETCH, save)
        figure = Card("", heading, self.plot, self.rules, grow=self.plot)
        self.estimates = boxed(column(self.warning, Card("", grid), figure, grow=figure))
        self._pages = Pages(self.empty, self.estimates)
        self.setLayout(column(self._pages))
        live.working_changed.connect(lambda: self.empty.buttons[0].setEnabled(not live.working))

    def show_findings(self, found: Findings) -> None:
        draws = found.draws
        self._pages.turn_to(self.empty if draws is None else self.estimates)
        if draws is None:
            self.empty.title.setText("Not for this linkage" if found.not_bayesian else "Count the people")
            self.empty.advice.setText(found.not_bayesian or _INVITATION)
            self.empty.buttons[0].setVisible(not found.not_bayesian)
            return
        if draws.stale:
            message = f"These estimates are stale: since the draws were made, {draws.stale}."
            self.warning.say(message, "warning", ("Count again", self.live.run_sampler))
        else:
            convergence = draws.population.convergence
            self.warning.say("" if convergence.settled else convergence.sentence, "warning")
        for name, stat in self.counts.items():
            if count := getattr(draws.population.counts, name):
                stat.show_value(
                    formats.count(count.mean), f"95% interval {count.low:,.0f} to {count.high:,.0f}"
                )
            else:
                stat.show_value(formats.UNKNOWN, "The files may have no one in common.")
        self.rules.show_rows(list(found.rules.items()))
        self.plot.show_figure(overlap_figure(found, screen_palette()))

    def _save_figure(self) -> None:
        if self.live.value is not None:
            ask_to_save(self, self.workspace, overlap_figure(self.live.value), "overlap")
