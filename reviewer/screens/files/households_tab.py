"""Whether households are linked too, and where each file's come from."""

from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from engine.pipeline.linking.households import MOST_MEMBERS, describe_households, why_no_households
from engine.spec.households import HouseholdSpec
from reviewer.screens.files.draft import Draft
from reviewer.widgets.controls import Choice
from reviewer.widgets.layout import GAP, STRETCH, Card, boxed, column, row
from reviewer.widgets.text import Text

_NOT_SET = HouseholdSpec(enabled=False)
_INCOMPLETE = "To link households, choose a column of ids for two files, or tick the fields of an address."


class HouseholdsTab(QWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._described: object = None
        self.enabled = QCheckBox("Link households and people together")
        self.status = Text(wrap=True)
        self.sources: list[Choice] = []
        self._choices, self._names = QFormLayout(), ["not yet shown"]
        self.address: dict[str, QCheckBox] = {}
        self._boxes = row(STRETCH)
        self._no_address = Text("No field describes a household. See the Fields tab.", "muted")
        meaning = Text(
            "A person with a common name, or none, is then found through the family, also after a move. More "
            f"than {MOST_MEMBERS} records at one id or address are taken for an institution.",
            "muted",
            wrap=True,
        )
        self._address_card = Card("Fields that make the address", self._boxes, self._no_address)
        self._settings = boxed(
            column(
                Card(
                    "Who lives together",
                    row(self._choices, STRETCH),
                    Text("An id need only mean something within its own file.", "muted"),
                ),
                self._address_card,
            )
        )
        layout = column(Card("Households", self.enabled, meaning, self.status), self._settings, STRETCH)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)
        self.enabled.clicked.connect(lambda on: self._change(enabled=on))
        draft.changed.connect(self._show_draft)
        self._show_draft()

    @property
    def _households(self) -> HouseholdSpec:
        return self.draft.spec.households or _NOT_SET

    def _change(self, households: HouseholdSpec | None = None, **settings: Any) -> None:
        """Choosing a source turns households on, as soon as two files have one."""
        changed = replace(households or self._households, **settings)
        self.draft.set_households(
            replace(changed, enabled=settings.get("enabled", True) and changed.is_complete)
        )

    def _show_draft(self) -> None:
        draft, households = self.draft, self._households
        unusable = why_no_households(draft.spec, not draft.files[1].chosen)
        self.enabled.setChecked(households.enabled and not unusable)
        self.enabled.setEnabled(households.is_complete and not unusable)
        self._settings.setVisible(not unusable)
        self.enabled.setVisible(not unusable)
        if (names := [source.name for source in draft.spec.sources]) != self._names:
            self._lay_out(names)
        for choice, file, own in zip(self.sources, draft.files, households.ids(names), strict=False):
            columns = [(name,) for name in file.table.columns.column_names] if file.table else []
            offered = dict.fromkeys(filter(None, [*columns, own]))
            choice.set_options(
                [
                    ((), "The same address"),
                    *((one, f"The same id in column {' + '.join(one)}") for one in offered),
                ]
            )
            choice.set_value(own)
        self._show_address(households)
        if unusable or not households.enabled:
            self._described = None
            self.status.setText(
                unusable or ("Households are not used." if households.is_complete else _INCOMPLETE)
            )
        else:
            self._describe()

    def _lay_out(self, names: list[str]) -> None:
        """A choice for each of these sources or, with none, for each of two files."""
        while self._choices.rowCount():
            self._choices.removeRow(0)
        self._names, self.sources = names, []
        for at, name in enumerate(names or ("first file", "second file")):
            self.sources.append(Choice(f"Households of {'' if names else 'the '}{name}"))
            self.sources[-1].chosen.connect(partial(self._choose_ids, at))
            self._choices.addRow(Text(name if names else name.capitalize()), self.sources[-1])

    def _choose_ids(self, at: int, columns: tuple[str, ...]) -> None:
        ids = self._households.ids(self._names)
        ids[at] = columns
        self._change(self._households.with_ids(ids, self._names))

    def _show_address(self, households: HouseholdSpec) -> None:
        fields = self.draft.spec.fields
        names = [one.name for one in fields if one.role == "household" or one.name in households.address]
        if names != list(self.address):
            for box in self.address.values():
                box.hide()
                box.deleteLater()
            self.address = {name: QCheckBox(name.replace("&", "&&")) for name in names}
            for at, box in enumerate(self.address.values()):
                self._boxes.insertWidget(at, box)
                box.clicked.connect(self._choose_address)
        for name, box in self.address.items():
            box.setChecked(name in households.address)
        self._address_card.setVisible(not all(households.ids(self._names)))
        self._no_address.setVisible(not names)

    def _choose_address(self) -> None:
        self._change(address=tuple(name for name, box in self.address.items() if box.isChecked()))

    def _describe(self) -> None:
        tables, spec = self.draft.tables, self.draft.spec
        wanted = tables, spec.fields, spec.households
        if wanted == self._described:
            return
        self._described = wanted
        self.status.setText("")
        if tables is None or not spec.fields:
            return
        a, b = tables

        def show(text: str) -> None:
            if wanted == self._described:
                self.status.setText(text)

        self.draft.workspace.run(
            "Finding the households",
            lambda progress: "\n".join(describe_households(a, b, spec, progress)),
            show,
            show,
            key="households",
        )
