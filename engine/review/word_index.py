"""The words of one column, indexed to find the records that hold a word, or one spelt like it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from engine.arrays import Floats, Ints
from engine.records.clean.text import fold, plain, substitute

_BEGINS, _HOLDS = 0.7, 0.5  # the likeness of a word that begins with, or merely holds, what was typed
_SHORTEST_INSIDE = 4
_SPACE = ord(" ")


def words_of(texts: pa.Array) -> pa.ListArray:
    """Upper-case ASCII words, without the zeros that pad a number. A blank text has one empty word."""
    return pc.split_pattern(substitute(plain(fold(texts)), r"\b0+(\d)", r"\1"), " ")


def edits_allowed(word: str) -> int:
    """Two slips in a number make another number, and one in a short word makes another word."""
    if any(map(str.isdigit, word)):
        return int(len(word) >= 4)
    return (len(word) >= 3) + (len(word) >= 6)


def _bits(one: Ints, other: Ints) -> Ints:
    """One of 64 bits for each two neighbouring letters, whatever their order."""
    code = np.minimum(one, other).astype(np.uint32) * np.uint32(128) + np.maximum(one, other)
    return np.uint64(1) << (code * np.uint32(2_654_435_761) >> np.uint32(26)).astype(np.uint8)


def _signatures(words: pa.StringArray) -> Ints:
    """The bits of each word between two spaces. An edit or a transposition clears two at most."""
    padded = pc.binary_join_element_wise(" ", words, "")
    starts = np.frombuffer(padded.buffers()[1], np.int32, len(words) + 1)
    letters = np.append(np.frombuffer(padded.buffers()[2], np.uint8, starts[-1]), np.uint8(_SPACE))
    return np.bitwise_or.reduceat(_bits(letters[:-1], letters[1:]), starts[:-1])


def _signature(text: str) -> np.uint64:
    letters = np.frombuffer(text.encode(), np.uint8)
    return np.bitwise_or.reduce(_bits(letters[:-1], letters[1:]))


@dataclass(frozen=True, eq=False)
class WordIndex:
    words: pa.StringArray  # distinct
    signatures: Ints
    starts: Ints  # where each word's holders start in `rows`, and where the last end
    rows: Ints

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "WordIndex":
        typed = column.combine_chunks().dictionary_encode()
        lists = words_of(typed.dictionary)
        words = lists.flatten().dictionary_encode()
        held = pa.ListArray.from_arrays(lists.offsets, words.indices).take(typed.indices)
        word, row = held.flatten().to_numpy(), pc.list_parent_indices(held).to_numpy().astype(np.int32)
        starts = np.append(0, np.cumsum(np.bincount(word, minlength=len(words.dictionary))))
        return cls(words.dictionary, _signatures(words.dictionary), starts, row[np.argsort(word)])

    def holders(self, word: str, *, exactly: bool = False, parts: bool = True) -> tuple[Ints, Floats]:
        """The rows that hold such a word, each with its likeness from 0 to 1. A row may come twice."""
        edits, whole = 0 if exactly else edits_allowed(word), _signature(f" {word} ")
        near = np.flatnonzero(np.bitwise_count(self.signatures & whole) >= whole.bit_count() - 2 * edits)
        near = near[np.bitwise_count(self.signatures[near] & ~whole) <= 2 * edits]
        spelt = self.words.take(near).to_numpy(zero_copy_only=False)
        distance = cdist([word], spelt, scorer=OSA.distance, score_cutoff=edits)[0]
        found = [(near[distance <= edits], 1 - distance[distance <= edits] / len(word))]
        if parts and not exactly:
            found.append(self._longer_words(word))
        which, likeness = (np.concatenate(some) for some in zip(*found, strict=True))
        counts = self.starts[which + 1] - self.starts[which]
        at = np.arange(counts.sum()) + np.repeat(self.starts[which] - np.cumsum(counts) + counts, counts)
        return self.rows[at], np.repeat(likeness.astype(np.float32), counts)

    def _longer_words(self, part: str) -> tuple[Ints, Floats]:
        inside = len(part) >= _SHORTEST_INSIDE
        needed = _signature(part if inside else f" {part}")
        near = np.flatnonzero(self.signatures & needed == needed)
        place = pc.find_substring(self.words.take(near), part).to_numpy()
        fits = place >= 0 if inside else place == 0
        return near[fits], np.where(place[fits] == 0, _BEGINS, _HOLDS)
