"""Counts of a column's values, and the words that stand for "not known"."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.clean.words import word_lines, word_set
from engine.records.table import RecordTable

SAMPLE_SIZE = 30_000  # records profiled, which bounds the time on large files
FEWEST_COLUMNS = 3  # with fewer, equal rows are as likely to be different people
USUAL = 0.95  # of the records; the rest may be typing errors
RAREST_BLANK_NAME = (8, 0.005)  # records, and their share, beyond which NA is not a surname
SHORT_CODES = 0.5  # of a column's values are as short as a doubtful word


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """Distinct values that are not blank, commonest first and then in order, and how often each occurs."""

    values: pa.Array
    counts: Ints
    records: int  # blank ones too

    @classmethod
    def of(cls, values: pa.Array, counts: Ints) -> "ValueCounts":
        table = pa.table({"value": values, "count": counts}).filter(pc.not_equal(values, ""))
        table = table.group_by("value", use_threads=False).aggregate([("count", "sum")])
        table = table.sort_by([("count_sum", "descending"), ("value", "ascending")])
        return cls(table["value"].combine_chunks(), table["count_sum"].to_numpy(), int(counts.sum()))

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def chance(self) -> float:
        """How often two records that are not blank agree by accident."""
        return float(((self.counts / max(self.filled, 1)) ** 2).sum())

    @cached_property
    def mean_length(self) -> float:
        return float(pc.binary_length(self.values).to_numpy() @ self.counts / max(self.filled, 1))

    def share(self, where: pa.Array | np.ndarray) -> float:
        """Of the records that are not blank."""
        return float(self.counts[np.asarray(where, bool)].sum() / max(self.filled, 1))

    def matching(self, pattern: str) -> float:
        return self.share(pc.match_substring_regex(self.values, pattern))

    def usual(self) -> int:
        """How many values it takes to cover 95% of the records, so that typing errors do not count."""
        return int(np.searchsorted(np.cumsum(self.counts), USUAL * self.filled)) + 1

    def top(self, count: int) -> list[tuple[str, int]]:
        return list(zip(self.values[:count].to_pylist(), self.counts[:count].tolist(), strict=True))

    def like(self, pattern: str) -> dict[str, int]:
        """The values that a pattern describes in full, with their counts."""
        found = np.asarray(pc.match_substring_regex(self.values, f"^({pattern})$"), bool)
        return dict(zip(self.values.filter(found).to_pylist(), self.counts[found].tolist(), strict=True))

    def without(self, values: tuple[str, ...]) -> "ValueCounts":
        keep = ~np.asarray(pc.is_in(self.values, pa.array(values, pa.string())), bool)
        return ValueCounts(self.values.filter(keep), self.counts[keep], self.records)


def overlap(left: ValueCounts, right: ValueCounts) -> float:
    """The share of two distributions that coincides."""
    at = pc.fill_null(pc.index_in(left.values, right.values), -1).to_numpy()
    theirs = np.append(right.counts, 0)[at] / max(right.filled, 1)
    return float(np.minimum(left.counts / max(left.filled, 1), theirs).sum())


def sample_of(table: RecordTable, size: int = SAMPLE_SIZE) -> RecordTable:
    """Distinct records, so that a row that was loaded many times counts once."""
    table = some_rows(table, size)
    if table.columns.num_columns < FEWEST_COLUMNS:
        return table
    whole = pc.binary_join_element_wise(*table.columns.columns, "\x1f").combine_chunks().dictionary_encode()
    return take_rows(table, np.unique(whole.indices.to_numpy(), return_index=True)[1])


def some_rows(table: RecordTable, size: int) -> RecordTable:
    if len(table) <= size:
        return table
    return take_rows(table, np.sort(np.random.default_rng(0).choice(len(table), size, replace=False)))


def take_rows(table: RecordTable, rows: Ints) -> RecordTable:
    return replace(table, ids=table.ids.take(rows), columns=table.columns.take(rows))


def folded_tally(column: pa.ChunkedArray) -> ValueCounts:
    counted = column.value_counts()
    return ValueCounts.of(text.fold(counted.field("values")), counted.field("counts").to_numpy())


def blank_hashes(folded: ValueCounts) -> tuple[str, ...]:
    """The values that are an empty cell's hash, whole or cut short."""
    digests = [
        hashlib.new(name, usedforsecurity=False).hexdigest().upper()
        for name in ("md5", "sha1", "sha256", "sha512")
    ]
    return tuple(folded.like("|".join(digest[: round(folded.mean_length)] for digest in digests)))


def placeholder_words(folded: ValueCounts, could_be_names: bool) -> tuple[str, ...]:
    """The words for "not known" in a column. Among names, NA and NULL must be commoner than a surname."""
    doubtful = word_lines("placeholders")[0]
    squeezed = pc.replace_substring(folded.values, " ", "")
    listed = np.asarray(pc.is_in(squeezed, pa.array(sorted(word_set("placeholders")))), bool)
    found, (fewest, share) = [], RAREST_BLANK_NAME
    for value, count in zip(folded.values.filter(listed).to_pylist(), folded.counts[listed], strict=True):
        if value in doubtful and could_be_names and count < max(fewest, share * folded.filled):
            continue
        # Among codes as short as itself, such as initials or states, X or ND is one more code.
        if len(value) <= 2 and value != "NA" and folded.matching(f"^[A-Z]{{{len(value)}}}$") > SHORT_CODES:
            continue
        found.append(value)
    return tuple(sorted(found))
