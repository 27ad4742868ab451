"""The command that writes a linkage's results."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli import privacy
from engine.cli.common import FormatOption, Overwrite, ProjectFolder, progress_bar
from engine.decide.rules import RULE_NAMES, RULE_PARAMETERS, Rule, RuleName
from engine.errors import PairdeskError
from engine.spec.origins import database_table

commands = typer.Typer()


def _number(meaning: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="X", help=meaning)


def _column(flag: str, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="COLUMN", help=f"{meaning} Repeat for more.")


def _cover(meaning: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="TEXT", help=f"Add the report, with this {meaning}.")


@commands.command()
def export(
    folder: ProjectFolder,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where the files go.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="URL#TABLE", help="Write the links into a new table of a database.")
    ] = None,
    rule: Annotated[RuleName, typer.Option(help="How links are decided.")] = "cutoffs",
    false_match_rate: Annotated[
        float | None, _number("cutoffs: put the upper one where this share of links is expected to be false.")
    ] = None,
    missed_match_rate: Annotated[
        float | None,
        _number("cutoffs: put the lower one where this share of matches is expected to be missed."),
    ] = None,
    lower: Annotated[float | None, _number("cutoffs: the lower one, as a weight (the project's).")] = None,
    upper: Annotated[float | None, _number("cutoffs: the upper one, as a weight (the project's).")] = None,
    beta: Annotated[float | None, _number("f-score: above 1 favours recall, below 1 precision (1).")] = None,
    missed_link_loss: Annotated[float | None, _number("sadinle: the cost of a missed link (1).")] = None,
    false_link_loss: Annotated[
        float | None, _number("sadinle: the cost of linking a record with no match (1).")
    ] = None,
    wrong_partner_loss: Annotated[
        float | None, _number("sadinle: the cost of linking to the wrong record (2).")
    ] = None,
    reject_loss: Annotated[
        float | None, _number("sadinle: the cost of leaving a record to the clerks, such as 0.1 (never).")
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", help="augmented: how many candidates are added up (3).")
    ] = None,
    threshold: Annotated[float | None, _number("augmented: links must be likelier than this (0.2).")] = None,
    table_format: FormatOption = "csv",
    columns_a: Annotated[
        list[str] | None, _column("--column-a", "A column of the first file to add.")
    ] = None,
    columns_b: Annotated[
        list[str] | None, _column("--column-b", "A column of the second file to add.")
    ] = None,
    all_columns: Annotated[bool, typer.Option("--all-columns", help="Add every source column.")] = False,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Add each field's level, and the passes that found the pair.")
    ] = False,
    exact_text: Annotated[
        bool,
        typer.Option("--exact-text", help="In CSV, put no apostrophe before text that looks like a formula."),
    ] = False,
    report: Annotated[bool, typer.Option("--report", help="Add report.html, the methods report.")] = False,
    groups_a: Annotated[
        list[str] | None, _column("--group-a", "Report link rates by this column of the first file.")
    ] = None,
    groups_b: Annotated[
        list[str] | None, _column("--group-b", "Report link rates by this column of the second file.")
    ] = None,
    title: Annotated[str, _cover("title")] = "",
    author: Annotated[str, _cover("author")] = "",
    date: Annotated[str, _cover("date, as you write it")] = "",
    purpose: Annotated[str, _cover("purpose of the linkage")] = "",
    links_only: Annotated[
        bool,
        typer.Option("--links-only", help="Leave out person numbers, and the tables of people."),
    ] = False,
    trial: Annotated[
        bool, typer.Option("--trial", help="Give out no new person number, and keep no record.")
    ] = False,
    release: Annotated[
        bool,
        typer.Option(
            "--release", help="Write one file for a researcher: a row a person, under a study number."
        ),
    ] = False,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="release: whose numbers it has (the file's name).")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="release: whose people are the rows (the first file's)."),
    ] = None,
    columns: Annotated[list[str] | None, _column("--column", "release: a column, or SOURCE:COLUMN.")] = None,
    month: Annotated[list[str] | None, _column("--month", "release: dates, cut to the month.")] = None,
    year: Annotated[list[str] | None, _column("--year", "release: dates, cut to the year.")] = None,
    insist: Annotated[
        list[str] | None, _column("--insist", "release: a column, though it identifies people.")
    ] = None,
    linkages: Annotated[
        int, typer.Option(metavar="N", min=0, help="release: add a file of so many plausible linkages.")
    ] = 0,
    crosswalk: Annotated[
        bool, typer.Option("--crosswalk", help="release: write the ids behind a study's numbers instead.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the links, the people and a summary.

    The undecided pairs and unlinked records are written too. An option whose help starts with a rule's name
    goes with that rule; its default is in brackets.

    The rules sadinle, augmented and count run the sampler first, unless its draws are up to date.

    \b
    Example:
      pairdesk export census --out results --false-match-rate 0.01 --report --group-a sex
      pairdesk export census --release --study hearts --out hearts.csv --column sex --year born
    """
    chosen = _rule(
        rule,
        false_match_rate=false_match_rate,
        missed_match_rate=missed_match_rate,
        lower=lower,
        upper=upper,
        beta=beta,
        missed_link_loss=missed_link_loss,
        false_link_loss=false_link_loss,
        wrong_partner_loss=wrong_partner_loss,
        reject_loss=reject_loss,
        k=k,
        threshold=threshold,
    )
    if release:
        if out is None or any(
            (to, evidence, report, groups_a, groups_b, title, author, date, purpose, links_only, trial)
        ):
            raise PairdeskError("A release is one file: give --out FILE, and no option of the other files.")
        wrote = privacy.release(
            folder, out if out.suffix else out.with_suffix(f".{table_format}"), rule=chosen, study=study,
            source=source, of_files=None if all_columns else (columns_a or (), columns_b or ()),
            named={"whole": columns or (), "month": month or (), "year": year or (), "insist": insist or ()},
            linkages=linkages, crosswalk=crosswalk, exact_text=exact_text, overwrite=overwrite,
        )  # fmt: skip
        print(*wrote, sep="\n")
        return
    if any((study, source, columns, month, year, insist, linkages, crosswalk)):
        raise PairdeskError("The options whose help starts with release go with --release.")
    if out is None and to is None:
        raise PairdeskError("Say where the results go: --out FOLDER, --to URL#TABLE, or both.")
    table = None if to is None else database_table(to)
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results import export as pipeline
    from engine.pipeline.results.export import ExportExists
    from engine.pipeline.results.report import ReportCover
    from engine.pipeline.results.to_database import export_links

    with progress_bar() as progress:
        analysis = open_analysis(folder, progress)
        if all_columns:
            columns_a = analysis.a.columns.column_names
            columns_b = [] if analysis.deduplicating else analysis.b.columns.column_names
        options = pipeline.ExportOptions(
            rule=chosen,
            table_format=table_format,
            columns_a=tuple(columns_a or ()),
            columns_b=tuple(columns_b or ()),
            exact_text=exact_text,
            report=bool(report or groups_a or groups_b or title or author or date or purpose),
            groups=(*((False, name) for name in groups_a or ()), *((True, name) for name in groups_b or ())),
            overwrite=overwrite,
            cover=ReportCover(title, author, date, purpose),
            evidence=evidence,
            people=not links_only,
            trial=trial,
        )
        said = []
        try:
            if out is not None:
                pipeline.check_destination(out, overwrite)
            if table is not None:
                said.append(export_links(analysis, table, options, progress))
            if out is not None:
                exported = pipeline.export(analysis, out, options, progress)
                said += [f"Wrote {', '.join(exported.files)} to {out}.", *exported.remarks]
        except ExportExists as error:
            raise PairdeskError(f"{error} Choose another name, or add --overwrite.") from error
    print(*said, sep="\n")


def _rule(name: RuleName, **parameters: float | None) -> Rule:
    given = {parameter: value for parameter, value in parameters.items() if value is not None}
    for parameter in given:
        if parameter not in RULE_PARAMETERS[name]:
            owner = next(other for other in RULE_NAMES if parameter in RULE_PARAMETERS[other])
            raise PairdeskError(f"--{parameter.replace('_', '-')} goes with --rule {owner}, not {name}.")
    return Rule(name, **given)  # type: ignore[arg-type]
