"""A table of pairs that another tool scored: Splink's predictions, or any id, id and score."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.errors import PairdeskError
from engine.records.read.files import ID_NAME, format_of, read_grid
from engine.records.read.typed_files import parquet_table
from engine.records.table import RecordTable, name_key
from engine.spec.files import Source

Scale = Literal["probability", "log-odds", "log2-odds", "other"]

_DATASETS = ("source_dataset_l", "source_dataset_r")
_SCORE_NAMES: dict[str, Scale | None] = {
    "matchprobability": "probability", "probability": "probability", "prob": "probability",
    "logodds": "log-odds", "logit": "log-odds", "score": None, "similarity": None, "weight": None,
}  # fmt: skip
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$"
_PAIRS_CHECKED = 1_000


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
        names = self.table.column_names
        left = [name.removesuffix("_l") for name in names if name.endswith("_l") and name not in _DATASETS]
        if names[0] != "match_weight":  # in Splink's own order, the id comes first
            left.sort(key=lambda name: not ID_NAME.fullmatch(name_key(name)))
        return [name for name in left if f"{name}_r" in names]

    @property
    def datasets(self) -> list[str]:
        if not set(_DATASETS) <= set(self.table.column_names):
            return []
        return sorted({name for column in _DATASETS for name in pc.unique(self.text(column)).to_pylist()})

    def text(self, column: str) -> pa.ChunkedArray:
        try:
            return pc.utf8_trim_whitespace(self.table[column].cast(pa.string()).fill_null(""))
        except pa.ArrowException as error:
            raise PairdeskError(f'The column "{column}" of {self.name} is not text or numbers.') from error


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Distinct pairs of rows, with a < b when deduplicating."""

    a: Ints
    b: Ints
    score: Floats  # on the table's own scale
    notes: tuple[str, ...]


def read_pair_table(path: Path) -> PairTable:
    if format_of(path, Source()) == "parquet" and path.is_file():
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


def match_records(
    pairs: PairTable, columns: PairColumns, a: RecordTable, b: RecordTable | None
) -> ScoredPairs:
    """Find each pair's two records."""
    if columns.score is None or columns.id_a is None or columns.id_b is None:
        names = ", ".join(pairs.table.column_names)
        raise PairdeskError(f"Say which column of {pairs.name} holds the score. Its columns: {names}.")
    if len({columns.id_a, columns.id_b, columns.score}) < 3:
        raise PairdeskError("The two ids and the score must be three different columns.")
    score, ids = (
        _scores(pairs, columns.score, columns.scale),
        (pairs.text(columns.id_a), pairs.text(columns.id_b)),
    )
    if b is None:
        first, second = (_checked_rows(pairs, side, a, pairs.lines) for side in ids)
        keep, skipped = first != second, "of a record with itself"
        rows_a, rows_b = np.minimum(first, second)[keep], np.maximum(first, second)[keep]
    else:
        keep, turned = _orientation(pairs, columns, ids, a, b)
        sides = (pc.if_else(turned, *ids[::-1]).filter(keep), a), (pc.if_else(turned, *ids).filter(keep), b)
        rows_a, rows_b = (_checked_rows(pairs, one, to, pairs.lines[keep]) for one, to in sides)
        skipped = "within one file"
    if not keep.any():
        raise PairdeskError(f"{pairs.name} holds only pairs {skipped}.")
    notes = [] if keep.all() else [f"Left out pairs {skipped}: {np.sum(~keep):,}."]
    score = score[keep]
    order = np.argsort(-score, kind="stable")
    distinct = order[np.unique((rows_a * len(b or a) + rows_b)[order], return_index=True)[1]]
    if len(distinct) < len(order):
        notes.append(
            f"Left out repeats of a pair, keeping its highest score: {len(order) - len(distinct):,}."
        )
    return ScoredPairs(rows_a[distinct], rows_b[distinct], score[distinct], tuple(notes))


def _scores(pairs: PairTable, column: str, scale: Scale | None) -> Floats:
    typed = pairs.text(column)
    text = pc.replace_substring(pc.replace_substring(typed, ",", "."), "−", "-")
    number = pc.utf8_rtrim(text, "% ")
    score = pc.if_else(pc.match_substring_regex(number, _NUMBER), number, "nan").cast(pa.float64()).to_numpy()
    score = np.where(pc.ends_with(text, "%").to_numpy(), score / 100, score)
    outside = (score < 0) | (score > 1) if scale == "probability" else np.zeros(len(score), bool)
    problems = {"a number": np.isnan(score), "a probability between 0 and 1": outside}
    if scale == "other":
        problems["clearly a decimal or thousands; write it without a comma"] = _perhaps_thousands(typed)
    for problem, wrong in problems.items():
        if wrong.any():
            at = int(wrong.argmax())
            raise PairdeskError(
                f'Line {pairs.lines[at]} of {pairs.name} has "{typed[at]}" in "{column}", '
                f"which is not {problem}."
            )
    return score


