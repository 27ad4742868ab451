"""Background work, one job at a time, with its outcome delivered on the interface's thread."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import Cancelled, PairdeskError
from engine.progress import Progress

_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(eq=False)
class Job:
    title: str  # empty for work that the user need not know about
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object] | None
    on_error: Callable[[str], object]
    on_end: Callable[[], object] | None = None  # after success, failure or cancellation
    key: Hashable = None  # a newer job with the same key takes this one's place
    stop: threading.Event = field(default_factory=threading.Event)
    abandoned: bool = False  # nobody wants the outcome any more
    result: Any = None
    error: BaseException | None = None


class JobQueue(QObject):
    """Runs jobs in turn on another thread.

    A job starts only when the callbacks of the one before have run, so it sees what they did.
    """

    changed = Signal()
    progressed = Signal(str, object)
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: Job | None = None
        self._waiting: deque[Job] = deque()
        self._thread: threading.Thread | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def jobs(self) -> list[Job]:
        return [job for job in (self.running, *self._waiting) if job is not None]

    def submit(self, job: Job) -> None:
        if job.key is not None:
            self._waiting = deque(other for other in self._waiting if other.key != job.key)
            if self.running is not None and self.running.key == job.key:
                self.running.stop.set()
        self._waiting.append(job)
        self._start_next()

    def cancel(self) -> None:
        """Stop the job that the user sees."""
        for job in self.jobs:
            if job.title and not job.stop.is_set():
                job.stop.set()
                return

    def abandon(self) -> None:
        for job in self.jobs:
            job.abandoned = True
            job.stop.set()

    def drain(self) -> None:
        """Cancel the jobs that have a title, and wait for the rest: they are small saves."""
        while self.running is not None:
            for job in self.jobs:
                if job.title:
                    job.stop.set()
            self._deliver(self.running)

    def _start_next(self) -> None:
        if self.running is None and self._waiting:
            self.running = self._waiting.popleft()
            self._thread = threading.Thread(target=self._work, args=(self.running,), name="pairdesk-job")
            self._thread.start()
        self.changed.emit()

    def _work(self, job: Job) -> None:
        last_stage, last_time = "", 0.0

        def progress(stage: str, done: float | None) -> None:
            nonlocal last_stage, last_time
            if job.stop.is_set():
                raise Cancelled
            if job.title and (stage != last_stage or time.monotonic() - last_time > _SECONDS_BETWEEN_REPORTS):
                last_stage, last_time = stage, time.monotonic()
                self.progressed.emit(stage, done)

        try:
            progress("", None)
            job.result = job.work(progress)
        except BaseException as error:  # a panic in a library written in Rust is no Exception
            job.error = error
        finally:
            self._finished.emit(job)

    def _deliver(self, job: Job) -> None:
        if job is not self.running or self._thread is None:
            return  # drained before the signal came
        self._thread.join()
        try:
            if not job.abandoned:
                _report(job)
        finally:
            self.running = None
            self._start_next()
            if job.on_end is not None and not job.abandoned:
                job.on_end()


def _report(job: Job) -> None:
    match error := job.error:
        case None:
            if job.on_done is not None:
                job.on_done(job.result)
        case Cancelled():
            pass
        case PairdeskError():
            job.on_error(str(error))
        case OSError(strerror=str(reason)):
            job.on_error(f"Cannot use {error.filename}: {reason}." if error.filename else f"{reason}.")
        case MemoryError():
            job.on_error("This computer has too little free memory for that.")
        case Exception():
            raise error
        case _:  # a SystemExit, raised here, would close the window
            raise RuntimeError("A library gave up") from error
