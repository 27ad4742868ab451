"""Whole names as sets of words: which words two names share, and how rare those are."""

from dataclasses import dataclass

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints, Whole
from engine.compare.measures.names import nickname_table
from engine.compare.measures.strings import Strings
from engine.kernels import helper, kernel
from engine.kernels.layouts import Bools, Float64s, Int32s, Table, UInt8s

_MOST_WORDS = 16  # of a name, one bit each
_SHORTEST_SLIP, _SHORTEST_STEM, _SHORTEST_SOUND = 4, 3, 6  # letters; shorter words are alike by chance
_INITIAL = 2.5  # the rarity of a first letter, in natural logs: about one word in twelve
_INEXACT = 1.0  # less rare than the word itself, since several words are as close to it
_SOUND, _LISTED = range(2)


@dataclass(frozen=True, eq=False)
class NameWords:
    """Name `v` has the words `held[starts[v]:starts[v + 1]]`."""

    starts: Ints
    held: Ints
    words: Strings
    rarity: Floats  # of each word: minus the log of the share of names that hold it
    traits: Ints  # (words, 2): the code of its sound, and its row among the nicknames

    @classmethod
    def of(cls, names: pa.StringArray, among: pa.StringArray) -> "NameWords":
        """Words are as rare as they are `among` some distinct names, so that a person counts once."""
        lists = pc.split_pattern(names, " ")
        coded = lists.flatten().dictionary_encode()
        words = coded.dictionary
        seen = pc.index_in(pc.split_pattern(among, " ").flatten(), words).drop_null().to_numpy()
        rarity = np.log((len(among) + 1) / np.maximum(np.bincount(seen, minlength=len(words)), 1))
        sounds = pa.array([jellyfish.metaphone(word) or word for word in words.to_pylist()], pa.string())
        listed = pc.index_in(words, nickname_table()[0]).fill_null(0).to_numpy()
        traits = np.column_stack([sounds.dictionary_encode().indices.to_numpy(), listed]).astype(np.int32)
        return cls(lists.offsets.to_numpy(), coded.indices.to_numpy(), Strings.of(words), rarity, traits)

    def shared(self, x: Ints, y: Ints) -> tuple[Floats, Ints]:
        """For each pair, the summed rarity of the words that agree, and how well the names fit.

        The fit is 0 if each has a word of its own, 1 if at most one has, and 2 if the words are the same.
        """
        words = self.words.text, self.words.offsets, self.rarity, self.traits, nickname_table()[1]
        return _shared(self.starts, self.held, *words, x, y)


@kernel
def _shared(
    starts: Int32s, held: Int32s, text: UInt8s, offsets: Int32s, rarity: Float64s, traits: Table[Int32s],
    nicknames: Table[Bools], x: Int32s, y: Int32s,
) -> tuple[Floats, Ints]:  # fmt: skip
    total, fit = np.zeros(len(x)), np.zeros(len(x), np.int64)
    for pair in range(len(x)):
        ours = held[starts[x[pair]] : starts[x[pair] + 1]][:_MOST_WORDS]
        theirs = held[starts[y[pair]] : starts[y[pair] + 1]][:_MOST_WORDS]
        total[pair], fit[pair] = _aligned(ours, theirs, text, offsets, rarity, traits, nicknames)
    return total, fit


@helper
def _aligned(
    ours: Ints, theirs: Ints, text: Ints, offsets: Ints, rarity: Floats, traits: Ints, nicknames: Flags
) -> tuple[float, int]:
    free, other_free, total, initials, same = (1 << len(ours)) - 1, (1 << len(theirs)) - 1, 0.0, 0.0, True
    for closeness in range(4):  # equal, joined, alike, an initial: the closest claim a word first
        for i, this in enumerate(ours):
            for j, that in enumerate(theirs):
                if not free >> i & other_free >> j & 1:
                    continue
                taken, other_taken, worth = 1 << i, 1 << j, min(rarity[this], rarity[that])
                if closeness == 0:
                    agree = this == that
                elif closeness == 1:
                    agree = other_free >> j & 2 != 0 and _joins(text, offsets, this, that, theirs[j + 1])
                    if agree:
                        other_taken, worth = 3 << j, rarity[this]
                    elif free >> i & 2 != 0 and _joins(text, offsets, that, this, ours[i + 1]):
                        agree, taken, worth = True, 3 << i, rarity[that]
                elif closeness == 2:
                    agree = _are_alike(text, offsets, traits, nicknames, this, that)
                    worth = max(worth - _INEXACT, _INEXACT)
                else:
                    shorter = min(offsets[this + 1] - offsets[this], offsets[that + 1] - offsets[that])
                    agree = shorter == 1 and text[offsets[this]] == text[offsets[that]]
                    initials, worth = initials + agree * min(worth, _INITIAL), 0.0
                if agree:
                    free, other_free, same = free & ~taken, other_free & ~other_taken, same and closeness < 2
                    total += worth
    if total == 0:  # initials alone are no agreement
        return 0.0, 0
    return total + initials, int(free == 0 or other_free == 0) + int(same and free | other_free == 0)


@helper
def _common_start(text: Ints, one: Whole, other: Whole, most: Whole) -> int:
    count = 0
    while count < most and text[one + count] == text[other + count]:
        count += 1
    return count


@helper
def _joins(text: Ints, offsets: Ints, whole: Whole, first: Whole, second: Whole) -> bool:
    """Whether one word is two others without the space."""
    size, rest = offsets[first + 1] - offsets[first], offsets[second + 1] - offsets[second]
    return (
        offsets[whole + 1] - offsets[whole] == size + rest
        and _common_start(text, offsets[whole], offsets[first], size) == size
        and _common_start(text, offsets[whole] + size, offsets[second], rest) == rest
    )


@helper
def _are_alike(text: Ints, offsets: Ints, traits: Ints, nicknames: Flags, this: Whole, that: Whole) -> bool:
    """Whether two words are a name and its nickname or beginning, sound alike, or are one slip apart."""
    one, other = offsets[this], offsets[that]
    size, other_size = offsets[this + 1] - one, offsets[that + 1] - other
    shorter, longer = min(size, other_size), max(size, other_size)
    start = _common_start(text, one, other, shorter)
    if nicknames[traits[this, _LISTED], traits[that, _LISTED]] or start == shorter >= _SHORTEST_STEM:
        return True
    if shorter >= _SHORTEST_SOUND and traits[this, _SOUND] == traits[that, _SOUND]:
        return True
    if longer < _SHORTEST_SLIP or longer - shorter > 1:
        return False
    end = 0
    while start + end < shorter and text[one + size - 1 - end] == text[other + other_size - 1 - end]:
        end += 1
    if size == other_size and start + end == size - 2:
        return bool(
            text[one + start] == text[other + start + 1] and text[one + start + 1] == text[other + start]
        )
    return bool(start + end >= longer - 1)
