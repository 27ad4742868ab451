"""The number of a project folder's format. `migrations.py` reads what earlier formats hold."""

from pathlib import Path

import msgspec

from engine.errors import PairdeskError
from engine.store.files import MARKER as MARKER
from engine.store.files import read_file, write_atomically

FORMAT_VERSION = 3


class _Marker(msgspec.Struct):
    format: int


def mark(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / MARKER, msgspec.json.encode(_Marker(FORMAT_VERSION)))


def format_of(folder: Path) -> int:
    """The project's format. Refuses one that is newer than this release's."""
    path = folder / MARKER
    try:
        version = msgspec.json.decode(read_file(path), type=_Marker).format
    except msgspec.DecodeError as error:
        raise PairdeskError(f"Part of the project is missing or damaged: {path} ({error}).") from error
    if version > FORMAT_VERSION:
        raise PairdeskError(f"{folder} was saved by a newer Pairdesk (format {version}).")
    return version


def migrate(folder: Path) -> None:
    """Raise the number before saving, so that no earlier release misreads the folder. May raise OSError."""
    if format_of(folder) < FORMAT_VERSION:
        mark(folder)
