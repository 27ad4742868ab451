"""The seed, shared partners, and a cluster to run on."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from reviewer.screens.files.draft import Draft
from reviewer.widgets.controls import Number
from reviewer.widgets.layout import STRETCH, Card, column, row
from reviewer.widgets.text import Text


class OptionsTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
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
        self._duplicates = Card("Duplicates", self.partners)
        cards = column(
            self._duplicates,
            Card("Seed of the random draws", row(self.seed, STRETCH), seeds),
            Card("A cluster of computers (Dask)", self.scheduler, cluster),
            STRETCH,
        )
        self.setLayout(cards)
        self.seed.valueChanged.connect(lambda seed: draft.set_options(seed=int(seed)))
        self.partners.clicked.connect(
            lambda on: draft.set_options(model=replace(draft.spec.model, clusters=on))
        )
        draft.changed.connect(self._show_draft)
        self._show_draft()

    def _show_draft(self) -> None:
        spec, two_files = self.draft.spec, self.draft.files[1].chosen
        self.partners.setChecked(spec.model.clusters)
        is_new = self.draft.workspace.analysis is None  # afterwards, it is among the model's settings
        self._duplicates.setVisible(is_new and not two_files)
        if not self.seed.hasFocus():
            self.seed.show_value(spec.seed)
