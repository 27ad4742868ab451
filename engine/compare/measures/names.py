"""Ways in which two names can be alike although they are spelt differently."""

from dataclasses import dataclass
from functools import cache

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nicknames import name_triplets

from engine.arrays import Flags, Ints
from engine.kernels import kernel
from engine.kernels.layouts import (
    Bools,
    Int16s,
    Int32s,
    Table,
)

_SOUND, _FIRST_WORD, _LAST_WORD, _LISTED = range(4)


@dataclass(frozen=True, eq=False)
class Names:
    traits: Ints  # (V, 4) int32: codes of the sound, the first and last word, and the row in `nicknames`
    initials: Ints  # (V,) the first letter; negated where that is the whole name
    nicknames: Flags  # which listed names stand for each other; row 0 is for names that are not listed

    @classmethod
    def of(cls, values: pa.StringArray, with_nicknames: bool) -> "Names":
        names = values.to_pylist()
        sounds = pa.array(map(jellyfish.metaphone, names), pa.string())
        first = pc.replace_substring_regex(values, r"[ -].*", "")
        last = pc.replace_substring_regex(values, r".*[ -]", "")
        words = _codes(pa.concat_arrays([first, last])).reshape(2, -1)
        listed, nicknames = nickname_table() if with_nicknames else (pa.array([""]), np.zeros((1, 1), bool))
        rows = pc.index_in(first, listed).fill_null(0).to_numpy()
        # A name with no letters has no sound, and so sounds like no other.
        silent = pc.equal(sounds, "").to_numpy(zero_copy_only=False)
        sound = np.where(silent, -1 - np.arange(len(values)), _codes(sounds))
        letters = _codes(pc.utf8_slice_codeunits(values, 0, 1)) + 1
        initials = np.where(pc.utf8_length(values).to_numpy() == 1, -letters, letters)
        traits = np.ascontiguousarray(np.column_stack([sound, *words, rows]), np.int32)
        return cls(traits, initials.astype(np.int16), nicknames)

    def likeness(self, x: Ints, y: Ints, initial: int, sound: int, variant: int) -> Ints:
        """For each pair, the highest of the given levels that applies, or 0.

        A variant is a nickname, one part of a double name, or the same two parts in the other order.
        """
        return _likeness(self.traits, self.initials, self.nicknames, x, y, initial, sound, variant)


def _codes(values: pa.StringArray) -> Ints:
    return values.dictionary_encode().indices.to_numpy()


@cache
def nickname_table() -> tuple[pa.StringArray, Flags]:
    """English names, and which of them stand for each other. The first is for names that are not listed."""
    couples = [
        (formal.upper(), short.upper())
        for formal, relation, short in name_triplets()
        if relation == "has_nickname"
    ]
    names = ["", *sorted({name for couple in couples for name in couple})]
    row = {name: at for at, name in enumerate(names)}
    related = np.zeros((len(names), len(names)), bool)
    for formal, short in couples:
        related[row[formal], row[short]] = related[row[short], row[formal]] = True
    return pa.array(names), related


@kernel
def _likeness(
    traits: Table[Int32s],
    initials: Int16s,
    nicknames: Table[Bools],
    x: Int32s,
    y: Int32s,
    initial: int,
    sound: int,
    variant: int,
) -> Ints:
    levels = np.zeros(len(x), np.uint8)
    if not len(traits):
        return levels
    for pair in range(len(x)):
        this, that = np.uint32(max(x[pair], 0)), np.uint32(max(y[pair], 0))
        first, last = traits[this, _FIRST_WORD], traits[this, _LAST_WORD]
        other_first, other_last = traits[that, _FIRST_WORD], traits[that, _LAST_WORD]
        shares_word = (first == other_first) | (last == other_last)
        is_part = shares_word & ((first == last) | (other_first == other_last))
        is_reversed = (first == other_last) & (last == other_first)
        is_nickname = nicknames[np.uint32(traits[this, _LISTED]), np.uint32(traits[that, _LISTED])]
        levels[pair] = max(
            initial * (initials[this] == -initials[that]),
            sound * (traits[this, _SOUND] == traits[that, _SOUND]),
            variant * (is_part | is_reversed | is_nickname),
        )
    return levels
