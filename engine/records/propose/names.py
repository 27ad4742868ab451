"""Recognising people's names by lists of common ones."""

import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean.known_names import known_names
from engine.records.propose.profile import ValueCounts

NAMES_CUT = 200  # values tried at every letter, which takes a Python loop


def given_name_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, known_names()[0]))


def surname_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, known_names()[1]))


def joined_share(words: ValueCounts, starts: pa.Array, ends: pa.Array) -> float:
    """The share of distinct values that are one of `starts` and then one of `ends`, with no space."""
    tried = words.values[:: len(words.values) // NAMES_CUT + 1].to_pylist()
    cuts = [(word, word[:at], word[at:]) for word in tried if word.isalpha() for at in range(1, len(word))]
    if not cuts:
        return 0.0
    whole, start, end = map(pa.array, zip(*cuts, strict=True))
    fits = pc.and_(pc.is_in(start, starts), pc.is_in(end, ends))
    return float(pc.count_distinct(whole.filter(fits)).as_py() / len(tried))
