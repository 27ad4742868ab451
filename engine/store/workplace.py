"""Where a reviewer's pairs come from and their events go: a project folder, or a batch file."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from engine.errors import PairdeskError
from engine.records.table import RecordTable
from engine.review.events import Event
from engine.store.access import inherit, narrow
from engine.store.format import migrate
from engine.store.journal import JournalReader, journal_name, labels_folder
from engine.store.project import LARGEST_IN_MEMORY, Project
from engine.store.receipts import Receipt
from engine.store.spool import JournalWriter, spool_folder
from engine.store.team import (
    BatchCover,
    answers_path,
    load_batch_file,
    load_docket,
    load_settings,
    queue_path,
    settings_path,
)


class Workplace:
    def __init__(self, path: Path, reviewer: str) -> None:
        self.path = path
        self.cover: BatchCover | None = None  # None in a project folder
        if path.is_file():
            batch = load_batch_file(path)
            self.cover, self.docket, self.settings = batch.cover, batch.docket, batch.cover.settings
            journal = answers_path(path)
            self.reader = JournalReader(journal.parent, only=journal.name)
        else:
            self._published = self._publication()
            self.docket, self.settings = load_docket(Project(path)), load_settings(path)
            journal = labels_folder(path) / journal_name(reviewer)
            self.reader = JournalReader(journal.parent)
        receipt = None if self.cover else Receipt(journal)
        guard = partial(narrow, sources=[path]) if self.cover else inherit
        self.writer = JournalWriter(journal, spool_folder(path), self._migrate, receipt, guard)

    def _migrate(self) -> None:
        if self.cover is None:
            migrate(self.path)

    def read_all(self) -> list[Event]:
        self.writer.deliver()
        try:
            return self.reader.read_new() + self.writer.waiting
        except OSError as error:
            raise PairdeskError(f"Cannot read the labels in {error.filename}: {error.strerror}.") from error

    def catch_up(self) -> list[Event]:
        """Deliver what waits, and take in what others wrote. While the folder is away, work goes on."""
        try:
            self.writer.deliver()
            if self.cover is None and (published := self._publication()) != self._published:
                self.docket, self.settings = (
                    load_docket(Project(self.path), self.docket),
                    load_settings(self.path),
                )
                self._published = published
            return self.reader.read_new()
        except (OSError, PairdeskError):
            return []

    def _publication(self) -> list[tuple[int, int, int]]:
        files = (path.stat() for path in (queue_path(self.path), settings_path(self.path)) if path.exists())
        return [(file.st_mtime_ns, file.st_size, file.st_ino) for file in files]


def in_memory(records: RecordTable) -> RecordTable:
    """A copy that outlives its file: touching a mapped file on a share that has gone kills the process."""
    if records.ids.nbytes + records.columns.nbytes > LARGEST_IN_MEMORY:
        return records

    def copied(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], column.type)

    columns = pa.Table.from_arrays(
        [copied(column) for column in records.columns.columns], schema=records.columns.schema
    )
    return replace(records, ids=copied(records.ids), columns=columns)
