"""The window itself: what it shows for a project, and what it does with drops and errors."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMainWindow, QPushButton, QToolButton

from engine.errors import OUT_OF_REACH
from reviewer import theme
from reviewer.state.projects import Recent, is_openable, open_project, remember
from reviewer.state.watcher import Watcher
from reviewer.state.workspace import ScreenName, Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.controls import is_enter
from reviewer.widgets.icons import icon
from reviewer.widgets.layout import boxed, column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import Screen
from reviewer.widgets.text import explain
from reviewer.window.crash import CrashReporter, show_log_folder
from reviewer.window.guide import Guide
from reviewer.window.menus import MenuBar
from reviewer.window.rail import STOPS, Rail
from reviewer.window.screens import Screens
from reviewer.window.status import StatusBar

if TYPE_CHECKING:
    from reviewer.window.find import FindPage

_FIRST_SIZE = QSize(1366, 768)
_START_ANOTHER = "Close this project and start a new one with those files?"


class Window(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        theme.current().dress(self)
        self.workspace = workspace
        self.place: ScreenName = "welcome"
        self._is_away = False
        self.finder: FindPage | None = None
        self.watcher, self.crashes = Watcher(workspace, self), CrashReporter(self)
        self.rail, self.menus, self.status = (
            Rail(),
            MenuBar(self, workspace, self.watcher),
            StatusBar(workspace),
        )
        self.banner, self.trouble = Notice(closable=True), Notice()
        self.screens = Screens(workspace)
        self._page = column(self.banner, self.trouble, self.screens, grow=self.screens, gap=0)
        self.setCentralWidget(boxed(row(self.rail, self._page, grow=self._page, gap=0)))
        self.query = QLineEdit(placeholderText="Find a record (Ctrl+F)", clearButtonEnabled=True)
        self.query.setAccessibleName("Find a record")
        self.query.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or it would take keys meant for a screen
        explain(self.query, "An id, or any parts of a name, date or address; then Enter.")
        top = QFrame()
        top.setObjectName("top")
        top.setLayout(line := row(self.menus, self.query))
        line.setStretch(0, 2)
        line.setStretch(1, 1)
        self.setMenuWidget(top)
        self.setStatusBar(self.status)
        self.setWindowIcon(icon("pairdesk"))
        self.setAcceptDrops(True)
        self._take_place()

        workspace.may_leave = self._may_leave
        self.menus.help_wanted.connect(self._show_guide)
        self.menus.find_wanted.connect(self._ask_what_to_find)
        self.query.returnPressed.connect(self._find)
        self.status.next_step.register_found.connect(self.rail.offer_register)
        self.rail.chosen.connect(self.go_to)
        self.watcher.trouble.connect(self._show_trouble)
        self.watcher.overtaken.connect(self._show_overtaken)
        self.crashes.crashed.connect(self._show_crash)
        self.crashes.refused.connect(self.banner.error)
        workspace.failed.connect(self.banner.error)
        workspace.screen_requested.connect(self.go_to)
        workspace.leaving.connect(self._finish_typing)
        workspace.project_changed.connect(self._start_afresh)
        self._start_afresh()
        self.watcher.timer.start()

    def screen_named(self, name: ScreenName) -> Screen:
        return self.screens.named(name)

    def go_to(self, name: ScreenName, request: object = None) -> None:
        if name != self.place:
            self.banner.clear()  # it was about what was done there
        self.place = name
        self._close_finder()
        self.query.setVisible(self.workspace.analysis is not None)
        self.status.next_step.show_place(name)
        self.rail.setVisible(name != "welcome" and not self.workspace.clerk_only)
        self.rail.show_place(name, self._reachable())
        self.menus.show_reachable(self._reachable())
        self.screens.turn_to(name, request)
        self.watcher.look()

    def shut_down(self) -> None:
        self.watcher.timer.stop()
        self.screens.shut_down()
        self.workspace.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_leave():
            event.ignore()
            return
        self.workspace.settings.setValue("window/geometry", self.saveGeometry())
        self.hide()
        self.shut_down()
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that no widget took."""
        focused, is_opening = self.focusWidget(), any(job.key == "open" for job in self.workspace.writes.jobs)
        if event.key() == Qt.Key.Key_Escape and focused is self.query:
            self._leave_finder()
        elif is_enter(event) and isinstance(focused, QPushButton | QToolButton):
            focused.click()
        elif event.text() and (is_opening or self.screens.is_loading):
            self.workspace.announced.emit(
                "Still loading, so that key did nothing. Press it again in a moment."
            )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = _local_paths(event.mimeData())
        event.acceptProposedAction()
        if is_openable(paths[0]):
            open_project(self.workspace, paths[0])
        elif self.workspace.analysis is not None and all(path.suffix == ".jsonl" for path in paths):
            self.go_to("team", paths)  # clerks' answers
        elif self.place == "register" and len(paths) == 1:
            self.go_to("register", paths[0])
        elif self.workspace.path is None or self.place == "files":
            self.go_to("files", paths)
        elif dialogs.confirm(self, " ".join([*self.screens.unsaved(), _START_ANOTHER]), "New project"):
            self.workspace.close_project()
            self.go_to("files", paths)

    def _may_leave(self) -> bool:
        busy = [job for job in self.workspace.writes.jobs if job.title and job.key != "open"]
        self._finish_typing()
        losses = self.screens.unsaved()
        if not busy:
            return not losses or dialogs.confirm(self, " ".join(losses), "Discard", "Go back")
        question = " ".join([*losses, f"Pairdesk is still busy: {busy[0].title}. Stop it?"])
        if agreed := dialogs.confirm(self, question, "Stop", "Let it run"):
            for job in busy:
                job.stop.set()
        return agreed

    def _show_guide(self) -> None:
        self.guide = Guide(self, self.place, self.screens.instructions(self.place))
        self.guide.open()

    def _ask_what_to_find(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _find(self) -> None:
        from reviewer.window.find import FindPage  # it loads the engine

        if not self.query.text().strip():
            return
        if self.finder is None:
            self.finder = FindPage(self.workspace, self.query)
            self.finder.closed.connect(self._leave_finder)
            self._page.addWidget(self.finder, 1)
        self.screens.hide()
        self.finder.show()
        self.finder.setFocus()
        self.finder.find_typed()

    def _close_finder(self) -> None:
        if self.finder is not None:
            self.finder.hide()
        self.screens.show()

    def _leave_finder(self) -> None:
        self.query.clearFocus()
        self.go_to(self.place)

    def _take_place(self) -> None:
        room = self.screen().availableSize()
        self.resize(_FIRST_SIZE.boundedTo(room))
        if isinstance(geometry := self.workspace.settings.value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _FIRST_SIZE or room == _FIRST_SIZE:  # no room to spare for a title bar
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _reachable(self) -> list[ScreenName]:
        if self.workspace.analysis is not None:
            return list(STOPS)
        return [] if self.place == "welcome" else [self.place]

    def _finish_typing(self) -> None:
        """A box applies its text on losing the focus, which must not happen in the next project."""
        if (focused := self.focusWidget()) is not None:
            focused.clearFocus()

    def _start_afresh(self) -> None:
        if self.finder is not None:
            self.finder.hide()
            self.finder.deleteLater()
            self.finder = None
        self.query.clear()
        self.screens.discard()
        self.banner.clear()
        path, as_clerk = self.workspace.path, self.workspace.clerk_only
        self.setWindowTitle(f"{path.name} – Pairdesk" if path else "Pairdesk")
        if path is not None:
            remember(self.workspace.settings, Recent(path, as_clerk))
        self.go_to("welcome" if path is None else "review" if as_clerk else "model")

    def _show_trouble(self, trouble: str) -> None:
        """One message stands for every save that an outage stops, and goes when it ends."""
        path, was_away = self.workspace.path, self._is_away
        self._is_away = bool(trouble) and OUT_OF_REACH in trouble
        if self._is_away or was_away:
            for notice in self.findChildren(Notice):
                if notice is not self.trouble and OUT_OF_REACH in notice.text():
                    notice.clear()
        away = (
            f"{path} cannot be reached. All that was saved before is safe. Verdicts wait on this computer; "
            "any other change is not saved, and must be made again when the folder is back."
        )
        self.trouble.say(
            away if self._is_away else trouble and f"New labels cannot be read just now. {trouble}", "warning"
        )
        if was_away and not trouble:
            self.workspace.announced.emit("The project's folder is back.")

    def _show_overtaken(self) -> None:
        self.banner.say("Someone else has changed this project's cutoffs, fit or set-up. You now see theirs.")

    def _show_crash(self, message: str) -> None:
        self.banner.say(message, "error", ("Show the log", show_log_folder))


def _local_paths(dropped: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()]
