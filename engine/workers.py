"""Whoever does the tasks of a large linkage: this machine's threads, unless a cluster stands in."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.progress import Progress, silent
from engine.threads import attended, beside, in_threads

TaskResult = TypeVar("TaskResult")
Calls = Sequence[tuple[Any, ...]]
Columns = tuple[NDArray[Any], ...]


@dataclass(frozen=True)
class Workers:
    """A task is a function of its arguments alone, and writes to none of them."""

    progress: Progress = silent

    def results(self, stage: str, task: Callable[..., TaskResult], calls: Calls) -> Iterator[TaskResult]:
        """`task(*call)` for each call, in order."""
        return in_threads(lambda call: task(*call), calls, stage, self.progress)

    def map(self, stage: str, task: Callable[..., TaskResult], calls: Calls) -> list[TaskResult]:
        return list(self.results(stage, task, calls))

    def run(self, stage: str, task: Callable[..., TaskResult], *arguments: object) -> TaskResult:
        return attended(stage, self.progress, task, *arguments)

    def watched(self, stage: str, task: Callable[..., TaskResult], *arguments: object) -> TaskResult:
        """As `run`, for a task whose last argument is a `Progress`, by which it can report from here."""
        return task(*arguments, self.progress)

    def beside(
        self, stage: str, task: Callable[..., TaskResult], *arguments: object
    ) -> AbstractContextManager[Future[TaskResult]]:
        """As `watched`, but this machine does it while the block runs, which must wait for its result."""
        return beside(task, *arguments)

    def joined(self, stage: str, task: Callable[..., Columns], calls: Calls) -> Columns:
        """Each of the tasks' columns, laid end to end."""
        return tuple(map(np.concatenate, zip(*self.results(stage, task, calls), strict=True)))
