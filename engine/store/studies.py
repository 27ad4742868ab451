"""The crosswalk of each study that has had a release: which records have which of its numbers."""

import shutil
from dataclasses import dataclass, fields
from pathlib import Path

import msgspec

from engine.arrays import Flags, Ints
from engine.store.files import content_name, load_arrays, publishing, save_arrays
from engine.store.format import migrate
from engine.store.project import Project, StaleState, reading, writing


class StudyHeading(msgspec.Struct, frozen=True):
    name: str
    releases: int


@dataclass(frozen=True, eq=False)
class Study:
    """People are counted 1, 2, 3 as in an export, and `codes` has the random number that stands for each."""

    heading: StudyHeading
    origin: Ints  # of each record that was ever released
    held: Ints  # (3, records) as in `Holdings`
    in_last: Flags  # whether the last release had the record
    codes: Ints  # entry 0 is unused


_ARRAYS = [one.name for one in fields(Study)[1:]]


def _folders(project: Project, name: str | None = None) -> list[Path]:
    return sorted(project.folder.glob(f"studies/{_stem(name) if name else '[0-9a-f]*'}-*"))


def _stem(name: str) -> str:
    return content_name(name.casefold().encode())


def _heading(folder: Path) -> StudyHeading:
    with reading(folder):
        return msgspec.json.decode((folder / "manifest.json").read_bytes(), type=StudyHeading)


def study_names(project: Project) -> list[str]:
    return sorted({_heading(folder).name for folder in _folders(project)})


def load_study(project: Project, name: str) -> Study | None:
    """Letter case makes no other study."""
    if not (folders := _folders(project, name)):
        return None
    with reading(folders[-1]):
        arrays = load_arrays(folders[-1] / "arrays.npz")
        return Study(_heading(folders[-1]), *(arrays[one] for one in _ARRAYS))


def save_study(project: Project, study: Study) -> None:
    """In place of the release before it. Of two writers, the second is refused."""
    name, before = study.heading.name, _folders(project, study.heading.name)
    with writing(project.folder):
        migrate(project.folder)
        try:
            if before and _heading(before[-1]).releases >= study.heading.releases:
                raise FileExistsError
            with publishing(
                project.folder / "studies" / f"{_stem(name)}-{study.heading.releases:06}"
            ) as folder:
                save_arrays(folder / "arrays.npz", {one: getattr(study, one) for one in _ARRAYS})
                (folder / "manifest.json").write_bytes(msgspec.json.encode(study.heading))
        except FileExistsError:
            raise StaleState(f'Someone else has just made a release to "{name}". Make yours again.') from None
    for folder in before:
        shutil.rmtree(folder, ignore_errors=True)
