"""Records as read, and as standardised for comparison."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.remembering import Remembering
from engine.spec.fields import Field
from engine.spec.files import Source

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from engine.records.source_pairs import Sources

BLANK_CODE = -1
NO_ROW = -1
VALUE_BREAK = " | "  # between a record's several standardised values, none of which can hold it


@lru_cache(2**12)
def name_key(name: str) -> str:
    """What two spellings of one column name have in common."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


class StackedFile(msgspec.Struct, frozen=True):
    """One of the files in a table that stacks several."""

    name: str  # of its source
    duplicates: bool  # whether it may hold a person twice
    file: str
    fingerprint: str
    read: Source
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RecordTable(Remembering):
    """One file's records, every cell as text exactly as typed; an empty cell is "", never null."""

    name: str  # the file's name, without its folder
    ids: pa.ChunkedArray  # unique text; row numbers from 1 where there is no `source.id_column`
    columns: pa.Table  # every column but the id
    source: Source  # how it was read, with nothing left to work out
    fingerprint: str  # SHA-256 of the file
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed, to be shown to the user
    stacked: tuple[StackedFile, ...] = ()  # where it holds several files; see `sources.py`
    read_from: Path | Literal["database"] | None = None  # whose permissions a project must keep to; not saved

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: Sequence[str] | pa.ChunkedArray) -> Ints:
        """NO_ROW for an id that is absent."""
        if not len(ids):
            return np.empty(0, np.int64)
        if isinstance(ids, pa.ChunkedArray):
            return pc.index_in(ids, self.ids).fill_null(NO_ROW).to_numpy().astype(np.int64)
        # A list is short, and hashing it is several times quicker than hashing a whole file's ids.
        encoded = pa.array(ids, self.ids.type).dictionary_encode()
        code = pc.index_in(self.ids, value_set=encoded.dictionary).fill_null(NO_ROW).to_numpy()
        found = np.flatnonzero(code != NO_ROW)
        rows = np.full(len(encoded.dictionary), NO_ROW, np.int64)
        rows[code[found]] = found
        return rows[encoded.indices.to_numpy()]

    def spelling_of(self, wanted: Sequence[str]) -> tuple[str, ...]:
        """This file's own names for columns that a spec may give in another case or punctuation."""
        names = self.columns.column_names
        loosely = {name_key(name): name for name in names}
        for name in wanted:
            if name_key(name) in loosely:
                continue
            if name == self.source.id_column:
                raise PairdeskError(f'"{name}" is the id of {self.name}, so it cannot be compared as well.')
            raise PairdeskError(f'{self.name} has no column "{name}". Its columns: {", ".join(names[:30])}.')
        return tuple(name if name in names else loosely[name_key(name)] for name in wanted)


@dataclass(frozen=True, eq=False)
class ValueLists:
    """Every value of each record, for a field in which a record may have several."""

    values: pa.StringArray
    a: "csr_array"  # (records of A, values), marked where the record has the value
    b: "csr_array"  # the same table as `a` when deduplicating


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """A field's distinct values in the files that a model was fitted to, and the records that hold each."""

    values: pa.StringArray
    counts: Ints
    records: int  # that have any value
    listed: "ValueCounts | None" = None  # of each single value, where a record may have several
    combined: "ValueCounts | None" = None  # of its values with those of the fields that go with it

    def of(self, values: pa.StringArray) -> Ints:
        """The count of each of any distinct values; 0 for one that was never seen."""
        place = pc.index_in(self.values, values).fill_null(-1).to_numpy()
        counts = np.zeros(len(values) + 1, np.int64)
        counts[place] = self.counts
        return counts[:-1]


@dataclass(frozen=True, eq=False)
class EncodedField(Remembering):
    """A field's distinct standardised values across both files, and each record's index into them.

    Dates are YYYY-MM-DD with zeros for an unknown part, and need not be on the calendar; numbers are
    decimal text; all else is upper-case ASCII with single spaces.
    """

    field: Field
    values: pa.StringArray
    a: Ints  # (records of A,) int32, BLANK_CODE where blank
    b: Ints  # (records of B,) the same array as `a` when deduplicating
    lists: ValueLists | None = None  # with them, `values` are the main values, or else the whole sets
    fitted: ValueCounts | None = None  # a saved model's, by which rarity is judged in place of these files


@dataclass(frozen=True, eq=False)
class EncodedRecords:
    fields: tuple[EncodedField, ...]
    size_a: int
    size_b: int  # equals size_a when deduplicating
    deduplicating: bool
    sources: "Sources | None" = None  # where the one table stacks several files

    # What is costly to make of a field and is needed more than once, such as its comparer
    made: dict[object, Any] = field(default_factory=dict)

    def allowed(self, a: Ints, b: Ints, *more: Ints) -> tuple[Ints, ...]:
        """Pairs of rows and their other arrays, less those within a source that holds each person once."""
        if self.sources is None:
            return a, b, *more
        keep = self.sources.allows(a, b)
        return tuple(one[keep] for one in (a, b, *more))


def field_named(records: EncodedRecords, name: str) -> EncodedField:
    for encoded in records.fields:
        if encoded.field.name == name:
            return encoded
    names = ", ".join(encoded.field.name for encoded in records.fields)
    raise PairdeskError(f'"{name}" is not a field. Fields: {names}.')
