"""The Review screen: opens the reviewer's desk, keeps it current, and says how the work stands."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from engine.pipeline.clerical.desk import Desk, prepare_search
from engine.pipeline.clerical.whole_households import TwoHouseholds, household_rows
from engine.progress import Progress
from engine.review.events import IdPair
from engine.review.view import VERDICT_WORDS, DeskView, Housemates
from reviewer.screens.review import wording
from reviewer.screens.review.bench import Bench
from reviewer.screens.review.cluster_view import ClusterView
from reviewer.screens.review.driver import POLL_MILLISECONDS, DeskDriver
from reviewer.screens.review.household_view import HouseholdView
from reviewer.screens.review.keys import KeysDialog
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import MARGIN, Compact, boxed, column
from reviewer.widgets.notice import EmptyState, Notice, Offer
from reviewer.widgets.review_keys import KeyButton, Keymap
from reviewer.widgets.reviewer_name import NamePrompt, saved_name
from reviewer.widgets.screen import Screen
from reviewer.widgets.text import Text, literal

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_SAMPLE_SIZE = 100
_MAKING_KNOWN = "Your verdicts are rulings now, which can be mixed into batches to test the clerks."


class ReviewScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._analyst = workspace.analysis is not None
        self._name, self._key_was_early = "", False
        self._requested: list[IdPair] = []
        self.driver, self.keymap = DeskDriver(self), Keymap(self, workspace.settings)
        offers: list[Offer] = [
            ("Go to the model", lambda: workspace.show_screen("model")),
            (f"Add {_SAMPLE_SIZE} sampled pairs", self._add_sample),
        ]
        self.bench = Bench(self.driver, self.keymap, self._analyst, offers if self._analyst else [])
        self.clusters = ClusterView(self.driver, self.keymap, self._analyst)
        self.surfaces, self.pages = QStackedWidget(), QStackedWidget()
        self.households = HouseholdView(self.driver, self.keymap, self._analyst)
        self.households.finished.connect(lambda: self._show_surface(self.bench))
        for surface in (self.bench, self.clusters, self.households):
            self.surfaces.addWidget(surface)
        self.safety, self.notice, self.news, self.known = Notice(), Notice(closable=True), Notice(), Notice()
        self.prompt = NamePrompt(workspace)
        self.waiting = EmptyState(
            "Opening…", "", ("Try again", self._open), ("Change my name", lambda: self._turn_to(self.prompt))
        )
        self.working = Compact()
        self.working.setLayout(
            column(
                self._top_bar(),
                self.safety,
                self.notice,
                self.news,
                self.known,
                self.surfaces,
                grow=self.surfaces,
            )
        )
        for page in (self.waiting, self.prompt, self.working):
            self.pages.addWidget(page)
        self.setLayout(column(self.pages, margin=MARGIN))
        for verdict in VERDICT_WORDS:
            self.keymap.bind(verdict, partial(setattr, self, "_key_was_early", True), self.waiting)
        self.keymap.bind("keys", self._edit_keys, self.working)
        self.keymap.bind("clusters", self._toggle_clusters, self._to_clusters)
        self.keymap.bind("households", self._open_households, self._to_households)
        self.keymap.bind("unlinked", self._toggle_unlinked, self._to_unlinked)
        self.bench.tabs.currentChanged.connect(self._index_records)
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
        """Pairs of ids to look at. In a tuple, they are to become known answers."""
        assert isinstance(request, list | tuple)
        self._requested = list(request)
        self._make_known(isinstance(request, tuple))
        if self.view is not None:
            self._show_requested()

    def instructions(self) -> str:
        return self.view.settings.instructions if self.view else ""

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
        self.between = Choice(
            "Sources", tip="Show only the pairs between two sources. Batches are not filtered."
        )
        self.between.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.between.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.between.chosen.connect(
            lambda two: self.driver.act(lambda desk: desk.show_only(two), self.bench.setFocus)
        )
        self._to_households = KeyButton(self.keymap, "households", "quiet")
        self._to_unlinked = KeyButton(self.keymap, "unlinked", "quiet")
        self._to_unlinked.setCheckable(True)
        self._to_clusters = KeyButton(self.keymap, "clusters", "quiet")
        self._to_clusters.setCheckable(True)
        others = (
            self.between,
            self._to_households,
            self._to_unlinked,
            self._to_clusters,
            KeyButton(self.keymap, "keys", "quiet"),
            self._who,
        )
        self.bar.setFixedWidth(120)
        return boxed(Flow([self.standing, self.bar, self._saving], [*others]))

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
        for offer in self.waiting.buttons:
            offer.setVisible(bool(problem))
        self._turn_to(self.waiting)

    def _opened(self) -> None:
        self._turn_to(self.working)
        self.bench.setFocus()
        self._make_known(bool(self.known.text()))
        self.driver.too_soon.emit(self._key_was_early)
        self._key_was_early = False
        self._show_requested()
        if self.instructions() and not self._analyst:
            self.notice.say("Your supervisor has written instructions. F1 shows them.")
        if not self._analyst and (desk := self.driver.desk) is not None:
            self.workspace.fetch(
                "records",
                desk.work.copy_of_records,
                lambda copy: self.driver.quietly(lambda desk: desk.work.use_copy(copy)),
            )

    def _show_requested(self) -> None:
        if pairs := self._requested:
            self._requested = []
            self._show_surface(self.bench)
            self.driver.quietly(lambda desk: desk.catch_up())  # the pairs may belong to a new sample
            self.driver.act(lambda desk: desk.look_at(pairs))

    def _poll(self) -> None:
        if self._timer.isActive() and (self.isVisible() or (self.view and self.view.safety.trouble)):
            self.driver.poll()

    def _show_view(self) -> None:
        view = self.view
        assert view is not None
        self.standing.setText(wording.progress(view))
        self._to_households.setVisible(view.households is not None and not view.deduplicating)
        self._to_unlinked.setVisible(view.answers_file is None)
        self._to_unlinked.setChecked(view.unlinked is not None)
        self.between.setVisible(len(view.source_pairs) > 1)
        if self.between.count() != len(view.source_pairs) + 1:
            self.between.set_options(
                [(None, "All sources"), *((two, formats.two_sources(two)) for two in view.source_pairs)]
            )
        self.bar.setRange(0, max(view.standing.size, 1))
        self.bar.setValue(self.bar.maximum() - view.standing.left)
        self._to_clusters.setVisible(view.deduplicating and view.answers_file is None)
        if (warning := wording.safety(view.safety, view.answers_file is not None)) != self.safety.text():
            self.safety.say(warning, "warning")
        if view.news != self.news.text():
            self.news.say(view.news)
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
        self._show_surface(self.clusters if self.surfaces.currentWidget() is self.bench else self.bench)

    def _open_households(self) -> None:
        def both(desk: Desk) -> tuple[TwoHouseholds, Housemates] | None:
            homes = desk.households()
            return (homes, household_rows(desk.work, homes, homes.paired)) if homes else None

        def show(found: tuple[TwoHouseholds, Housemates] | None) -> None:
            if found is not None:
                self.households.show_homes(*found)
                self._show_surface(self.households)

        if self.surfaces.currentWidget() is self.households:
            self._show_surface(self.bench)
        else:
            self.driver.ask(both, show)

    def _toggle_unlinked(self) -> None:
        wanted = self.view is not None and self.view.unlinked is None
        self._show_surface(self.bench)
        self.driver.act(lambda desk: desk.seek_unlinked(wanted))

    def _make_known(self, wanted: bool) -> None:
        self.known.say(_MAKING_KNOWN * wanted, offer=("Stop", partial(self._make_known, False)))
        self.driver.quietly(lambda desk: setattr(desk.work, "making_known", wanted))

    def _index_records(self) -> None:
        """While the first words of a search are typed."""
        search, desk = self.bench.search, self.driver.desk
        if self.bench.tabs.currentWidget() is search and desk is not None and search.side.count():
            index = partial(prepare_search, desk.work.presenter, search.side.value())
            self.workspace.fetch("index", index, lambda _: None)

    def _show_surface(self, surface: QWidget) -> None:
        self.surfaces.setCurrentWidget(surface)
        self._to_clusters.setChecked(surface is self.clusters)
        surface.setFocus()

    def _add_sample(self) -> None:
        def draw(analysis: Analysis, _: Progress) -> Analysis:
            from engine.pipeline.clerical.sampling import draw_sample
            from engine.pipeline.project.analysis import with_latest_labels

            analysis = with_latest_labels(analysis)
            drawn.extend(draw_sample(analysis, _SAMPLE_SIZE))
            return analysis

        def added(_: Analysis) -> None:
            self.workspace.announced.emit(f"Added {formats.counted(len(drawn), 'pair')} to the queue")
            if not drawn:
                self.notice.say("Every candidate pair has been labelled or handed out already.")
            self._poll()
            self.bench.setFocus()

        drawn: list[object] = []
        self.workspace.change("Drawing a sample", draw, added, self.notice.error)
