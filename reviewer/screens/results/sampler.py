"""The sampler's settings, and whether its chains can be trusted."""

from PySide6.QtWidgets import QCheckBox

from engine.bayes.posterior import FEWEST_SWEEPS, LEAST_PRIOR, MAX_CHAINS, MAX_SWEEPS, SamplerSettings
from engine.pipeline.results.figures import traces_figure
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.population import FEWEST_EFFECTIVE_DRAWS, R_HAT_LIMIT
from reviewer.screens.results.findings import FindingsPage, LiveFindings
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, Number, Stat, button
from reviewer.widgets.layout import STRETCH, Card, Pages, boxed, column, form, row
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.paper.saving import SAVE_TIP, ask_to_save, screen_palette
from reviewer.widgets.plot import Plot
from reviewer.widgets.text import Text, explain

_LARGEST_SEED = 2**53


def _prior(caption: str, tip: str) -> Number:
    return Number(caption, LEAST_PRIOR, 1e9, 1, decimals=3, tip=tip, trimmed=True)


class SamplerPage(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        beta = "of the beta prior on the share of the smaller file that links; 1 and 1 make it flat."
        self.boxes = {
            "chains": Number(
                "Separate runs (chains)", 1, MAX_CHAINS, tip="Independent runs, which should come to agree."
            ),
            "sweeps": Number(
                "Draws in each (sweeps)",
                FEWEST_SWEEPS,
                MAX_SWEEPS,
                step=500,
                tip="In each chain. A sweep draws every link afresh; the first quarter are discarded.",
            ),
            "seed": Number("Seed", 0, _LARGEST_SEED, tip="The same seed gives the same draws."),
            "prior_links": _prior("Prior links, a", f"The first count {beta}"),
            "prior_nonlinks": _prior("Prior nonlinks, b", f"The second count {beta}"),
            "prior_m": _prior(
                "Prior among matches, m", "The Dirichlet prior's count at each level of agreement in matches."
            ),
            "prior_u": _prior("Prior among nonmatches, u", "The same for nonmatches."),
        }
        self.model_terms = QCheckBox("Draw from the fitted model")
        explain(
            self.model_terms,
            "Give each pair the odds that the fit gives it, with every term and all that labels taught. "
            "Unticked, this is Sadinle's model alone, which takes some housemates for matches.",
        )
        self.run = button("Run the sampler", live.run_sampler)
        settings = Card(
            "Settings",
            form(*((box.accessibleName(), box) for box in self.boxes.values())),
            self.model_terms,
            self.run,
            STRETCH,
        )
        self.r_hat = Stat(
            "Agreement of runs (R-hat)",
            "Compares the spread between chains with that within them, for the overlap and each field's m. "
            f"Near 1 they agree; above {R_HAT_LIMIT} they do not.",
        )
        self.effective = Stat(
            "Effective draws",
            "How many independent draws of the overlap the chains are worth. An interval needs at least "
            f"{FEWEST_EFFECTIVE_DRAWS}.",
        )
        self.verdict, self.plot = Notice(), Plot("Traces of the chains")
        self.traced = Choice("Trace", tip="One line for each chain. Settled chains overlap, with no drift.")
        self.traced.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.plot.setMinimumHeight(200)
        save = button("Save figure…", self._save_figure, "quiet", tip=SAVE_TIP)
        traces = Card(
            "", row(Text("Trace of", "heading"), self.traced, STRETCH, save), self.plot, grow=self.plot
        )
        figures = Card("", row(self.r_hat, self.effective, STRETCH, gap=16), self.verdict)
        self.diagnostics = boxed(column(figures, traces, grow=traces))
        self.empty = EmptyState("No draws", "")
        self._pages = Pages(self.empty, self.diagnostics)
        layout = row(settings, self._pages)
        layout.setStretch(0, 2)
        layout.setStretch(1, 5)
        self.setLayout(layout)
        self._show_settings(self.analysis.spec.seed)
        for box in self.boxes.values():
            box.setMinimumWidth(box.fontMetrics().horizontalAdvance("0" * 9))
            box.valueChanged.connect(self._choose)
        self.model_terms.clicked.connect(self._choose)
        self.traced.chosen.connect(self._show_traces)
        live.working_changed.connect(self._enable)

    def show_findings(self, found: Findings) -> None:
        draws = found.draws
        self._show_settings(found.analysis.spec.seed)
        self._enable()
        self._pages.turn_to(self.empty if draws is None else self.diagnostics)
        if draws is None:
            self.empty.advice.setText(found.not_bayesian or "Run the sampler to see its chains here.")
            return
        convergence = draws.population.convergence
        self.r_hat.show_value(
            f"{convergence.worst_r_hat:.3f}", f"at worst; {convergence.r_hat:.3f} for the overlap"
        )
        self.effective.show_value(
            formats.count(convergence.effective_draws), f"{draws.population.draws:,} kept"
        )
        if draws.stale:
            self.verdict.say(f"These draws are stale: since they were made, {draws.stale}.", "warning")
        else:
            self.verdict.say(convergence.sentence, "success" if convergence.settled else "warning")
        fields = [(at, f"m of {rate.field}") for at, rate in enumerate(draws.population.noise)]
        self.traced.set_options([(None, "People in both files"), *fields])
        self._show_traces()

    def _show_settings(self, project_seed: int) -> None:
        settings = self.live.sampler
        for name, box in self.boxes.items():
            value = getattr(settings, name)
            if box.value() != (value := project_seed if value is None else value):
                box.show_value(value)  # only then, or new labels would wipe what is being typed
        self.model_terms.setChecked(settings.model_terms)

    def _enable(self) -> None:
        found = self.live.value
        self.run.setEnabled(not self.live.working and not (found and found.not_bayesian))

    def _choose(self) -> None:
        numbers = {
            name: box.value() if box.decimals() else int(box.value()) for name, box in self.boxes.items()
        }
        self.live.choose_sampler(SamplerSettings(**numbers, model_terms=self.model_terms.isChecked()))  # type: ignore[arg-type]

    def _show_traces(self) -> None:
        if self.live.value and (draws := self.live.value.draws):
            self.plot.show_figure(traces_figure(draws, self.traced.value(), screen_palette()))

    def _save_figure(self) -> None:
        if self.live.value and (draws := self.live.value.draws):
            paint = traces_figure(draws, self.traced.value())
            ask_to_save(self, self.workspace, paint, "traces")
