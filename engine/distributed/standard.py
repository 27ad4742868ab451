"""The standardised records, in parts on disk: a column of text for each field, null where blank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.compare.u_probabilities import pairs_between, sample_rows
from engine.distributed.cluster import Cluster
from engine.distributed.shuffle import map_table, write_table
from engine.records.clean.standardise import standardise
from engine.records.source_pairs import Sources
from engine.records.sources import sources_of
from engine.records.table import BLANK_CODE, EncodedField, EncodedRecords
from engine.remembering import Remembering
from engine.spec.fields import Field
from engine.store.files import replacing
from engine.store.project import Project

PART_RECORDS = 500_000
_FOR_ONE_WORKER = 1_000_000  # records of each file
_VALUES = pa.schema({"value": pa.string()})


@dataclass(frozen=True)
class Partition:
    rows: range
    path: Path


@dataclass(frozen=True)
class StandardFiles(Remembering):
    fields: tuple[Field, ...]
    sides: tuple[tuple[Partition, ...], ...]  # one when deduplicating, else two
    sources: Sources | None = None  # where the one table stacks several files

    @property
    def parts(self) -> list[Partition]:
        return [part for side in self.sides for part in side]

    @property
    def shape(self) -> tuple[int, int, bool]:
        """The sizes of the two files, and whether they are one."""
        return self.sides[0][-1].rows.stop, self.sides[-1][-1].rows.stop, len(self.sides) == 1

    def of_rows(self, rows: tuple[Ints, Ints]) -> EncodedRecords:
        """Each file's rows are in order."""
        tables = [take_rows(side, own) for side, own in zip(self.sides, rows, strict=False)]
        return self.with_sources(encode(self.fields, tables), rows[0])

    def for_one_worker(self, seed: int) -> tuple[Ints, Ints]:
        """The rows of as many records as one worker can hold."""
        return sample_rows(*self.shape, seed, _FOR_ONE_WORKER)

    def share_of_pairs(self, rows: tuple[Ints, Ints]) -> float:
        return pairs_between(len(rows[0]), len(rows[1]), self.shape[2]) / max(pairs_between(*self.shape), 1)

    def with_sources(self, some: EncodedRecords, rows: Ints) -> EncodedRecords:
        """`some` are these rows of the first table."""
        return replace(some, sources=self.sources and self.sources.of_rows(rows))


@dataclass(frozen=True, eq=False)
class CodedFiles:
    """The records with one code for each value throughout the files, for work on records that lie apart."""

    files: StandardFiles
    columns: list[tuple[Path, Ints]]  # for each field, the file of its values and the records' codes

    @classmethod
    def of(cls, cluster: Cluster, files: StandardFiles) -> "CodedFiles":
        calls = [(files, at, cluster.scratch / f"values-{at}") for at in range(len(files.fields))]
        return cls(
            files, files.remembered("coded", lambda: cluster.map("Coding the values", _code_field, calls))
        )

    def records(self) -> EncodedRecords:
        size_a, size_b, _ = self.files.shape
        fields = (
            EncodedField(field, map_table(path).column(0).chunk(0), codes[:size_a], codes[-size_b:])
            for field, (path, codes) in zip(self.files.fields, self.columns, strict=True)
        )
        return EncodedRecords(tuple(fields), *self.files.shape, sources=self.files.sources)


def _code_field(files: StandardFiles, field: int, path: Path) -> tuple[Path, Ints]:
    whole = pa.chunked_array(
        map_table(part.path).column(field).chunk(0) for part in files.parts
    ).combine_chunks()
    with replacing(path) as temporary, pa.ipc.new_file(str(temporary), _VALUES) as writer:
        writer.write_batch(pa.record_batch([whole.dictionary], _VALUES))
    return path, whole.indices.fill_null(BLANK_CODE).to_numpy()


def standardise_in_parts(
    cluster: Cluster, project: Project, names: Sequence[str], fields: tuple[Field, ...]
) -> StandardFiles:
    """`names` are those of the project's saved records."""
    sides, calls = [], []
    for side, name in enumerate(names):
        size = len(project.load_records(name))
        count = -(-size // PART_RECORDS)
        spans = [range(size * at // count, size * (at + 1) // count) for at in range(count)]
        sides.append(
            tuple(Partition(rows, cluster.scratch / f"standard-{side}-{rows.start}") for rows in spans)
        )
        own = [msgspec.structs.replace(field, a=(side and field.b) or field.a, b=None) for field in fields]
        calls += [(project, name, part, own) for part in sides[-1]]
    cluster.map("Standardising the fields", _standardise_part, calls)
    return StandardFiles(fields, tuple(sides), sources_of(project.load_records(names[0], mapped=True)))


def _standardise_part(project: Project, name: str, part: Partition, fields: Sequence[Field]) -> None:
    whole, rows = project.load_records(name), slice(part.rows.start, part.rows.stop)
    records = standardise(replace(whole, ids=whole.ids[rows], columns=whole.columns[rows]), None, fields)
    columns = [
        pa.DictionaryArray.from_arrays(pa.array(encoded.a, mask=encoded.a < 0), encoded.values)
        for encoded in records.fields
    ]
    write_table(part.path, pa.table(columns, names=list(map(str, range(len(columns))))))


def load_part(part: Partition, fields: Sequence[Field]) -> list[EncodedField]:
    """Coded by the part's own distinct values."""
    columns = (column.chunk(0) for column in map_table(part.path).columns)
    return [_encoded(field, column, None) for field, column in zip(fields, columns, strict=True)]


def plain_text(table: pa.Table) -> pa.Table:
    return table.cast(pa.schema((name, pa.string()) for name in table.column_names))


def encode(fields: Sequence[Field], sides: Sequence[pa.Table]) -> EncodedRecords:
    """From a table of plain text for each file, whose first columns are the fields."""
    size_a = len(sides[0]) if len(sides) == 2 else None
    encoded = [
        _encoded(field, column.combine_chunks().dictionary_encode(), size_a)
        for field, column in zip(fields, pa.concat_tables(sides).columns, strict=False)
    ]
    return EncodedRecords(tuple(encoded), len(sides[0]), len(sides[-1]), deduplicating=len(sides) == 1)


def _encoded(field: Field, column: pa.DictionaryArray, size_a: int | None) -> EncodedField:
    codes = column.indices.fill_null(BLANK_CODE).to_numpy()
    a, b = (codes, codes) if size_a is None else (codes[:size_a], codes[size_a:])
    return EncodedField(field, column.dictionary, a, b)


def take_rows(parts: Sequence[Partition], rows: Ints) -> pa.Table:
    shares = np.split(rows, np.searchsorted(rows, [part.rows.start for part in parts[1:]]))
    return pa.concat_tables(
        plain_text(map_table(part.path).take(own - part.rows.start))
        for part, own in zip(parts, shares, strict=True)
    )
