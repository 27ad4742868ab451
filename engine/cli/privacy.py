"""Erasing people, and the options of `export` that make a release for a researcher."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import ProjectFolder, opened, progress_bar, refuse_to_overwrite
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.plural import counted

commands = typer.Typer()


@commands.command()
def erase(
    folder: ProjectFolder,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Each record's id, or SOURCE:ID.")],
    analyst: Annotated[str, typer.Option(metavar="NAME", help="Who erases, for the audit trail.")],
    person: Annotated[bool, typer.Option("--person", help="Erase every record of the same people.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Take records out of a project and all its history.

    It shows first what will go, and asks. Other people keep their labels and numbers.

    \b
    Example:
      pairdesk erase census A0000017 --person --analyst Ada
    """
    from engine.pipeline.results import erase as stage

    analysis = opened(folder)
    with progress_bar() as progress:
        plan = stage.plan_erasure(analysis, ids, person, progress)
    print("To be erased:", *plan.records, sep="\n  ")
    print(plan.also)
    if plan.staying:
        print("These records of the same people stay, unless you add --person:", *plan.staying, sep="\n  ")
    print("It cannot reach:", *plan.out_of_reach, sep="\n  ")
    if not yes:
        print("Erase for good? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise PairdeskError("Nothing was erased. To go ahead without being asked, add --yes.")
    with progress_bar() as progress:
        stage.erase(analysis, plan, analyst, progress)
    print(f"Erased {counted(len(plan.records), 'record')}.")


def release(
    folder: Path,
    out: Path,
    *,
    rule: Rule,
    study: str | None,
    source: str | None,
    of_files: tuple[Sequence[str], Sequence[str]] | None,  # None for all their columns
    named: dict[str, Sequence[str]],
    linkages: int,
    crosswalk: bool,
    exact_text: bool,
    overwrite: bool,
) -> list[str]:
    """`named` are the arguments of `columns_named`."""
    from engine.pipeline.results.release import release as stage
    from engine.pipeline.results.release.columns import columns_named, source_columns

    for path in (out, *[stage.linkages_path(out)] * bool(linkages)):
        refuse_to_overwrite(path, overwrite)
    analysis, study = opened(folder), out.stem if study is None else study
    if crosswalk:
        return [stage.write_crosswalk(analysis, study, out, exact_text)]
    offered = source_columns(analysis)
    whole = (
        list(map(str, offered)) if of_files is None else list(of_files[0] if analysis.deduplicating else ())
    )
    if of_files and analysis.deduplicating and of_files[1]:
        raise PairdeskError("This project has no second file. Name a column as --column SOURCE:COLUMN.")
    if of_files and not analysis.deduplicating:
        sources = dict.fromkeys(one.source for one in offered)
        whole = [f"{one}:{name}" for one, names in zip(sources, of_files, strict=True) for name in names]
    columns = columns_named(offered, **named | {"whole": [*whole, *named["whole"]]})
    with progress_bar() as progress:
        options = stage.ReleaseOptions(study, source, columns, linkages, rule)
        return stage.write_release(analysis, out, options, progress, exact_text)
