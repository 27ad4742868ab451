"""The figures of Winkler (2002), drawn on any matplotlib Figure and saved as PNG, SVG or PDF."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import NullLocator

from engine.decide.cumulative import TAIL, Cumulative
from engine.decide.histogram import Histogram
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.store.files import save_output

Paint = Callable[[Figure], object]

# With no date in them, the same figure is the same file.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
FORMATS = tuple(_METADATA)
_LINE_STYLES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (8, 3)), (0, (2, 1)))
_LONGEST_NAME = 28


@dataclass(frozen=True)
class Palette:
    """A figure's colours, safe for the colour-blind. Lines differ in their dashes too."""

    match: str = "#0b6bb5"
    nonmatch: str = "#bf4a08"
    review: str = "#8a6100"
    good: str = "#08775a"
    bars: str = "#b9c3d1"
    muted: str = "#586577"

    @property
    def series(self) -> tuple[str, ...]:
        return (self.match, self.nonmatch, self.good, self.review, "#b86fae", self.muted, "#2aa5b8")


ON_PAPER = Palette()


def draw_histogram(
    figure: Figure, histogram: Histogram, cutoffs: Cutoffs | None, palette: Palette = ON_PAPER
) -> None:
    """Log frequency against weight, as in Figure 1."""
    draw_regions(figure, {"": histogram}, cutoffs, palette)


def draw_regions(
    figure: Figure, regions: Mapping[str, Histogram], cutoffs: Cutoffs | None, palette: Palette = ON_PAPER
) -> None:
    """Histograms side by side on the same scales, as in Figure 2."""
    rows = ceil(len(regions) / 3)
    columns = ceil(len(regions) / rows)
    tallest = max(float(histogram.pairs.max(initial=1)) for histogram in regions.values())
    legend: dict[str, Artist] = {}
    for at, (name, histogram) in enumerate(regions.items()):
        axes = figure.add_subplot(rows, columns, at + 1)
        _histogram(axes, histogram, cutoffs, palette)
        axes.set_ylim(0.5, 3 * tallest)
        axes.set_title(_short(name))
        axes.set_xlabel("Weight" if at >= len(regions) - columns else "")
        axes.set_ylabel("" if at % columns else "Pairs (log scale)")
        axes.tick_params(labelleft=at % columns == 0)
        handles, captions = axes.get_legend_handles_labels()
        legend.update(zip(captions, handles, strict=True))
    figure.legend(legend.values(), list(legend), loc="outside lower center", ncols=3, frameon=False)


def _histogram(axes: Axes, histogram: Histogram, cutoffs: Cutoffs | None, palette: Palette) -> None:
    edges = histogram.edges
    centres = (edges[:-1] + edges[1:]) / 2
    axes.stairs(histogram.pairs, edges, fill=True, color=palette.bars, label="All pairs")
    axes.plot(centres, histogram.matches, color=palette.match, label="Expected matches")
    axes.plot(centres, histogram.nonmatches, "--", color=palette.nonmatch, label="Expected nonmatches")
    for counts, marker, colour, caption in (
        (histogram.labelled_matches, "o", palette.match, "Labelled matches"),
        (histogram.labelled_nonmatches, "x", palette.nonmatch, "Labelled nonmatches"),
    ):
        if counts.any():
            axes.plot(centres[counts > 0], counts[counts > 0], marker, color=colour, ms=4, label=caption)
    if cutoffs is not None:
        axes.axvspan(cutoffs.lower, cutoffs.upper, color=palette.review, alpha=0.18, lw=0, label="For review")
        for weight, caption, side in ((cutoffs.lower, "L ", "right"), (cutoffs.upper, " U", "left")):
            axes.axvline(weight, color=palette.review, linewidth=1)
            axes.text(weight, 0.98, caption, transform=axes.get_xaxis_transform(), ha=side, va="top")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.spines[["top", "right"]].set_visible(False)


def draw_cumulative(
    figure: Figure, models: Mapping[str, Cumulative], tails: bool = False, palette: Palette = ON_PAPER
) -> None:
    """Estimates against truth, as in Figures 3 to 11. With `tails`, only the part where cutoffs fall."""
    titles = {"matches": "Matches, from the lowest weight", "nonmatches": "Nonmatches, from the highest"}
    reach = TAIL if tails else 1.0
    for axes, (kind, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        lines = axes.plot([0, 1], [0, 1], color=palette.bars, linewidth=3)
        for at, cumulative in enumerate(models.values()):
            curve, style = getattr(cumulative, kind), at % len(_LINE_STYLES)
            lines += axes.plot(curve.true, curve.estimated, ls=_LINE_STYLES[style], c=palette.series[style])
        axes.set(title=title, xlabel="True cumulative share", ylabel="Estimated")
        axes.set(xlim=(0, reach), ylim=(0, min(2 * reach, 1)))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, ["Truth", *map(_short, models)], loc="outside right upper", frameon=False)


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def figure_bytes(paint: Paint, file_format: str, inches: tuple[float, float] = (9.0, 4.8)) -> bytes:
    figure = Figure(figsize=inches, layout="constrained")
    paint(figure)
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a user's "$" is not mathematics
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "pairdesk"}):
        figure.savefig(content, format=file_format, dpi=200, metadata=_METADATA[file_format])
    return content.getvalue()


def figure_format(path: Path) -> str:
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise PairdeskError(f'A figure\'s name must end in .png, .svg or .pdf, which "{path.name}" does not.')
    return file_format


def save_figure(paint: Paint, path: Path) -> None:
    save_output(path, figure_bytes(paint, figure_format(path)))
