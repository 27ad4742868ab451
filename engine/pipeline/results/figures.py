"""A project's figures, each as a function that paints it on screen or on paper. Loads matplotlib."""

from collections.abc import Mapping
from functools import partial

from engine.decide.histogram import Histogram
from engine.export.figures import (
    ON_PAPER,
    Paint,
    draw_cumulative,
    draw_regions,
)
from engine.export.figures import Palette as Palette
from engine.export.figures import figure_format as figure_format
from engine.export.figures import save_figure as save_figure
from engine.export.posterior_figures import draw_overlap, draw_traces
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.paper import ModelComparison
from engine.pipeline.results.population import Draws


def weights_figure(
    analysis: Analysis, regions: Mapping[str, Histogram] | None = None, palette: Palette = ON_PAPER
) -> Paint:
    """The histogram of weights with the project's cutoffs: of all pairs, or of each region given."""
    shown = {"": analysis.histogram} if regions is None else regions
    return partial(draw_regions, regions=shown, cutoffs=analysis.cutoffs, palette=palette)


def comparison_figure(comparison: ModelComparison | None, tails: bool, palette: Palette = ON_PAPER) -> Paint:
    """Each model's estimated cumulative distributions against the true ones."""
    return partial(
        draw_cumulative, models=comparison.curves if comparison else {}, tails=tails, palette=palette
    )


def overlap_figure(found: Findings, palette: Palette = ON_PAPER) -> Paint:
    """The posterior of the number of people in both files, with each rule's count of links."""
    assert found.draws is not None
    posterior, interval = found.draws.posterior, found.draws.population.counts.overlap
    return partial(draw_overlap, posterior=posterior, interval=interval, rules=found.rules, palette=palette)


def traces_figure(draws: Draws, field: int | None, palette: Palette = ON_PAPER) -> Paint:
    """The chains' traces: of the overlap, or of one field's m."""
    return partial(draw_traces, posterior=draws.posterior, field=field, palette=palette)
