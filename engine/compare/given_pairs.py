"""Comparing pairs that are asked for by their rows, whether or not a blocking pass finds them."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.blocking.passes import pass_finds
from engine.compare.comparisons import FieldLevels
from engine.compare.patterns import PatternTally, pattern_codes
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass


def tally_of_rows(
    records: EncodedRecords,
    passes: Sequence[Pass],
    fields: Sequence[FieldLevels],
    a: Ints,
    b: Ints,
    levels: Sequence[Ints],
) -> PatternTally:
    """Pairs to retain, with each field's `levels`. One that a pass finds was pruned, and so counted."""
    found_by = np.zeros(len(a), np.uint32)
    for bit, one in enumerate(passes if len(a) else ()):
        found_by |= pass_finds(records, one, a, b, {}).astype(np.uint32) << np.uint32(bit)
    code = pattern_codes(levels, [len(field.levels) for field in fields])
    codes, place = np.unique(code, return_inverse=True)
    counts = np.bincount(place[found_by == 0], minlength=len(codes))
    return PatternTally(codes, counts, a.astype(np.int32), b.astype(np.int32), code, found_by)
