"""The command that opens pairs scored by another tool."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.cli.common import progress_bar
from engine.spec.linkage import Cardinality
from engine.spec.options import spec_with_options

commands = typer.Typer()


def _column(help_text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="COLUMN", help=help_text)


@commands.command("import-pairs")
def import_pairs(
    pairs: Annotated[
        Path, typer.Argument(metavar="PAIRS", help="Splink's predictions, or any table of id, id and score.")
    ],
    a: Annotated[Path, typer.Argument(metavar="A", help="The first file of people.")],
    project: Annotated[Path, typer.Option(metavar="DIR", help="The project folder. Labels in it are kept.")],
    b: Annotated[
        Path | None, typer.Argument(metavar="B", help="The second file, unless the pairs are duplicates.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="Each record's id in the files of people.")
    ] = None,
    id_a: Annotated[str | None, _column("In the pairs, the first record's id.")] = None,
    id_b: Annotated[str | None, _column("In the pairs, the second record's id.")] = None,
    score: Annotated[str | None, _column("In the pairs, the score.")] = None,
    scale: Annotated[
        Literal["probability", "log-odds", "log2-odds", "other"] | None,
        typer.Option(help="What the score is. Other: anything that rises with the chance of a match."),
    ] = None,
    first_dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Splink's source_dataset for the first file.")
    ] = None,
    cardinality: Annotated[Cardinality | None, typer.Option(help="One-to-one by default.")] = None,
    spec_file: Annotated[
        Path | None,
        typer.Option("--spec", metavar="FILE", help="How to read the files, and what clerks see."),
    ] = None,
) -> None:
    """Make a project from pairs that another tool scored.

    Then review, correct and export them as in any other project.

    \b
    Example:
      pairdesk import-pairs predictions.parquet a.csv b.csv --project checked
    """
    from engine.pipeline.linking import import_pairs as importer
    from engine.pipeline.linking.import_pairs import PairColumns, read_pair_table

    spec = spec_with_options(spec_file, id_column=id_column, cardinality=cardinality)
    columns = PairColumns(id_a, id_b, score, scale, first_dataset)
    with progress_bar() as progress:
        progress(f"Reading {pairs.name}", None)
        imported = importer.import_pairs(read_pair_table(pairs), columns, a, b, spec, project, progress)
    print(*imported.notes, *(f"Warning: {one}" for one in imported.analysis.fit.warnings), sep="\n")
