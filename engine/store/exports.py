"""What the project remembers of its exports: their entity numbers and links, and the rules for people."""

from dataclasses import dataclass, fields
from pathlib import Path

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.decide.numbering import NumberChanges
from engine.spec.fields import Field
from engine.spec.people import PeopleSpec
from engine.store.files import load_arrays, publishing, read_file, save_arrays, write_atomically
from engine.store.format import migrate
from engine.store.migrations import export_arrays
from engine.store.project import Project, StaleState, State, reading, writing


class Files(msgspec.Struct, frozen=True):
    """One version of the project's records, with the fields by which they are recognised."""

    records_a: str
    records_b: str | None
    fields: tuple[Field, ...]

    @classmethod
    def of(cls, state: State) -> "Files":
        return cls(state.records_a, state.records_b, state.spec.fields)

    @property
    def names(self) -> tuple[str, str | None]:
        return self.records_a, self.records_b


class ExportHeading(msgspec.Struct, frozen=True):
    serial: int  # from 1
    files: Files
    fit: str
    rule: str
    links: int
    given_before: int  # the highest number given by earlier exports
    given: int
    earlier: tuple[Files, ...] = ()  # where the absent records were last seen
    saved_at: str = ""  # shown to people; never used to order anything
    changes_since: int | None = None  # the export that its changes lead on from; None for the one before
    called_same: tuple[int, ...] = ()  # the origins of changed records that someone had said were the same


@dataclass(frozen=True, eq=False)
class PastExport:
    """Records are counted through the first file, and then the second."""

    heading: ExportHeading
    number: Ints  # each record's
    owned: Ints  # as in `Holdings`
    since: Ints
    absent: Ints  # (5, records that have left) a place in `heading.earlier`, a row there, and those three
    a: Ints  # the links' rows
    b: Ints
    weight: Floats
    changes: NumberChanges


class Given(msgspec.Struct, frozen=True):
    """A note kept apart from the exports, so that the loss of one is noticed and gives no number twice."""

    serial: int  # of the last export
    highest: int  # number
    published: int  # the last export whose files are known to have been written


_ARRAYS = [one.name for one in fields(PastExport) if one.name not in ("heading", "changes")]


def _folder(project: Project, serial: int) -> Path:
    return project.folder / "exports" / f"{serial:06}"


def export_serials(project: Project) -> list[int]:
    return sorted(int(path.name) for path in project.folder.glob("exports/[0-9]*") if path.name.isdigit())


def load_heading(project: Project, serial: int) -> ExportHeading:
    path = _folder(project, serial) / "manifest.json"
    with reading(path):
        return msgspec.json.decode(path.read_bytes(), type=ExportHeading)


def load_changes(project: Project, serial: int) -> NumberChanges:
    path = _folder(project, serial) / "changes.npz"
    with reading(path):
        return NumberChanges(**load_arrays(path))


def load_export(project: Project, serial: int) -> PastExport:
    path = _folder(project, serial) / "arrays.npz"
    with reading(path):
        arrays = export_arrays(load_arrays(path))
        parts = {name: arrays[name] for name in _ARRAYS}
    return PastExport(load_heading(project, serial), changes=load_changes(project, serial), **parts)


def save_export(project: Project, export: PastExport) -> None:
    """Only one writer gets a serial, so no number can be given twice."""
    with writing(project.folder):
        migrate(project.folder)
        try:
            with publishing(_folder(project, export.heading.serial)) as folder:
                save_arrays(
                    folder / "arrays.npz", {name: np.asarray(getattr(export, name)) for name in _ARRAYS}
                )
                save_arrays(folder / "changes.npz", vars(export.changes))
                (folder / "manifest.json").write_bytes(msgspec.json.encode(export.heading))
        except FileExistsError:
            raise StaleState(
                "Someone else has just exported this project, and so given out person numbers. Export again."
            ) from None


def load_given(project: Project) -> Given:
    """Where no export has left this note, as in format 2, the last one is taken at its word."""
    path = project.folder / "numbers.json"
    if path.exists():
        with reading(path):
            return msgspec.json.decode(read_file(path), type=Given)
    last = max(export_serials(project), default=0)
    return Given(last, load_heading(project, last).given if last else 0, last)


def save_given(project: Project, given: Given) -> None:
    with writing(project.folder):
        write_atomically(project.folder / "numbers.json", msgspec.json.encode(given))


def lost_exports(project: Project) -> tuple[str, ...]:
    """A sentence, if the project no longer has the last export that gave out numbers."""
    if (serial := load_given(project).serial) <= max(export_serials(project), default=0):
        return ()
    return (
        f"The project has lost exports/{serial:06}, which held the person numbers that were last given out. "
        "Those will go to no one else, but unless a backup puts it back first, their people get new ones.",
    )


def load_people_spec(project: Project) -> PeopleSpec:
    path = project.folder / "people.json"
    with reading(path):
        return msgspec.json.decode(path.read_bytes(), type=PeopleSpec) if path.exists() else PeopleSpec()


def save_people_spec(project: Project, spec: PeopleSpec) -> None:
    with writing(project.folder):
        write_atomically(project.folder / "people.json", msgspec.json.encode(spec))
