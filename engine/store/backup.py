"""A whole project as one zip file, and back."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.store.access import guard_project, inherit
from engine.store.disk import flush_file, flush_name, patiently
from engine.store.files import MARKER, cause_in_words, make_folder, read_file, replacing_output, staging
from engine.store.integrity import is_damaged, project_files, set_aside
from engine.store.journal import append, decode, labels_folder
from engine.store.project import reading, writing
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
        replacing_output(path, project) as temporary,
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
def _unpacked(path: Path, folder: Path, progress: Progress) -> Iterator[Path]:
    """The backup's project on a stage in `folder`. One that was zipped again may be a folder deeper."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # as PowerShell writes them
            markers = [one for one in members if one.filename.split("/")[-1] == MARKER]
            if not markers:
                raise PairdeskError(f"{path.name} is not a backup of a Pairdesk project.")
            if markers[1:]:
                raise PairdeskError(f"{path.name} holds several projects. Unzip it, and open one.")
            with staging(folder) as stage:
                for at, member in enumerate(members):
                    progress("Restoring", at / len(members))
                    saved = Path(archive.extract(member, stage))  # which keeps a name such as ../x inside
                    if not member.is_dir():
                        flush_file(saved)
                yield next(stage.rglob(MARKER)).parent
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise PairdeskError(f"{path.name} is not a backup of a Pairdesk project, or is damaged.") from error
    except OSError as error:
        raise PairdeskError(f"Cannot restore from {path}: {cause_in_words(error)}.") from error


def restore_backup(path: Path, folder: Path, progress: Progress = silent) -> int:
    """Fill a new or empty folder, which stays the same folder, and count the files."""
    is_new = not folder.exists()
    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        guard_project(folder, [path])
        with _unpacked(path, folder, progress) as saved:
            count = len(project_files(saved))
            # The states go first: after a kill among these few renames, restoring again mends the rest.
            for part in sorted(saved.iterdir(), key=lambda part: (part.name != "state", part.name != MARKER)):
                patiently(partial(part.rename, folder / part.name))
        for part in sorted(folder.rglob("*")):
            inherit(part)
        flush_name(folder / MARKER)
        return count
    finally:
        with suppress(OSError):
            if is_new:
                folder.rmdir()  # only if nothing came of it


def mend_from_backup(path: Path, folder: Path, progress: Progress = silent) -> list[str]:
    """Give a project back what it has lost, and name that. Nothing sound or newer is replaced."""
    with _unpacked(path, folder, progress) as saved:
        names = [one.relative_to(saved).as_posix() for one in project_files(saved)]
        states = [name for name in names if name.startswith("state/") and name.endswith("/state.json")]
        sound = [name for name in states if (folder / name).exists() and not is_damaged(folder / name)]
        if any((saved / name).read_bytes() != (folder / name).read_bytes() for name in sound):
            raise PairdeskError(
                f"{path.name} is a backup of another project, or of this one before an erasure. Restore it "
                "to a new folder."
            )
        mended = []
        for at, name in enumerate(sorted(names, key=lambda name: name != MARKER)):
            progress("Mending the project", at / len(names))
            own = folder / name
            if not name.startswith("receipts/") and _mend(folder, own, saved / name) and own.name[0] != ".":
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
    make_folder(own.parent)
    saved.replace(own)
    inherit(own)
    flush_name(own)
    return True
