"""The files that an analyst leaves for clerks: the queue, the review settings, and batch files."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import PairdeskError
from engine.records.table import RecordTable
from engine.review.docket import NO_QUESTIONS, Candidates, Docket, Heading, Questions, Queue
from engine.review.layout import ReviewSettings
from engine.spec.files import Source
from engine.store.files import (
    json_array,
    load_arrays,
    make_folder,
    opened_arrays,
    read_file,
    replacing_output,
    save_arrays,
    write_arrays,
    write_atomically,
)
from engine.store.format import migrate
from engine.store.journal import labels_folder
from engine.store.project import Project, reading, writing

BATCH_SUFFIX = ".pairbatch"
BATCH_VERSION = 2

Arrays = dict[str, NDArray[Any]]
DocketPart = TypeVar("DocketPart", Queue, Candidates, Questions)


class BatchCover(msgspec.Struct, frozen=True):
    version: int
    batch: str
    number: int
    clerk: str
    files: tuple[str, str]
    settings: ReviewSettings


@dataclass(frozen=True, eq=False)
class BatchFile:
    cover: BatchCover
    docket: Docket


def queue_path(folder: Path) -> Path:
    return folder / "team" / "queue.npz"


def settings_path(folder: Path) -> Path:
    return folder / "team" / "settings.json"


def answers_path(batch_file: Path) -> Path:
    return batch_file.with_suffix(".answers.jsonl")


def save_docket(folder: Path, docket: Docket) -> None:
    with writing(folder):
        make_folder(labels_folder(folder))
        save_arrays(queue_path(folder), _docket_arrays(docket))


def load_docket(project: Project, earlier: Docket | None = None) -> Docket:
    """The published docket.

    The records of an `earlier` docket are kept if they are still the project's.
    """
    path = queue_path(project.folder)
    with reading(path):
        arrays = load_arrays(path)
        heading = _heading(arrays)
        names = heading.records_a, heading.records_b
        if earlier and names == (earlier.heading.records_a, earlier.heading.records_b):
            return _docket(arrays, earlier.records)
        return _docket(arrays, project.load_files(*names, mapped=True))


def published_queue(folder: Path) -> tuple[int, Queue | None]:
    """The clerks' queue with its revision. None if it is missing or damaged, since it can be made again."""
    try:
        with reading(queue_path(folder)), opened_arrays(queue_path(folder)) as arrays:
            return _heading(arrays).revision, _part(arrays, Queue, "queue")
    except PairdeskError:
        return 0, None


def save_settings(folder: Path, settings: ReviewSettings) -> None:
    with writing(folder):
        migrate(folder)
        write_atomically(settings_path(folder), msgspec.json.format(msgspec.json.encode(settings)))


def load_settings(folder: Path) -> ReviewSettings:
    """The review settings.

    A missing file is an error and not the defaults, which would lift every mask.
    """
    try:
        return msgspec.json.decode(read_file(settings_path(folder)), type=ReviewSettings)
    except (OSError, msgspec.DecodeError) as error:
        raise PairdeskError(
            f"Part of the project is missing or damaged: {settings_path(folder)}. It says what clerks may "
            "see, so they get nothing until it is restored from a backup, or set again under Team."
        ) from error


def mask_warnings(folder: Path) -> tuple[str, ...]:
    try:
        return load_settings(folder).warnings
    except PairdeskError as error:
        return (str(error).replace(str(settings_path(folder)), "team/settings.json"),)


def begin_settings(folder: Path) -> None:
    """Give a new project the default settings. No later step does, or a lost file would lift every mask."""
    if not settings_path(folder).exists():
        save_settings(folder, ReviewSettings())


def save_batch_file(path: Path, batch: BatchFile, project: Path) -> None:
    arrays = _docket_arrays(batch.docket) | {"cover": json_array(batch.cover)}
    for name, records in zip(("records_a", "records_b"), batch.docket.records, strict=True):
        table, sink = records.columns.add_column(0, "", records.ids), pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        arrays[name] = np.frombuffer(sink.getvalue(), np.uint8)
    with replacing_output(path, project) as temporary:
        write_arrays(temporary, arrays)


def load_batch_file(path: Path) -> BatchFile:
    try:
        with reading(path):
            arrays = load_arrays(path)
            version = msgspec.json.decode(arrays["cover"].tobytes())["version"]
            batch = _batch_file(arrays) if version <= BATCH_VERSION else None
    except (PairdeskError, TypeError) as error:
        raise PairdeskError(f"{path.name} is not a Pairdesk batch file, or is damaged.") from error
    if batch is None:
        raise PairdeskError(f"{path.name} was made by a newer Pairdesk.")
    return batch


def _batch_file(arrays: Arrays) -> BatchFile:
    cover = msgspec.json.decode(arrays["cover"].tobytes(), type=BatchCover)
    tables = (pa.ipc.open_file(arrays[name].tobytes()).read_all() for name in ("records_a", "records_b"))
    a, b = (
        RecordTable(name, table.column(0), table.remove_column(0), Source(), "")
        for name, table in zip(cover.files, tables, strict=True)
    )
    return BatchFile(cover, _docket(arrays, (a, a if _heading(arrays).deduplicating else b)))


def _docket_arrays(docket: Docket) -> Arrays:
    arrays: Arrays = {"heading": json_array(docket.heading), "cluster": docket.cluster}
    for prefix in ("queue", "candidates", "links", "questions"):
        part = getattr(docket, prefix)
        arrays |= {f"{prefix}_{field.name}": getattr(part, field.name) for field in fields(part)}
    return arrays


def _heading(arrays: Mapping[str, NDArray[Any]]) -> Heading:
    return msgspec.json.decode(arrays["heading"].tobytes(), type=Heading)


def _part(arrays: Mapping[str, NDArray[Any]], kind: type[DocketPart], prefix: str) -> DocketPart:
    return kind(*(arrays[f"{prefix}_{field.name}"] for field in fields(kind)))


def _docket(arrays: Arrays, records: tuple[RecordTable, RecordTable]) -> Docket:
    candidates, links = (_part(arrays, Candidates, prefix) for prefix in ("candidates", "links"))
    questions = _part(arrays, Questions, "questions") if "questions_a" in arrays else NO_QUESTIONS
    return Docket(
        _heading(arrays),
        records,
        _part(arrays, Queue, "queue"),
        candidates,
        links,
        questions,
        arrays.get("cluster", np.empty(0, np.int32)),
    )
