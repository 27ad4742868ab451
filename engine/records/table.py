"""Records as read, and as standardised for comparison."""

from dataclasses import dataclass

import pyarrow as pa

from engine.arrays import Ints
from engine.spec.fields import Field
from engine.spec.files import Source

BLANK_CODE = -1


@dataclass(frozen=True, eq=False)
class RecordTable:
    """One file's records, every cell as text exactly as typed; an empty cell is "", never null."""

    name: str  # the file's name, without its folder
    ids: pa.ChunkedArray  # unique text; row numbers from 1 where there is no `source.id_column`
    columns: pa.Table  # every column but the id
    source: Source  # how it was read, with nothing left to work out
    fingerprint: str  # SHA-256 of the file
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed, to be shown to the user

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class EncodedField:
    """A field's distinct standardised values across both files, and each record's index into them.

    Dates are YYYY-MM-DD with zeros for an unknown part, and need not be on the calendar; numbers are
    decimal text; all else is upper-case ASCII with single spaces.
    """

    field: Field
    values: pa.StringArray
    a: Ints  # (records of A,) int32, BLANK_CODE where blank
    b: Ints  # (records of B,) the same array as `a` when deduplicating


@dataclass(frozen=True, eq=False)
class EncodedRecords:
    fields: tuple[EncodedField, ...]
    size_a: int
    size_b: int  # equals size_a when deduplicating
    deduplicating: bool
