"""The command that makes files to practise on."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.errors import PairdeskError

commands = typer.Typer()


@commands.command()
def simulate(
    records: Annotated[int, typer.Option(help="Records in the first file.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Folder for a.csv, b.csv and truth.csv.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same files.")] = 0,
    difficulty: Annotated[
        Literal["urban", "suburban", "rural"],
        typer.Option(help="Suburban has the fewest errors, rural the most."),
    ] = "urban",
    records_b: Annotated[
        int | None, typer.Option(help="Records in the second file.", show_default="as in the first")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(help="People in both files.", show_default="3/4 of the smaller file")
    ] = None,
    households_per_block: Annotated[float, typer.Option(help="Mean size of a census block.")] = 6.5,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files already there.")] = False,
) -> None:
    """Simulate two census-like files, with the true matches.

    \b
    Example:
      pairdesk simulate --records 10000 --out sample
    """
    from engine.simulation import census as simulator

    if not overwrite and (taken := [name for name in simulator.FILE_NAMES if (out / name).exists()]):
        raise PairdeskError(f"{out / taken[0]} already exists. Choose another folder, or add --overwrite.")
    made = simulator.simulate(records, seed, difficulty, records_b, matches, households_per_block)
    simulator.write_simulation(made, out)
    typer.echo(
        f"Simulated {len(made.a):,} and {len(made.b):,} records with {len(made.truth):,} matches in {out}."
    )
