"""The commands that keep a register going: deliveries, rules, people, and what became of whom."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli.common import (
    Overwrite,
    ProjectFolder,
    describe_links,
    opened,
    progress_bar,
    refuse_to_overwrite,
)
from engine.errors import PairdeskError
from engine.plural import counted
from engine.spec.origins import origin
from engine.spec.people import value_rule

commands = typer.Typer()
_IN_FULL = 3  # of a record's candidates; for the terms of a lighter one, name both records

if TYPE_CHECKING:
    from engine.pipeline.results.explain import PairExplained


@commands.command()
def add(
    folder: ProjectFolder,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="New and corrected records: a file, or URL#TABLE.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose records they are, if the columns leave doubt.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of text, such as cp1250.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last delivery out again.")] = False,
) -> None:
    """Add a delivery, scored by the saved model.

    A record with a known id corrects the one that had it. Nothing is fitted, and every label stays.

    \b
    Example:
      pairdesk add census february.csv --source b
    """
    from engine.pipeline.linking.deliveries import SourceInDoubt, add_delivery, undo_delivery

    if undo == (file is not None):
        raise PairdeskError("Give a file to add, or --undo.")
    before = opened(folder)
    with progress_bar() as progress:
        try:
            after = (
                undo_delivery(before, progress)
                if file is None
                else add_delivery(before, origin(file), source, progress, encoding)
            )
        except SourceInDoubt as error:
            raise PairdeskError(f"{error} Say which with --source.") from error
    if undo:
        print(f"Took out {before.state.deliveries[-1].file}.", *after.state.kept, sep="\n")
    else:
        print(after.state.deliveries[-1], *after.state.deliveries[-1].notes, sep="\n")
    describe_links(after)


def _repeated(metavar: str, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=f"{meaning} Repeat for more.")


@commands.command()
def rules(
    folder: ProjectFolder,
    always: Annotated[list[str] | None, _repeated("FIELDS", "Link where these all agree, as in a,b.")] = None,
    never: Annotated[list[str] | None, _repeated("FIELDS", "Never link where these all differ.")] = None,
    only: Annotated[
        list[str] | None, _repeated("TEST", "Link only rows that pass, as in 'status is active'.")
    ] = None,
    never_if: Annotated[
        list[str] | None, _repeated("TESTS", "Never link where these hold, as in 'died before seen'.")
    ] = None,
    review_if: Annotated[list[str] | None, _repeated("TESTS", "Leave to a clerk where these hold.")] = None,
    remove: Annotated[list[int] | None, _repeated("N", "Remove the rule of this number.")] = None,
    pairs: Annotated[
        bool,
        typer.Option("--pairs", help="List the pairs on which a rule goes against the model or a label."),
    ] = False,
) -> None:
    """Show, add or remove rules. They outrank the model.

    TESTS are joined by "and". Each is a column of one file; before, after, equal, different, "within N
    days of" or "more than N years from"; and a column of the other. YEAR+MONTH+DAY makes a date of parts.

    A TEST of rows is a column; is, is not, is blank, is not blank, is at least or is at most; and a value.
    Part several values with |. To test one source only, start with its name and a colon.

    \b
    Example:
      pairdesk rules census --always national_id --never sex
    """
    from engine.pipeline.linking.rules import edited_rules, effect_in_words, effects_of_rules, set_rules
    from engine.pipeline.results.listing import list_rows

    analysis = opened(folder)
    wanted = edited_rules(
        analysis, always or (), never or (), only or (), remove or (), never_if or (), review_if or ()
    )
    if wanted != analysis.spec.rules:
        with progress_bar() as progress:
            analysis = set_rules(analysis, wanted, progress)
    for number, effect in enumerate(effects_of_rules(analysis), 1):
        print(f"{number}. {effect.rule}.\n   {effect_in_words(effect)}")
        for rows in (effect.against_model, effect.against_labels) if pairs else ():
            for one in list_rows(analysis, *rows):
                print(f"   {one.ids[0]}\t{one.ids[1]}\tweight {one.weight:.1f}\t{one.fate}")
    if not wanted:
        print("There are no rules.")
    describe_links(analysis)


@commands.command()
def people(
    folder: ProjectFolder,
    choose: Annotated[
        list[str] | None, _repeated("COLUMN=RULE", "The rule is commonest, newest, source:NAME or omit.")
    ] = None,
    dated_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The dates that say which record is newest.")
    ] = None,
) -> None:
    """Show or set the columns of people.csv, and their values.

    A column with a rule is in every export. Without --dated-by, the newest record is the one that came
    last.

    \b
    Example:
      pairdesk people census --choose street=newest --choose surname=source:a
    """
    from engine.pipeline.results.people import people_rules, person_columns, set_people_rules

    analysis = opened(folder)
    chosen = {
        column.strip(): value_rule(rule) for column, _, rule in (one.rpartition("=") for one in choose or ())
    }
    spec = (
        set_people_rules(analysis, chosen, dated_by)
        if chosen or dated_by is not None
        else people_rules(analysis)
    )
    for column in person_columns(analysis):
        print(f"{column.name}: {spec.rules.get(column.name, 'only if chosen for the export')}")
    print(
        "The newest record is the one "
        f"{f'with the latest {spec.dated_by}' if spec.dated_by else 'that came last'}."
    )


@commands.command()
def explain(
    folder: ProjectFolder,
    first: Annotated[str, typer.Argument(metavar="ID", help="A record's id, or SOURCE:ID.")],
    second: Annotated[str | None, typer.Argument(metavar="ID", help="Another, to weigh the two.")] = None,
) -> None:
    """Say why a record did or did not link.

    With two ids, weighs that pair, whether or not it was a candidate.

    \b
    Example:
      pairdesk explain census A0000017
    """
    from engine.pipeline.results import explain as stage

    analysis = opened(folder)
    if second is not None:
        _print_pair(stage.explain_pair(analysis, *stage.pair_named(analysis, first, second)))
        return
    for record in stage.records_named(analysis, first):
        found = stage.explain_record(analysis, record)
        print(f"{record}: {record.text}", found.fate, sep="\n")
        for at, pair in enumerate(found.pairs):
            print()
            _print_pair(pair, in_full=at < _IN_FULL or pair.listed.fate != "Not a link")
        print(f"\nLighter candidates, not shown: {found.more:,}.\n" if found.more else "")


def _print_pair(pair: "PairExplained", in_full: bool = True) -> None:
    listed = pair.listed
    weighed = f" Weight {listed.weight:.2f}, probability {listed.probability:.4f}." if pair.steps else ""
    print(f"{listed.fate}.{weighed}", *(f"  {one}: {one.text}" for one in pair.records), sep="\n")
    if not in_full:
        return
    for step in pair.steps:
        if step.detail or abs(step.weight) >= 0.005:
            print(f"  {step.weight:+z8.2f}  {step.title}{step.detail and ': ' + step.detail}")
    if pair.note:
        print(f"  {pair.note}")
    for heading, passes in (("Found by", pair.found_by), ("Missed by", pair.missed_by * (not pair.found_by))):
        for one in passes:
            print(f"  {heading}: {one}")


@commands.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="An export's folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A later one.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the list as a table instead.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """List the links gained and lost between two exports.

    \b
    Example:
      pairdesk diff january february --out changes.csv
    """
    from engine.pipeline.results.changes import export_differences, write_table

    found = export_differences(old, new)
    if out is not None:
        refuse_to_overwrite(out, overwrite)
        write_table(found.table, out, source=new / "summary.json")
    else:
        names = [name for name in found.table.column_names if name.startswith(("change", "id_", "source_"))]
        for row in found.table.select(names).to_pylist():
            print(*row.values(), sep="\t")
    print(found.sentence, *(f"Warning: {one}" for one in found.warnings), sep="\n")


@commands.command()
def changed(
    folder: ProjectFolder,
    same: Annotated[
        list[str] | None, _repeated("ID", "It is still the same person; or 'all' that wait.")
    ] = None,
    different: Annotated[list[str] | None, _repeated("ID", "It is now someone else.")] = None,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who says so.")] = "",
) -> None:
    """Say whether much-changed records are the same people.

    The model was in doubt about these. One that is the same person gets its labels and its number back.

    \b
    Example:
      pairdesk changed census --same A0000017 --reviewer Ada
    """
    from engine.pipeline.project.changed_records import answer_changes, changed_records, named_answers

    analysis = opened(folder)
    if same or different:
        analysis = answer_changes(analysis, named_answers(analysis, same or (), different or ()), reviewer)
    for one in (listed := changed_records(analysis)):
        print(f"{one.source}:{one.id}", one.answer, one.changes, sep="\t")
    print(f"Changed records that wait for an answer: {sum(one.is_same is None for one in listed):,}.")


@commands.command("set-aside")
def set_aside(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .xlsx or .parquet file.")],
    overwrite: Overwrite = False,
) -> None:
    """Write the labels that need a second look.

    Their ids now name other records than were read. Fill in the label column, then use import-labels.

    \b
    Example:
      pairdesk set-aside census --out second-look.csv
    """
    from engine.pipeline.clerical.second_looks import write_second_looks

    refuse_to_overwrite(out, overwrite)
    print(f"Wrote {counted(write_second_looks(opened(folder), out), 'pair')} to {out}.")


@commands.command()
def backup(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The backup, which is a zip file.")],
    overwrite: Overwrite = False,
) -> None:
    """Copy a whole project to one file.

    It holds the records, so guard it as you do them. Clerks can go on working meanwhile.

    \b
    Example:
      pairdesk backup census --out census.zip
    """
    from engine.pipeline.project.backups import back_up

    refuse_to_overwrite(out, overwrite)
    with progress_bar() as progress:
        said = back_up(folder, out, progress)
    print(said)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")],
    project: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or the project itself to mend it.")
    ],
) -> None:
    """Restore a backup, or mend a project from one.

    Mending puts back what is missing or damaged, and keeps everything newer.

    \b
    Example:
      pairdesk restore census.zip --project census
    """
    from engine.pipeline.project import backups

    with progress_bar() as progress:
        said = backups.restore(file, project, progress)
    print(said)
