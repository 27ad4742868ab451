"""The candidate pairs that have a delivered record in them, found without listing any others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.blocking.join import Blocks, CandidatePairs, ListedBlocks
from engine.blocking.neighbours import values_near_rows
from engine.blocking.passes import pass_blocks
from engine.progress import Progress
from engine.records.frequencies import of_rows
from engine.records.table import EncodedRecords, field_named
from engine.spec.blocking import Pass
from engine.threads import in_threads


@dataclass(frozen=True, eq=False)
class DeliveredPairs:
    """The passes' pairs between some rows of one file and the whole of the other, or of the same."""

    records: EncodedRecords
    side: int
    rows: Ints  # ascending
    candidates: CandidatePairs  # in which the delivered records are numbered from 0

    @classmethod
    def of(
        cls, records: EncodedRecords, passes: Sequence[Pass], side: int, rows: Ints, progress: Progress
    ) -> "DeliveredPairs":
        narrow = of_rows(records, slice(None), rows) if side else of_rows(records, rows, slice(None))

        def blocks(one: Pass) -> Blocks:
            if not one.is_listed:
                return pass_blocks(narrow, one)
            # A whole linkage looks from both ends. To look from every earlier record would cost as much, so
            # the delivered ones get twice the neighbours.
            name, count = one.keys[0].field, 2 * one.keys[0].length
            near = values_near_rows(field_named(records, name), rows, bool(side), count)
            return ListedBlocks.of_values(near.T.tocsr() if side else near, field_named(narrow, name), False)

        found = list(in_threads(blocks, passes, "Sorting into blocks", progress))
        return cls(records, side, rows, CandidatePairs.of(found))

    def pairs(self, chunk: range) -> tuple[Ints, Ints, Ints]:
        """As `CandidatePairs.pairs`, in the whole files' rows. When deduplicating they are in no order."""
        a, b, found_by = self.candidates.pairs(chunk)
        if self.side:
            return a, self.rows[b], found_by
        a = self.rows[a]
        if not self.records.deduplicating:
            return a, b, found_by
        # Two delivered records find each other twice, unless only one is among the other's nearest.
        place = np.minimum(np.searchsorted(self.rows, b), len(self.rows) - 1)
        twice = np.flatnonzero(self.rows[place] == b)
        back = np.zeros(len(twice), np.uint32)
        for bit, one in enumerate(self.candidates.passes):
            back |= one.holds(place[twice], a[twice]).astype(np.uint32) << np.uint32(bit)
        found_by[twice] |= back
        once = np.ones(len(a), bool)
        once[twice] = (a[twice] < b[twice]) | (back == 0)
        return np.minimum(a, b)[once], np.maximum(a, b)[once], found_by[once]
