"""Each clerk's figures, and the batches that they work from."""

from functools import partial

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from engine.pipeline.clerical.offline import write_batch_file
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.clerical.supervision import pairs_to_make_known
from engine.pipeline.clerical.team import (
    BatchPlan,
    BatchReport,
    ClerkReport,
    TeamOverview,
    assign_batches,
    cut_batches,
    dissolve_batches,
)
from engine.pipeline.project.analysis import with_latest_labels
from reviewer.screens.team.panel import Panel
from reviewer.state.projects import BATCH_SUFFIX
from reviewer.state.workspace import Workspace
from reviewer.widgets import dialogs, formats
from reviewer.widgets.controls import Number, button
from reviewer.widgets.flow import Flow
from reviewer.widgets.layout import GAP, STRETCH, Card, SideColumn, boxed, column, form, row
from reviewer.widgets.moments import moment
from reviewer.widgets.notice import Notice
from reviewer.widgets.picking import PickingTable
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text, explain

KAPPA_TIP = (
    "Agreement beyond chance (Cohen's kappa) on pairs that two people read: 1 is perfect, 0 is no better "
    "than guessing. It needs a few dozen such pairs to mean much."
)
_SAMPLE_TIP = (
    "Add pairs to the queue: the most doubtful ones, mixed with a random sample of all weights. "
    "The random ones measure the true error rates."
)
_NO_CLERKS = "No one has labelled yet. Clerks open this project's folder with File › Join project as a clerk."
_PRIVATE = (
    "Only you can open this project, as only you can read its files. For clerks to join, keep it in a folder "
    "of their group, and run chmod -R g+rwX on it."
)


def kappa_text(kappa: float | None) -> str:
    return formats.UNKNOWN if kappa is None else f"{kappa:z.2f}".replace("-", "−")


def _out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else formats.UNKNOWN


def _pace(clerk: ClerkReport) -> str:
    return formats.count(3600 / clerk.seconds_per_pair) if clerk.seconds_per_pair else formats.UNKNOWN


def _time_left(clerk: ClerkReport) -> str:
    known = clerk.seconds_per_pair and clerk.waiting
    return formats.duration(clerk.waiting * (clerk.seconds_per_pair or 0)) if known else formats.UNKNOWN


def _matches(clerk: ClerkReport) -> str:
    return formats.UNKNOWN if clerk.match_share is None else f"{clerk.match_share:.0%}"


def _kind(batch: BatchReport) -> str:
    if batch.is_sample:
        return "A band's sample, read first"
    if batch.checks:
        return f"Second reading of {batch.checks}"
    if batch.second_reading_of:
        return f"Second reading of {batch.second_reading_of}"
    return f"With {batch.known:,} known" if batch.known else ""


def _state(batch: BatchReport) -> str:
    if not batch.waiting:
        return "✓ Done"
    return "Free" if not batch.clerk else "Under way" if batch.waiting < batch.pairs else "Assigned"


_CLERK_COLUMNS = [
    Column("Clerk", lambda clerk: clerk.name, stretch=True),
    Column(
        "Answers",
        lambda clerk: formats.count(clerk.answers),
        True,
        "One for each question, however many pairs it settled.",
    ),
    Column("Matches", _matches, numeric=True, tip="The share of their verdicts that say match."),
    Column(
        "An hour",
        _pace,
        numeric=True,
        tip="By time on each pair, counting at most two minutes for one.",
    ),
    Column(
        "Left", lambda clerk: formats.count(clerk.waiting), numeric=True, tip="In the batches that they hold."
    ),
    Column("Time", _time_left, numeric=True, tip="What is left will take this long, at their own pace."),
    Column(
        "Agreed",
        lambda clerk: _out_of(clerk.agreed, clerk.readings),
        numeric=True,
        tip="With others who read the same pair.",
    ),
    Column("Beyond chance", lambda clerk: kappa_text(clerk.kappa), numeric=True, tip=KAPPA_TIP),
    Column(
        "Known right",
        lambda clerk: _out_of(clerk.known_right, clerk.known),
        numeric=True,
        tip="Of the pairs with known answers that were mixed into their batches.",
    ),
    Column("Last label", lambda clerk: moment(clerk.last_seen), numeric=True),
]
_BATCH_COLUMNS = [
    Column("Batch", lambda batch: str(batch.number), numeric=True),
    Column("Pairs", lambda batch: formats.count(batch.pairs), numeric=True),
    Column("Left", lambda batch: formats.count(batch.waiting), numeric=True),
    Column("State", _state),
    Column("Clerk", lambda batch: batch.clerk, stretch=True),
    Column("Kind", _kind, stretch=True),
]


class BatchesPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.clerks = Table("Clerks", _CLERK_COLUMNS)
        explain(self.clerks, "Double-click a clerk, or press Enter, to see their every verdict.")
        no_batches = (
            "No batches: everyone works from the one queue. Cut batches to share it out and check quality."
        )
        self.batches = PickingTable("Batches", _BATCH_COLUMNS, empty=no_batches)
        self.batches.picked_changed.connect(self._enable)
        self.outdated = Notice()
        listing = Card("", self.outdated, self.batches, self._batch_controls(), grow=self.batches)
        layout = column(self.notice, Card("", self.clerks), row(listing, self._cutting(), grow=listing))
        layout.setStretch(1, 1)
        layout.setStretch(2, 3)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)

    def _cutting(self) -> SideColumn:
        plan = BatchPlan()
        self.size_box = Number("Pairs in a batch", 1, 10_000, plan.size, step=25)
        twice = "This share of each batch goes to another clerk too, as a second batch, to measure agreement."
        self.double = Number(
            "Read by two clerks", 0, 100, plan.double_share * 100, step=5, suffix="%", tip=twice
        )
        known = "Pairs that you have ruled on are added unmarked. They measure each clerk's accuracy."
        self.known = Number("Known answers added", 0, 100, 0, suffix="%", tip=known)
        self.make_known = button(
            "Make known answers", self._make_known, tip="Rule on some clear pairs, in Review."
        )
        self.sample_size = Number("Sampled pairs to add", 1, 10_000, 100, step=50, tip=_SAMPLE_TIP)
        self.add_sample = button("Add sampled pairs", self._add_sample, tip=_SAMPLE_TIP)
        self.supply = Text("", "muted", wrap=True)
        self.cut = button("Cut batches", self._cut, "primary")
        entries = ((box.accessibleName(), box) for box in (self.size_box, self.double, self.known))
        return SideColumn(
            Card("New batches", self.supply, form(*entries), self.cut),
            Card("More to read", row(self.sample_size, self.add_sample), self.make_known),
            STRETCH,
        )

    def _batch_controls(self) -> QWidget:
        self.clerk = QLineEdit(placeholderText="Clerk's name")
        self.clerk.setAccessibleName("Clerk to give the selected batches to")
        self._names = QStringListModel(self)
        self.clerk.setCompleter(
            QCompleter(self._names, self, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        )
        self.assign = button("Assign", self._assign, tip="Clerks also take free batches by themselves.")
        self.write = button("Save as file…", self._write, tip="For a clerk who cannot reach this folder.")
        self.reclaim = button(
            "Take back", self._reclaim, tip="Free the batches for others. Their labels stay."
        )
        self.dissolve = button(
            "Return to the queue",
            lambda: self._dissolve(self._numbers()),
            tip="Put the unread pairs back in the queue. Labels stay.",
        )
        return boxed(Flow([self.clerk, self.assign, self.write], [self.reclaim, self.dissolve]))

    def show_overview(self, overview: TeamOverview) -> None:
        self.clerks.empty = _PRIVATE if overview.is_private else _NO_CLERKS
        if overview.clerks != self.clerks.rows:
            self.clerks.show_rows(overview.clerks)
        if (
            names := list(overview.settings.roster if overview.settings else ())
            or [clerk.name for clerk in overview.clerks]
        ) != self._names.stringList():
            self._names.setStringList(names)
        self.batches.update_rows(overview.batches, key=lambda batch: batch.number)
        answers = formats.counted(overview.known_answers, "known answer")
        self.supply.setText(
            f"{formats.counted(overview.unbatched, 'pair')} in no batch.\n{answers} to draw on."
        )
        outdated = (
            f"These batches hold {formats.counted(overview.outdated, 'unread pair')} no longer in need of "
            "review. Return them to the queue, and cut again."
        )
        offer = "Return them all", self._dissolve_all
        self.outdated.say(outdated if overview.outdated else "", "warning", offer)
        self.cut.setEnabled(overview.unbatched > 0)
        self.known.setEnabled(overview.known_answers > 0)
        self._enable()

    def _numbers(self) -> list[int]:
        return [batch.number for batch in self.batches.picked()]

    def _enable(self) -> None:
        picked = self.batches.picked()
        self.assign.setEnabled(bool(picked))
        self.dissolve.setEnabled(bool(picked))
        self.reclaim.setEnabled(any(batch.clerk for batch in picked))
        self.write.setEnabled(len(picked) == 1 and picked[0].waiting > 0)

    def _named_clerk(self, otherwise: str = "") -> str:
        if not (name := self.clerk.text().strip() or otherwise):
            self.notice.error("Type the clerk's name first, as they will give it themselves.")
            self.clerk.setFocus()
        return name

    def _cut(self) -> None:
        known = self.known.value() / 100 if self.known.isEnabled() else 0
        plan = BatchPlan(round(self.size_box.value()), self.double.value() / 100, known)
        self.act(
            "Cutting batches",
            lambda analysis, analyst: cut_batches(analysis, analyst, plan),
            lambda made: (
                f"Cut {formats.counted(len(made), 'batch', 'batches')}. "
                "Clerks take free ones as they go, or you can assign them."
            ),
        )

    def _add_sample(self) -> None:
        size = round(self.sample_size.value())
        self.act(
            "Drawing a sample",
            lambda analysis, _: draw_sample(with_latest_labels(analysis), size),
            lambda drawn: f"Added {formats.counted(len(drawn), 'pair')} to the queue.",
        )

    def _make_known(self) -> None:
        self.workspace.fetch(
            self,
            partial(pairs_to_make_known, self.analysis),
            lambda pairs: self.workspace.show_screen("review", tuple(pairs)),
        )

    def _assign(self) -> None:
        numbers = self._numbers()
        if clerk := self._named_clerk():
            self.act("Assigning", lambda analysis, analyst: assign_batches(analysis, analyst, numbers, clerk))

    def _reclaim(self) -> None:
        numbers = self._numbers()
        self.act("Taking back", lambda analysis, analyst: assign_batches(analysis, analyst, numbers, None))

    def _dissolve_all(self) -> None:
        """Dissolve every batch except bands' samples, which their tests still need."""
        self._dissolve([batch.number for batch in self.batches.rows if batch.waiting and not batch.is_sample])

    def _dissolve(self, numbers: list[int]) -> None:
        chosen = formats.counted(len(numbers), "batch", "batches")
        question = (
            f"Return the unread pairs of {chosen}, and of any second readings, to the queue? Every label "
            "stays."
        )
        if dialogs.confirm(self, question, "Return them"):
            self.act("Returning them", lambda analysis, analyst: dissolve_batches(analysis, analyst, numbers))

    def _write(self) -> None:
        batch = self.batches.picked()[0]
        if not (clerk := self._named_clerk(batch.clerk)):
            return
        kinds = f"Pairdesk batches (*{BATCH_SUFFIX})"
        if not (
            path := dialogs.choose_destination(
                self, "Save the batch", f"batch-{batch.number}{BATCH_SUFFIX}", kinds
            )
        ):
            return
        if path.suffix != BATCH_SUFFIX:
            path = path.with_name(path.name + BATCH_SUFFIX)
            if path.exists() and not dialogs.confirm(self, f"Replace {path.name}?", "Replace"):
                return
        self.act(
            "Writing the batch file",
            lambda analysis, analyst: write_batch_file(analysis, analyst, batch.number, clerk, path),
            lambda pairs: (
                f"Saved {formats.counted(pairs, 'pair')} for {clerk} in {path}. "
                "It holds personal data: send it securely."
            ),
        )
