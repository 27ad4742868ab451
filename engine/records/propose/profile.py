"""Counts of a column's values, and the values that stand for "not known"."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.clean.words import word_lines, word_set
from engine.records.table import RecordTable
from engine.spec.fields import Kind

SAMPLE_SIZE = 30_000  # records profiled, which bounds the time on large files
USUAL = 0.95  # of the records; the rest may be typing errors
RAREST_BLANK_NAME = (8, 0.005)  # records, and their share, beyond which NA is not a surname
SHORT_CODES = 0.5  # of a column's values are as short as a doubtful word
VALUES_TRIED = 40  # the commonest, as placeholders
TYPICAL_RANK = 4  # of the count that a placeholder is set against; those above may be placeholders too
SPIKE = (20, 10)  # records, and times the typical count
MANY_VALUES = 100  # among fewer, a value may well be common
STOCK_SPIKE = 3  # records, and times the typical count, for a date that software writes for none
AGE_99_SPIKE = 5  # records, and times those aged 98
REPEATED_DIGIT = "|".join(digit * 4 for digit in "123456789")
STOCK_DATES = ("1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01")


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

    def without(self, values: tuple[str, ...]) -> "ValueCounts":
        keep = ~np.asarray(pc.is_in(self.values, pa.array(values, pa.string())), bool)
        return ValueCounts(self.values.filter(keep), self.counts[keep], self.records)


def sample_of(table: RecordTable) -> RecordTable:
    if len(table) <= SAMPLE_SIZE:
        return table
    return take_rows(table, np.sort(np.random.default_rng(0).choice(len(table), SAMPLE_SIZE, replace=False)))


def take_rows(table: RecordTable, rows: Ints) -> RecordTable:
    return replace(table, ids=table.ids.take(rows), columns=table.columns.take(rows))


def folded_tally(column: pa.ChunkedArray) -> ValueCounts:
    counted = column.value_counts()
    return ValueCounts.of(text.fold(counted.field("values")), counted.field("counts").to_numpy())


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


def placeholder_values(standard: ValueCounts, kind: Kind) -> tuple[str, ...]:
    """Standardised values that are impossible for their kind, or far too common to be real."""
    top = standard.top(VALUES_TRIED)
    odd = np.asarray(
        pc.match_substring_regex(standard.values, f"^(-|0$|999|0001|1234567|{REPEATED_DIGIT})"), bool
    )
    counts = dict(
        top
        + ValueCounts(standard.values.filter(odd), standard.counts[odd], standard.records).top(VALUES_TRIED)
    )
    typical = top[min(TYPICAL_RANK, len(top) - 1)][1] if top else 0

    def is_placeholder(value: str, count: int) -> bool:
        spike = len(standard.values) > MANY_VALUES and count >= max(SPIKE[0], SPIKE[1] * typical)
        match kind:
            case "date":
                stock = value in STOCK_DATES and count >= STOCK_SPIKE * max(1, typical)
                return spike or stock or value[:4] in ("9999", "0001", "1111")
            case "phone" | "identifier":
                return spike or (count > 1 and bool(re.fullmatch(r"0|(\d)\1{5,}|1234567\d*", value)))
            case "email":
                return spike or ("@" not in value and count > 2)
            case "postcode":
                return bool(re.fullmatch(r"0|9{4,}|ZZ99.*", value))
            case "year":
                return bool(re.fullmatch(r"0|-\d+|9{3,}", value)) or (value == "1900" and spike)
            case "age" | "number":
                lone = count >= AGE_99_SPIKE * max(1, counts.get("98", top[-1][1]))
                return bool(re.fullmatch(r"-1|-9+|9{3,}" if kind == "age" else "-9{2,}|9{4,}", value)) or (
                    kind == "age" and value == "99" and lone
                )
            case "given-name":
                return value.replace(" ", "") in word_set("stand-ins")
            case "sex":
                return value in ("U", "0", "9") and "M" in counts and "F" in counts
        return False

    return tuple(sorted(value for value, count in counts.items() if is_placeholder(value, count)))
