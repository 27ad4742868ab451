"""Why each exported pair is there: its level on every field, and the blocking passes that found it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.compare.comparisons import Comparisons
from engine.decide.linkage import DecidedPairs
from engine.spec.blocking import Pass

NO_PASS = "none"


def with_evidence(
    table: pa.Table, pairs: DecidedPairs, comparisons: Comparisons, passes: Sequence[Pass]
) -> pa.Table:
    """`table` has a row for each pair. A labelled match that is not among the retained pairs gets blanks."""
    retained = pairs.pair >= 0
    kept = pairs.pair[retained]

    def column(words: Sequence[str], codes: Ints) -> pa.Array:
        of_rows = np.zeros(len(pairs), np.int64)
        of_rows[retained] = codes
        return pa.array(words, pa.string()).take(pa.array(of_rows, mask=~retained))

    levels = comparisons.patterns[comparisons.pattern[kept]]
    for field, of_field in zip(comparisons.fields, levels.T, strict=True):
        table = table.append_column(f"level_{field.name}", column(field.levels, of_field))
    masks, codes = np.unique(comparisons.found_by[kept], return_inverse=True)
    finders = [[at for at in range(len(passes)) if mask >> at & 1] for mask in masks.tolist()]
    first = [str(passes[some[0]]) if some else NO_PASS for some in finders]
    every = [" ".join(str(at + 1) for at in some) or NO_PASS for some in finders]
    return table.append_column("first_pass", column(first, codes)).append_column(
        "passes", column(every, codes)
    )
