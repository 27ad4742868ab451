"""The version of a project folder's format, and the migration to the present one.

Format 2 only adds to format 1, and each new key defaults to what format 1 meant. So reading converts nothing,
and migrating is raising the number, which keeps earlier releases from misreading what is saved next.
"""

from pathlib import Path

import msgspec

from engine.errors import PairdeskError
from engine.store.files import MARKER as MARKER
from engine.store.files import read_file, write_atomically

FORMAT_VERSION = 2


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
    """Call before saving anything that an earlier format cannot hold. Raises OSError as a write would."""
    if format_of(folder) < FORMAT_VERSION:
        mark(folder)
