"""Replacing one export by the next, so that a failure or a kill leaves the earlier one whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from engine.errors import PairdeskError
from engine.export.tables import TABLE_FORMATS
from engine.progress import Progress, silent
from engine.store.access import narrow
from engine.store.disk import flush_name, patiently, taking_turns
from engine.store.files import UNFINISHED_PREFIX, cause_in_words

SUMMARY = "summary.json"
REPORT = "report.html"
_TABLES = (
    "links",
    "review",
    "clusters",
    "unlinked_a",
    "unlinked_b",
    "suspects",
    "household_links",
    "duplicates",
    "people",
    "entity_changes",
)
_FILES = (*(f"{table}.{kind}" for table in _TABLES for kind in TABLE_FORMATS), REPORT, SUMMARY)


class ExportExists(PairdeskError):
    """The folder holds files that an export would replace."""


def export_files(folder: Path) -> list[str]:
    """The names in `folder` that belong to an export, with the summary last."""
    return [name for name in _FILES if (folder / name).exists()]


def check_destination(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise PairdeskError(f"{folder} is a file; an export needs a folder.")
    earlier = export_files(folder)
    for name in earlier:
        if (folder / name).is_dir():
            raise PairdeskError(f"{folder / name} is a folder, and an export needs that name for a file.")
    if earlier and not overwrite:
        raise ExportExists(f"{folder} already holds {', '.join(earlier)}.")


@contextmanager
def exporting(folder: Path, progress: Progress = silent, source: Path | None = None) -> Iterator[Path]:
    """Gives a folder to fill. Only when it is full do its files take the earlier export's place.

    They are no more open than their `source`, the project, or than the files that they replace.
    """
    stage = folder / f"{UNFINISHED_PREFIX}export"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        waiting = partial(progress, "Waiting for another export to this folder", None)
        with taking_turns(stage.with_suffix(".lock"), waiting), _staging(folder, stage) as new:
            narrow(stage, [source])
            yield new
            for file in new.iterdir():
                narrow(file, (source, folder / file.name))
    except (OSError, PairdeskError) as error:
        # A table's own error would name its place on the stage, which the user never chose.
        if isinstance(cause := error if isinstance(error, OSError) else error.__cause__, OSError):
            raise PairdeskError(f"Cannot export to {folder}: {cause_in_words(cause)}.") from cause
        raise


@contextmanager
def _staging(folder: Path, stage: Path) -> Iterator[Path]:
    new, old = stage / "new", stage / "old"
    try:
        _recover(folder, stage)
        stage.mkdir()
        new.mkdir()
        yield new
        old.mkdir()
        # The summary leaves first and arrives last: a folder that has one is never a mix of two exports.
        _move(export_files(folder)[::-1], folder, old)
        (stage / "cleared").touch()
        _move(export_files(new), new, folder)
        flush_name(folder / SUMMARY)
    finally:
        with suppress(OSError):
            _recover(folder, stage)


def _recover(folder: Path, stage: Path) -> None:
    """Undo an exchange that stopped halfway, and clear the stage."""
    if (stage / "new" / SUMMARY).exists():
        if (stage / "cleared").exists():
            _move(export_files(folder), folder, stage / "new")
            (stage / "cleared").unlink()
        _move(export_files(stage / "old"), stage / "old", folder)
    if stage.exists():
        shutil.rmtree(stage)


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        patiently(partial((source / name).replace, target / name))
