"""The keys of one blocking pass."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.spec.blocking import KEY_NEEDS, MOST_NEIGHBOURS, Key, KeyPart, Pass
from engine.spec.fields import Field
from engine.spec.kinds import KINDS, Kind
from reviewer.screens.files import captions
from reviewer.widgets.controls import Choice, Number, button
from reviewer.widgets.layout import STRETCH, column, row

# The parts that take a number, with its meaning, its usual value and its greatest
LENGTHS = {
    "prefix": ("Characters", 3, 99),
    "suffix": ("Characters", 3, 99),
    "nearest": ("Neighbours", 10, MOST_NEIGHBOURS),
    "window": ("Greatest difference", 1, 999_999),
    "year-window": ("Years apart", 1, 99),
    "grid": ("Metres apart", 100, 999_999),
}
OF_WORDS = ("soundex", "nysiis", "metaphone", "nearest")


class KeyRow(QWidget):
    edited = Signal()
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._kinds: dict[str, Kind] = {}
        self._shown, self._alone = Key(""), True
        self.field, self.part = Choice("Field"), Choice("Part")
        self.field.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.length = Number("Characters", 1, 99, 3)
        self.remove = button("Remove", lambda: self.removed.emit(self), "quiet")
        which, part = row(self.field, self.remove, grow=self.field), row(self.part, self.length, STRETCH)
        self.setLayout(column(which, part, gap=4))
        for signal in (self.field.chosen, self.part.chosen, self.length.valueChanged):
            signal.connect(self.edited)

    def show_key(self, key: Key, fields: Sequence[Field], alone: bool) -> None:
        self._alone = alone
        self._kinds = {field.name: field.kind for field in fields}
        self.field.set_options((field.name, field.name) for field in fields)
        self.field.set_value(key.field)
        self.part.set_options(
            item for item in captions.KEY_PARTS.items() if self._suits(item[0]) or item[0] == key.part
        )
        self.part.set_value(key.part)
        self._shown = key
        if key.part in LENGTHS:
            with QSignalBlocker(self.length):
                self.length.setMaximum(max(LENGTHS[key.part][2], key.length))
            self.length.show_value(key.length)
            self.length.setAccessibleName(LENGTHS[key.part][0])
            self.length.setToolTip(LENGTHS[key.part][0])
        self.length.setVisible(key.part in LENGTHS)

    def key(self) -> Key:
        part: KeyPart = self.part.value() if self._suits(self.part.value()) else "whole"
        if part not in LENGTHS:
            return Key(self.field.value(), part)
        is_same_number = LENGTHS.get(self._shown.part) == LENGTHS[part]
        return Key(self.field.value(), part, int(self.length.value()) if is_same_number else LENGTHS[part][1])

    def _suits(self, part: KeyPart) -> bool:
        if part == "token" or (part == "nearest" and not self._alone):  # keys of tokens are only proposed
            return False
        kind = self._kinds.get(self.field.value())
        if part in KEY_NEEDS:
            return kind in KEY_NEEDS[part][0]
        return part not in OF_WORDS or kind is None or KINDS[kind].form not in ("date", "point")


class PassEditor(QWidget):
    edited = Signal(object)  # the new pass

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[KeyRow] = []
        self._pass = Pass(())
        self._fields: Sequence[Field] = ()
        self._keys = column()
        self.add = button("Add a key", self._add_key, "quiet", tip="Each further key makes the pass smaller.")
        self.setLayout(column(self._keys, row(self.add, STRETCH)))

    def show_pass(self, one: Pass, fields: Sequence[Field]) -> None:
        self._pass, self._fields = one, fields
        self.add.setEnabled(not one.is_listed)
        while len(self.rows) < len(one.keys):
            self.rows.append(KeyRow())
            self.rows[-1].edited.connect(self._collect)
            self.rows[-1].removed.connect(self._remove_key)
            self._keys.addWidget(self.rows[-1])
        for at, key_row in enumerate(self.rows):
            key_row.setVisible(at < len(one.keys))
            if at < len(one.keys):
                key_row.show_key(one.keys[at], fields, alone=len(one.keys) == 1)

    def _collect(self) -> None:
        self.edited.emit(Pass(tuple(key_row.key() for key_row in self.rows[: len(self._pass.keys)])))

    def _remove_key(self, key_row: KeyRow) -> None:
        at = self.rows.index(key_row)
        self.edited.emit(Pass(self._pass.keys[:at] + self._pass.keys[at + 1 :]))

    def _add_key(self) -> None:
        used = {key.field for key in self._pass.keys}
        field = min(self._fields, key=lambda field: field.name in used)
        self.edited.emit(Pass((*self._pass.keys, Key(field.name))))
