"""A whole project as one zip file, and back."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.store.disk import flush_file, flush_name, patiently
from engine.store.files import MARKER, UNFINISHED_PREFIX, cause_in_words, read_file, replacing_output
from engine.store.integrity import is_damaged, project_files, set_aside
from engine.store.journal import append, decode, labels_folder
from engine.store.project import reading
from engine.store.receipts import mended_path


def write_backup(project: Path, path: Path, progress: Progress = silent) -> int:
    """Safe while people work: states are listed before their parts, and receipts before their journals."""
    if project.resolve() in path.resolve().parents:
        raise PairdeskError("Keep a backup outside the project's own folder.")
    with reading(project):
        first = {one: read_file(one) for one in project_files(project, ["state", "receipts"]) if one.exists()}
        rest = [
            one
            for one in project_files(project)
            if one.relative_to(project).parts[0] not in ("state", "receipts")
        ]
    with (
        replacing_output(path) as temporary,
        zipfile.ZipFile(
            temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        for one, content in first.items():
            archive.writestr(one.relative_to(project).as_posix(), content)
        for at, one in enumerate(rest):
            progress("Backing up", at / len(rest))
            patiently(partial(archive.write, one, one.relative_to(project).as_posix()))
    return len(first) + len(rest)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if MARKER not in archive.namelist():
                raise PairdeskError(f"{path.name} is not a backup of a Pairdesk project.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise PairdeskError(f"{path.name} is not a backup of a Pairdesk project, or is damaged.") from error
    except OSError as error:
        raise PairdeskError(f"Cannot restore from {path}: {cause_in_words(error)}.") from error


def restore_backup(path: Path, folder: Path, progress: Progress = silent) -> int:
    """Into a new or empty folder, whole or not at all. Counts the files."""
    with _opened(path) as archive:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(
            prefix=UNFINISHED_PREFIX, dir=folder.parent, ignore_cleanup_errors=True
        ) as stage:
            names = archive.namelist()
            for at, name in enumerate(names):
                progress("Restoring", at / len(names))
                flush_file(Path(archive.extract(name, Path(stage, "project"))))
            if folder.exists():
                folder.rmdir()
            patiently(partial(Path(stage, "project").rename, folder))
        flush_name(folder)
        return len(names)


def mend_from_backup(path: Path, folder: Path, progress: Progress = silent) -> list[str]:
    """Give a project back what it has lost, and name that. Nothing sound or newer is replaced."""
    with _opened(path) as archive, TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=folder) as stage:
        names, mended = [name for name in archive.namelist() if not name.endswith("/")], []
        states = [name for name in names if name.startswith("state/") and name.endswith("state.json")]
        sound = [name for name in states if (folder / name).exists() and not is_damaged(folder / name)]
        if any(archive.read(name) != (folder / name).read_bytes() for name in sound):
            raise PairdeskError(f"{path.name} is a backup of another project. Restore it to a new folder.")
        for at, name in enumerate(names):
            progress("Mending the project", at / len(names))
            saved = Path(archive.extract(name, stage))  # which keeps a name such as ../x inside the stage
            own = folder / saved.relative_to(stage)
            if (
                not name.startswith("receipts/")
                and _mend(folder, own, saved)
                and not own.name.startswith(".")
            ):
                mended.append(name)
        return mended


def _mend(project: Path, own: Path, saved: Path) -> bool:
    if own.parent == labels_folder(project) and own.exists():
        places = [one for one in (own, mended_path(own)) if one.exists()]
        have = {event.id for one in places for event in decode(one.read_bytes(), one.name)[0]}
        if not (lost := [event for event in decode(saved.read_bytes(), own.name)[0] if event.id not in have]):
            return False
        append(mended_path(own), lost)
        return True
    if own.exists():
        if not is_damaged(own):
            return False
        set_aside(project, own)
    own.parent.mkdir(parents=True, exist_ok=True)
    flush_file(saved)
    saved.replace(own)
    flush_name(own)
    return True
