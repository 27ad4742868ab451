"""The commands that judge a fit and draw it, as Winkler's paper does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.cli.common import Overwrite, ProjectFolder, opened, progress_bar, refuse_to_overwrite
from engine.errors import PairdeskError
from engine.spec.model import COMPARED_MODELS

commands = typer.Typer()


def _print_table(*rows: Sequence[str]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _check_destination(path: Path, overwrite: bool) -> None:
    from engine.pipeline.results.figures import figure_format

    figure_format(path)
    refuse_to_overwrite(path, overwrite)


@commands.command("compare-models")
def compare_models(
    folder: ProjectFolder,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true matches; without it, the labels judge.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"One of {', '.join(COMPARED_MODELS)}; repeat it. All by default."),
    ] = None,
    base: Annotated[
        Literal[2, 3, 5] | None, typer.Option(help="States of agreement in the paper's models.")
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save estimates against truth: .png, .svg or .pdf.")
    ] = None,
    tails: Annotated[bool, typer.Option("--tails", help="Draw only the tenth where cutoffs fall.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Set the project's fit beside other models. The project is not changed.

    \b
    Example:
      pairdesk compare-models census --truth truth.csv --model i1 --model g1 --figure fits.svg
    """
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results import paper
    from engine.pipeline.results.figures import comparison_figure, save_figure
    from engine.pipeline.results.paper import ERROR_LEVELS

    if unknown := [name for name in model or () if name not in COMPARED_MODELS]:
        raise PairdeskError(f'"{unknown[0]}" is not a model. Models: {", ".join(COMPARED_MODELS)}.')
    if figure:
        _check_destination(figure, overwrite)
    with progress_bar() as progress:
        analysis = open_analysis(folder, progress)
        if figure and truth is None and paper.labels_as_truth(analysis)[0] is None:
            raise PairdeskError("The figure needs a truth file, or labelled matches and nonmatches.")
        wanted = model or (COMPARED_MODELS if analysis.family.compares_fields else ())
        names = [name for name in COMPARED_MODELS if name in wanted]
        comparison = paper.compare_models(analysis, names, truth, base, progress)
    print(comparison.basis)
    header = ["Model", "Expected matches"]
    if comparison.curves:
        print("Links, and the share of matches found, where the true share of false links is at most:")
        header += [*(f"{level:.1%}" for level in ERROR_LEVELS), "Match tail gap", "Nonmatch tail gap"]
    rows = [
        [one.name, f"{one.expected_matches:,.0f}"]
        + [f"{level.links:,} ({level.share_of_matches:.3f})" for level in one.efficacy]
        + [f"{gap:.3f}" for gap in (one.cumulative.tail_gaps if one.cumulative else ())]
        for one in comparison.results
    ]
    _print_table(header, *rows)
    for result in comparison.results:
        for warning in result.fit.warnings:
            print(f"{result.name}: {warning}")
    if figure:
        save_figure(comparison_figure(comparison, tails), figure)
        print(f"Saved {figure}.")


@commands.command()
def residuals(
    folder: ProjectFolder,
    every: Annotated[bool, typer.Option("--all", help="List fields that fit the model too.")] = False,
) -> None:
    """Name the fields that depend on each other.

    Lists those that agree together more, or less, often than the model allows.

    \b
    Example:
      pairdesk residuals census
    """
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results import paper

    with progress_bar() as progress:
        found = paper.residuals(open_analysis(folder, progress), progress)
    rows = [
        [
            " and ".join(one.fields),
            one.among,
            *(f"{count:,.0f}" for count in (one.observed, one.expected)),
            f"{one.z:+.1f}",
            "dependent" if one.dependent else "fits",
        ]
        for one in found
        if one.dependent or every
    ]
    if rows:
        _print_table(["Fields", "Among", "Both agree", "Model expects", "z", "Verdict"], *rows)
    else:
        print("No two fields depend on each other beyond what the model allows.")


@commands.command()
def histogram(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The figure: .png, .svg or .pdf.")],
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column of the first file that gives regions.")
    ] = None,
    region: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A region to draw; repeat it. Else the six largest."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Save the histogram of weights, whole or by region.

    \b
    Example:
      pairdesk histogram census --out weights.pdf
    """
    from engine.pipeline.results.figures import save_figure, weights_figure
    from engine.pipeline.results.paper import divide_by_region

    if region and by is None:
        raise PairdeskError("--region needs --by, the column that gives each record's region.")
    _check_destination(out, overwrite)
    analysis = opened(folder)
    shown = None if by is None else divide_by_region(analysis, by).histograms(region or ())
    save_figure(weights_figure(analysis, shown), out)
    print(f"Saved {out}.")
