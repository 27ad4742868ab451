"""Choosing the model and its metaparameters."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox

from engine.pipeline.linking.fitting import family_named, refit, what_moved
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress
from engine.spec.model import ModelSpec
from reviewer.state.workspace import Workspace
from reviewer.widgets.controls import Choice, Number, button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, boxed, column, form, keep_room, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.paper.base import (
    BASE_CAPTION,
    BASE_TIP,
    BASES,
    IMPORTED,
    MODELS,
    check_box,
    model_title,
)
from reviewer.widgets.paper.rules import BoundList, FieldPicker, InteractionList
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text

_CLASSES = ((3, "3: match, household, unrelated"), (2, "2: match, nonmatch"))


class ModelOptionsPanel(AnalysisScreen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: object = None  # what the controls were last filled from
        self._make_controls()
        self.about = Text(look="muted", wrap=True)
        self.notice, self.pending = Notice(), Text(look="muted")
        self.revert = button("Revert", self._fill, tip="Show the settings of the fit in use.")
        self.apply = button("Refit with these settings", self._refit, "primary")

        self._anchored_only = boxed(column(self.rivals, self.frequencies, self.clusters))
        general = form(("Model", self.model), ("Classes", self.classes), ("Most iterations", self.iterations))
        settings = form(
            (BASE_CAPTION, self.base),
            ("Keep chances off 0 (α)", self.alpha),
            ("Rare values count more in", self.categories),
            ("Separate fit for each", self.region),
        )
        settings.addRow(self.own_delta, self.delta)
        settings.addRow(self.enrich, self.enrich_above)
        for box in (self.delta, self.enrich_above):
            keep_room(box)
        self._parts = {  # each shows where the model's family reads this option
            "base": Card("Settings of Winkler's models", settings, self.from_labels),
            "interactions": Card("Fields that depend on each other (interactions)", self.interactions),
            "bounds": Card("Limits on the chance of agreement (bounds)", self.bounds),
        }
        left = column(Card("Model", general, self.about, self._anchored_only), self._parts["base"], STRETCH)
        right = boxed(column(self._parts["interactions"], self._parts["bounds"]))
        sides = row(left, right, gap=MARGIN)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        self._form = scrolling(sides)
        footer = row(STRETCH, self.pending, self.revert, self.apply)
        self.setLayout(column(self._form, self.notice, footer, grow=self._form))

    def _make_controls(self) -> None:
        self.model = Choice("Model", [(name, model_title(name)) for name in MODELS])
        self.classes = Choice(
            "Classes", _CLASSES, tip="A third class keeps members of one household apart from the matches."
        )
        self.iterations = Number(
            "Most iterations", 1, 1_000_000, step=50, tip="EM stops sooner if it settles."
        )
        self.rivals = check_box(
            "A record's candidates compete (rivals)", "For files that hold each person once."
        )
        self.frequencies = check_box(
            "Rare values count more", "Agreeing on a rare surname says more than on a common one."
        )
        self.clusters = check_box(
            "Shared partners count", "Records with the same likely partners are likelier to match."
        )
        self.base = Choice(BASE_CAPTION, BASES, tip=BASE_TIP)
        tip = "Adds α − 1 pairs to every state, to keep probabilities off 0. Winkler uses up to 1.001."
        self.alpha = Number("Prior, α", 1, 1_000_000, decimals=9, step=0.001, tip=tip, trimmed=True)
        tip = "Agreement on these fields is split into five categories, by how common the value is."
        self.categories = FieldPicker("Fields with frequency categories", "No field", tip)
        tip = "A column of the first file. Each region gets its own parameters; small ones are pooled."
        self.region = Choice("Region column", tip=tip)
        tip = "Added to every pattern in every class. Winkler uses 0.000001 to 0.001."
        self.own_delta = check_box("Set the smoothing (δ)", tip)
        self.delta = Number("Smoothing, δ", 0, 1_000, decimals=12, step=0.0001, tip=tip, trimmed=True)
        tip = "An enriched set: pairs at or below this first guess, in natural logs, count as nonmatches."
        self.enrich = check_box("Seek matches above weight", tip)
        self.enrich_above = Number("Enriched set's weight", -1_000, 1_000, decimals=4, tip=tip, trimmed=True)
        self.from_labels = check_box("Start from the labels", "Otherwise from a guess. Needs λ above 0.")
        self.interactions, self.bounds = InteractionList(), BoundList()
        for choice in (self.model, self.classes, self.base, self.region):
            choice.chosen.connect(self._edited)
        for number in (self.iterations, self.alpha, self.delta, self.enrich_above):
            number.valueChanged.connect(self._edited)
        for box in (
            self.rivals,
            self.frequencies,
            self.clusters,
            self.own_delta,
            self.enrich,
            self.from_labels,
        ):
            box.toggled.connect(self._edited)
        for editor in (self.categories, self.interactions, self.bounds):
            editor.changed.connect(self._edited)

    def refresh(self) -> None:
        analysis = self.analysis
        source = analysis.state.run, replace(analysis.spec.model, label_weight=None)
        if source != self._shown:  # new labels or cutoffs must not undo what is being typed
            self._shown = source
            self._fill()

    def _fill(self) -> None:
        model, names = self.analysis.spec.model, [field.name for field in self.analysis.fit.fields]
        columns = self.analysis.a.columns.column_names
        self.region.set_options([(None, "Nothing: one fit for all"), *((name, name) for name in columns)])
        choices = {self.model: model.name, self.classes: model.classes, self.base: model.base}
        for choice, value in (*choices.items(), (self.region, model.region)):
            choice.set_value(value)
        ticks: dict[QCheckBox, bool] = {
            self.rivals: model.rivals,
            self.frequencies: model.frequencies,
            self.clusters: model.clusters,
            self.own_delta: model.delta is not None,
            self.enrich: model.enrich_above is not None,
            self.from_labels: model.start_from_labels,
        }
        for box, ticked in ticks.items():
            box.setChecked(ticked)
        self.iterations.show_value(model.iterations)
        self.alpha.show_value(model.alpha)
        self.delta.show_value(model.smoothing)
        self.enrich_above.show_value(-5 if model.enrich_above is None else model.enrich_above)
        self.categories.show_fields(names, model.frequency_categories)
        self.interactions.fields.show_fields(names)
        self.interactions.set_value(model.interactions)
        self.bounds.field.set_options((name, name) for name in names)
        self.bounds.set_value(model.bounds)
        has_model = self.analysis.family.compares_fields
        for part in (self._form, self.revert, self.apply):
            part.setVisible(has_model)
        self.rivals.setVisible(not self.analysis.deduplicating)
        self.clusters.setVisible(self.analysis.deduplicating)
        self.notice.say("" if has_model else IMPORTED)

    def value(self) -> ModelSpec:
        """The settings as shown. Those that do not apply are left at their defaults."""
        model = ModelSpec(
            name=self.model.value(),
            label_weight=self.analysis.spec.model.label_weight,
            classes=self.classes.value(),
            iterations=int(self.iterations.value()),
            rivals=self.rivals.isChecked(),
            frequencies=self.frequencies.isChecked(),
            clusters=self.clusters.isChecked(),
            base=self.base.value(),
            delta=self.delta.value() if self.own_delta.isChecked() else None,
            alpha=self.alpha.value(),
            start_from_labels=self.from_labels.isChecked(),
            interactions=self.interactions.value(),
            bounds=self.bounds.value(),
            frequency_categories=self.categories.value(),
            enrich_above=self.enrich_above.value() if self.enrich.isChecked() else None,
            region=self.region.value(),
        )
        return family_named(model.name).without_unused_options(model)

    def _edited(self) -> None:
        model = self.value()
        options = family_named(model.name).options
        self.about.setText(MODELS[model.name][1])
        self._anchored_only.setVisible("rivals" in options)
        for option, part in self._parts.items():
            part.setVisible(option in options)
        self.delta.setVisible(self.own_delta.isChecked())
        if not self.own_delta.isChecked():
            self.delta.show_value(model.smoothing)
        self.enrich_above.setVisible(self.enrich.isChecked())
        changed = model != self.analysis.spec.model
        self.pending.setText("Not in use until you refit." if changed else "")
        self.revert.setEnabled(changed)

    def _refit(self) -> None:
        model, moved = self.value(), list[str]()

        def work(before: Analysis, progress: Progress) -> Analysis:
            after = refit(before, replace(model, label_weight=before.spec.model.label_weight), progress)
            moved.extend(what_moved(before, after))
            return after

        def report(after: Analysis) -> None:
            message = "\n".join([" ".join(moved), *after.fit.warnings])
            self.notice.say(message, "warning" if after.fit.warnings else "success")

        self.notice.clear()
        self.workspace.change("Refitting", work, report, self.notice.error, key="model settings")
