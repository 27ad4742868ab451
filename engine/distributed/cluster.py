"""The connection to a Dask cluster. Nothing else in the engine imports Dask."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from engine.distributed import by_file
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.store.files import UNFINISHED_PREFIX
from engine.store.project import Project, writing
from engine.threads import core_count
from engine.workers import Calls, Columns, TaskResult, Workers

LOCAL = "local"
CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 60
_POLL_SECONDS = 0.05


@dataclass(frozen=True, kw_only=True)
class Cluster(Workers):
    """Tasks pass their data through files in `scratch`, each written whole or not at all.

    A task can therefore run twice, which is how Dask makes up for a lost worker.
    """

    client: Any
    scratch: Path

    @cached_property
    def files(self) -> by_file.Scratch:
        return by_file.Scratch(self.scratch)

    @property
    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def run(self, stage: str, task: Callable[..., TaskResult], *arguments: object) -> TaskResult:
        return self.map(stage, task, [arguments])[0]

    def watched(self, stage: str, task: Callable[..., TaskResult], *arguments: object) -> TaskResult:
        return self.run(stage, task, *arguments, silent)

    def beside(
        self, stage: str, task: Callable[..., TaskResult], *arguments: object
    ) -> AbstractContextManager[Future[TaskResult]]:
        done = Future[TaskResult]()
        done.set_result(self.watched(stage, task, *arguments))
        return nullcontext(done)

    def joined(self, stage: str, task: Callable[..., Columns], calls: Calls) -> Columns:
        return self.files.joined(self.results(stage, task, calls))

    def results(self, stage: str, task: Callable[..., TaskResult], calls: Calls) -> Iterator[TaskResult]:
        packer = by_file.Packer(self.scratch, by_file.LARGEST_SENT)
        packed = [_Call(packer.pack((task, call)), self.scratch, packer.largest) for call in calls]
        futures = self.client.map(_attempt, packed, pure=False)
        try:
            for done in range(len(calls)):
                self._wait(futures[0], stage, done / len(calls) if len(calls) > 1 else None)
                # A fetched result is let go, so that it is not computed again if its worker dies.
                yield self.files.unpack(_result(futures.pop(0)))
        finally:
            if futures and self.client.status == "running":
                self.client.cancel(futures)

    def _wait(self, future: Any, stage: str, done: float | None) -> None:
        self.progress(stage, done)
        checked = staffed = time.monotonic()
        finished = Event()
        future.add_done_callback(lambda _: finished.set())
        while not (future.done() or finished.wait(_POLL_SECONDS)):
            self.progress(stage, done)
            if time.monotonic() > checked + 1:
                checked = time.monotonic()
                staffed = checked if self.threads else staffed
            if checked > staffed + _SECONDS_WITHOUT_WORKERS:
                raise PairdeskError(
                    "The cluster has had no workers for a minute. Start some, and link again."
                )


@dataclass(frozen=True, repr=False)
class _Call:
    """Opaque to Dask, which would otherwise search the arguments for futures and quote them in its logs."""

    task_and_arguments: bytes
    scratch: Path
    largest_sent: int


def _attempt(call: _Call) -> object:
    """A user's mistake is returned, since Dask logs what is raised and the message may quote a value."""
    if not call.scratch.is_dir():
        return PairdeskError(
            f"A worker cannot see {call.scratch.parent}. The files and the project must be on a shared "
            "disk, with the same path on every machine."
        )
    try:
        task, arguments = pickle.loads(call.task_and_arguments)
        return by_file.Packer(call.scratch, call.largest_sent).pack(task(*arguments))
    except PairdeskError as problem:
        return problem
    except OSError as error:
        return PairdeskError(
            f"A worker cannot use {error.filename or call.scratch}: {error.strerror or error}."
        )


def _result(future: Any) -> bytes:
    from distributed import KilledWorker

    try:
        result = future.result()
    except KilledWorker as error:
        raise PairdeskError(
            "Workers died again and again on one task, most likely for want of memory. Start them with "
            "--memory-limit 0, since Dask counts the files that they map, and with fewer on each machine."
        ) from error
    except ImportError as error:
        raise PairdeskError(
            "The scheduler and every worker need this version of Pairdesk installed."
        ) from error
    if isinstance(result, PairdeskError):
        raise result
    return result


@contextmanager
def cluster_for(project: Project, address: str, progress: Progress) -> Iterator[Cluster]:
    """A cluster whose scratch folder is in the project. Its workers must see that under the same path."""
    folder = project.folder.absolute()
    with connect(address, progress) as client:
        project.create()
        with writing(folder):
            scratch = TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=folder, ignore_cleanup_errors=True)
        with scratch:
            # Workers may run as other users; whoever may write to the project may write here.
            Path(scratch.name).chmod(folder.stat().st_mode)
            yield Cluster(progress, client=client, scratch=Path(scratch.name))


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Any]:
    """A client of the scheduler at `address`, or of one started on this machine for the occasion."""
    try:
        from distributed import Client
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise PairdeskError('Linking on a cluster needs Dask: pip install "pairdesk[cluster]".') from error
    address = address.strip()
    if not address:
        raise PairdeskError(f'Give a scheduler\'s address, such as tcp://scheduler:8786, or "{LOCAL}".')
    progress("Connecting to the cluster", None)
    with ExitStack() as opened:
        try:
            target = opened.enter_context(local_cluster()) if address.lower() == LOCAL else address
        except RuntimeError as error:
            raise PairdeskError(
                "The workers did not start. Each one imports the script that started it, so in a script link "
                'under `if __name__ == "__main__":`.'
            ) from error
        try:
            client = opened.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise PairdeskError(
                f"No Dask scheduler answers at {address}. Check that it is running, and that the address has "
                "the form tcp://host:port."
            ) from error
        try:
            yield client
        except (CommClosedError, FutureCancelledError) as error:
            raise PairdeskError(f"The connection to the scheduler at {address} was lost.") from error


def local_cluster(workers: int | None = None) -> Any:
    """A scheduler and a worker process for each core, all listening on loopback only, with no dashboard."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers or core_count(),
        threads_per_worker=1,
        memory_limit=0,  # Dask would count mapped files, which the system takes back as it needs
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard the scheduler serves its health over HTTP.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
