"""The set-up on one card, its details a click deeper, and below them the button that links."""

from __future__ import annotations

from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QTabWidget

from engine.errors import PairdeskError
from engine.pipeline.linking.files import holds_project, save_spec
from engine.pipeline.linking.setup import ORDER_WORDS
from engine.progress import Progress
from engine.spec.edits import with_fields
from engine.spec.fields import Field
from engine.spec.files import DateOrder
from engine.spec.linkage import Spec, read_spec
from reviewer.commands import NEXT_KEYS, command
from reviewer.screens.files import captions
from reviewer.screens.files.blocking_tab import BlockingTab
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.fields_tab import FieldsTab
from reviewer.screens.files.file_pane import FilePane
from reviewer.screens.files.households_tab import HouseholdsTab
from reviewer.screens.files.options_tab import OptionsTab
from reviewer.screens.files.set_up_card import SetUpCard
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs
from reviewer.widgets.controls import button
from reviewer.widgets.layout import GAP, MARGIN, boxed, column, row, scrolling
from reviewer.widgets.lazy import Lazy
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import Screen
from reviewer.widgets.sections import Sections
from reviewer.widgets.text import Text

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_NEVER_LINKED = "These files are not linked yet, so their set-up is not saved and will be lost."
_NOT_LINKED_AGAIN = "Your changes under Files are saved only when you link again, and will be lost."


class FilesScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.draft = Draft(workspace, self)
        self._run: str | None = None  # of the open project, when the draft was taken from it
        self._own_model = False  # a loaded spec's model, rather than the open project's
        self._linking = False
        self._suggested_folder = ""

        self.panes: list[FilePane] = []
        self.add_file = button(
            "Add another file…",
            self._add_file,
            "quiet",
            tip="Link three or more files into one list of people.",
        )
        self.card = SetUpCard(self.draft, self.add_file, self._show_reading, self._edit_field)
        self.options = OptionsTab(self.draft)
        self._fields, self._blocking = (
            Lazy(partial(FieldsTab, self.draft)),
            Lazy(partial(BlockingTab, self.draft)),
        )
        self._households = Lazy(partial(HouseholdsTab, self.draft))
        self._files = QGridLayout()
        self.details = Sections(
            "Details",
            ("How the files are read", boxed(self._files)),
            ("Fields", self._fields),
            ("Which pairs to compare (blocking)", self._blocking),
            ("Households", self._households),
            ("Seed and cluster", self.options),
        )
        self._files.setContentsMargins(0, 0, 0, 0)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        overview = column(self.card)
        overview.setContentsMargins(0, GAP, 0, 0)
        self.tabs.addTab(scrolling(overview), "Set-up")
        self.tabs.addTab(self.details, "Details")
        self.load_spec = button(
            "Load a set-up…", self._load_spec, "quiet", tip="Use a saved set-up (a spec) on these files."
        )
        self.save_spec = button(
            "Save this set-up…", self._save_spec, "quiet", tip="Keep it as a file (a spec), for other files."
        )
        self.tabs.setCornerWidget(boxed(row(self.load_spec, self.save_spec)))

        self.notice, self.advice, self.question = Notice(closable=True), Notice(brief=True), Notice()
        self.left_out = Notice(closable=True, brief=True)
        self._told: tuple[str, ...] = ()
        self.answers = {
            order: button(words.capitalize(), partial(self._answer, order))
            for order, words in ORDER_WORDS.items()
        }
        self.summary = Text(look="muted", wrap=True)
        self.folder = QLineEdit()
        self.folder.setAccessibleName("Project folder")
        self._where = boxed(
            row(Text("Project folder"), self.folder, button("Browse…", self._choose_folder), grow=self.folder)
        )
        self.link = button("Link", self._link, "primary", tip="Ctrl+Enter")
        command(self, "Link", self.link.click, *NEXT_KEYS)
        bottom = row(self.summary, self._where, self.link, gap=MARGIN)
        bottom.setStretch(0, 1)
        bottom.setStretch(1, 2)
        asking = row(self.question, *self.answers.values(), grow=self.question)
        self.card.body.addWidget(self.left_out)
        layout = column(self.tabs, asking, self.advice, self.notice, bottom, grow=self.tabs, gap=6)
        layout.setContentsMargins(MARGIN, 2, MARGIN, GAP)
        self.setLayout(layout)
        self.setFocusProxy(self.card.lines[0].choose)
        self._show_places()
        self.draft.places_changed.connect(self._show_places)
        self.draft.changed.connect(self._show_draft)
        self.draft.file_changed.connect(self._suggest_folder)
        self.draft.file_changed.connect(self._lead_on)
        self._leading = False
        workspace.writes.changed.connect(self._show_draft)
        self._show_draft()

    @property
    def fields(self) -> FieldsTab:
        return self._fields.content()

    @property
    def blocking(self) -> BlockingTab:
        return self._blocking.content()

    @property
    def households(self) -> HouseholdsTab:
        return self._households.content()

    def refresh(self) -> None:
        analysis = self.workspace.analysis
        if analysis is not None and analysis.state.run != self._run:
            self._run, self._own_model = analysis.state.run, False
            self.draft.open(analysis)

    def unsaved(self) -> str:
        analysis, draft = self.workspace.analysis, self.draft
        if analysis is None:
            return _NEVER_LINKED if any(one.chosen for one in draft.files) else ""
        spec = self._spec() if draft.passes_edited else replace(self._spec(), passes=analysis.spec.passes)
        edited = spec != analysis.spec or any(one.path for one in draft.files)
        return _NOT_LINKED_AGAIN if edited and analysis.state.run == self._run else ""

    def receive(self, request: object) -> None:
        """Files dropped on the window: a spec is loaded, and records fill the first free place."""
        if not isinstance(request, list):
            return
        paths = [path for path in request if path.suffix.lower() != ".toml"]
        self.notice.clear()
        for side, path in enumerate(paths):
            if len(paths) > 1 and side < len(self.draft.files):
                self.draft.choose(side, path)
            elif len(paths) == 1 and self.draft.files[1].chosen and not self.draft.spec.sources:
                self.draft.choose(1, path)
            else:
                self.draft.add_file(path)
        for path in request:
            if path not in paths:
                self._read_spec(path)
        self.tabs.setCurrentIndex(0)

    def _add_file(self) -> None:
        if path := dialogs.choose_file(self, "A further file", captions.RECORD_FILES):
            self.draft.add_file(path)
            self.tabs.setCurrentIndex(0)

    def _show_places(self) -> None:
        while (side := len(self.panes)) < len(self.draft.files):
            self.panes.append(FilePane(self.draft, side))
            self._files.addWidget(self.panes[side], *divmod(side, 2))
        for side, pane in enumerate(self.panes):
            pane.setVisible(side < len(self.draft.files) and self.draft.files[side].chosen)

    def _show_reading(self) -> None:
        self.tabs.setCurrentWidget(self.details)
        self.details.turn_to(self.details.pages[0])

    def _edit_field(self, field: Field) -> None:
        self.tabs.setCurrentWidget(self.details)
        self.details.turn_to(self._fields)
        self.fields.select(field)

    def _show_draft(self) -> None:
        draft, reopened = self.draft, self.workspace.analysis is not None
        question = draft.questions[0] if draft.questions and draft.tables else None
        self.question.say(f"{question} Which are they?" if question else "", "warning")
        for order, answer in self.answers.items():
            answer.setVisible(question is not None and order in question.orders)
        self.advice.say(draft.problem or " ".join(draft.warnings), "error" if draft.problem else "warning")
        if draft.notes != self._told:  # once dismissed, they stay so
            self._told = draft.notes
            self.left_out.say("\n".join(draft.notes))
        ready = draft.tables is not None and bool(draft.spec.fields) and not question and not draft.problem
        self.summary.setText(self._summary())
        self._where.setVisible(not reopened and draft.files[0].chosen)
        alone = draft.files[0].chosen and not draft.files[1].chosen
        self.link.setText(("Find duplicates" if alone else "Link the files") + (" again" if reopened else ""))
        self.link.setEnabled(ready and not self._linking)
        self.add_file.setVisible(draft.files[1].chosen)
        self.tabs.setTabEnabled(1, draft.files[0].chosen)
        self._files.setColumnStretch(0, 1)
        self._files.setColumnStretch(1, draft.files[1].chosen)
        self.save_spec.setEnabled(bool(draft.spec.fields))
        self.tabs.setEnabled(not self._linking)
        if self._leading and self.link.isEnabled():
            self._leading = False
            if self.isVisible() and not isinstance(self.window().focusWidget(), QLineEdit | QComboBox):
                self.link.setFocus()

    def _lead_on(self) -> None:
        """After a file is chosen, Enter chooses the second, and after that links."""
        if self.card.isVisible() and self.draft.files[0].path is not None:
            self._leading = self.draft.files[1].chosen
            if not self._leading and not isinstance(self.window().focusWidget(), QComboBox):
                self.card.lines[1].choose.setFocus()

    def _summary(self) -> str:
        draft, spec = self.draft, self.draft.spec
        if not draft.files[0].chosen:
            return "Choose two files to link, or one to find its duplicates."
        if draft.tables is None:
            return (
                "Mend the problem shown with the file."
                if any(one.problem for one in draft.files)
                else "Reading…"
            )
        if not spec.fields:
            return "Proposing fields…" if self.workspace.busy else "There is nothing to compare yet."
        if draft.is_sampled:
            edited = draft.fields_edited or draft.passes_edited
            return "Linking reads every record" + ("." if edited else ", and proposes the fields again.")
        if self.workspace.analysis:
            return "Linking again keeps every label."
        return "Next: link. You can change any of this later."

    def _answer(self, order: DateOrder) -> None:
        self.draft.answer(self.draft.questions[0], order)

    def _suggest_folder(self) -> None:
        """A new folder beside the first file, unless the analyst has named one."""
        path = self.draft.files[0].path
        if path is not None and self.folder.text() == self._suggested_folder:
            folders = (path.with_name(f"{path.stem} linkage{f' {n}' if n > 1 else ''}") for n in count(1))
            self._suggested_folder = str(next(folder for folder in folders if not folder.exists()))
            self.folder.setText(self._suggested_folder)

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "An empty folder for the project"):
            self.folder.setText(str(folder))

    def _load_spec(self) -> None:
        if path := dialogs.choose_file(self, "Load a set-up", captions.SPEC_FILES):
            self._read_spec(path)

    def _read_spec(self, path: Path) -> None:
        def adopt(spec: Spec) -> None:
            try:
                self.draft.load(spec)
            except PairdeskError as error:
                self.notice.error(str(error))
                return
            self._own_model = True
            self.notice.say(f"Loaded {path.name}.", "success")

        self.workspace.run("", lambda _: read_spec(path), adopt, self.notice.error)

    def _save_spec(self) -> None:
        if path := dialogs.choose_destination(self, "Save the set-up", "spec.toml", captions.SPEC_FILES):
            spec = self._spec()
            done = f"Saved {path.name}."
            self.workspace.run(
                "",
                lambda _: save_spec(spec, path),
                lambda _: self.notice.say(done, "success"),
                self.notice.error,
            )

    def _spec(self) -> Spec:
        """The draft's spec, with the project's model and rules.

        Those are chosen on other screens, and may have changed since the draft was taken.
        """
        analysis, spec = self.workspace.analysis, self.draft.spec
        if analysis is None or self._own_model:
            return spec
        return with_fields(replace(spec, model=analysis.spec.model, rules=analysis.spec.rules), spec.fields)

    def _link(self) -> None:
        self.link.setFocus()  # so that a box still being typed in takes effect
        workspace, tables, spec = self.workspace, self.draft.tables, self.draft.for_whole_files(self._spec())
        scheduler = self.options.scheduler.text().strip() or None
        folder = workspace.path if workspace.analysis else self._new_folder()
        if tables is None or folder is None:
            return
        sources = self.draft.inputs

        def work(progress: Progress) -> Analysis:
            from engine.pipeline.linking.request import plan_link
            from engine.pipeline.linking.run import run

            revision = workspace.analysis.state.revision if workspace.analysis else None
            return run(plan_link(sources, spec, folder, progress, scheduler, revision), progress)

        def finish(analysis: Analysis) -> None:
            self._set_linking(False)
            workspace.set_analysis(analysis)
            kept = " ".join((*analysis.state.kept, *analysis.answers.strays.notes))
            workspace.show_screen("check", kept or None)

        self.notice.clear()
        self._set_linking(True)
        workspace.run("Linking", work, finish, self.notice.error, on_end=lambda: self._set_linking(False))

    def _new_folder(self) -> Path | None:
        first, typed = self.draft.files[0].path, self.folder.text().strip()
        if first is None or not typed:
            self.notice.error("Name a folder for the project.")
            return None
        folder = (first.parent / Path(typed).expanduser()).resolve()
        question = (
            f"{folder.name} already holds a project. Replace its files and set-up? Its labels are kept."
        )
        return folder if not holds_project(folder) or dialogs.confirm(self, question, "Replace") else None

    def _set_linking(self, linking: bool) -> None:
        self._linking = linking
        self._show_draft()
