"""Runs a desk on a thread of its own, so that neither a slow share nor a long fit holds up the window."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.events import IdPair
from engine.review.view import DeskView
from reviewer.jobs import Job, JobQueue

T = TypeVar("T")
POLL_MILLISECONDS = 2_000
_SLOW_MILLISECONDS = 400


class DeskDriver(QObject):
    viewed = Signal()  # read `view`
    failed = Signal(str)
    slow = Signal(bool)
    too_soon = Signal(bool)  # whether a key was refused; False when the next is taken

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view: DeskView | None = None
        self.desk: Desk | None = None  # for the jobs; the interface's thread reads only `view`
        self._jobs = JobQueue(self)
        self._acting = 0
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MILLISECONDS)
        self._slow.timeout.connect(lambda: self.slow.emit(True))

    @property
    def idle(self) -> bool:
        return not self._jobs.jobs

    @property
    def acting(self) -> bool:
        return self._acting > 0

    def open(self, path: Path, reviewer: str, analyst: bool, then: Callable[[], object]) -> None:
        def work() -> DeskView:
            self.desk = None
            self.desk = Desk(Reviewing(path, reviewer, analyst=analyst))
            return self.desk.view()

        def opened(view: DeskView) -> None:
            self._show(view)
            then()

        self.view = None
        self._submit(work, opened)

    def takes_key(self) -> bool:
        self.too_soon.emit(self.acting)
        return not self.acting

    def answer(self, action: Callable[[Desk], object]) -> None:
        """Act on the pair that is on the screen. Refused while an earlier action may yet change that."""
        if not self.takes_key() or self.view is None or self.view.card is None:
            return
        seen: IdPair = self.view.card.ids
        self.act(lambda desk: desk.is_showing(seen) and action(desk))

    def act(self, action: Callable[[Desk], object], then: Callable[[], object] | None = None) -> None:
        def work(desk: Desk) -> DeskView:
            action(desk)
            return desk.view()

        def done(view: DeskView) -> None:
            self._show(view)
            if then is not None:
                then()

        self.ask(work, done)

    def ask(self, question: Callable[[Desk], T], on_done: Callable[[T], object]) -> None:
        self._submit(
            lambda: self.desk and question(self.desk), lambda answer: answer is None or on_done(answer)
        )

    def poll(self) -> None:
        def work(_: object) -> DeskView | None:
            if self.desk is None:
                return None
            self.desk.catch_up()
            return self.desk.view()

        self._jobs.submit(Job("", work, self._show, self.failed.emit, key="poll"))

    def quietly(self, chore: Callable[[Desk], object]) -> None:
        """For work that changes nothing on the screen, and so makes no key wait to be pressed again."""
        if (desk := self.desk) is not None:
            self._jobs.submit(Job("", lambda _: chore(desk), None, self.failed.emit))

    def shut_down(self) -> None:
        self._jobs.drain()
        self.desk = None

    def _prepare_next(self) -> None:
        if self.idle:
            self.quietly(Desk.prepare_next)

    def _submit(self, work: Callable[[], object], on_done: Callable[..., object]) -> None:
        self._acting += 1
        self._slow.start()
        self._jobs.submit(Job("", lambda _: work(), on_done, self.failed.emit, self._acted))

    def _acted(self) -> None:
        self._acting -= 1
        if not self._acting:
            self._slow.stop()
            self.slow.emit(False)

    def _show(self, view: DeskView | None) -> None:
        if view is not None and view != self.view:
            self.view = view
            self.viewed.emit()
        # Once the pair has been painted, get the one after it ready. Others' labels may change which that is.
        QTimer.singleShot(0, self, self._prepare_next)
