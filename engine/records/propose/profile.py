"""Counts of a column's values, and the words that stand for "not known"."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.clean.standardise import standard_values
from engine.records.clean.words import word_lines, word_set
from engine.records.table import RecordTable
from engine.remembering import Remembering
from engine.spec.fields import Kind, Recipe

SAMPLE_SIZE = 30_000  # records profiled, which bounds the time on large files
VALUES_TRIED = 1000  # by a pattern
FEWEST_COLUMNS = 3  # with fewer, equal rows are as likely to be different people
USUAL = 0.95  # of the records; the rest may be typing errors
RAREST_BLANK_NAME = (8, 0.005)  # records, and their share, beyond which NA is not a surname
SHORT_CODES = 0.5  # of a column's values are as short as a doubtful word


@dataclass(frozen=True, eq=False)
class ValueCounts(Remembering):
    """Distinct values that are not blank, commonest first and then in order, and how often each occurs."""

    values: pa.Array
    counts: Ints
    records: int  # blank ones too

    @classmethod
    def of(cls, values: pa.Array, counts: Ints) -> "ValueCounts":
        coded = values.dictionary_encode()
        totals = np.bincount(coded.indices.to_numpy(), counts, len(coded.dictionary)).astype(np.int64)
        kept = np.flatnonzero(np.asarray(pc.not_equal(coded.dictionary, ""), bool) & (totals > 0))
        kept = kept[pc.sort_indices(coded.dictionary.take(kept)).to_numpy()]
        kept = kept[np.argsort(-totals[kept], kind="stable")]
        return cls(coded.dictionary.take(kept), totals[kept], int(counts.sum()))

    @cached_property
    def vocabulary(self) -> "ValueCounts":
        """The words of the values, each counted once for each distinct value."""
        words = pc.split_pattern(self.values, " ").flatten().cast(pa.string())
        return ValueCounts.of(words, np.ones(len(words), np.int64))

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
        """The share that has a pattern, to within a percent or two."""
        return self.thinned.having(pattern)

    def having(self, pattern: str) -> float:
        """The same exactly, for a pattern that matters even if few have it."""
        return self.remembered(pattern, lambda: self.share(pc.match_substring_regex(self.values, pattern)))

    @property
    def thinned(self) -> "ValueCounts":
        """The values of records at even steps, which show any share nearly as well, and sooner."""

        def thin() -> ValueCounts:
            counts = np.diff(np.cumsum(self.counts) * VALUES_TRIED // self.filled, prepend=0)
            return ValueCounts(self.values.filter(counts > 0), counts[counts > 0], VALUES_TRIED)

        return self.remembered(VALUES_TRIED, thin) if len(self.values) > VALUES_TRIED else self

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


@dataclass(frozen=True, eq=False, kw_only=True)
class _Excerpt(RecordTable):
    """Some rows of a small table, which share what has been standardised of it."""

    whole: RecordTable
    rows: Ints


def sample_of(table: RecordTable, size: int = SAMPLE_SIZE) -> RecordTable:
    """Distinct records, so that a row that was loaded many times counts once."""

    def distinct_rows() -> RecordTable | None:
        some = some_rows(table, size)
        if some.columns.num_columns >= FEWEST_COLUMNS:
            whole = pc.binary_join_element_wise(*some.columns.columns, "\x1f").combine_chunks()
            rows = np.unique(whole.dictionary_encode().indices.to_numpy(), return_index=True)[1]
            some = take_rows(some, rows) if len(rows) < len(some) else some
        return None if some is table else some

    return table.remembered(("sample", size), distinct_rows) or table


def some_rows(table: RecordTable, size: int) -> RecordTable:
    if len(table) <= size:
        return table
    rows = np.sort(np.random.default_rng(0).choice(len(table), size, replace=False))
    return table.remembered(("some rows", size), lambda: take_rows(table, rows))


def take_rows(table: RecordTable, rows: Ints) -> RecordTable:
    own = {one.name: getattr(table, one.name) for one in fields(RecordTable)}
    own |= {"ids": table.ids.take(rows), "columns": table.columns.take(rows)}
    if isinstance(table, _Excerpt):
        return _Excerpt(**own, whole=table.whole, rows=table.rows[rows])
    return (
        RecordTable(**own)
        if len(table) > SAMPLE_SIZE
        else _Excerpt(**own, whole=table, rows=np.asarray(rows))
    )


def standard_form(table: RecordTable, recipe: Recipe, kind: Kind) -> tuple[pa.Array, Ints]:
    """`standard_values`, with no check of dates. A small table keeps it, since a proposal asks often."""
    key = "standard form", recipe, kind
    if isinstance(table, _Excerpt) and (table.whole.remembers(key) or 2 * len(table) > len(table.whole)):
        values, index = standard_form(table.whole, recipe, kind)
        used, index = np.unique(index[table.rows], return_inverse=True)
        return values.take(used), index
    make = partial(standard_values, table, recipe, kind, check_dates=False)
    return make() if len(table) > SAMPLE_SIZE else table.remembered(key, make)


def folded_tally(column: pa.ChunkedArray) -> ValueCounts:
    counted = column.value_counts()
    return ValueCounts.of(text.fold(counted.field("values")), counted.field("counts").to_numpy())


def typed_tally(sample: RecordTable, name: str) -> ValueCounts:
    return sample.remembered(("typed", name), lambda: folded_tally(sample.columns[name]))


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
