"""A reviewer's journal, with a place on their own computer where events wait while it cannot be written."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from engine.errors import PairdeskError
from engine.review.events import Event, Label
from engine.store.access import inherit
from engine.store.files import content_name, make_folder
from engine.store.journal import append, decode, drop_torn_line, stamp, write_journal
from engine.store.receipts import Receipt

_CAUSES = {
    errno.ENOENT: "cannot be reached",
    errno.ENOSPC: "is full",
    errno.EDQUOT: "is full",
    errno.EACCES: "is read-only",
    errno.EPERM: "is read-only",
    errno.EROFS: "is read-only",
}


def spool_folder(work: Path) -> Path:
    """The local folder where events wait for a project folder or a batch file."""
    where = os.path.normcase(os.path.abspath(work))  # noqa: PTH100  (`resolve` would ask the share)
    return user_state_path("Pairdesk", appauthor=False) / "spool" / content_name(os.fsencode(where))


def spooled(spool: Path) -> dict[Path, list[Event]]:
    """The waiting events, by file.

    Each file is written whole and never changed, so that any window may deliver and delete it.
    """
    found = {}
    for name, _, _ in stamp(spool) if spool.is_dir() else ():
        try:
            found[spool / name] = decode((spool / name).read_bytes(), name)[0]
        except FileNotFoundError:
            continue
    return found


def cause_of(error: OSError) -> str:
    return _CAUSES.get(error.errno or 0, f"cannot be written to ({error.strerror})")


class JournalWriter:
    def __init__(
        self,
        path: Path,
        spool: Path,
        prepare: Callable[[], None] = lambda: None,
        receipt: Receipt | None = None,
        guard: Callable[[Path], None] = inherit,
    ) -> None:
        """`prepare` is called before the first write, and again after one that failed.

        `guard` gives a new journal its permissions.
        """
        self.spool, self._prepare, self._guard = spool, prepare, guard
        self.trouble = ""  # why events are waiting, as the end of a sentence about the folder
        self._path, self._receipt = path, receipt
        self._may_be_torn = True  # a batch file's answers go on from an earlier sitting
        self.waiting = [event for events in spooled(spool).values() for event in events]

    @property
    def waiting_labels(self) -> int:
        return sum(isinstance(event, Label) for event in self.waiting)

    def write(self, events: list[Event]) -> None:
        """Record events, returning once they are on a disk: the project's or this computer's."""
        if not self.waiting and self._append(events):
            return
        try:
            self.spool.mkdir(0o700, parents=True, exist_ok=True)
            write_journal(self.spool, events[0].reviewer, events)
        except OSError as error:
            raise PairdeskError(
                f"That was not saved: the project's folder {self.trouble}, and this computer's own folder "
                f"{cause_of(error)}. Everything before it is safe."
            ) from error
        self.waiting += events

    def deliver(self) -> None:
        """Move what waits into the journal, if it works again. A crash here repeats events and loses none."""
        if not self.waiting or not self._append(self.waiting):
            return
        delivered = {event.id for event in self.waiting}
        self.waiting = []
        for path, events in spooled(self.spool).items():
            if events and all(event.id in delivered for event in events):
                with suppress(OSError):  # on Windows, while another window reads it to deliver it too
                    path.unlink()

    def _append(self, events: list[Event]) -> bool:
        try:
            if self._may_be_torn:
                self._prepare()
                make_folder(self._path.parent)
                drop_torn_line(self._path)
            is_new = not self._path.exists()
            append(self._path, events)
            if is_new:
                self._guard(self._path)
        except OSError as error:
            self.trouble, self._may_be_torn = cause_of(error), True
            return False
        self.trouble, self._may_be_torn = "", False
        if self._receipt is not None:
            self._receipt.add(len(events))
        return True
