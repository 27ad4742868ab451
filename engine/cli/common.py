"""Arguments and output that several commands share."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import list2cmdline
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.errors import PairdeskError
from engine.plural import counted
from engine.progress import Progress, silent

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
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True) as bar:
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
    from engine.pipeline.results.known_nonmatches import known_false_at

    cutoffs, tally = analysis.cutoffs, analysis.ranking.tally(analysis.cutoffs)
    print(
        f"At cutoffs {cutoffs.lower:g} and {cutoffs.upper:g}: {counted(tally.links, 'link')} "
        f"({tally.false_match_rate:.2%} expected false{analysis.doubt and ', ' + analysis.doubt}), "
        f"{counted(backlog(analysis).left, 'pair')} to review. That rate is the model's own estimate."
    )
    if known := known_false_at(analysis, cutoffs):
        print(f"Known nonmatches, the other candidates of linked records, point to {known.rate:.2%}.")
    for warning in (*analysis.warnings, *sample_estimates(analysis, cutoffs).disagreements):
        print(f"Warning: {warning}")
    if analysis.doubt:
        print("To see the pairs, open the Model screen, or export and read suspects.csv.")


def name_next_step(analysis: "Analysis") -> None:
    """The step that the application would offer, with its commands."""
    from engine.pipeline.results.checking import FEWEST_QUESTIONS, SAMPLE
    from engine.pipeline.results.standing import standing

    found, name = standing(analysis), str(analysis.project.folder)
    project = list2cmdline([name]) if os.name == "nt" else shlex.quote(name)
    if found.next_step == "check":
        lines = [
            "Next: check a few pairs, since the model can be wrong without knowing. Three minutes in",
            f"  pairdesk-gui {project}",
            "or, without a window, fill in the label column of a sample, and refit:",
            f"  pairdesk sample {project} --size {FEWEST_QUESTIONS + SAMPLE} --out to-label.csv",
            f"  pairdesk import-labels {project} to-label.csv --reviewer NAME",
            f"  pairdesk refit {project}",
        ]
    elif found.next_step != "export":
        waiting = counted(found.to_review or found.to_rule_on, "pair")
        verb = "review" if found.to_review else "rule on"
        lines = [f"Next: {verb} {waiting}, then export:", f"  pairdesk-gui {project}"]
    else:
        lines = ["Next: export."]
    export = [f"  pairdesk export {project} --out results"] * (found.next_step != "check")
    print(*lines, *export, sep="\n")


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise PairdeskError(f"{path} already exists. Choose another name, or add --overwrite.")
