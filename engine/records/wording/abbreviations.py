"""Abbreviations spelt out: those of a list, and those that the values themselves show."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.clean.words import spellings
from engine.spec.fields import Kind

_FEWEST_WITNESSES = 3  # pairs of values that differ in nothing else; two may be one coincidence
_LEAST_SAVING = 2  # letters; with one fewer, a word is a slip or a singular


def spelt_out(kind: Kind, *sets: pa.StringArray) -> list[pa.StringArray]:
    """Sets of standardised values with I B M as IBM, and MFG as MANUFACTURING. It learns from the first."""
    listed = [_with_listed_spelt_out(values, kind) for values in sets]
    learned = learned_abbreviations(listed[0])
    return [text.respell(values, learned) if learned else values for values in listed]


def _with_listed_spelt_out(values: pa.StringArray, kind: Kind) -> pa.StringArray:
    values = _with_initials_joined(values)
    if kind == "organisation":
        values = text.clean(values, kind)  # L L C has only now become a legal form
    return text.respell(values, spellings("abbreviations"))


def learned_abbreviations(values: pa.StringArray) -> dict[str, str]:
    """Each short word that mostly stands for one longer word, which has its first letter and all the rest.

    The witnesses are pairs of values that differ in that word alone, and that no third value is as close to.
    """
    lists = pc.split_pattern(values, " ")
    coded = lists.flatten().dictionary_encode()
    words, word = coded.dictionary, coded.indices.to_numpy().astype(np.int64)
    if not len(words):
        return {}
    first, second = _substitutions(words, word, lists.offsets.to_numpy())
    pairs, counts = np.unique(
        np.append(first, second) * len(words) + np.append(second, first), return_counts=True
    )
    short, long = np.divmod(pairs, len(words))
    usual = (counts >= _FEWEST_WITNESSES) & (2 * counts > np.bincount(short, counts, len(words))[short])
    found = zip(words.take(short[usual]).to_pylist(), words.take(long[usual]).to_pylist(), strict=True)
    return {
        part: whole
        for part, whole in found
        if whole.isalpha() and LCSseq.similarity(part, whole) == len(part) <= len(whole) - _LEAST_SAVING
    }


def _substitutions(words: pa.StringArray, word: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Pairs of words with one initial, that alone are seen among the same other words."""
    rng, sizes = np.random.default_rng(0), np.diff(offsets)
    initial = pc.utf8_slice_codeunits(words, 0, 1).dictionary_encode().indices.to_numpy()
    # Sums of random numbers stand for sets of words.
    of_word, of_initial = rng.integers(1 << 63, size=(2, len(words)), dtype=np.uint64)
    context = np.repeat(np.add.reduceat(of_word[word], offsets[:-1]), sizes) - of_word[word]
    among_others = np.repeat(sizes > 1, sizes)
    context, word = (context + of_initial[initial[word]])[among_others], word[among_others]
    order = np.argsort(context)
    starts = np.flatnonzero(np.append(True, np.diff(context[order]) != 0))
    twos = starts[np.diff(starts, append=len(order)) == 2]
    first, second = word[order[twos]], word[order[twos + 1]]
    return first[first != second], second[first != second]


def _with_initials_joined(values: pa.StringArray) -> pa.StringArray:
    marked = text.substitute(values, r"\b([A-Z])\b", r"<\1>")
    return text.substitute(marked, "> <|[<>]", "")
