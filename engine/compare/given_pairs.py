"""Comparing pairs that are asked for by their rows, whether or not a blocking pass finds them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Ints
from engine.blocking.passes import pass_finds
from engine.compare.comparisons import FieldLevels
from engine.compare.loop import PairSource, tally_pairs
from engine.compare.patterns import PatternTally, pattern_codes
from engine.progress import Progress
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass


def tally_of_rows(
    records: EncodedRecords,
    passes: Sequence[Pass],
    fields: Sequence[FieldLevels],
    rows: tuple[Ints, Ints],
    progress: Progress,
    stage: str,
    is_wanted: Callable[[Sequence[Ints]], Flags] | None = None,
) -> PatternTally:
    """The pairs, or those whose levels are wanted. It counts only those that no pass finds."""

    def retain(a: Ints, b: Ints, found_by: Ints, levels: Sequence[Ints]) -> PatternTally:
        kept = is_wanted(levels) if is_wanted else slice(None)
        code = pattern_codes(levels, [len(field.levels) for field in fields])[kept]
        rows = a[kept].astype(np.int32), b[kept].astype(np.int32)
        return PatternTally(*np.unique(code, return_counts=True), *rows, code, found_by[kept])

    tally = tally_pairs(records, PairSource.listed(*rows), retain, progress, stage)
    found_by = np.zeros(len(tally.a), np.uint32)
    for bit, one in enumerate(passes if len(found_by) else ()):
        found_by |= pass_finds(records, one, tally.a, tally.b).astype(np.uint32) << np.uint32(bit)
    counts = np.bincount(np.searchsorted(tally.codes, tally.code[found_by == 0]), minlength=len(tally.codes))
    return replace(tally, counts=counts, found_by=found_by)
