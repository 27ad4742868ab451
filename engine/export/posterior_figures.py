"""The posterior of the overlap, and the chains' traces, drawn on any matplotlib Figure."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from engine.bayes.population import Interval, Quality
from engine.bayes.posterior import Posterior
from engine.export.figures import ON_PAPER, Palette

_MARKERS = "vs^Do"
_MOST_BARS = 60
_MOST_POINTS = 1_000


def draw_overlap(
    figure: Figure,
    posterior: Posterior,
    interval: Interval,
    rules: Mapping[str, Quality],
    palette: Palette = ON_PAPER,
) -> None:
    """The draws of n12, with each rule's number of links on a line of its own below."""
    links = {title: quality.links for title, quality in rules.items()}
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=(7, len(links) + 1))
    low, high = int(posterior.overlap.min()), int(posterior.overlap.max())
    width = (high - low) // _MOST_BARS + 1
    edges = np.arange(low, high + width + 1, width) - 0.5
    top.stairs(np.histogram(posterior.overlap, edges)[0], edges, fill=True, color=palette.match)
    top.set(yticks=[], ylabel="Draws")
    top.tick_params(bottom=False)
    for place, count in enumerate(links.values()):
        bottom.plot([count, interval.mean], [place, place], color=palette.bars, linewidth=1)
        bottom.plot(count, place, _MARKERS[place % len(_MARKERS)], color=palette.nonmatch)
    bottom.set_yticks(range(len(links)), [f"{rule}: {count:,}" for rule, count in links.items()])
    bottom.set(ylim=(len(links) - 0.4, -0.6), xlabel="People in both files (shaded: 95% interval), and links")
    reach = (*links.values(), low, high)
    margin = max(0.04 * (max(reach) - min(reach)), 2)
    bottom.set_xlim(min(reach) - margin, max(reach) + margin)
    for axes in (top, bottom):
        axes.axvspan(interval.low - 0.5, interval.high + 0.5, color=palette.match, alpha=0.13, linewidth=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
    bottom.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    bottom.xaxis.set_major_formatter("{x:,.0f}")


def draw_traces(figure: Figure, posterior: Posterior, field: int | None, palette: Palette = ON_PAPER) -> None:
    """Each chain's overlap, or its m at exact agreement on one field, sweep by sweep."""
    axes: Axes = figure.add_subplot()
    traces = posterior.overlap_trace if field is None else posterior.agreement_trace[:, :, field]
    sweeps = np.arange(0, traces.shape[1], traces.shape[1] // (_MOST_POINTS + 1) + 1)
    for chain, trace in enumerate(traces):
        axes.plot(sweeps, trace[sweeps], color=palette.series[chain % len(palette.series)], lw=0.7, alpha=0.8)
    burn_in = posterior.settings.burn_in
    axes.axvspan(0, burn_in, color=palette.bars, alpha=0.35, linewidth=0)
    # The first sweeps climb from far away, and would flatten the rest.
    low, high = float(traces[:, burn_in:].min()), float(traces[:, burn_in:].max())
    margin = max((high - low) / 3, 1 if field is None else 1e-4)
    axes.set(xlim=(0, traces.shape[1]), ylim=(low - margin, high + margin))
    axes.set(xlabel="Sweep (shaded: burn-in)", ylabel="Overlap" if field is None else "m")
    if field is None:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
