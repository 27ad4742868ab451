"""The menu bar, and the view settings that it changes."""

from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar, QMessageBox, QWidget

from reviewer import theme
from reviewer.commands import Shortcut, command
from reviewer.state import units
from reviewer.state.projects import open_project, open_sample, recent_projects
from reviewer.state.watcher import Watcher
from reviewer.state.workspace import ScreenName, Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.opening import ask_for_batch, ask_for_project, ask_for_scores, ask_for_tokens
from reviewer.widgets.text import literal
from reviewer.window.backups import ask_to_back_up, ask_to_restore
from reviewer.window.crash import show_log_folder
from reviewer.window.rail import STOPS

Standard = QKeySequence.StandardKey


def apply_saved_view(settings: QSettings, appearance: str | None = None) -> None:
    appearance = appearance or str(settings.value("view/appearance"))
    zoom = next((zoom for zoom in theme.ZOOMS if str(zoom) == str(settings.value("view/zoom"))), 1.0)
    theme.current().apply(appearance if appearance in theme.APPEARANCES else "system", zoom)
    units.current().use_bits(bool(settings.value("view/bits", False, bool)))


class MenuBar(QMenuBar):
    help_wanted = Signal()
    find_wanted = Signal()

    def __init__(self, window: QMainWindow, workspace: Workspace, watcher: Watcher) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._add_file_menu(self.addMenu("&File"))
        self.edit = self.addMenu("&Edit")
        self.edit.aboutToShow.connect(self._list_screen_commands)
        self._add_view_menu(self.addMenu("&View"), watcher)
        self._add_help_menu(self.addMenu("&Help"))

    def show_reachable(self, reachable: list[ScreenName]) -> None:
        for name, action in self._go_to.items():
            action.setEnabled(name in reachable)
        self._close.setEnabled(bool(reachable))
        for action in (self._export, self._register, self._find, self._back_up):
            action.setEnabled("results" in reachable)
        self._restore.setEnabled(not self._workspace.clerk_only)
        self._reveal.setEnabled(self._workspace.path is not None)

    def _add_file_menu(self, menu: QMenu) -> None:
        window, workspace = self._window, self._workspace
        ask = partial(ask_for_project, window, workspace)
        menu.addAction(command(window, "&New project", self._new_project, Standard.New))
        menu.addAction(command(window, "&Open project…", ask, Standard.Open))
        self._recent = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(self._list_recent)
        menu.addAction(command(window, "Open scored &pairs…", lambda: ask_for_scores(window, workspace)))
        menu.addAction(command(window, "&Make tokens…", lambda: ask_for_tokens(window, workspace)))
        menu.addAction(command(window, "Try a &sample", lambda: open_sample(workspace)))
        menu.addSeparator()
        menu.addAction(command(window, "&Join project as a clerk…", lambda: ask(as_clerk=True)))
        menu.addAction(command(window, "Open &batch…", lambda: ask_for_batch(window, workspace)))
        menu.addSeparator()
        self._export = command(window, "&Export…", lambda: workspace.show_screen("results"), "Ctrl+E")
        self._reveal = command(window, "Show the project's &folder", self._show_folder)
        self._back_up = command(window, "Back &up the project…", lambda: ask_to_back_up(window, workspace))
        self._restore = command(
            window, "Res&tore or mend from a backup…", lambda: ask_to_restore(window, workspace)
        )
        self._register = command(
            window, "&Deliveries, rules and erasure…", lambda: workspace.show_screen("register")
        )
        menu.addActions([self._export, self._register, self._back_up, self._restore, self._reveal])
        menu.addSeparator()
        self._close = command(window, "&Close project", self._close_project, "Ctrl+W")
        menu.addActions([self._close, command(window, "&Quit", window.close, "Ctrl+Q")])

    def _add_view_menu(self, menu: QMenu, watcher: Watcher) -> None:
        window = self._window
        self._go_to = {
            name: command(window, name.capitalize(), partial(self._workspace.show_screen, name), f"Ctrl+{at}")
            for at, name in enumerate(STOPS, 1)
        }
        menu.addActions(list(self._go_to.values()))
        menu.addSeparator()
        self._find = command(window, "Fi&nd a record…", self.find_wanted.emit, "Ctrl+F")
        menu.addAction(self._find)
        menu.addAction(command(window, "&Look for new labels", watcher.look, "F5"))
        menu.addSeparator()
        zooms: list[tuple[str, int, tuple[Shortcut, ...]]] = [
            ("Zoom &in", 1, (Standard.ZoomIn, "Ctrl+=")),
            ("Zoom &out", -1, (Standard.ZoomOut,)),
            ("&Actual size", 0, ("Ctrl+0",)),
        ]
        menu.addActions(
            [command(window, text, partial(self._zoom, step), *keys) for text, step, keys in zooms]
        )
        appearances, group = menu.addMenu("A&ppearance"), QActionGroup(self)
        for name, caption in theme.APPEARANCES.items():
            action = group.addAction(command(window, caption, partial(self._set_appearance, name)))
            action.setCheckable(True)
            action.setChecked(name == theme.current().appearance)
            appearances.addAction(action)
        self.bits = command(window, "Weights in &bits", self._toggle_bits)
        self.bits.setCheckable(True)
        self.bits.setChecked(units.current().bits)
        menu.addAction(self.bits)
        menu.addAction(command(window, "&Full screen", self._toggle_full_screen, "F11"))

    def _add_help_menu(self, menu: QMenu) -> None:
        menu.addAction(command(self._window, "&How Pairdesk works", self.help_wanted.emit, "F1"))
        menu.addAction(command(self._window, "Show the &log's folder", show_log_folder))
        menu.addAction(command(self._window, "&About Pairdesk", self._about))

    def _list_recent(self) -> None:
        self._recent.clear()
        for recent in recent_projects(self._workspace.settings):
            reopen = partial(open_project, self._workspace, recent.path, as_clerk=recent.as_clerk)
            self._recent.addAction(literal(str(recent.path)), reopen)
        self._recent.setEnabled(not self._recent.isEmpty())

    def _list_screen_commands(self) -> None:
        """Whatever has a key on the screen in view. Entries only name the keys, which stay the screen's."""
        self.edit.clear()
        centre = self._window.centralWidget()
        for widget in centre.findChildren(QWidget) if centre else ():
            for action in widget.actions() if widget.isVisible() else ():
                if keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                    entry = self.edit.addAction(f"{action.text()}\t{keys}", action.trigger)
                    entry.setEnabled(action.isEnabled())
        if self.edit.isEmpty():
            self.edit.addAction("Nothing to undo on this screen").setEnabled(False)

    def _show_folder(self) -> None:
        if (path := self._workspace.path) is not None:
            dialogs.show_folder(path if path.is_dir() else path.parent)

    def _new_project(self) -> None:
        if self._close_project():
            self._workspace.show_screen("files")

    def _close_project(self) -> bool:
        allowed = self._workspace.may_leave()
        if allowed:
            self._workspace.close_project()
        return allowed

    def _zoom(self, step: int) -> None:
        at = min(max(theme.ZOOMS.index(theme.current().zoom) + step, 0), len(theme.ZOOMS) - 1)
        zoom = theme.ZOOMS[at] if step else 1.0
        self._workspace.settings.setValue("view/zoom", str(zoom))
        theme.current().apply(theme.current().appearance, zoom)
        self._workspace.announced.emit(f"Zoom {zoom:.0%}")

    def _set_appearance(self, appearance: str) -> None:
        self._workspace.settings.setValue("view/appearance", appearance)
        theme.current().apply(appearance, theme.current().zoom)

    def _toggle_bits(self) -> None:
        self._workspace.settings.setValue("view/bits", self.bits.isChecked())
        units.current().use_bits(self.bits.isChecked())
        self._workspace.changed.emit()
        self._window.update()
        self._workspace.announced.emit(
            f"The window shows weights in {units.current().name}. Files and reports keep natural logs."
        )

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _about(self) -> None:
        about = f"Pairdesk {version('pairdesk')}\n\nProbabilistic record linkage with clerical review."
        QMessageBox.about(self._window, "About Pairdesk", f"{about}\nBuilt with Qt for Python (LGPL 3).")
