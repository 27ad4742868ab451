"""The blocking passes, with what each costs and finds. Nothing is counted until the tab is shown."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.progress import Progress
from engine.spec.blocking import Key, Pass
from engine.spec.linkage import MAX_PASSES
from reviewer.screens.files.draft import Draft
from reviewer.screens.files.pass_editor import PassEditor
from reviewer.widgets import dialogs
from reviewer.widgets.controls import Number, Stat, button
from reviewer.widgets.formats import UNKNOWN, count, estimate, percent
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row, scrolling
from reviewer.widgets.notice import EmptyState, Notice
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text

if TYPE_CHECKING:
    from engine.pipeline.linking.pass_trial import PassTrial
    from engine.pipeline.linking.passes import BlockingReport, PassReport

INTRODUCTION = (
    "Comparing every pair would take too long, so two records are compared only if they agree as one of "
    "these passes asks."
)
ON_SAMPLES = (
    "These counts are of the first records only, and pairs grow as the square of the records. Unless you "
    "edit the passes, linking proposes others that suit the whole files."
)
BLOCK_COLUMNS = (
    Column("Value as compared", lambda block: " + ".join(block.values) or "every record", stretch=True),
    Column("Records", lambda block: f"{block.records_a:,} × {block.records_b:,}", numeric=True),
    Column("Pairs", lambda block: count(block.pairs), numeric=True),
)


class BlockingTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._asked: object = None  # what the latest count was of
        self._report: BlockingReport | None = None
        self.notice, self.editor = Notice(), PassEditor()
        self.passes = Table(
            "Blocking passes", self._columns(), empty="No passes yet. They are being proposed."
        )
        self.blocks = Table("Largest blocks", BLOCK_COLUMNS, empty="No blocks to show.")
        self.pairs = Stat("Pairs to compare", "Each pair is counted once, however many passes find it.")
        self.kept = Stat(
            "Matches kept, estimated",
            "Judged from likely matches, without the truth, so it may be a little high.",
        )
        self.budget = Number(
            "Budget",
            0,
            2000,
            decimals=1,
            suffix=" million",
            tip="The most pairs that proposed passes may give.",
        )
        self.budget.setSpecialValueText("Automatic")
        self.propose = button("Propose passes", self._propose)
        self.add = button("Add", self._add, "quiet")
        self.remove = button("Remove", self._remove, "quiet")
        self.earlier = button(
            "Move up", self._move_up, "quiet", tip="The order changes only which pass counts a pair as new."
        )

        heading = row(Text("Passes", "heading"), STRETCH, self.add, self.remove, self.earlier)
        totals = column(
            row(self.pairs, self.kept, STRETCH, gap=3 * GAP),
            row(Text("Most pairs"), self.budget, self.propose, STRETCH),
        )
        listing = Card(
            "",
            heading,
            Text(INTRODUCTION, "muted", wrap=True),
            self.notice,
            self.passes,
            totals,
            grow=self.passes,
        )
        details = scrolling(
            column(
                Card("Keys of this pass", self.editor),
                largest := Card("Its largest blocks", self.blocks),
                grow=largest,
            )
        )
        halves = row(listing, details)
        halves.setStretch(0, 5)
        halves.setStretch(1, 3)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyState("No passes yet", "Blocking is proposed once there are files and fields.")
        )
        self._pages.addWidget(boxed(halves))

        self.passes.selected.connect(self._show_selection)
        self.editor.edited.connect(self._replace_selected)
        draft.changed.connect(self._show_draft)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_draft()

    def _columns(self) -> list[Column]:
        def figure(of: Callable[[PassReport], str]) -> Callable[[tuple[int, Pass]], str]:
            return lambda numbered: of(self._report.passes[numbered[0]]) if self._report else UNKNOWN

        def new_pairs(one: PassReport) -> str:
            return ("≈ " if one.count.new_pairs_estimated else "") + count(one.count.new_pairs)

        return [
            Column("", lambda numbered: str(numbered[0] + 1), numeric=True),
            Column("Records agree on", lambda numbered: _keys(numbered[1]), stretch=True),
            Column("Pairs", figure(lambda one: count(one.count.pairs)), True, "Pairs that this pass finds."),
            Column("New pairs", figure(new_pairs), True, "Pairs that no earlier pass finds."),
            Column(
                "New matches",
                figure(lambda one: f"≈ {estimate(one.added_matches)}"),
                True,
                "The matches among the new pairs, estimated by linking a sample.",
            ),
        ]

    def _show_draft(self) -> None:
        draft, spec = self.draft, self.draft.spec
        ready = draft.tables is not None and bool(spec.fields)
        self._pages.setCurrentIndex(int(ready))
        if ready and self.isVisible() and self._asked != self._subject():
            self._count(budget=None)

    def _subject(self) -> object:
        spec = self.draft.spec
        return self.draft.tables, spec.fields, spec.passes, spec.seed

    def _count(self, budget: int | None) -> None:
        """Count the passes, proposing some first if there are none."""
        tables, spec = self.draft.tables, self.draft.spec
        assert tables is not None
        asked = self._asked = self._subject()
        self.notice.say(ON_SAMPLES if self.draft.is_sampled else "", "warning")
        self._show_trial(None)

        def work(progress: Progress) -> PassTrial:
            from engine.pipeline.linking.pass_trial import try_passes

            return try_passes(*tables, spec, budget, progress)

        def show(trial: PassTrial) -> None:
            if self._subject() == asked:
                self._asked = (tables, spec.fields, trial.passes, spec.seed)
                if not spec.passes:
                    self.draft.set_passes(trial.passes, edited=budget is not None)
                self._show_trial(trial)

        self.draft.workspace.run("Counting pairs", work, show, self.notice.error, key="blocking")

    def _show_trial(self, trial: PassTrial | None) -> None:
        report = trial.report if trial else None
        self._report, passes, at = report, self.draft.spec.passes, self.passes.currentIndex().row()
        self.passes.show_rows(list(enumerate(passes)))
        self.passes.selectRow(max(0, min(at, len(passes) - 1)))
        self._show_selection()
        self.pairs.show_value(count(trial.pairs) if trial else UNKNOWN)
        self.kept.show_value(
            UNKNOWN if trial is None or trial.share_kept is None else percent(trial.share_kept)
        )
        if report is None:
            return
        if large := [str(at + 1) for at, one in enumerate(report.passes) if one.count.too_large]:
            self.notice.error(
                f"Pass {large[0]} gives too many pairs to compare. Add a key to it, or remove it."
            )

    def _show_selection(self) -> None:
        at, spec = self.passes.currentIndex().row(), self.draft.spec
        self.editor.setVisible(at >= 0)
        if at >= 0:
            self.editor.show_pass(spec.passes[at], spec.fields)
        self.blocks.show_rows(self._report.passes[at].count.largest if self._report and at >= 0 else ())
        self.add.setEnabled(len(spec.passes) < MAX_PASSES)
        self.remove.setEnabled(at >= 0 and len(spec.passes) > 1)
        self.earlier.setEnabled(at > 0)

    def _set(self, passes: list[Pass], select: int) -> None:
        self.draft.set_passes(tuple(passes))
        self.passes.selectRow(min(select, len(passes) - 1))

    def _replace_selected(self, one: Pass) -> None:
        passes, at = list(self.draft.spec.passes), self.passes.currentIndex().row()
        passes[at] = one
        self._set(passes, at)

    def _add(self) -> None:
        spec = self.draft.spec
        self._set([*spec.passes, Pass((Key(spec.fields[0].name),))], len(spec.passes))

    def _remove(self) -> None:
        passes, at = list(self.draft.spec.passes), self.passes.currentIndex().row()
        self._set(passes[:at] + passes[at + 1 :], at)

    def _move_up(self) -> None:
        passes, at = list(self.draft.spec.passes), self.passes.currentIndex().row()
        passes.insert(at - 1, passes.pop(at))
        self._set(passes, at - 1)

    def _propose(self) -> None:
        if self.draft.passes_edited and not dialogs.confirm(
            self, "Replace these passes with proposed ones?", "Replace"
        ):
            return
        spec = self.draft.spec
        self._asked = (self.draft.tables, spec.fields, (), spec.seed)
        self.draft.set_passes(())
        self._count(round(self.budget.value() * 1e6) or None)


def _keys(one: Pass) -> str:
    return str(one) if one.keys else "nothing: every pair is compared"
