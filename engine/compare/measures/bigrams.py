"""Bigram similarity: shared pairs of neighbouring letters, over the geometric mean of their numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.kernels import kernel
from engine.kernels.layouts import (
    Int32s,
    Int64s,
)


@dataclass(frozen=True, eq=False)
class Bigrams:
    grams: Ints  # each value's bigrams, sorted, end to end
    offsets: Ints  # (V + 1,)

    @classmethod
    def of(cls, values: pa.StringArray) -> "Bigrams":
        letters = np.frombuffer("".join(values.to_pylist()).encode("utf-32-le"), np.uint32).astype(np.int64)
        lengths = pc.utf8_length(values).to_numpy()
        owner = np.repeat(np.arange(len(values)), lengths)
        within = owner[:-1] == owner[1:]
        grams = (letters[:-1] << 32 | letters[1:])[within]
        offsets = np.concatenate([[0], np.cumsum(np.maximum(lengths - 1, 0))])
        return cls(grams[np.lexsort((grams, owner[1:][within]))], offsets)

    def similarity(self, x: Ints, y: Ints) -> Floats:
        """0 for a blank or a single letter."""
        return _similarity(self.grams, self.offsets, x, y)


@kernel
def _similarity(grams: Int64s, offsets: Int64s, x: Int32s, y: Int32s) -> Floats:
    scores = np.zeros(len(x))
    for pair in range(len(x)):
        if min(x[pair], y[pair]) < 0:
            continue
        this, this_end = offsets[x[pair]], offsets[x[pair] + 1]
        that, that_end = offsets[y[pair]], offsets[y[pair] + 1]
        product, shared = (this_end - this) * (that_end - that), 0
        while this < this_end and that < that_end:
            one, other = grams[this], grams[that]
            shared += one == other
            this += one <= other
            that += other <= one
        if shared:
            scores[pair] = shared / np.sqrt(product)
    return scores
