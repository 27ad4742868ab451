"""The questions in hand. Answers are saved on a thread of their own, so none waits for a refit."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.checking import FEWEST_QUESTIONS, IN_HAND, CheckRound, Question, next_round
from engine.progress import Progress
from engine.review.events import Verdict
from reviewer.jobs import Job, JobQueue
from reviewer.state.workspace import Workspace
from reviewer.widgets.reviewer_name import saved_name


class Session(QObject):
    changed = Signal()
    failed = Signal(str)
    doubted = Signal(str)  # why a match was not taken at the first key

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.questions: list[Question] = []  # the first is on the screen
        self.given: list[Question] = []  # in this sitting, and so can be undone
        self.effect = ""
        self.answered = 0
        self.is_drawing = False
        self._at_least = 0
        self._doubted: Question | None = None
        self._sitting = 0  # so that what an earlier one asked for is ignored
        self._saves = JobQueue(self)
        self._work: Reviewing | None = None  # for the saves' thread

    @property
    def is_saving(self) -> bool:
        return bool(self._saves.jobs)

    def start(self, done_at: int | None = None) -> None:
        """For a check that is done, `done_at` is its number of answers, and further questions are asked."""
        self.stop()
        self._at_least = 0 if done_at is None else done_at + FEWEST_QUESTIONS
        self._draw()
        self._saves.submit(Job("", self._opened(lambda _: None), None, self.failed.emit))

    def stop(self) -> None:
        self._sitting += 1
        self.questions, self.given, self.is_drawing, self._doubted = [], [], False, None

    def answer(self, verdict: Verdict) -> None:
        """A match that looks like a slip must be given twice, and then waits for a ruling, as in Review."""
        question, is_confirmed = self.questions[0], self._doubted == self.questions[0]

        def record(work: Reviewing) -> str:
            concern = work.concern_about(question.rows, asked=True) if verdict == "match" else ""
            if concern and not is_confirmed:
                return concern
            work.record([work.held(work.label(question.ids, verdict, "check"), concern)])
            return ""

        def saved(concern: object) -> None:
            self._doubted = question if concern else None
            if concern:
                self.doubted.emit(concern)
                return
            self.given.append(question)
            self.questions.remove(question)
            self.answered += 1
            self._draw_if_low()

        self._save(record, saved)

    def undo(self) -> None:
        def undone(_: object) -> None:
            self.questions.insert(0, self.given.pop())
            self.answered -= 1

        self._save(Reviewing.undo, undone)

    def shut_down(self) -> None:
        self.stop()
        self._saves.drain()
        self._work = None

    def _opened(self, action: Callable[[Reviewing], object]) -> Callable[[Progress], object]:
        path, name = self._workspace.path, saved_name(self._workspace.settings)
        assert path is not None

        def work(_: Progress) -> object:
            if self._work is None or self._work.reviewer != name:
                self._work = Reviewing(path, name, analyst=True)
            self._work.catch_up()
            return action(self._work)

        return work

    def _save(self, action: Callable[[Reviewing], object], then: Callable[[object], None]) -> None:
        sitting = self._sitting

        def done(outcome: object) -> None:
            if sitting == self._sitting:
                then(outcome)

        self._saves.submit(Job("", self._opened(action), done, self.failed.emit, self.changed.emit))

    def _draw_if_low(self) -> None:
        is_sampling = any(one.is_sampled for one in self.questions)
        if not self.is_drawing and len(self.questions) in (0, IN_HAND) and not is_sampling:
            self._draw()

    def _draw(self) -> None:
        sitting, at_least, given = self._sitting, self._at_least, list(self.given)
        rounds: list[CheckRound] = []

        def work(analysis: Analysis, progress: Progress) -> Analysis:
            rounds.append(next_round(analysis, progress, at_least))
            return rounds[0].analysis

        def finish() -> None:
            if sitting != self._sitting:
                return
            self.is_drawing = False
            if rounds:
                self._take(rounds[0], len(self.given) - len(given))
                if not self.questions and self.given != given:
                    self._draw()
                elif not self.questions and not self.given:
                    self.failed.emit(
                        "No pair is left to ask about here. Model › Error rates draws larger samples."
                    )
            self.changed.emit()

        self.is_drawing = True
        self._workspace.change("Choosing the next pairs", work, None, self.failed.emit, on_end=finish)
        self.changed.emit()

    def _take(self, drawn: CheckRound, since: int) -> None:
        """The pair on the screen stays there, and none that was answered meanwhile comes back."""
        shown = self.questions[:1]
        known = {one.ids for one in (*self.given, *shown)}
        self.questions = shown + [one for one in drawn.questions if one.ids not in known]
        self.effect, self.answered = drawn.effect, drawn.answered + since
