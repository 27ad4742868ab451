"""The commands by which files are linked without their names."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import Overwrite, progress_bar, refuse_to_overwrite
from engine.errors import PairdeskError
from engine.spec.files import DateOrder, Source
from engine.spec.linkage import read_spec
from engine.spec.origins import origin

commands = typer.Typer()
tokens = typer.Typer(no_args_is_help=True, help="Turn files into keyed tokens, to link without names.")
commands.add_typer(tokens, name="tokens")


@tokens.command()
def key(
    out: Annotated[Path, typer.Option(metavar="KEY", help="The new file. Only you can read it.")],
    spec: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Its fields are encoded. By default name, birth date, sex, address."
        ),
    ] = None,
) -> None:
    """Make the secret that two organisations share.

    \b
    Example:
      pairdesk tokens key --spec trial/spec.toml --out study.key
    """
    from engine.pipeline.linking.tokens import make_key

    made = make_key(read_spec(spec).fields if spec else None, out)
    print(f"Wrote the key {made.fingerprint} to {out}, for: {', '.join(one.name for one in made.fields)}.")
    print("Give it only to those who hold records, and never with the tokens.")


@tokens.command()
def make(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Your records: a file, or URL#TABLE.")],
    key: Annotated[Path, typer.Option("--key", metavar="KEY", help="The shared secret.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The tokens, as .csv or .parquet.")],
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="It leaves as it is, but for --crosswalk.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Rows that share it leave as one, with it as the id.")
    ] = None,
    crosswalk: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Send random stand-ins for the ids, and keep whose they are here."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="Where a field is; with no column, leave it out. Repeat."),
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read dates that could be day-first or month-first.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of text, such as cp1250.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a file's ids and tokens, and nothing else.

    `link` takes such files with no spec.

    \b
    Example:
      pairdesk tokens make patients.csv --key study.key --id MRN --out tokens.csv
    """
    from engine.pipeline.linking.tokens import make_tokens

    if wrong := [one for one in column or () if "=" not in one]:
        raise PairdeskError(f'--column takes FIELD=COLUMN, as in surname=LNAME; not "{wrong[0]}".')
    refuse_to_overwrite(out, overwrite)
    chosen = dict(one.split("=", 1) for one in column or ())
    source = Source(id_column, person_column=person, encoding=encoding, date_order=date_order)
    with progress_bar() as progress:
        made = make_tokens(origin(file), source, key, out, crosswalk, chosen, progress)
    print(*made.remarks, sep="\n  ")
