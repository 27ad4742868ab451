"""A project folder: its format version, its records, and the history of its state."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import pyarrow as pa

from engine.errors import OUT_OF_REACH, PairdeskError
from engine.records.ids import has_row_ids
from engine.records.table import RecordTable, StackedFile
from engine.spec.files import Source
from engine.spec.linkage import Spec, read_spec, spec_to_toml
from engine.store.erasures import load_erasures, swap_if_ready
from engine.store.files import (
    UNFINISHED_PREFIX,
    cause_in_words,
    content_name,
    publishing,
    replacing,
    write_atomically,
)
from engine.store.format import FORMAT_VERSION, MARKER, format_of, mark, migrate
from engine.store.migrations import decode_state
from engine.store.patches import patched_table, table_patch
from engine.store.state import State

LARGEST_IN_MEMORY = 256 * 2**20  # bytes of a table of records


class StaleState(PairdeskError):
    """Someone else changed the project since it was read."""


class _RecordsHeader(msgspec.Struct, omit_defaults=True):
    name: str
    source: Source
    fingerprint: str
    stacked: tuple[StackedFile, ...] = ()
    row_ids: bool = False  # keeps its name apart from the same file's with bare row numbers


def _header(records: RecordTable) -> bytes:
    return msgspec.json.encode(
        _RecordsHeader(
            records.name, records.source, records.fingerprint, records.stacked, has_row_ids(records)
        )
    )


def records_name(records: RecordTable) -> str:
    """The name that the table has, or will have, when saved."""
    return content_name(_header(records))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the ways in which a project's file can be unreadable into one plain error."""
    try:
        yield
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error, msgspec.DecodeError) as error:
        raise PairdeskError(f"Part of the project is missing or damaged: {path} ({error}).") from error


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = cause_in_words(error) if folder.exists() else OUT_OF_REACH
        raise PairdeskError(f"Cannot save to {folder}: {cause}. The project is as it was.") from error


