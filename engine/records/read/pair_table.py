"""A table of pairs that another tool scored: Splink's predictions, or any id, id and score."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.records.read.files import ID_NAME, format_of, read_grid
from engine.records.read.typed_files import parquet_table
from engine.records.table import name_key
from engine.spec.files import Source
from engine.spec.origins import Origin

Scale = Literal["probability", "log-odds", "log2-odds", "other"]

_SCORE_NAMES: dict[str, Scale | None] = {
    "matchprobability": "probability", "probability": "probability", "prob": "probability",
    "logodds": "log-odds", "logit": "log-odds", "score": None, "similarity": None, "weight": None,
}  # fmt: skip


@dataclass(frozen=True)
class PairColumns:
    """Whatever is None is worked out from the table."""

    id_a: str | None = None
    id_b: str | None = None
    score: str | None = None
    scale: Scale | None = None
    first_dataset: str | None = None  # the first file's name in Splink's source_dataset columns


@dataclass(frozen=True, eq=False)
class PairTable:
    name: str
    table: pa.Table  # text, or a Parquet file's own types
    lines: Ints

    @property
    def from_splink(self) -> bool:
        return "match_weight" in self.table.column_names and bool(self.paired_columns)

    @property
    def paired_columns(self) -> list[str]:
        """The source columns that are given for both records, as `x_l` and `x_r`; the likeliest id first."""
        stems = [stem for stem in self._stems if stem != self.dataset_column]
        if self.table.column_names[0] != "match_weight":  # in Splink's own order, the id comes first
            stems.sort(key=lambda name: not ID_NAME.fullmatch(name_key(name)))
        return stems

    @property
    def _stems(self) -> list[str]:
        names = self.table.column_names
        return [name[:-2] for name in names if name.endswith("_l") and f"{name[:-2]}_r" in names]

    @cached_property
    def dataset_column(self) -> str | None:
        """The paired column in which Splink names each record's data set, whatever it was told to call it.

        It stands before the ids, is not compared, has too few values to be ids, and orders every pair.
        """
        names, stems = self.table.column_names, self._stems
        if "source_dataset" in stems:
            return "source_dataset"
        if "match_weight" not in names or len(stems) < 2 or f"gamma_{stems[0]}" in names:
            return None
        left, right = self.sides(stems[0])
        values = len(pc.unique(pa.chunked_array(left.chunks + right.chunks)))
        named_id = [bool(ID_NAME.fullmatch(name_key(stem))) for stem in stems[:2]]
        few = values**2 < len(self.table) or (values == 2 and named_id == [False, True])
        ordered = pc.any(pc.less(left, right)).as_py() != pc.any(pc.greater(left, right)).as_py()
        return stems[0] if few and ordered else None

    @cached_property
    def datasets(self) -> list[str]:
        sides = self.sides(self.dataset_column) if self.dataset_column else ()
        return sorted({name for side in sides for name in pc.unique(side).to_pylist()})

    def sides(self, stem: str) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        return self.text(f"{stem}_l"), self.text(f"{stem}_r")

    def text(self, column: str) -> pa.ChunkedArray:
        try:
            return pc.utf8_trim_whitespace(self.table[column].cast(pa.string()).fill_null(""))
        except pa.ArrowException as error:
            raise PairdeskError(f'The column "{column}" of {self.name} is not text or numbers.') from error


def read_pair_table(path: Origin) -> PairTable:
    if isinstance(path, Path) and format_of(path, Source()) == "parquet" and path.is_file():
        # Splink's many columns of numbers would take far longer to turn into text than to read.
        table = parquet_table(path)
        lines: Ints = np.arange(len(table)) + 1
    else:
        grid = read_grid(path)
        table, lines = grid.table, grid.lines
    if table.num_columns < 3:
        raise PairdeskError(f"{path.name} needs three columns: two ids and a score.")
    if not len(table):
        raise PairdeskError(f"{path.name} has column names but no pairs.")
    if "match_weight" not in table.column_names:  # a database may have respelled Splink's names
        respelled = ["_".join(name.lower().split()) for name in table.column_names]
        if "match_weight" in respelled and len(set(respelled)) == len(respelled):
            table = table.rename_columns(respelled)
    return PairTable(path.name, table, lines)


def guess_columns(pairs: PairTable, given: PairColumns, id_column: str | None = None) -> PairColumns:
    """Fill in what the column names make plain. The score and its scale stay None where they do not."""
    names = pairs.table.column_names
    by_key = {name_key(name): name for name in names}

    def named(wanted: str | None) -> str | None:
        if wanted is None or wanted in names:
            return wanted
        if name_key(wanted) not in by_key:
            raise PairdeskError(f'{pairs.name} has no column "{wanted}". Its columns: {", ".join(names)}.')
        return by_key[name_key(wanted)]

    id_a, id_b, score = named(given.id_a), named(given.id_b), named(given.score)
    if pairs.from_splink:
        stem = id_column if id_column in pairs.paired_columns else pairs.paired_columns[0]
        id_a, id_b, score = id_a or f"{stem}_l", id_b or f"{stem}_r", score or "match_weight"
    score = score or next((by_key[key] for key in _SCORE_NAMES if key in by_key), None)
    id_a, id_b = id_a or by_key.get("ida"), id_b or by_key.get("idb")
    rest = iter([name for name in names if name not in (id_a, id_b, score)])
    id_a, id_b = id_a or next(rest), id_b or next(rest)
    score = score or (next(rest) if len(names) == 3 else None)
    plain = "log2-odds" if pairs.from_splink and score == "match_weight" else None
    scale = given.scale or plain or _SCORE_NAMES.get(name_key(score or ""))
    return PairColumns(id_a, id_b, score, scale, given.first_dataset)  # type: ignore[arg-type]
