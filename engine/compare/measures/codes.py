"""Codes in a text: the words that hold a digit, such as a model number or a size.

Two sources word one thing differently, and either may leave a code out. Where each has a code that the other
lacks, they are more likely two things of one range.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from engine.arrays import Flags, Ints
from engine.compare.measures.strings import Strings
from engine.kernels import helper, kernel
from engine.kernels.layouts import Int32s, UInt8s
from engine.records.clean import text as cleaning
from engine.records.clean.words import spellings

_SPACE, _ZERO, _NINE = b" 09"


@dataclass(frozen=True, eq=False)
class Numerals:
    """The words of some texts that are numbers, whether written 2, II or TWO."""

    in_digits: Ints  # (V,) equal for texts that differ only in how their numbers are written
    held: csr_array  # (V, distinct numbers)

    @classmethod
    def of(cls, values: pa.StringArray) -> "Numerals":
        texts = cleaning.respell(cleaning.substitute(values, r"\b0+(\d)", r"\1"), spellings("numerals"))
        words = pc.split_pattern(texts, " ")
        is_number = pc.ascii_is_decimal(words.flatten())
        numbers = words.flatten().filter(is_number).dictionary_encode()
        places = pc.list_parent_indices(words).filter(is_number).to_numpy(), numbers.indices.to_numpy()
        held = csr_array((np.ones(len(numbers), bool), places), (len(values), len(numbers.dictionary)))
        return cls(texts.dictionary_encode().indices.to_numpy(), held)

    def conflict(self, x: Ints, y: Ints) -> Flags:
        """Whether each text has a number that the other lacks."""
        counts = np.diff(self.held.indptr)
        return self.held[x].multiply(self.held[y]).sum(axis=1) < np.minimum(counts[x], counts[y])


def codes_conflict(texts: Strings, x: Ints, y: Ints) -> Flags:
    return _conflict(texts.text, texts.offsets, x, y)


@kernel
def _conflict(letters: UInt8s, offsets: Int32s, x: Int32s, y: Int32s) -> Flags:
    conflict = np.zeros(len(x), np.bool_)
    for pair in range(len(x)):
        this = letters[offsets[x[pair]] : offsets[x[pair] + 1]]
        that = letters[offsets[y[pair]] : offsets[y[pair] + 1]]
        conflict[pair] = _has_own_code(this, that) and _has_own_code(that, this)
    return conflict


@helper
def _has_own_code(text: Ints, other: Ints) -> bool:
    start, has_digit = 0, False
    for at in range(len(text) + 1):
        if at == len(text) or text[at] == _SPACE:
            if has_digit and not _holds(other, text[start:at]):
                return True
            start, has_digit = at + 1, False
        elif _ZERO <= text[at] <= _NINE:
            has_digit = True
    return False


@helper
def _holds(text: Ints, code: Ints) -> bool:
    """Spaces aside, so that DSC W150 holds DSCW150."""
    for start in range(len(text)):
        at, found = start, 0
        while at < len(text) and found < len(code) and (text[at] == code[found] or text[at] == _SPACE):
            found += text[at] != _SPACE
            at += 1
        if found == len(code):
            return True
    return False
