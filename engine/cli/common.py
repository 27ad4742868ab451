"""Arguments and output that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from engine.errors import PairdeskError
from engine.plural import counted
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

ProjectFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The project folder.", show_default=False)]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output that is already there.")]
FormatOption = Annotated[
    Literal["csv", "xlsx", "parquet"], typer.Option("--format", help="The tables' file format.")
]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows progress on standard error when that is a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, done: float | None) -> None:
            if stage not in tasks:
                for finished in list(tasks):
                    bar.remove_task(tasks.pop(finished))
                tasks[stage] = bar.add_task(stage, total=None)
            if done is not None:
                bar.update(tasks[stage], total=1.0, completed=done)

        yield show


def opened(folder: Path) -> "Analysis":
    from engine.pipeline.project.analysis import open_analysis

    with progress_bar() as progress:
        return open_analysis(folder, progress)


def describe_links(analysis: "Analysis") -> None:
    from engine.pipeline.clerical.sample_rates import sample_estimates
    from engine.pipeline.project.backlog import backlog

    cutoffs, tally = analysis.cutoffs, analysis.ranking.tally(analysis.cutoffs)
    print(
        f"At cutoffs {cutoffs.lower:g} and {cutoffs.upper:g}: {counted(tally.links, 'link')} "
        f"({tally.false_match_rate:.2%} expected false{analysis.doubt and ', ' + analysis.doubt}), "
        f"{counted(backlog(analysis).left, 'pair')} to review."
    )
    for warning in (*analysis.warnings, *sample_estimates(analysis, cutoffs).disagreements):
        print(f"Warning: {warning}")
    if analysis.doubt:
        print("To see the pairs, open the Model screen, or export and read suspects.csv.")


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise PairdeskError(f"{path} already exists. Choose another name, or add --overwrite.")
