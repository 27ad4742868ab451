"""The Review screen: opens the reviewer's desk, keeps it current, and says how the work stands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from engine.progress import Progress
from engine.review.events import IdPair
from engine.review.view import DeskView
from reviewer.screens.review import wording
from reviewer.screens.review.bench import Bench
from reviewer.screens.review.cluster_view import ClusterView
from reviewer.screens.review.driver import POLL_MILLISECONDS, DeskDriver
from reviewer.screens.review.keys import KeysDialog
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, button
from reviewer.widgets.layout import MARGIN, boxed, column, row
from reviewer.widgets.notice import EmptyState, Notice, Offer
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.reviewer_name import NamePrompt, saved_name
from reviewer.widgets.screen import Screen
from reviewer.widgets.text import Text, literal

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_SAMPLE_TIP = (
    "Add pairs to the queue: the most doubtful ones, mixed with a random sample of all weights. "
    "The random ones measure the true error rates."
)


class ReviewScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._analyst = workspace.analysis is not None
        self._name = ""
        self._requested: list[IdPair] = []
        self.driver, self.keymap = DeskDriver(self), Keymap(self, workspace.settings)
        offers: list[Offer] = [
            ("Go to the model", lambda: workspace.show_screen("model")),
            ("Add sampled pairs", self._add_sample),
        ]
        self.bench = Bench(self.driver, self.keymap, self._analyst, offers if self._analyst else [])
        self.clusters = ClusterView(self.driver, self.keymap)
        self.surfaces, self.pages = QStackedWidget(), QStackedWidget()
        for surface in (self.bench, self.clusters):
            self.surfaces.addWidget(surface)
        self.safety, self.notice = Notice(), Notice(closable=True)
        self.prompt = NamePrompt(workspace.settings)
        self.waiting = EmptyState("Opening…", "", ("Try again", self._open))
        self.working = boxed(
            column(self._top_bar(), self.safety, self.notice, self.surfaces, grow=self.surfaces)
        )
        for page in (self.waiting, self.prompt, self.working):
            self.pages.addWidget(page)
        self.setLayout(column(self.pages, margin=MARGIN))
        self.keymap.bind("keys", self._edit_keys, self.working)
        self.keymap.bind("clusters", self._toggle_clusters, self._to_clusters)
        self.prompt.named.connect(self._open)
        self.driver.viewed.connect(self._show_view)
        self.driver.failed.connect(self._show_failure)
        self.driver.slow.connect(self._saving.setVisible)
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    @property
    def view(self) -> DeskView | None:
        return self.driver.view

    @property
    def idle(self) -> bool:
        return self.driver.idle

    def refresh(self) -> None:
        if (analysis := self.workspace.analysis) is not None:
            from engine.pipeline.project.queue import renew_queue

            # In a folder that cannot be written to, the queue that is there will do.
            self.workspace.fetch(self, lambda: renew_queue(analysis), lambda _: self._poll(), lambda _: None)

    def receive(self, request: object) -> None:
        assert isinstance(request, list)
        self._requested = list(request)
        if self.view is not None:
            self._show_requested()

    def shut_down(self) -> None:
        self._timer.stop()
        self.driver.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not saved_name(self.workspace.settings):
            self._turn_to(self.prompt)
        elif saved_name(self.workspace.settings) != self._name:
            self._open()
        else:
            self._poll()

    def _top_bar(self) -> QWidget:
        self.standing, self._saving = Text("", "strong"), Text("Working…", "muted")
        self._saving.hide()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Share of your pairs that is done")
        self._who = button("", lambda: self._turn_to(self.prompt), "quiet", tip="Not you? Change the name.")
        self.sample_size = Number("Pairs to add", 1, 10_000, 100, step=50, tip=_SAMPLE_TIP)
        self.add_sample = button("Add sampled pairs", self._add_sample, tip=_SAMPLE_TIP)
        sampling = [self.sample_size, self.add_sample] if self._analyst else []
        self._to_clusters = KeyButton(self.keymap, "clusters")
        self._to_clusters.setCheckable(True)
        others = self._to_clusters, KeyButton(self.keymap, "keys", "quiet"), self._who
        return boxed(
            row(self.standing, self.bar, self._saving, *sampling, *others, grow=self.bar, gap=MARGIN)
        )

    def _turn_to(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        if page is self.prompt and self.isVisible():
            page.setFocus()

    def _open(self) -> None:
        assert self.workspace.path is not None
        self._name = saved_name(self.workspace.settings)
        self._who.setText(literal(self._name))
        self._say_waiting("Opening…", "")
        self.driver.open(self.workspace.path, self._name, self._analyst, self._opened)

    def _say_waiting(self, title: str, problem: str) -> None:
        self.waiting.title.setText(title)
        self.waiting.advice.setText(problem)
        self.waiting.buttons[0].setVisible(bool(problem))
        self._turn_to(self.waiting)

    def _opened(self) -> None:
        self._turn_to(self.working)
        self.bench.setFocus()
        self._show_requested()
        if not self._analyst and (desk := self.driver.desk) is not None:
            self.workspace.fetch(
                "records",
                desk.work.copy_of_records,
                lambda copy: self.driver.quietly(lambda desk: desk.work.use_copy(copy)),
            )

    def _show_requested(self) -> None:
        if pairs := self._requested:
            self._requested = []
            self.surfaces.setCurrentWidget(self.bench)
            self._to_clusters.setChecked(False)
            self.driver.quietly(lambda desk: desk.catch_up())  # the pairs may belong to a new sample
            self.driver.act(lambda desk: desk.look_at(pairs))

    def _poll(self) -> None:
        if self._timer.isActive() and (self.isVisible() or (self.view and self.view.safety.trouble)):
            self.driver.poll()

    def _show_view(self) -> None:
        view = self.view
        assert view is not None
        self.standing.setText(wording.progress(view.standing))
        self.bar.setRange(0, max(view.standing.size, 1))
        self.bar.setValue(self.bar.maximum() - view.standing.left)
        self._to_clusters.setVisible(view.deduplicating and view.answers_file is None)
        if (warning := wording.safety(view.safety, view.answers_file is not None)) != self.safety.text():
            self.safety.say(warning, "warning")
        if self.notice.text() and self.notice.property("look") == "error":
            self.notice.clear()

    def _show_failure(self, message: str) -> None:
        if self.view is None:
            self._say_waiting("This cannot be opened for review", message)
        else:
            self.notice.error(message)

    def _edit_keys(self) -> None:
        self.keys_dialog = KeysDialog(self, self.keymap)
        self.keys_dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.keys_dialog.open()

    def _toggle_clusters(self) -> None:
        surface = self.clusters if self.surfaces.currentWidget() is self.bench else self.bench
        self.surfaces.setCurrentWidget(surface)
        self._to_clusters.setChecked(surface is self.clusters)
        surface.setFocus()

    def _add_sample(self) -> None:
        size = round(self.sample_size.value())

        def draw(analysis: Analysis, _: Progress) -> Analysis:
            from engine.pipeline.clerical.sampling import draw_sample
            from engine.pipeline.project.analysis import with_latest_labels

            analysis = with_latest_labels(analysis)
            drawn.extend(draw_sample(analysis, size))
            return analysis

        def added(_: Analysis) -> None:
            self.workspace.announced.emit(f"Added {formats.counted(len(drawn), 'pair')} to the queue")
            if not drawn:
                self.notice.say("Every candidate pair has been labelled or handed out already.")
            self._poll()
            self.bench.setFocus()

        drawn: list[object] = []
        self.workspace.change("Drawing a sample", draw, added, self.notice.error)
