"""What operating systems and shares need before a write can be relied on: flushes, patience and locks."""

import errno
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

T = TypeVar("T")

SECONDS_OF_PATIENCE = 5.0
_LONGEST_PAUSE = 0.02


def flush(descriptor: int) -> None:
    """Return once an open file's content would survive a power cut."""
    if sys.platform == "darwin":  # where fsync leaves it in the drive's cache
        with suppress(OSError):  # a share may offer only fsync
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_file(path: Path) -> None:
    with patiently(lambda: path.open("rb+")) as file:
        flush(file.fileno())


def flush_name(path: Path) -> None:
    """Make a new or renamed file's name survive a power cut, where the file system lets us ask.

    The name is in its folder. Windows cannot flush a folder, but flushes a file's name with the file.
    """
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDWR) if os.name == "nt" else os.open(path.parent, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def patiently(attempt: Callable[[], T]) -> T:
    """Try for a few seconds while another program is in the way.

    Windows and its shares refuse to rename or replace a file that anyone has open, be it a clerk's window or
    a virus scanner, and refuse to open one that is being replaced.
    """
    deadline = time.monotonic() + SECONDS_OF_PATIENCE
    while True:
        try:
            return attempt()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY) or time.monotonic() > deadline:
                raise
        time.sleep(random.SystemRandom().uniform(0, _LONGEST_PAUSE))  # never in step with a polling reader


@contextmanager
def taking_turns(lock: Path, while_waiting: Callable[[], object]) -> Iterator[None]:
    """One process at a time. The system frees the lock of one that dies, so none is ever stale."""
    while (descriptor := _locked(lock)) is None:
        while_waiting()
        time.sleep(_LONGEST_PAUSE)
    try:
        yield
    finally:
        _unlock(lock, descriptor)


def if_free(lock: Path, work: Callable[[], object]) -> None:
    """Do the work under the lock, unless a living process holds that."""
    with suppress(OSError):
        if (descriptor := _locked(lock)) is not None:
            try:
                work()
            finally:
                _unlock(lock, descriptor)


def _unlock(lock: Path, descriptor: int) -> None:
    # Removed so that nobody can lock it meanwhile: Windows refuses to remove what another has open.
    if os.name == "nt":
        os.close(descriptor)
    with suppress(OSError):
        lock.unlink()
    if os.name != "nt":
        os.close(descriptor)


def _locked(lock: Path) -> int | None:
    descriptor = patiently(lambda: os.open(lock, os.O_RDWR | os.O_CREAT, 0o666))
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), lock.stat()):  # or its last holder has just removed it
            return descriptor
    except (BlockingIOError, PermissionError, FileNotFoundError):
        pass
    except OSError:  # a share that has no locks
        return descriptor
    os.close(descriptor)
    return None
