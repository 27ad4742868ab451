"""Backing up a project to one file, and restoring or mending it from that."""

from pathlib import Path

from engine.errors import PairdeskError
from engine.pipeline.project.erasure.remake import finish_erasure
from engine.plural import counted
from engine.progress import Progress, silent
from engine.store.backup import mend_from_backup, restore_backup, write_backup
from engine.store.files import clear_stages
from engine.store.project import Project


def back_up(folder: Path, path: Path, progress: Progress = silent) -> str:
    finish_erasure(Project(folder), progress)
    Project(folder).state()
    return f"Backed up {counted(write_backup(folder, path, progress), 'file')} to {path}."


def restore(path: Path, folder: Path, progress: Progress = silent) -> str:
    """A folder that holds the project already gets back what it has lost, and keeps all that is newer."""
    if (folder / "state").is_dir():
        mended = mend_from_backup(path, folder, progress)
        return (
            f"Put back: {', '.join(mended)}." if mended else "The project lacks nothing that the backup has."
        )
    clear_stages(folder)
    if folder.is_file() or any(
        one.name[0] != "." and one.resolve() != path.resolve() for one in folder.glob("*")
    ):
        raise PairdeskError(f"{folder} holds other files. Choose a new or empty folder.")
    restored = counted(restore_backup(path, folder, progress), "file")
    return f"Restored {restored} to {folder if folder.name else folder.resolve()}."
