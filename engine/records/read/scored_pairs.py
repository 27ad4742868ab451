"""The records that a table of scored pairs names, and its scores as numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.errors import PairdeskError
from engine.records.read.pair_order import check_one_file, likeness_doubts, orientation
from engine.records.read.pair_table import PairColumns, PairTable, Scale
from engine.records.table import RecordTable

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$"


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Distinct pairs of rows, with a < b when deduplicating."""

    a: Ints
    b: Ints
    score: Floats  # on the table's own scale
    notes: tuple[str, ...]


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
    if columns.first_dataset not in (None, *pairs.datasets):
        named = f"are {' and '.join(pairs.datasets)}" if pairs.datasets else "have no names"
        raise PairdeskError(f'"{columns.first_dataset}" is not a data set of {pairs.name}: those {named}.')
    notes: list[str] = []
    if b is None:
        check_one_file(pairs, ids, a)
        first, second = (_checked_rows(pairs, side, a, pairs.lines) for side in ids)
        keep, skipped = first != second, "of a record with itself"
        rows_a, rows_b = np.minimum(first, second)[keep], np.maximum(first, second)[keep]
    else:
        keep, turned, notes = orientation(pairs, columns, ids, score, a, b)
        sides = (pc.if_else(turned, *ids[::-1]).filter(keep), a), (pc.if_else(turned, *ids).filter(keep), b)
        rows_a, rows_b = (_checked_rows(pairs, one, to, pairs.lines[keep]) for one, to in sides)
        skipped = "within one file"
    if not keep.any():
        raise PairdeskError(f"{pairs.name} holds only pairs {skipped}.")
    notes += [] if keep.all() else [f"Left out pairs {skipped}: {np.sum(~keep):,}."]
    score = score[keep]
    notes += likeness_doubts(pairs, (rows_a, rows_b), score, a, b)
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
