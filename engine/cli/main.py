"""The `pairdesk` command: gathers the sub-commands, and turns a user's mistake into one plain message."""

import atexit
import gc
import multiprocessing
import sys
from typing import Annotated

import typer

from engine.cli import (
    export,
    import_pairs,
    labels,
    linking,
    paper,
    population,
    privacy,
    register,
    simulate,
    team,
    tokens,
)
from engine.errors import PairdeskError
from engine.memory import reuse_freed_memory
from engine.streams import write_utf_8
from engine.threads import keep_blas_to_one_thread

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # a pretty traceback would print field values
)
for module in (
    linking,
    labels,
    export,
    register,
    privacy,
    tokens,
    population,
    paper,
    import_pairs,
    simulate,
    team,
):
    app.add_typer(module.commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pairdesk {version('pairdesk')}")
        raise typer.Exit


@app.callback()
def pairdesk(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Probabilistic record linkage with clerical review. `pairdesk-gui` opens the same projects.

    \b
    To try it on simulated people:
      pairdesk simulate --records 5000 --out files
      pairdesk link files/a.csv files/b.csv --project census
      pairdesk export census --out results

    `pairdesk COMMAND --help` gives a command's options and an example.
    """


class _WithoutPandas:
    """An import hook, under which pandas seems not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _leave_pandas_unloaded() -> None:
    """Arrow looks for pandas at its first array, in case that is a Series, which in a command it never is.

    The import is a tenth of a small command's time. Whatever does need pandas still imports it.
    """
    import pyarrow

    sys.meta_path.insert(0, hook := _WithoutPandas())
    pyarrow.array([])
    sys.meta_path.remove(hook)


def main() -> None:
    multiprocessing.freeze_support()
    write_utf_8()
    keep_blas_to_one_thread()
    reuse_freed_memory()
    # Searching the libraries' lasting objects for garbage, also at exit, would be a tenth of a short command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if sys.argv[1:] and "--help" not in sys.argv:
        _leave_pandas_unloaded()
    try:
        app(prog_name="pairdesk")
    except PairdeskError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}." if error.filename else f"Error: {error}.")
    except MemoryError:
        sys.exit("Error: this machine ran out of memory. Use narrower blocking passes, or --scheduler.")
