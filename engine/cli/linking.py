"""The commands that make, train and check a linkage.

Stages are imported inside each command, so that --help and a mistyped flag answer at once.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from engine.cli.common import (
    Overwrite,
    ProjectFolder,
    describe_links,
    name_next_step,
    progress_bar,
    refuse_to_overwrite,
)
from engine.errors import PairdeskError
from engine.plural import counted
from engine.spec.files import DateOrder
from engine.spec.linkage import Cardinality
from engine.spec.origins import origin

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

commands = typer.Typer()


@commands.command()
def link(
    a: Annotated[
        str, typer.Argument(metavar="A", help="The first file of people, or a database's URL#TABLE.")
    ],
    project: Annotated[Path, typer.Option(metavar="DIR", help="The project folder. Labels in it are kept.")],
    others: Annotated[
        list[str] | None,
        typer.Argument(metavar="B", help="The second file, and any more. Leave it out to find duplicates."),
    ] = None,
    id_column: Annotated[
        list[str] | None,
        typer.Option(
            "--id",
            metavar="COLUMN",
            help="What identifies a row: a column, or C1+C2. Once, or once for each file. Recognised if "
            "left out.",
        ),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Rows of a file that share this column are one person. Once, or once for each file.",
        ),
    ] = None,
    encoding: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Of text, such as cp1250 or auto. Once, or once for each file."),
    ] = None,
    spec_file: Annotated[
        Path | None,
        typer.Option(
            "--spec",
            metavar="FILE",
            help="Fields, blocking and model. Without it, the project's or proposed.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=2**31 - 1, help="For all random draws; 0 by default."),
    ] = None,
    cardinality: Annotated[
        Cardinality | None,
        typer.Option(help="One-to-one by default; many-to-one lets many of A link to one of B."),
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read dates that could be day-first or month-first.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or 'local' to start one here.")
    ] = None,
    duplicates: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A file that may hold a person twice. Repeat for more."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Score with this project's model and cutoffs; fit nothing."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Propose a set-up in place of the project's own.")
    ] = False,
) -> None:
    """Link two or more files, or find the duplicates in one.

    \b
    Example:
      pairdesk link a.csv b.csv --id id --project census
    """
    from engine.pipeline.linking.files import known_by
    from engine.pipeline.linking.request import LinkRequest, plan_request
    from engine.pipeline.linking.run import run
    from engine.pipeline.linking.saved_model import model_origin
    from engine.pipeline.linking.setup import set_up_notes

    origins = tuple(map(origin, (a, *(others or ()))))
    reading = {"id_column": id_column or (), "person_column": person or (), "encoding": encoding or ()}
    request = LinkRequest(
        origins, project, spec_file, cardinality, date_order, seed,
        tuple(duplicates or ()), model, fresh, scheduler, reading,
    )  # fmt: skip
    with progress_bar() as progress:
        analysis = run(plan_request(request, progress), progress)
    for table in dict.fromkeys((analysis.a, analysis.b)):
        print(
            f"{table.name}: {counted(len(table), 'record')}, known by {known_by(table)}",
            *table.notes,
            sep="\n  ",
        )
    notes = set_up_notes(analysis.a, None if analysis.deduplicating else analysis.b, analysis.spec.fields)
    print(f"Fields: {', '.join(field.name for field in analysis.spec.fields)}", *notes, sep="\n  ")
    compared = counted(analysis.comparisons.counts.sum(), "pair")
    print(
        f"Compared {compared}. The set-up is in {project / 'spec.toml'}.",
        *analysis.state.kept,
        *analysis.answers.strays.notes,
        sep="\n",
    )
    if model is None:
        describe_fit(analysis)
    else:
        print(model_origin(analysis))
        describe_links(analysis)
    name_next_step(analysis)


@commands.command()
def sample(
    folder: ProjectFolder,
    size: Annotated[int, typer.Option(metavar="N", min=1, help="How many pairs.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .xlsx or .parquet file.")],
    unlinked: Annotated[
        bool, typer.Option("--unlinked", help="Write N unlinked records, to measure the missed matches.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the next pairs worth labelling.

    They are the doubtful ones, and a random sample of all weights. Fill in the label column, then use
    import-labels. Pairs that were handed out and not answered come first.

    With --unlinked, each record has a row for each of its nearest records in the other file. Mark the one
    that matches, or else mark them all nonmatch.

    \b
    Example:
      pairdesk sample census --size 100 --out to-label.csv
    """
    from engine.pipeline.clerical.record_sample import write_record_sample
    from engine.pipeline.clerical.sampling import write_sample
    from engine.pipeline.project.analysis import open_analysis

    refuse_to_overwrite(out, overwrite)
    with progress_bar() as progress:
        analysis = open_analysis(folder, progress)
        count = (
            write_record_sample(analysis, size, out, progress)
            if unlinked
            else write_sample(analysis, size, out)
        )
    print(
        f"Wrote {counted(count, 'unlinked record' if unlinked else 'pair')} to {out}."
        + ("" if count == size else " There are no more to label.")
    )


