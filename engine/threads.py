"""Work spread over the machine's cores. The kernels and numpy release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from engine.errors import Cancelled
from engine.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 16
_SECONDS_TO_STOP = 0.3


def core_count() -> int:
    """The cores that this process may use, which on a shared server can be few of the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return getattr(os, "process_cpu_count", os.cpu_count)() or 1


def keep_blas_to_one_thread() -> None:
    """For a program to call before it imports numpy. BLAS's threads would spin on cores that ours need."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress, lead: int = 4
) -> Iterator[Result]:
    """Each item's result, in order, with at most `lead` a thread waiting at any time."""
    threads = min(core_count(), _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, "pairdesk")
    waiting: deque[Future[Result]] = deque()
    try:
        for done in range(len(items)):
            ahead = items[done + len(waiting) : done + lead * threads]
            waiting.extend(pool.submit(work, item) for item in ahead)
            progress(stage, done / len(items))
            while not wait([waiting[0]], timeout=0.1).done:
                progress(stage, done / len(items))
            yield waiting.popleft().result()
    finally:
        # A thread may be compiling a kernel or deep in a large array; a cancellation need not wait for that.
        running = [future for future in waiting if not future.cancel()]
        pool.shutdown(wait=not wait(running, _SECONDS_TO_STOP).not_done)


def together(stage: str, progress: Progress, *works: Callable[[], Any]) -> list[Any]:
    """The results of works that run side by side, and are abandoned if `progress` cancels."""
    return list(in_threads(lambda work: work(), works, stage, lambda *_: progress(stage, None), len(works)))


def attended(stage: str, progress: Progress, work: Callable[..., Result], *arguments: object) -> Result:
    """`work(*arguments)`, made cancellable although it reports no progress itself."""
    return together(stage, progress, lambda: work(*arguments))[0]


@contextmanager
def beside(work: Callable[..., Result], *arguments: object) -> Iterator[Future[Result]]:
    """Work that goes on beside the block. It is given a `Progress` last, which stops it once that is left."""
    is_left = False

    def stoppable(*_: object) -> None:
        if is_left:
            raise Cancelled

    try:
        yield begun(work, *arguments, stoppable)
    finally:
        is_left = True


def begun(work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """Short work that goes on beside the caller's, and runs to its end even if nobody waits for it."""
    pool = ThreadPoolExecutor(1, "pairdesk")
    future = pool.submit(work, *arguments)
    pool.shutdown(wait=False)
    return future
