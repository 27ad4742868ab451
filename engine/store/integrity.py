"""Finding a project's damaged files, whichever part saved them, and setting them aside."""

import errno
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

import msgspec
import pyarrow as pa

from engine.progress import Progress, silent
from engine.store.checksums import checksum_path, is_altered, vouched_for
from engine.store.disk import patiently
from engine.store.files import UNFINISHED_PREFIX, make_folder, read_file

DAMAGED = "damaged"
_NOT_KEPT = ("cache", DAMAGED)
# What a reader raises on bytes that are not of its kind.
_MALFORMED = (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, msgspec.DecodeError)


def project_files(project: Path, only: Iterable[str] | None = None) -> list[Path]:
    """Every file that is worth keeping, or those in `only` some of the project's folders."""

    def refuse(error: OSError) -> None:
        if not (isinstance(error, FileNotFoundError) and project.is_dir()):
            raise error

    found = []
    for top in [project] if only is None else [project / name for name in only]:
        for folder, folders, files in os.walk(top, onerror=refuse):
            skipped = _NOT_KEPT if Path(folder) == project else ()
            folders[:] = [name for name in folders if _is_finished(name) and name not in skipped]
            found += [Path(folder, name) for name in files if _is_finished(name)]
    return sorted(found)


def _is_finished(name: str) -> bool:
    return UNFINISHED_PREFIX not in name


def faults(files: list[Path], progress: Progress = silent) -> dict[Path, str]:
    """The files that are "missing" or "damaged". One that merely cannot be read just now is an OSError."""
    found = {}
    for at, path in enumerate(files):
        progress("Checking the project's files", at / len(files))
        if (original := vouched_for(path)) is not None:
            if not original.exists() and path.exists():
                found[original] = "missing"
        elif is_damaged(path):
            found[path] = "damaged"
    return found


def is_damaged(path: Path) -> bool:
    """By its checksum if it has one, and by reading it as its kind of file."""
    try:
        if not path.name.startswith(".") and path.suffix in _READERS:  # macOS leaves ._NAME on shares
            _READERS[path.suffix](path)
        return is_altered(path)
    except _MALFORMED:
        return True
    except FileNotFoundError:
        return False
    except OSError as error:
        if error.errno not in (None, errno.EINVAL):  # Arrow's own errors, and a seek that makes no sense
            raise
        return True


def _read_json(path: Path) -> None:
    msgspec.json.decode(read_file(path))


def _read_archive(path: Path) -> None:
    with patiently(lambda: zipfile.ZipFile(path)) as archive:
        if archive.testzip():
            raise zipfile.BadZipFile


def _read_table(path: Path) -> None:
    with path.open("rb") as file:
        pa.ipc.open_file(file).read_all().validate(full=True)


_READERS: dict[str, Callable[[Path], None]] = {
    ".json": _read_json,
    ".npz": _read_archive,
    ".arrow": _read_table,
}


def set_aside(project: Path, part: Path) -> None:
    """Move a file or folder to the project's `damaged` folder, so that a sound one can take its name."""
    place = project / DAMAGED / part.relative_to(project)
    make_folder(place.parent)
    names = (place.with_name(f"{place.name}.{copy}") if copy else place for copy in count())
    free = next(name for name in names if not name.exists())
    if part.exists():
        patiently(lambda: part.rename(free))
    else:
        free.touch()  # in memory of it
    checksum_path(part).unlink(missing_ok=True)


def is_set_aside(project: Path, part: Path) -> bool:
    """Whether this part, named from the project's folder, was found damaged and never made again."""
    return not (project / part).exists() and (project / DAMAGED / part).exists()
