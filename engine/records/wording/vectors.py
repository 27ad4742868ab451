"""Texts as TF-IDF vectors: a letter group weighs the logarithm of how few distinct values have it.

That weight counts once in a product of two vectors, not squared as is usual: every slip makes groups that
no other value has, and squared they would outweigh the rest of a short name.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.kernels import kernel
from engine.kernels.layouts import (
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    Out,
)
from engine.records.table import EncodedField
from engine.records.wording.abbreviations import spelt_out
from engine.records.wording.letter_groups import letter_groups


@dataclass(frozen=True, eq=False)
class TextVectors:
    """Value `v` has the groups `groups[starts[v]:starts[v + 1]]`, and some that are its alone."""

    texts: pa.StringArray
    starts: Ints
    groups: Ints
    weights: Floats  # of each group: the root of its IDF
    lengths: Floats  # of each vector, with the groups that are its alone

    @classmethod
    def of(
        cls, texts: pa.StringArray, for_search: bool = False, fitted: pa.StringArray | None = None
    ) -> "TextVectors":
        """The groups weigh as they do among the `fitted` texts, if given."""
        starts, groups, holders = letter_groups(texts, for_search, fitted)
        shared, among = holders > 1, len(texts if fitted is None else fitted)
        if fitted is not None:
            held, holders = holders > 0, np.maximum(letter_groups(fitted, for_search)[2], 1)
            shared |= held & (holders > 1)
        weights = np.sqrt(np.log((among + 1) / holders[shared])).astype(np.float32)
        numbers = np.where(shared, np.cumsum(shared, dtype=np.int32) - 1, np.int32(-1))
        lengths = _keep_shared(starts, groups, numbers, weights, np.sqrt(np.log(among + 1)))
        return cls(texts, starts, groups[: starts[-1]], weights, lengths)

    def cosine(self, x: Ints, y: Ints) -> Floats:
        """The similarity of each pair of values, from 0 to 1. It is quickest where `x` comes in runs."""
        x, y = (np.ascontiguousarray(side, np.int32) for side in (x, y))
        return _cosine(self.starts, self.groups, self.weights, self.lengths, x, y)

    def min_hashes(self, values: Ints, count: int, rng: np.random.Generator) -> Ints:
        """(count, values) a group of each value, drawn by weight so that similar values often draw the same.

        It is -1 for a value that shares none.
        """
        times = (rng.exponential(size=len(self.weights)) / self.weights**2 for _ in range(count))
        return np.array([_earliest(self.starts, self.groups, one, values) for one in times])


def vectors_of(encoded: EncodedField) -> TextVectors:
    """Of a field's values, with abbreviations spelt out. Blocking and comparing share them."""

    def make() -> TextVectors:
        # A field that the model saw no values of has no word weights to keep.
        fitted = [encoded.fitted.values] if encoded.fitted and encoded.fitted.records else []
        *fitted, texts = spelt_out(encoded.field.kind, *fitted, encoded.values)
        return TextVectors.of(texts, False, *fitted)

    return encoded.remembered("vectors", make)


@kernel
def _keep_shared(
    starts: Out[Int64s], groups: Out[Int32s], numbers: Int32s, weights: Float32s, own_weight: float
) -> Floats:
    """Renumber the shared groups and close them up, in place. Gives the whole vectors' lengths."""
    lengths, kept, start = np.empty(len(starts) - 1, np.float32), 0, 0
    for value in range(len(lengths)):
        squares = 1e-12
        for at in range(start, starts[value + 1]):
            group = numbers[groups[at]]
            squares += (weights[group] if group >= 0 else own_weight) ** 2
            groups[kept] = group
            kept += group >= 0
        start, starts[value + 1], lengths[value] = starts[value + 1], kept, np.sqrt(squares)
    return lengths


@kernel
def _cosine(
    starts: Int64s, groups: Int32s, weights: Float32s, lengths: Float32s, x: Int32s, y: Int32s
) -> Floats:
    cosines, of_x = np.empty(len(x), np.float32), np.zeros(len(weights), np.float32)
    for pair in range(len(x)):
        if not pair or x[pair] != x[pair - 1]:
            if pair:
                for at in range(starts[x[pair - 1]], starts[x[pair - 1] + 1]):
                    of_x[groups[at]] = 0
            for at in range(starts[x[pair]], starts[x[pair] + 1]):
                of_x[groups[at]] = weights[groups[at]] ** 2
        product = 0.0
        for at in range(np.uint64(starts[y[pair]]), np.uint64(starts[y[pair] + 1])):
            product += of_x[np.uint32(groups[at])]
        cosines[pair] = 1.0 if x[pair] == y[pair] else product / (lengths[x[pair]] * lengths[y[pair]])
    return cosines


@kernel
def _earliest(starts: Int64s, groups: Int32s, times: Float64s, values: Int32s) -> Ints:
    first = np.full(len(values), -1, np.int32)
    for place, value in enumerate(values):
        for at in range(starts[value], starts[value + 1]):
            if first[place] < 0 or times[groups[at]] < times[first[place]]:
                first[place] = groups[at]
    return first
