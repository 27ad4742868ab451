"""Adding and undoing deliveries, and scoring other files with this project's model."""

from functools import partial

from engine.errors import PairdeskError
from engine.pipeline.linking.deliveries import Delivery, SourceInDoubt, add_delivery, undo_delivery
from engine.pipeline.linking.fitting import refit
from engine.pipeline.linking.request import plan_with_model
from engine.pipeline.linking.run import run
from engine.pipeline.linking.saved_model import model_origin
from engine.pipeline.linking.sources import source_names
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress
from engine.spec.origins import Origin
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Choice, button
from reviewer.widgets.database import ask_for_table
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.moments import moment
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

_EMPTY = (
    "A delivery is a further file of one source. Its new records are scored by the model as it "
    "stands, and one with a known id corrects that record. Every label stays. Choose a file, or drop it here."
)
_COUNTS = {
    "new": "New", "corrected": "Corrected", "unchanged": "Unchanged", "links_gained": "Links gained",
    "links_lost": "Links lost", "to_review": "To review",
}  # fmt: skip


def _count(name: str, delivery: Delivery) -> str:
    return formats.count(getattr(delivery, name))


_COLUMNS = [
    Column("Added", lambda one: moment(one.added_at)),
    Column("File", lambda one: one.file + " ⚠" * bool(one.warnings), stretch=True),
    Column("Source", lambda one: one.source),
    *(Column(title, partial(_count, name), True) for name, title in _COUNTS.items()),
]


class DeliveriesPage(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.table, self.remarks = Table("Deliveries", _COLUMNS, empty=_EMPTY), Notice()
        self.notice, self.origin = Notice(closable=True), Text(wrap=True)
        self.source = Choice("Source", tip="Whose records the file holds.")
        self.source.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.add = button("Add a delivery…", self._choose, "primary")
        ask = partial(ask_for_table, self, workspace, self.add_file)
        self.database = button("From a database…", ask, tip="Add the rows of a table or view as a delivery.")
        self.undo = button("Undo the last", self._undo, tip="Take its records out again. Labels are kept.")
        self.refit = button("Refit", self._refit, tip="Compare and fit again, with every record and label.")
        self.score = button(
            "Score other files…",
            self._score,
            tip="Make a new project with this model and these cutoffs, and no fitting.",
        )
        deliveries = Card(
            "",
            row(self.add, self.database, self.source, STRETCH, self.undo),
            self.notice,
            self.table,
            self.remarks,
            grow=self.table,
        )
        model = Card("The saved model", row(self.origin, self.refit, self.score, grow=self.origin))
        self.setLayout(column(deliveries, model, grow=deliveries))
        self.table.selected.connect(self._show_remarks)

    def refresh(self) -> None:
        analysis = self.analysis
        names, deliveries = source_names(analysis.a, analysis.b), analysis.state.deliveries[::-1]
        self.source.set_options(
            [(None, "Source: by its columns"), *((name, f"Source: {name}") for name in names)]
        )
        self.source.setVisible(len(names) > 1)
        if deliveries != self.table.rows:
            self.table.show_rows(deliveries)
            self.table.selectRow(0)
            self._show_remarks()
        self.undo.setVisible(bool(deliveries))
        self.refit.setVisible(analysis.state.fitted_on is not None)
        own = "It was fitted on the project's records as they are."
        self.workspace.fetch(
            self, partial(model_origin, analysis), lambda origin: self.origin.setText(origin or own)
        )

    def add_file(self, path: Origin) -> None:
        source = self.source.value()

        def add(analysis: Analysis, progress: Progress) -> Analysis:
            try:
                return add_delivery(analysis, path, source, progress)
            except SourceInDoubt as error:
                raise PairdeskError(f"{error} Choose which beside the button, and add it again.") from error

        def tell(analysis: Analysis) -> None:
            last = analysis.state.deliveries[-1]
            offer = "Review them", lambda: self.workspace.show_screen("review")
            self.notice.say(" ".join(str(last).split("\n")), "success", offer if last.to_review else None)

        self.notice.clear()
        self.workspace.change(f"Adding {path.name}", add, tell, self.notice.error)

    def _choose(self) -> None:
        if path := dialogs.choose_file(self, "Choose the delivery"):
            self.add_file(path)

    def _show_remarks(self) -> None:
        chosen: Delivery | None = self.table.current()
        said = (*chosen.warnings, *chosen.notes) if chosen else ()
        self.remarks.say("\n".join(said), "warning" if chosen and chosen.warnings else "info")

    def _undo(self) -> None:
        file = self.analysis.state.deliveries[-1].file

        def tell(analysis: Analysis) -> None:
            self.notice.say(" ".join((f"Took out {file}.", *analysis.state.kept)), "success")

        if dialogs.confirm(self, f"Take {file} out of the project again? Labels are kept.", "Take it out"):
            self.workspace.change("Undoing the delivery", undo_delivery, tell, self.notice.error)

    def _refit(self) -> None:
        self.workspace.change(
            "Refitting",
            lambda analysis, progress: refit(analysis, analysis.spec.model, progress),
            None,
            self.notice.error,
        )

    def _score(self) -> None:
        own, paths = self.analysis.project.folder, []
        for name in source_names(self.analysis.a, self.analysis.b):
            if (path := dialogs.choose_file(self, f"Choose the file in place of {name}")) is None:
                return
            paths.append(path)
        folder = dialogs.choose_folder(self, "An empty folder for the new project")
        if folder is not None and self.workspace.may_leave():

            def work(progress: Progress) -> Analysis:
                return run(plan_with_model(paths, own, folder, progress, in_order=True), progress)

            self.workspace.run("Scoring", work, self.workspace.set_analysis, self.notice.error)