@dataclass(frozen=True)
class Project:
    folder: Path

    def exists(self) -> bool:
        return (self.folder / MARKER).is_file() and self.revision() > 0

    def check_can_hold_project(self) -> None:
        if (self.folder / MARKER).is_file():
            self._check_format()
        elif self.folder.is_file():
            raise PairdeskError(f"{self.folder} is a file; a project needs a folder.")
        elif self.folder.is_dir() and any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise PairdeskError(f"{self.folder} holds other files. Choose a new or empty folder.")

    def create(self) -> None:
        self.check_can_hold_project()
        with writing(self.folder):
            if not (self.folder / MARKER).is_file():
                mark(self.folder)

    def _check_format(self) -> None:
        path = self.folder / MARKER
        if not self.folder.exists():
            raise PairdeskError(f"There is no Pairdesk project in {self.folder}: {OUT_OF_REACH}.")
        if not path.is_file():
            raise PairdeskError(f"There is no Pairdesk project in {self.folder}.")
        with reading(path):
            format_of(self.folder)

    def _revisions(self) -> list[int]:
        swap_if_ready(self.folder)
        return sorted(int(path.name) for path in self.folder.glob("state/[0-9]*") if path.name.isdigit())

    def revision(self) -> int:
        """The newest revision's number; cheap enough to poll."""
        return max(self._revisions(), default=0)

    def state_at(self, revision: int) -> State:
        path = self.folder / "state" / f"{revision:06}" / "state.json"
        with reading(path):
            return decode_state(path.read_bytes())

    def state(self) -> State:
        self._check_format()
        revision = self.revision()
        if not revision:
            raise PairdeskError(f"The first linkage in {self.folder} never finished. Link the files again.")
        return self.state_at(revision)

    def history(self) -> list[State]:
        """Every state so far, oldest first."""
        return [self.state_at(revision) for revision in self._revisions()]

    def commit(self, state: State) -> State:
        """Save `state` as the successor of the revision that it names, unless that has one already."""
        saved_at = datetime.now(UTC).isoformat(timespec="seconds")
        saved = msgspec.structs.replace(
            state, revision=state.revision + 1, saved_at=saved_at, format=FORMAT_VERSION
        )
        with writing(self.folder):
            migrate(self.folder)
            try:
                self.save_state(saved)
            except FileExistsError as error:
                raise StaleState(
                    "Someone else has changed this project's cutoffs, fit or set-up, so your change was "
                    "not saved. Look at theirs, then make yours again."
                ) from error
        with suppress(OSError, PairdeskError):  # only a copy for people to read and reuse
            self._copy_spec(state.spec, self.state_at(state.revision).spec if state.revision else None)
        return saved

    def save_state(self, state: State) -> None:
        with publishing(self.folder / "state" / f"{state.revision:06}") as folder:
            (folder / "state.json").write_bytes(msgspec.json.encode(state))

    @property
    def spec_path(self) -> Path:
        return self.folder / "spec.toml"

    def _copy_spec(self, spec: Spec, earlier: Spec | None) -> None:
        if spec == earlier:
            return
        if self.spec_path.exists() and not any(map(self.spec_file_says, filter(None, (spec, earlier)))):
            write_atomically(self.folder / "spec-as-edited.toml", self.spec_path.read_bytes())
        write_atomically(self.spec_path, spec_to_toml(spec))

    def spec_file_says(self, spec: Spec) -> bool:
        try:
            return read_spec(self.spec_path) == spec
        except PairdeskError:
            return False

    def records_path(self, name: str) -> Path:
        return self.folder / "records" / f"{name}.arrow"

    def save_records(self, records: RecordTable, base: str | None = None) -> str:
        """Save as an Arrow file whose first column is the id, and give its name.

        `base` names the saved table that these records are a delivery to.
        """
        header, name = _header(records), records_name(records)
        if not self.records_path(name).exists():
            if any(name in one.renamed for one in load_erasures(self.folder)):
                raise StaleState(
                    f"Records of {records.name} have been erased from this project. Open it again, or take "
                    "them out of the file."
                )
            table = records.columns.add_column(0, "", records.ids)
            table = table.replace_schema_metadata({"pairdesk": header})
            if base is not None and table.nbytes <= LARGEST_IN_MEMORY:
                with reading(earlier := self.records_path(base)):
                    table = table_patch(table, earlier, self._table(base, False)) or table
            with (
                writing(self.folder),
                replacing(self.records_path(name)) as temporary,
                pa.OSFile(str(temporary), "wb") as file,
                pa.ipc.new_file(file, table.schema) as writer,
            ):
                writer.write_table(table)
        return name

    def load_records(self, name: str, mapped: bool = False) -> RecordTable:
        """A table that is `mapped`, as any very large one is, is read only where it is used.

        That is quick, but touching it after its share has gone kills the process.
        """
        with reading(self.records_path(name)):
            table = self._table(name, mapped)
            header = msgspec.json.decode((table.schema.metadata or {})[b"pairdesk"], type=_RecordsHeader)
        columns = table.remove_column(0).replace_schema_metadata(None)
        return RecordTable(
            header.name, table.column(0), columns, header.source, header.fingerprint, stacked=header.stacked
        )

    def _table(self, name: str, mapped: bool) -> pa.Table:
        path = self.records_path(name)
        is_mapped = mapped or path.stat().st_size > LARGEST_IN_MEMORY
        with pa.memory_map(str(path)) if is_mapped else pa.OSFile(str(path)) as file:
            saved = pa.ipc.open_file(file).read_all()
        return patched_table(saved, lambda base: self._table(base, mapped))

    def load_files(
        self, name_a: str, name_b: str | None, mapped: bool = False
    ) -> tuple[RecordTable, RecordTable]:
        """Both files' records; when deduplicating, the same table twice."""
        a = self.load_records(name_a, mapped)
        return a, a if name_b is None else self.load_records(name_b, mapped)

    def leftovers(self) -> list[Path]:
        """What interrupted writes left behind. It is never read, and is safe to delete."""
        return sorted(self.folder.rglob(f"{UNFINISHED_PREFIX}*"))
