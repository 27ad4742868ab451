"""Commands for running a team of clerks, and for checking and auditing their work."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import (
    FormatOption,
    Overwrite,
    ProjectFolder,
    opened,
    progress_bar,
    refuse_to_overwrite,
)
from engine.errors import PairdeskError
from engine.plural import counted

commands = typer.Typer()
batch_commands = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Cut, assign, send out and merge batches of pairs."
)
commands.add_typer(batch_commands, name="batch")

Analyst = Annotated[str, typer.Option("--analyst", metavar="NAME", help="Your name, for the audit trail.")]
Clerk = Annotated[str, typer.Option("--clerk", metavar="NAME", help="Who is to read the pairs.")]
Numbers = Annotated[
    list[int], typer.Argument(metavar="NUMBER", help="Batches, as `batch list` numbers them.")
]


@batch_commands.command()
def cut(
    folder: ProjectFolder,
    analyst: Analyst,
    size: Annotated[int, typer.Option(metavar="N", help="Pairs in a batch.")] = 100,
    double_share: Annotated[
        float, typer.Option(metavar="X", help="The share that a second clerk reads too.")
    ] = 0.1,
    known_share: Annotated[
        float, typer.Option(metavar="X", help="Pairs with known answers to add, as a share.")
    ] = 0.0,
) -> None:
    """Cut the review queue into batches.

    \b
    Example:
      pairdesk batch cut census --size 200 --double-share 0.1 --analyst NAME
    """
    from engine.pipeline.clerical.team import BatchPlan, cut_batches

    batches = cut_batches(opened(folder), analyst, BatchPlan(size, double_share, known_share))
    pairs = sum(len(batch.pairs) for batch in batches)
    typer.echo(
        f"Cut batches {batches[0].number} to {batches[-1].number}, with {counted(pairs, 'pair')} to read."
    )


@batch_commands.command("list")
def list_batches(folder: ProjectFolder) -> None:
    """List the batches, with who holds each and how much of it is left.

    \b
    Example:
      pairdesk batch list census
    """
    from engine.pipeline.clerical.team import team_overview

    overview = team_overview(opened(folder))
    typer.echo(f"{'batch':>6}{'pairs':>8}{'left':>8}{'repeats':>9}  clerk")
    for batch in overview.batches:
        repeats = batch.second_reading_of or ""
        typer.echo(
            f"{batch.number:>6}{batch.pairs:>8,}{batch.waiting:>8,}{repeats:>9}  {batch.clerk}".rstrip()
        )
    typer.echo(f"In no batch: {overview.unbatched:,}. Awaiting adjudication: {len(overview.cases):,}.")


@batch_commands.command()
def assign(folder: ProjectFolder, numbers: Numbers, clerk: Clerk, analyst: Analyst) -> None:
    """Give batches to a clerk.

    \b
    Example:
      pairdesk batch assign census 1 3 --clerk NAME --analyst NAME
    """
    from engine.pipeline.clerical.team import assign_batches

    assign_batches(opened(folder), analyst, numbers, clerk)
    typer.echo(f"Assigned to {clerk}: {', '.join(map(str, numbers))}.")


@batch_commands.command()
def reclaim(folder: ProjectFolder, numbers: Numbers, analyst: Analyst) -> None:
    """Take batches back from their clerks. The labels given so far stay.

    \b
    Example:
      pairdesk batch reclaim census 3 --analyst NAME
    """
    from engine.pipeline.clerical.team import assign_batches

    assign_batches(opened(folder), analyst, numbers, None)
    typer.echo(f"Free again: {', '.join(map(str, numbers))}.")


@batch_commands.command()
def write(
    folder: ProjectFolder,
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="The batch.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The batch file; its name ends in .pairbatch.")],
    clerk: Clerk,
    analyst: Analyst,
    overwrite: Overwrite = False,
) -> None:
    """Write a batch as a file, for a clerk working offline.

    \b
    Example:
      pairdesk batch write census 1 --out one.pairbatch --clerk NAME --analyst NAME
    """
    from engine.pipeline.clerical.offline import write_batch_file

    refuse_to_overwrite(out, overwrite)
    pairs = write_batch_file(opened(folder), analyst, number, clerk, out)
    typer.echo(f"Wrote {out}, with {counted(pairs, 'pair')}. The clerk opens it with pairdesk-gui.")


@batch_commands.command()
def merge(
    folder: ProjectFolder,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Files that end in .answers.jsonl.")],
) -> None:
    """Merge the answers to batch files.

    They can be merged in any order, and any number of times.

    \b
    Example:
      pairdesk batch merge census one.answers.jsonl
    """
    from engine.pipeline.clerical.offline import merge_answers

    merged = merge_answers(folder, files)
    for line in merged.damage:
        typer.echo(line, err=True)
    typer.echo(f"Labels merged: {merged.labels:,}. Already there: {merged.already_there:,}.")


@commands.command()
def audit(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the three tables go.")],
    kind: FormatOption = "csv",
    overwrite: Overwrite = False,
) -> None:
    """Export who or what decided each link.

    The tables also say when, under which fit, and which verdicts were superseded.

    \b
    Example:
      pairdesk audit census --out audit
    """
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results.audit import audit_paths, export_audit

    for path in audit_paths(out, kind):
        refuse_to_overwrite(path, overwrite)
    with progress_bar() as progress:
        links = export_audit(open_analysis(folder, progress), out, kind, progress)
    typer.echo(f"Wrote the audit trail of {counted(links, 'link')} to {out}.")


@commands.command()
def check(folder: ProjectFolder) -> None:
    """Verify a project's records, fits, queue and journals. Changes nothing; exits 1 if anything is damaged.

    \b
    Example:
      pairdesk check census
    """
    from engine.pipeline.project.check import check_project

    with progress_bar() as progress:
        checkup = check_project(folder, progress)
    for line in checkup.remarks + checkup.problems:
        typer.echo(line)
    if checkup.problems:
        raise PairdeskError(f"{folder} is damaged, as listed above.")
    typer.echo("The project is sound.")
