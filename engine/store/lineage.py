"""For each version of the files, which earlier record each one continues; and answers to the doubts."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.store.files import (
    content_name,
    load_arrays,
    opened_arrays,
    read_file,
    save_arrays,
    write_atomically,
)
from engine.store.project import Project, reading, writing


@dataclass(frozen=True, eq=False)
class Lineage:
    """A record's origin is a number that it keeps in every version of the files, whatever its id or place."""

    origin: Ints  # for each record of the first table, and then of the second
    doubts: Ints  # (2, so far) the origin that a changed record was given, and the one that it may continue


class Continuation(msgspec.Struct, frozen=True):
    """Someone's answer to one of those doubts."""

    origin: int
    earlier: int
    is_same: bool
    reviewer: str
    time: str


def _path(project: Project, key: str) -> Path:
    return project.folder / "lineage" / f"{content_name(key.encode())}.npz"


def load_lineage(project: Project, key: str) -> Lineage | None:
    """`key` names a version of the files."""
    if not (path := _path(project, key)).exists():
        return None
    with reading(path):
        saved = load_arrays(path)
        shift = np.repeat(saved["shifts"], saved["lengths"])
        return Lineage(shift + np.arange(len(shift)), saved["doubts"])


def load_doubts(project: Project, key: str) -> Ints:
    """That part of a lineage alone, which is small."""
    if not (path := _path(project, key)).exists():
        return np.empty((2, 0), np.int64)
    with reading(path), opened_arrays(path) as arrays:
        return arrays["doubts"]


def save_lineage(project: Project, key: str, lineage: Lineage) -> None:
    """Origins are kept as runs that count up, of which a delivery makes only a few."""
    shift = lineage.origin - np.arange(len(lineage.origin))
    starts = np.flatnonzero(np.diff(shift, prepend=shift[:1] - 1))
    runs = {"shifts": shift[starts], "lengths": np.diff(starts, append=len(shift))}
    with writing(project.folder):
        save_arrays(_path(project, key), runs | {"doubts": lineage.doubts})


def answers_stamp(project: Project) -> tuple[str, ...]:
    """The names of the files of answers, oldest first. Each is written once."""
    return tuple(sorted(path.name for path in project.folder.glob("lineage/answers-*.json")))


def load_answers(project: Project) -> dict[int, Continuation]:
    """The last answer about each changed record, by its origin."""
    answers: list[Continuation] = []
    for name in answers_stamp(project):
        with reading(path := project.folder / "lineage" / name):
            answers += msgspec.json.decode(read_file(path), type=list[Continuation])
    return {one.origin: one for one in answers}


def save_answers(project: Project, answers: list[Continuation]) -> None:
    content = msgspec.json.encode(answers)
    name = f"answers-{len(answers_stamp(project)) + 1:06}-{content_name(content)}.json"
    with writing(project.folder):
        write_atomically(project.folder / "lineage" / name, content, for_good=True)
