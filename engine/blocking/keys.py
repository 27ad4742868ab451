"""Blocking keys: the part of a field's value on which records must agree."""

from dataclasses import dataclass

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.records.table import BLANK_CODE, EncodedField
from engine.spec.blocking import KEY_NEEDS, Key
from engine.spec.kinds import NAME_KINDS

_FEW_VALUES = 30  # a field with fewer is a code, and a part of it would block nothing
_LONGEST_PART = 5  # characters; a longer part is hardly more selective, and more often mistyped


@dataclass(frozen=True, eq=False)
class KeyCodes:
    """A key's code for each record; BLANK_CODE agrees with nothing."""

    a: Ints
    b: Ints
    count: int  # every code is below it

    def agree(self, rows_a: Ints, rows_b: Ints) -> Flags:
        codes = self.a.take(rows_a)
        return (codes == self.b.take(rows_b)) & (codes >= 0)

    def of_rows(self, rows_a: Ints, rows_b: Ints) -> "KeyCodes":
        return KeyCodes(self.a[rows_a], self.b[rows_b], self.count)


def key_text(values: pa.StringArray, key: Key) -> pa.StringArray:
    """The key of each standardised value; null where it has none."""
    if key.part in ("prefix", "suffix") and key.length < 1:
        raise PairdeskError(f'A blocking key takes a {key.part} of "{key.field}", but gives no length.')
    match key.part:
        case "prefix":
            return pc.utf8_slice_codeunits(values, 0, key.length)
        case "suffix":
            return pc.utf8_slice_codeunits(values, -key.length)
        case "soundex" | "nysiis" | "metaphone":
            sound = getattr(jellyfish, key.part)
            # Soundex passes over spaces by itself. The others would part MC DONALD from MCDONALD.
            spelt = values if key.part == "soundex" else pc.replace_substring(values, " ", "")
            return pa.array([sound(value) or None for value in spelt.to_pylist()], pa.string())
        case "token":
            found = pc.extract_regex(values, rf"^(?:[^.]*\.){{{key.length}}}(?P<token>[^.]+)")
            return pc.struct_field(found, "token")
        case "year":
            return _unless(pc.utf8_slice_codeunits(values, 0, 4), "0000")
        case "month-day":
            return _unless(pc.utf8_slice_codeunits(values, 5, 10), "00-00")
    return values


def check_key(encoded: EncodedField, key: Key) -> None:
    kinds, needed = KEY_NEEDS.get(key.part, ((encoded.field.kind,), ""))
    if encoded.field.kind not in kinds:
        raise PairdeskError(f'A blocking pass uses the {key}, but "{key.field}" is not {needed}.')


def key_codes(encoded: EncodedField, key: Key) -> KeyCodes:
    """For a key that gives a record one code; `overlap.codes_for` takes any."""
    check_key(encoded, key)
    if key.part == "whole":
        return KeyCodes(encoded.a, encoded.b, len(encoded.values))
    coded = key_text(encoded.values, key).dictionary_encode()
    # The entry at the end is the one that a blank's code finds.
    of_value = np.append(coded.indices.fill_null(BLANK_CODE).to_numpy(), np.int32(BLANK_CODE))
    a = of_value[encoded.a]
    return KeyCodes(a, a if encoded.b is encoded.a else of_value[encoded.b], len(coded.dictionary))


def _unless(text: pa.StringArray, unknown: str) -> pa.StringArray:
    return pc.if_else(pc.equal(text, unknown), None, text)


def keys_for_kind(encoded: EncodedField, spelt: bool = True) -> list[Key]:
    """A field's whole value, and the parts that survive a typing error if it is a date or `spelt` out."""
    name, kind = encoded.field.name, encoded.field.kind
    if encoded.field.traits.form == "date":
        return [Key(name), Key(name, "year"), Key(name, "month-day"), Key(name, "prefix", 7)]
    if not spelt or len(encoded.values) < _FEW_VALUES:
        return [Key(name)]
    if kind in NAME_KINDS:
        parts = [Key(name, "soundex"), Key(name, "prefix", 3), Key(name, "prefix", 1), Key(name, "suffix", 3)]
        return [Key(name), *parts]
    half = round(pc.mean(pc.utf8_length(encoded.values)).as_py() / 2)
    halves = [Key(name, "prefix", min(half, _LONGEST_PART)), Key(name, "suffix", min(half, _LONGEST_PART))]
    return [Key(name), *(halves if half > 1 else [])]