def _perhaps_thousands(typed: pa.ChunkedArray) -> Flags:
    """Scores like 1,234, where no other shows the comma to be decimal and it would change their order."""
    comma = pc.match_substring(typed, ",").to_numpy()
    grouped = pc.match_substring_regex(typed, r"^[+-]?[1-9]\d{0,2},\d{3}$").to_numpy()
    return grouped & (np.array_equal(grouped, comma) and not comma.all())


def _checked_rows(pairs: PairTable, ids: pa.ChunkedArray, records: RecordTable, lines: Ints) -> Ints:
    rows = records.rows_of(ids)
    if (rows < 0).any():
        at = int(rows.argmin())
        raise PairdeskError(
            f'Line {lines[at]} of {pairs.name} names "{ids[at]}", which is not in the column '
            f'"{records.source.id_column}" of {records.name}. Pairs like it: {np.sum(rows < 0):,}. '
            "Check that the right files and id columns are chosen."
        )
    return rows


def _orientation(
    pairs: PairTable,
    columns: PairColumns,
    ids: tuple[pa.ChunkedArray, pa.ChunkedArray],
    a: RecordTable,
    b: RecordTable,
) -> tuple[Flags, Flags]:
    """Which pairs join the two files, and which of them name the second file's record first."""
    datasets = pairs.datasets
    if len(datasets) < 2:
        known = [(a.rows_of(first) >= 0) & (b.rows_of(second) >= 0) for first, second in (ids, ids[::-1])]
        within = [(one.rows_of(ids[0]) >= 0) & (one.rows_of(ids[1]) >= 0) for one in (a, b)]
        if pc.any(pc.is_in(a.ids, b.ids)).as_py():  # an id does not tell its file, so the table turns as one
            return np.ones(len(known[0]), bool), np.full(len(known[0]), known[1].sum() > known[0].sum())
        return ~(within[0] | within[1]), known[1]
    if len(datasets) > 2:
        raise PairdeskError(f"{pairs.name} links {len(datasets)} data sets; a project has one file or two.")
    if columns.first_dataset not in (None, *datasets):
        raise PairdeskError(f'"{columns.first_dataset}" is not one of the data sets: {", ".join(datasets)}.')
    left, right = map(pairs.text, _DATASETS)
    first = columns.first_dataset or _first_dataset(pairs, ids, a, b)
    return pc.not_equal(left, right).to_numpy(), pc.not_equal(left, first).to_numpy()


def _first_dataset(
    pairs: PairTable, ids: tuple[pa.ChunkedArray, pa.ChunkedArray], a: RecordTable, b: RecordTable
) -> str:
    """Splink orders a pair by its data sets' names, and the two files may well use the same ids."""

    def evidence(first: str) -> tuple[int, int, bool]:
        """Ids found, values that Splink copied from the records, and a name in common."""
        found = copied = 0
        for side, dataset, suffix in zip(ids, _DATASETS, ("_l", "_r"), strict=True):
            in_a = pc.equal(pairs.text(dataset), first).to_numpy()
            for records, inside in ((a, in_a), (b, ~in_a)):
                rows = records.rows_of(side)
                hits = np.flatnonzero(inside & (rows >= 0))
                found += len(hits)
                some = hits[:: len(hits) // _PAIRS_CHECKED + 1]
                sample = PairTable(pairs.name, pairs.table.take(some), pairs.lines[some])
                for name in set(pairs.paired_columns) & set(records.columns.column_names):
                    if not pa.types.is_nested(sample.table[name + suffix].type):
                        same = pc.equal(sample.text(name + suffix), records.columns[name].take(rows[some]))
                        copied += pc.sum(same).as_py() or 0
        return found, copied, name_key(first) == name_key(Path(a.name).stem)

    support = {name: evidence(name) for name in pairs.datasets}
    if len(set(support.values())) == 1:
        raise PairdeskError(
            f"{pairs.name} calls its data sets {' and '.join(support)}, and both files use the same ids. "
            f"Say which of them is {a.name}, the first data set."
        )
    return max(support, key=support.__getitem__)
