"""Clearing a project's damaged parts out of the way, so that linking again makes sound ones."""

from pathlib import Path

from engine.errors import PairdeskError
from engine.pipeline.project.erasure.remake import finish_erasure
from engine.progress import Progress, silent
from engine.store.integrity import DAMAGED, faults, project_files, set_aside
from engine.store.migrations import incomplete_parts
from engine.store.patches import orphans
from engine.store.project import Project, writing

_FOLDERS_OF_PARTS = ("state", "runs", "fits", "look-alikes", "models", "exports")  # a part is a folder
_FOLDERS_OF_FILES = ("records", "samples", "lineage")


def repair(project: Project, progress: Progress = silent) -> tuple[str, ...]:
    """Gives a warning if anything was damaged. Nothing is deleted, and labels are never touched."""
    folder = project.folder
    if not project.exists():
        return ()
    finish_erasure(project, progress)
    with writing(folder):
        found = faults(project_files(folder, _FOLDERS_OF_PARTS + _FOLDERS_OF_FILES), progress)
        parts = sorted(
            {folder.joinpath(*path.relative_to(folder).parts[:2]) for path in found}
            | incomplete_parts(folder)
        )
        if lost := [part for part in parts if part.parent.name == "exports" and part == _newest(part.parent)]:
            raise PairdeskError(
                f"{lost[0]} is damaged, and holds the person numbers that were last given out. Mend "
                "the project from a backup, or delete that folder to go on from the export before it."
            )
        for part in parts:
            set_aside(folder, part)
        while unreadable := orphans(folder):
            parts += unreadable
            for part in unreadable:
                set_aside(folder, part)
    if not parts:
        return ()
    names = ", ".join(part.relative_to(folder).as_posix() for part in parts)
    sampled = any(part.parent.name == "samples" for part in parts)
    return (
        f'Damaged parts were moved to the folder "{DAMAGED}", and made again where needed: {names}.'
        + " Labels on a lost sample's pairs still count, but no longer as drawn at random." * sampled,
    )


def _newest(exports: Path) -> Path:
    return max(exports.glob("[0-9]*"))