@commands.command()
def refit(
    folder: ProjectFolder,
    label_weight: Annotated[
        str | None,
        typer.Option(
            "--lambda",
            metavar="X",
            help="How much labels count, from 0 to 1, or 'auto' to cross-validate. By default, as last time.",
        ),
    ] = None,
) -> None:
    """Fit the model again with every label so far.

    \b
    Example:
      pairdesk refit census --lambda 0.5
    """
    from engine.pipeline.linking import fitting
    from engine.pipeline.project.analysis import open_analysis

    chosen = None if label_weight is None else _parse_label_weight(label_weight)
    with progress_bar() as progress:
        before = open_analysis(folder, progress)
        model = before.spec.model if label_weight is None else replace(before.spec.model, label_weight=chosen)
        after = fitting.refit(before, model, progress)
    print(*fitting.what_moved(before, after), sep="\n")
    describe_fit(after)
    name_next_step(after)


def _parse_label_weight(text: str) -> float | None:
    if text.strip().lower() == "auto":
        return None
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise PairdeskError(f'--lambda takes a number from 0 to 1, such as 0.5, or "auto"; not "{text}".')


@commands.command()
def evaluate(
    folder: ProjectFolder,
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="True pairs (id_a, id_b), or for one file, id and entity.")
    ],
) -> None:
    """Measure the links against known answers. The project is not changed.

    \b
    Example:
      pairdesk evaluate census --truth truth.csv
    """
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results import evaluate as stage

    with progress_bar() as progress:
        analysis = open_analysis(folder, progress)
        result = stage.evaluate(analysis, stage.read_truth(analysis, truth))
    print(f"True pairs: {result.at_cutoffs.true_pairs:,} (the model expects {result.expected_matches:,.0f})")
    print(f"Kept by blocking: {result.blocking_recall:.2%}")
    for name, one in (("At the cutoffs", result.at_cutoffs), ("By the F-score rule", result.best_guess)):
        print(
            f"{name}: {counted(one.links, 'link')}, precision {one.precision:.4f}, recall {one.recall:.4f}, "
            f"F1 {one.f1:.4f}"
        )
    print(
        f"False matches at the cutoffs: {1 - result.at_cutoffs.precision:.2%} (the model expects "
        f"{result.expected_false_match_rate:.2%}); {counted(result.undecided, 'pair')} undecided."
    )


def describe_fit(analysis: "Analysis") -> None:
    fit = analysis.fit
    print(f"The fit stopped after {counted(fit.iterations, 'iteration')}: {fit.stop_reason}.")
    if fit.label_count:
        how = "cross-validated" if fit.model.label_weight is None else "as chosen"
        print(f"It has learnt from {counted(fit.label_count, 'label')}, at λ = {fit.label_weight:g} ({how}).")
    describe_links(analysis)
