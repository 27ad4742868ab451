"""The kind of linkage, the seed, and a cluster to run on."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from reviewer.screens.files.captions import CARDINALITIES
from reviewer.screens.files.draft import Draft
from reviewer.widgets.controls import Choice, Number
from reviewer.widgets.layout import GAP, STRETCH, Card, column, row
from reviewer.widgets.text import Text


class OptionsTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self.cardinality = Choice(
            "Kind of linkage", ((key, words[0]) for key, words in CARDINALITIES.items())
        )
        self.meaning = Text(look="muted", wrap=True)
        self.partners = QCheckBox("Records that share likely partners are likelier to match")
        self.seed = Number("Seed", 0, 2**31 - 1)
        self.scheduler = QLineEdit()
        self.scheduler.setAccessibleName("Cluster address")
        self.scheduler.setPlaceholderText("Empty, to work on this computer")
        seeds = Text("The same files, set-up and seed always give the same result.", "muted", wrap=True)
        cluster = Text(
            "For very large files: the address of a Dask scheduler, such as tcp://name:8786, or local to "
            "start one on this computer. Its workers read the files and the project from a shared disk, at "
            "the same paths, so use only a cluster that may see this data.",
            "muted",
            wrap=True,
        )
        cards = column(
            Card("Kind of linkage", row(self.cardinality, STRETCH), self.meaning, self.partners),
            Card("Seed", row(self.seed, STRETCH), seeds),
            Card("Cluster", self.scheduler, cluster),
            STRETCH,
        )
        layout = row(cards, STRETCH, grow=cards)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)
        self.cardinality.chosen.connect(lambda cardinality: draft.set_options(cardinality=cardinality))
        self.seed.valueChanged.connect(lambda seed: draft.set_options(seed=int(seed)))
        self.partners.clicked.connect(
            lambda on: draft.set_options(model=replace(draft.spec.model, clusters=on))
        )
        draft.changed.connect(self._show_draft)
        self._show_draft()

    def _show_draft(self) -> None:
        spec, two_files = self.draft.spec, self.draft.files[1].chosen
        self.cardinality.set_value(spec.cardinality)
        self.cardinality.setVisible(two_files and not spec.sources)
        self.partners.setChecked(spec.model.clusters)
        self.partners.setVisible(not two_files and self.draft.workspace.analysis is None)  # then, under Model
        alone = "With one file, Pairdesk finds its duplicates. Add a second file to link the two."
        several = (
            "The sources become one list of people. Each says, with its file, if it may hold a person twice."
        )
        self.meaning.setText(
            several if spec.sources else CARDINALITIES[spec.cardinality][1] if two_files else alone
        )
        if not self.seed.hasFocus():
            self.seed.show_value(spec.seed)
