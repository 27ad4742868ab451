"""How much the labels count in the fit (λ), and what the last refit changed."""

from functools import partial

import msgspec
import numpy as np
from PySide6.QtWidgets import QCheckBox

from engine.pipeline.linking.fitting import refit, restore_fit, what_moved
from engine.pipeline.project.analysis import Analysis, Labels
from engine.pipeline.results.label_gains import LabelGain, label_gains
from engine.progress import Progress
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Number, button
from reviewer.widgets.layout import STRETCH, column, keep_room, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text, explain, set_look

_AUTO = "The model's usual λ, unless another is clearly better at predicting labels left out of the fit."
_MEANING = (
    "How far labels train the model, from 0 (not at all) to 1 (the most). At any λ, a labelled pair's "
    "own fate is its label."
)
_GAINS = (
    "A guess is whether a pair's chance is above a half, and the present fit judges which guesses are wrong. "
    "When 100 labels mend only a few, more will do little but settle their own pairs."
)


class LabelWeightPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._asked: tuple[float | None] | None = None  # the λ of a refit under way
        self._fit_before = ""
        self._changes_of = ""  # the fit that `changes` describes
        self._labels_at: dict[str, Labels] = {}  # for each fit, those that stood when it was first in use
        self._note_labels()
        workspace.changed.connect(self._note_labels)
        self._is_edited = False  # whether the controls hold a choice that no refit has used yet
        self.auto = QCheckBox("Auto")
        explain(self.auto, _AUTO)
        self.auto.clicked.connect(self._edit)
        self.value = Number("Weight of labels, λ", 0, 1, decimals=6, step=0.05, tip=_MEANING, trimmed=True)
        self.value.setMinimumWidth(60)
        self.value.valueChanged.connect(self._set_by_hand)
        self.refit = button("Refit", self._refit, tip="Fit the model again with every label so far.")
        self.share, self.changes = Text(look="muted", wrap=True), Text(wrap=True)
        self.gains = Text(wrap=True, tip=_GAINS)
        self._gains_of = ""
        self.go_back = button("Undo", self._go_back, "quiet", tip="Go back to the fit before this one.")
        keep_room(self.go_back)
        self.problem = Notice()
        heading = row(Text("Weight of labels, λ", "heading", tip=_MEANING), STRETCH, self.go_back)
        controls = row(self.auto, self.value, self.refit, grow=self.value)
        self.setLayout(column(heading, controls, self.share, self.problem, self.changes, self.gains, gap=4))

    def refresh(self) -> None:
        analysis = self.analysis
        (chosen,) = self._asked or (analysis.spec.model.label_weight,)
        shown = analysis.fit.label_weight if chosen is None else chosen
        if not self._is_edited:
            self.auto.setChecked(chosen is None)
            if self.value.value() != shown:  # or new labels would wipe what is being typed
                self.value.show_value(shown)
        changed = not _same_verdicts(
            self._labels_at.get(analysis.state.fit, analysis.labels), analysis.labels
        )
        unseen = _usable(analysis) - analysis.fit.label_count
        sampled = int(np.count_nonzero(analysis.answers.drawn_at_random))
        only_sample = analysis.fit.label_count > 0 and 0 < unseen <= sampled  # as a check leaves it
        behind = self._is_edited or ((changed or unseen != 0) and not only_sample)
        set_look(self.refit, "primary" if behind else "plain")
        self.share.setText("Refitting…" if self._asked else _describe_labels(analysis, changed, only_sample))
        for widget in (self.changes, self.go_back):
            widget.setVisible(self._changes_of == analysis.state.fit)
        if self._gains_of != analysis.state.fit:
            self._gains_of = analysis.state.fit
            self._show_gains([])
            self.workspace.fetch(self.gains, partial(label_gains, analysis), self._show_gains)

    def _show_gains(self, gains: list[LabelGain]) -> None:
        self.gains.setText(_describe_gains(gains))
        self.gains.setVisible(bool(gains))

    def _note_labels(self) -> None:
        analysis = self.workspace.analysis
        if analysis is not None and _usable(analysis) == analysis.fit.label_count:
            self._labels_at.setdefault(analysis.state.fit, analysis.labels)

    def _set_by_hand(self) -> None:
        self.auto.setChecked(False)
        self._edit()

    def _edit(self) -> None:
        self._is_edited = True
        self.refresh()

    def _refit(self) -> None:
        self.value.interpretText()  # a click on a button leaves the focus, and a typed number, where it is
        label_weight, self._is_edited = None if self.auto.isChecked() else self.value.value(), False
        outcome: list[tuple[str, tuple[str, ...]]] = []

        def work(before: Analysis, progress: Progress) -> Analysis:
            after = refit(
                before, msgspec.structs.replace(before.spec.model, label_weight=label_weight), progress
            )
            outcome.append((before.state.fit, what_moved(before, after)))
            return after

        def finish() -> None:
            if self._asked is asked:
                self._asked = None
            if outcome:
                self._fit_before, moved = outcome[0]
                self._changes_of = self.analysis.state.fit
                self._labels_at[self._changes_of] = self.analysis.labels
                self.changes.setText("\n".join(moved))
            self.refresh()

        asked = self._asked = (label_weight,)
        self.problem.clear()
        self.workspace.change("Refitting", work, None, self.problem.error, on_end=finish, key="refit")
        self.refresh()

    def _go_back(self) -> None:
        go_back_to(self.workspace, self._fit_before)


def go_back_to(workspace: Workspace, fit_id: str) -> None:
    workspace.change("Going back", lambda analysis, progress: restore_fit(analysis, fit_id, progress))


def _usable(analysis: Analysis) -> int:
    """The labels that a fit can learn from. Those on pairs that blocking missed only bind."""
    return int(np.count_nonzero(analysis.labels.pair >= 0))


def _same_verdicts(one: Labels, other: Labels) -> bool:
    return np.array_equal((one.a, one.b, one.is_match), (other.a, other.b, other.is_match))


def _describe_gains(gains: list[LabelGain]) -> str:
    if not gains:
        return ""
    last, *before = gains
    text = (
        f"The last {last.labels:,} labels changed the guess on "
        f"{formats.counted(last.changed, 'other pair')}, and mended about {last.mended:,.0f}."
    )
    return text + "".join(
        f" The {one.labels:,} before mended about {max(one.mended, 0):,.0f}." for one in before
    )


def _describe_labels(analysis: Analysis, changed: bool, only_sample: bool) -> str:
    seen, labels = analysis.fit.label_count, _usable(analysis)
    if not labels and not seen:
        return "No labels yet, so λ has no effect."
    learnt = f"The model has learnt from {formats.counted(seen, 'label')}."
    if only_sample:
        return f"{learnt} The random sample tests it."
    if labels == seen:
        return learnt + " Some have changed since: refit to use them." * changed
    if not seen:
        return f"The model has not seen the {formats.counted(labels, 'label')} yet. Refit to use them."
    return f"{learnt} There are now {labels:,}: refit to use them."
