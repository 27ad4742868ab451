"""One row for each person, with each value chosen from among their records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints, stable_order
from engine.kernels import kernel
from engine.kernels.layouts import Int32s, Int64s
from engine.records.clean.text import fold

_USABLE = 2


@dataclass(frozen=True, eq=False)
class People:
    """The records in order of entity number, and within each entity the newest first."""

    rows: Ints
    starts: Ints  # where each entity begins in `rows`
    number: Ints  # each entity's

    @classmethod
    def of(cls, number: Ints, oldest_first: Ints) -> "People":
        newest_first = oldest_first[::-1]
        rows = newest_first[stable_order(number[newest_first])]
        starts = np.flatnonzero(np.diff(number[rows], prepend=0))
        return cls(rows, starts, number[rows[starts]])

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.rows))

    def commonest(self, values: pa.ChunkedArray, placeholders: tuple[str, ...]) -> pa.ChunkedArray:
        """Letter case and outer spaces aside. Among equals the newest, so two records need no count."""
        merit = self._usable(values, placeholders)
        many = np.flatnonzero(np.repeat(self.sizes > 2, self.sizes))
        if len(many):
            typed = values.take(self.rows[many]).combine_chunks().dictionary_encode()
            alike = pc.utf8_lower(pc.utf8_trim_whitespace(typed.dictionary)).dictionary_encode()
            code = alike.indices.take(typed.indices).to_numpy()
            person = np.repeat(np.arange(len(self.starts)), self.sizes)[many]
            _, same, counts = np.unique(person * len(alike.dictionary) + code, False, True, True)
            merit[many] += np.where(merit[many] == _USABLE, counts[same], 0)
        return self._best(values, merit)

    def newest(
        self, values: pa.ChunkedArray, placeholders: tuple[str, ...], preferred: Flags
    ) -> pa.ChunkedArray:
        """The newest value among the `preferred` records, or else among the others."""
        merit = self._usable(values, placeholders)
        return self._best(values, merit + ((merit == _USABLE) & preferred[self.rows]))

    def _usable(self, values: pa.ChunkedArray, placeholders: tuple[str, ...]) -> Ints:
        """In the order of `rows`: a blank is worth nothing, and a placeholder less than any value."""
        blank = pc.or_(pc.equal(values, ""), pc.utf8_is_space(values)).to_numpy()
        merit = np.where(blank, 0, _USABLE).astype(np.int32)
        if placeholders:
            typed = values.combine_chunks().dictionary_encode()
            stands_in = pc.is_in(fold(typed.dictionary), fold(pa.array(placeholders, pa.string())))
            merit -= np.asarray(stands_in, bool)[typed.indices.to_numpy()] & ~blank
        return merit[self.rows]

    def _best(self, values: pa.ChunkedArray, merit: Ints) -> pa.ChunkedArray:
        return values.combine_chunks().take(_first_best(self.rows, self.starts, merit))


@kernel
def _first_best(rows: Int64s, starts: Int64s, merit: Int32s) -> Ints:
    best = np.empty(len(starts), np.int64)
    for person in range(len(starts)):
        top = starts[person]
        for at in range(top + 1, starts[person + 1] if person + 1 < len(starts) else len(rows)):
            top = at if merit[at] > merit[top] else top
        best[person] = rows[top]
    return best
