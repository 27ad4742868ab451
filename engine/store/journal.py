"""Append-only files of events: one checksummed JSON line an event, one writer a file."""

import os
import re
import secrets
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from engine.review.events import Event
from engine.store.disk import flush, flush_name
from engine.store.files import write_atomically

SUFFIX = ".jsonl"

Stamp = tuple[tuple[str, int, int], ...]

_LINE = b'{"crc":"%08x","event":%b}'
_START = b'{"crc":"'  # cannot occur inside an event, where quotation marks are escaped
_BODY_AT = len(_LINE % (0, b"")) - 1
_decoder = msgspec.json.Decoder(Event)


@dataclass(frozen=True)
class Damage:
    file: str
    line: int
    too_new: bool = False  # whole, but of a kind that this version does not know

    def __str__(self) -> str:
        fault = "needs a newer Pairdesk" if self.too_new else "is damaged"
        return f"Line {self.line} of {self.file} {fault} and was left out."


def labels_folder(project: Path) -> Path:
    return project / "labels"


def journal_name(reviewer: str) -> str:
    """A name that no other writer has, and that any file system accepts."""
    who = re.sub(r"[^a-z0-9]+", "-", reviewer.lower()).strip("-")[:24] or "reviewer"
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{who}-{secrets.token_hex(4)}{SUFFIX}"


def encode(events: Iterable[Event]) -> bytes:
    return _lines(map(msgspec.json.encode, events))


def _lines(bodies: Iterable[bytes]) -> bytes:
    line = _LINE + b"\n"
    return b"".join([line % (zlib.crc32(body), body) for body in bodies])


def decode(data: bytes, file: str, first_line: int = 1) -> tuple[list[Event], list[Damage]]:
    """The events in a journal's bytes, and any damaged lines.

    A last line that is cut short is no damage: it is being written, or was never acknowledged.
    """
    lines = data.split(b"\n")
    bodies = [line[_BODY_AT:-1] for line in lines[:-1]]
    if data == _lines(bodies):  # as nearly always; this is twice as quick as going line by line
        with suppress(msgspec.DecodeError):
            return _decoder.decode_lines(b"\n".join(bodies)), []
    events: list[Event] = []
    damage: list[Damage] = []
    last = first_line + len(lines) - 1
    for number, line in enumerate(lines, first_line):
        # Where a line end was lost, the next event still begins with its marker.
        for piece in line.split(_START):
            if not piece or piece.isspace():
                continue
            text = _START + piece.rstrip()
            body = text[_BODY_AT:-1]
            if text == _LINE % (zlib.crc32(body), body):
                try:
                    events.append(_decoder.decode(body))
                except msgspec.DecodeError:
                    damage.append(Damage(file, number, too_new=True))
            elif number != last:
                damage.append(Damage(file, number))
    return events, list(dict.fromkeys(damage))


def rewritten(data: bytes, event: Callable[[Event], Event], text: Callable[[str], str]) -> bytes:
    """A journal with its events and its damaged lines made shorter, and padded so that no line moves."""

    def line(old: bytes) -> bytes:
        events, _ = decode(old + b"\n", "")
        if len(events) != 1:
            return text(old.decode(errors="surrogateescape")).encode(errors="surrogateescape").ljust(len(old))
        if (new := event(events[0])) == events[0]:
            return old
        return _lines([msgspec.json.encode(new).ljust(len(old) - _BODY_AT - 1)])[:-1]

    return b"\n".join(map(line, data.split(b"\n")))


def append(path: Path, events: Iterable[Event]) -> None:
    """Add events to a journal, returning once they are on the disk.

    The file is closed each time: that is when a network share shows the change to other machines.
    """
    with path.open("ab") as file:
        is_new = file.tell() == 0
        file.write(encode(events))
        file.flush()
        flush(file.fileno())
    if is_new:
        flush_name(path)


def drop_torn_line(path: Path) -> None:
    """Cut off an incomplete last line.

    For a journal's own writer: what a failed write left was never acknowledged, and is no damage.
    """
    data = path.read_bytes() if path.exists() else b""
    whole = data.rfind(b"\n") + 1
    if whole < len(data) and not decode(data[whole:], path.name)[0]:
        os.truncate(path, whole)


def write_journal(folder: Path, reviewer: str, events: list[Event]) -> Path:
    """A whole new journal, all of it or none."""
    write_atomically(path := folder / journal_name(reviewer), encode(events))
    return path


def stamp(folder: Path, only: str | None = None) -> Stamp:
    """A fingerprint of a folder's journals.

    Differs whenever the journals do, at the cost of one `stat` a file. `only` names the one to look at.
    """
    if not folder.exists() and folder.parent.exists():
        return ()
    # Not `glob`, which would take a folder that it may not read for an empty one.
    names = (path.name for path in folder.iterdir())
    journals = (
        name for name in names if (name == only if only else name.endswith(SUFFIX) and name[0] != ".")
    )
    files = ((name, (folder / name).stat()) for name in sorted(journals))
    return tuple((name, status.st_size, status.st_mtime_ns) for name, status in files)


class JournalReader:
    """Follows a folder of journals, reading each byte once."""

    def __init__(self, folder: Path, only: str | None = None) -> None:
        self.folder = folder
        self.damage: list[Damage] = []
        self._only = only
        self._seen: dict[str, tuple[int, int]] = {}  # each file's size and time when it was last read
        self._read: dict[str, tuple[int, int]] = {}  # bytes and number of the whole lines read so far

    @property
    def lines(self) -> dict[str, int]:
        """How many whole lines have been read from each journal."""
        return {name: lines for name, (_, lines) in self._read.items()}

    def read_new(self) -> list[Event]:
        """The events written since the last call.

        May repeat an event. If a file cannot be read, the next call starts from the same place.
        """
        now = {name: (size, changed) for name, size, changed in stamp(self.folder, self._only)}
        grown = {name: self._rest_of(name) for name in now if now[name] != self._seen.get(name)}
        self._seen |= now
        new: list[Event] = []
        for name, data in grown.items():
            offset, lines = self._read.get(name, (0, 0))
            events, damage = decode(data, name, lines + 1)
            new += events
            self.damage += damage
            self._read[name] = offset + data.rfind(b"\n") + 1, lines + data.count(b"\n")
        return new

    def has_only_grown(self) -> bool:
        """False if a journal that was read has since been removed, shortened or mended in place."""
        now = {name: (size, changed) for name, size, changed in stamp(self.folder, self._only)}
        return all(
            name in now and (now[name] == seen or now[name][0] > seen[0]) for name, seen in self._seen.items()
        )

    def _rest_of(self, name: str) -> bytes:
        with (self.folder / name).open("rb") as file:
            file.seek(self._read.get(name, (0, 0))[0])
            return file.read()
