"""The command that brings in labels made elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import ProjectFolder

commands = typer.Typer()


@commands.command("import-labels")
def import_labels(
    folder: ProjectFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Columns id_a, id_b and label.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who gave the labels.")],
    known: Annotated[
        bool,
        typer.Option("--known", help="These answers are certain: they outrank clerks', and can test them."),
    ] = False,
) -> None:
    """Import labels: match, nonmatch or unsure. Rows with no label are skipped.

    \b
    Example:
      pairdesk import-labels census answers.csv --reviewer NAME
    """
    from engine.pipeline.clerical import label_files

    done = label_files.import_labels(folder, file, reviewer, known=known)
    for note in done.notes:
        typer.echo(note, err=True)
    typer.echo("\n".join(done.counts()))
